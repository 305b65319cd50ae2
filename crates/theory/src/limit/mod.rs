//! The kernels at infinite width.
//!
//! With a = ‖x‖/√d, b = ‖z‖/√d and t = x·z/d, let κ = E g(u)g(v) for centred Gaussians of
//! deviations a and b and covariance t. Then K/p tends to κ with g = φ for rf, and to tκ with
//! g = φ′ for ntk. κ is summed as a Hermite series in the cosine, with as many terms as the pair
//! needs; where that would be too many, it is integrated directly. Neither route reads g′, so
//! the jumps of g are counted in the gradient.

mod integral;
mod point;

use std::borrow::Cow;

use faer::{Mat, MatRef};
use rayon::prelude::*;
use sharplaw_activation::{Activation, Order};

use crate::mesh::Mesh;
use crate::series::largest;
use crate::survey::Function;
use crate::{Error, Family, Traits};
use point::Point;

/// κ and its gradient ∇_z κ = (along_x·x + along_z·z)/d.
#[derive(Clone, Copy, Default)]
struct Pair {
    value: f64,
    along_x: f64,
    along_z: f64,
}

/// The limit of K/p between a test point z and each training point.
///
/// ∇_z K(x_i, z) = `along_x[i]`·x_i + `along_z[i]`·z.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Cross {
    /// K(x_i, z).
    pub values: Vec<f64>,
    /// The multiple of x_i in the gradient.
    pub along_x: Vec<f64>,
    /// The multiple of z in the gradient.
    pub along_z: Vec<f64>,
}

/// The limit of K/p as the width grows, on a training set.
pub struct LimitKernel<'a> {
    g: Function<'a>,
    traits: &'a Traits,
    family: Family,
    x: MatRef<'a, f64>,
    points: Vec<Point>,
    largest_norm: f64,
    mesh: Cow<'a, Mesh>,
}

impl<'a> LimitKernel<'a> {
    /// The kernel on the columns of the d×n matrix `x`.
    pub fn new(
        activation: &'a dyn Activation,
        traits: &'a Traits,
        family: Family,
        x: MatRef<'a, f64>,
    ) -> Result<Self, Error> {
        let order = match family {
            Family::Rf => Order::Value,
            Family::Ntk => Order::First,
        };
        let g = Function { activation, order };
        let norms: Vec<f64> = x.col_iter().map(|x| scaled_norm(x.iter())).collect();
        let largest_norm = largest(&norms);
        // The margin spares most test points a mesh of their own.
        let mesh =
            (traits.mesh(g, 1.2 * largest_norm)).or_else(|_| traits.mesh(g, largest_norm))?;
        let points = norms.par_iter().map(|&norm| Point::new(g, &mesh, norm));
        Ok(Self {
            g,
            traits,
            family,
            x,
            points: points.collect::<Result<_, _>>()?,
            largest_norm,
            mesh,
        })
    }

    /// The full n×n kernel matrix.
    pub fn gram(&self) -> Result<Mat<f64>, Error> {
        let (d, n) = (self.x.nrows() as f64, self.points.len());
        let mut gram = sharplaw_linalg::gram(self.x);
        // Taken from the product itself, so that a repeated point has a cosine of one.
        let lengths: Vec<f64> = (0..n).map(|i| gram[(i, i)].sqrt()).collect();
        (gram.par_col_iter_mut().enumerate()).try_for_each(|(j, mut column)| {
            for i in j..n {
                let (x, z) = (&self.points[i], &self.points[j]);
                let c = cosine(column[i], lengths[i] * lengths[j]);
                let kappa = if x.norm == z.norm && c == 1.0 {
                    x.mean_square()
                } else if let Some(pair) = x.series::<false>(z, c, self.g, &self.mesh)? {
                    pair.value
                } else {
                    integral::value(self.g, &self.mesh, x.norm, z.norm, c)?
                };
                column[i] = match self.family {
                    Family::Rf => kappa,
                    Family::Ntk => kappa * column[i] / d,
                };
            }
            Ok::<_, Error>(())
        })?;
        for j in 0..n {
            for i in 0..j {
                gram[(i, j)] = gram[(j, i)];
            }
        }
        Ok(gram)
    }

    /// The kernel between `z` and each training point, and its gradient in `z`.
    ///
    /// Where the kernel has a conical peak, as ntk's has at z = x_i if φ′ jumps, the gradient is
    /// the mean over the directions of approach.
    pub fn cross(&self, z: &[f64]) -> Result<Cross, Error> {
        let d = z.len() as f64;
        let b = scaled_norm(z.iter());
        let mesh = if self.mesh.serves(b) {
            Cow::Borrowed(&*self.mesh)
        } else {
            self.traits.mesh(self.g, largest(&[b, self.largest_norm]))?
        };
        let test = Point::new(self.g, &mesh, b)?;
        let mut cross = Cross::default();
        for (x, point) in self.x.col_iter().zip(&self.points) {
            let t = match x.try_as_col_major() {
                Some(x) => sharplaw_linalg::dot(x.as_slice(), z),
                None => x.iter().zip(z).map(|(x, z)| x * z).sum(),
            } / d;
            let c = cosine(t, point.norm * b);
            let pair = match point.series::<true>(&test, c, self.g, &mesh)? {
                Some(pair) => pair,
                None => integral::pair(self.g, &mesh, point.norm, b, c)?,
            };
            let (factor, from_factor) = match self.family {
                Family::Rf => (1.0, 0.0),
                Family::Ntk => (t, pair.value),
            };
            cross.values.push(factor * pair.value);
            cross
                .along_x
                .push((factor * pair.along_x + from_factor) / d);
            cross.along_z.push(factor * pair.along_z / d);
        }
        Ok(cross)
    }
}

/// ‖x‖/√d.
fn scaled_norm<'a>(x: impl ExactSizeIterator<Item = &'a f64>) -> f64 {
    let d = x.len() as f64;
    (x.map(|x| x * x).sum::<f64>() / d).sqrt()
}

/// A cosine that is ±1 to rounding is made exactly so: a kernel can go as the square root of the
/// gap, which would hide that two points are the same.
fn cosine(inner: f64, lengths: f64) -> f64 {
    if lengths == 0.0 {
        0.0
    } else if inner.abs() > lengths * (1.0 - 64.0 * f64::EPSILON) {
        inner.signum()
    } else {
        inner / lengths
    }
}
