//! The kernels at infinite width.
//!
//! With a = ‖x‖/√d, b = ‖z‖/√d and t = x·z/d, let κ = E g(u)g(v) for centred Gaussians of
//! standard deviations a and b and covariance t. Then K/p tends to κ with g = φ for rf, and to tκ
//! with g = φ′ for ntk. κ is summed as a Hermite series in the cosine, with as many terms as the
//! pair needs; where that would be too many, it is integrated directly. Both routes count the
//! jumps of g in the gradient, and each entry comes with its error. A kernel of many points reads most
//! of its entries from a [`Table`] that those two fill.

mod angle;
mod cross;
mod deep;
mod inner;
mod integral;
mod pair;
mod point;
mod series;
mod site;
mod table;

use std::borrow::Cow;
use std::sync::Arc;

use faer::{Mat, MatMut};
use rayon::prelude::*;
use sharplaw_activation::{Activation, Order};
use sharplaw_linalg::{add_gram, dot, for_each_column, mirror, multiply};

use crate::mesh::Mesh;
use crate::series::largest;
use crate::survey::Function;
use crate::{ActivationProperties, ClosedForms, Error};
use angle::{Angle, cosine_error, scaled_norm};
pub use cross::Cross;
pub use deep::{DeepLimitKernel, DeepSpec};
pub use pair::Effort;
use pair::{Integrand, LargestError, Pair, slope_at_zero, training_mesh};
use point::{Cosine, Point, STRIP};
use site::Site;
use table::{Column, Source, Table};

/// What a thread holds while it integrates, unless φ needs hundreds of panels.
const SCRATCH_BYTES: usize = 512 << 10;

/// The limit of K/p as the width grows, on a training set.
pub struct LimitKernel {
    activation: Arc<dyn Activation>,
    properties: Arc<ActivationProperties>,
    forms: ClosedForms,
    effort: Effort,
    x: Arc<Mat<f64>>,
    points: Vec<Site>,
    table: Option<Table>,
    largest_norm: f64,
    mesh: Mesh,
    error: LargestError,
}

impl LimitKernel {
    /// The kernel on the first `n` columns of `x`.
    pub fn new(
        activation: Arc<dyn Activation>,
        properties: Arc<ActivationProperties>,
        forms: ClosedForms,
        x: Arc<Mat<f64>>,
        n: usize,
        effort: Effort,
    ) -> Result<Self, Error> {
        let g = function(&*activation, forms);
        let norms: Vec<f64> = (0..n)
            .into_par_iter()
            .map(|i| scaled_norm(x.col_as_slice(i)))
            .collect();
        let largest_norm = largest(&norms);
        let mesh = training_mesh(&properties, g, largest_norm)?;
        let mut kernel = Self {
            activation,
            properties,
            forms,
            effort,
            table: Table::new((*x).as_ref(), &norms, effort),
            x,
            points: Vec::new(),
            largest_norm,
            mesh,
            error: LargestError::default(),
        };
        let integrand = kernel.integrand(&kernel.mesh);
        let points = norms.par_iter().map(|&norm| kernel.site(integrand, norm));
        kernel.points = points.collect::<Result<_, _>>()?;
        Ok(kernel)
    }

    /// The most memory that a kernel on `n` points holds, besides x and what it returns, on the
    /// current rayon pool.
    pub fn bytes(n: usize) -> f64 {
        let threads = rayon::current_num_threads();
        ((n + threads) * (Point::bytes() + size_of::<Site>())
            + threads * SCRATCH_BYTES
            + Table::bytes(n, threads)) as f64
    }

    /// The work of one entry of a kernel on `n` points, without their inner product.
    pub fn entry_work(n: usize) -> f64 {
        if Table::pays(n) { 600.0 } else { 4000.0 }
    }

    /// The work of one entry of a [`tile`](Self::tile).
    pub fn tile_work(&self) -> f64 {
        Self::entry_work(self.points.len()) + 2.0 * self.x.nrows() as f64
    }

    /// The largest error in any [`gram`](Self::gram) or [`cross`](Self::cross) made so far.
    ///
    /// A value is within this share of √(K(x, x)K(z, z)), and a gradient, in norm, within this
    /// share of √(K(x, x)K(z, z))/‖z‖. Truncation of the series is bounded, every quadrature is
    /// measured against a second rule, and rounding is counted.
    pub fn relative_error(&self) -> f64 {
        self.error.get()
    }

    /// The full n×n kernel matrix.
    pub fn gram(&self) -> Result<Mat<f64>, Error> {
        let n = self.points.len();
        let mut gram = Mat::zeros(n, n);
        self.tile([0, 0], gram.as_mut())?;
        mirror(gram.as_mut());
        Ok(gram)
    }

    /// The block of that matrix whose first row and column are `corner`. Entries above its diagonal
    /// are arbitrary.
    pub fn tile(&self, corner: [usize; 2], mut out: MatMut<'_, f64>) -> Result<(), Error> {
        let rows = self.x.subcols(corner[0], out.nrows());
        let columns = self.x.subcols(corner[1], out.ncols());
        if corner[0] == corner[1] && out.nrows() == out.ncols() {
            for_each_column(out.as_mut(), |j, entries| entries[j..].fill(0.0));
            add_gram(out.as_mut(), 1.0, rows.transpose());
        } else {
            multiply(out.as_mut(), rows.transpose(), columns);
        }
        self.fill(out, corner)
    }

    /// Turns a block of XᵀX into the kernel's, on and below the diagonal.
    fn fill(&self, block: MatMut<'_, f64>, [top, left]: [usize; 2]) -> Result<(), Error> {
        let strips = block.par_col_chunks_mut(STRIP).enumerate().with_max_len(1);
        strips.try_for_each(|(index, strip)| self.fill_strip(strip, top, left + index * STRIP))
    }

    fn fill_strip(
        &self,
        mut strip: MatMut<'_, f64>,
        top: usize,
        first: usize,
    ) -> Result<(), Error> {
        let over_d = (self.x.nrows() as f64).recip();
        let integrand = self.integrand(&self.mesh);
        let other = |j: usize| Other {
            coordinates: self.x.col_as_slice(j),
            site: &self.points[j],
            integrand,
            column: self.column(&self.points[j]),
        };
        let others: Vec<Other<false>> = (first..first + strip.ncols()).map(other).collect();
        let mut error = 0.0;
        for i in first.max(top)..top + strip.nrows() {
            for (j, z) in others.iter().enumerate().take(i + 1 - first) {
                let entry = &mut strip[(i - top, j)];
                let t = *entry * over_d;
                let pair = self.pair(i, integrand, z, t)?;
                error = largest(&[error, pair.error]);
                *entry = match self.forms {
                    ClosedForms::Rf => pair.value,
                    ClosedForms::Ntk => pair.value * t,
                };
            }
        }
        self.error.record(error);
        Ok(())
    }

    /// The kernel between `z` and each training point, and its gradient in `z`.
    ///
    /// Where the kernel has a conical peak, as ntk's has at z = x_i if φ′ jumps, the gradient is
    /// the mean over the directions of approach.
    pub fn cross(&self, z: &[f64]) -> Result<Cross, Error> {
        let inner = (0..self.points.len()).map(|i| dot(self.x.col_as_slice(i), z));
        self.cross_given(z, &inner.collect::<Vec<_>>())
    }

    /// The same, given Xᵀz, which many points find sooner in one product.
    pub fn cross_given(&self, z: &[f64], inner: &[f64]) -> Result<Cross, Error> {
        let (d, b) = (z.len() as f64, scaled_norm(z));
        let own = self.integrand(&self.mesh);
        let mesh = if self.mesh.serves(b) {
            Cow::Borrowed(&self.mesh)
        } else {
            let mesh = self
                .properties
                .mesh(own.g, largest(&[b, self.largest_norm]))?;
            Cow::Owned(mesh.graded())
        };
        let integrand = self.integrand(&mesh);
        let site = self.site(integrand, b)?;
        let other = Other::<true> {
            coordinates: z,
            site: &site,
            integrand,
            column: self.column(&site),
        };
        let slope_at_origin = (b == 0.0).then(|| slope_at_zero(own.g)).transpose()?;

        let room = || Vec::with_capacity(self.points.len());
        let mut cross = Cross {
            values: room(),
            along_x: room(),
            along_z: room(),
            diagonal: match self.forms {
                ClosedForms::Rf => site.diagonal.value,
                ClosedForms::Ntk => site.diagonal.value * b * b,
            },
        };
        let mut error = 0.0;
        for (i, x) in self.points.iter().enumerate() {
            let t = inner[i] / d;
            let pair = self.pair(i, own, &other, t)?;
            error = largest(&[error, pair.error]);
            let over_a = if x.norm > 0.0 { x.norm.recip() } else { 0.0 };
            let (along_x, along_z) = match slope_at_origin {
                Some(slope) => (x.point(own)?.short.h[1] * over_a * slope, 0.0),
                None => (pair.along_x * over_a / b, pair.along_z / b / b),
            };
            let (factor, from_factor) = match self.forms {
                ClosedForms::Rf => (1.0, 0.0),
                ClosedForms::Ntk => (t, pair.value),
            };
            cross.values.push(factor * pair.value);
            cross.along_x.push((factor * along_x + from_factor) / d);
            cross.along_z.push(factor * along_z / d);
        }
        self.error.record(error);
        Ok(cross)
    }

    /// κ between training point i and z, whose covariance is `t`.
    fn pair<const GRADIENT: bool>(
        &self,
        i: usize,
        own: Integrand,
        z: &Other<GRADIENT>,
        t: f64,
    ) -> Result<Pair, Error> {
        let x = &self.points[i];
        if let (Some(column), Some(place)) = (&z.column, &x.place)
            && let Some(pair) = column.pair(place, t / (x.norm * z.site.norm))
        {
            return Ok(pair);
        }
        self.exact_pair(i, own, z, t)
    }

    #[inline(never)]
    fn exact_pair<const GRADIENT: bool>(
        &self,
        i: usize,
        own: Integrand,
        z: &Other<GRADIENT>,
        t: f64,
    ) -> Result<Pair, Error> {
        let x = &self.points[i];
        let angle = || Angle::between(self.x.col_as_slice(i), z.coordinates);
        let norms = x.norm * z.site.norm;
        let cosine = Cosine {
            value: if (1e-280..1e280).contains(&norms) {
                (t / norms).clamp(-1.0, 1.0)
            } else {
                angle().cosine
            },
            error: cosine_error(self.x.nrows()),
        };
        let may_be_same = !GRADIENT && x.norm == z.site.norm;
        if may_be_same && self.x.col_as_slice(i) == z.coordinates {
            return Ok(Pair {
                error: x.diagonal.error + cosine.error,
                ..x.diagonal
            });
        }
        let (x, z_point) = (x.point(own)?, z.site.point(z.integrand)?);
        let mut pair = match point::sum::<GRADIENT>((x, own), (z_point, z.integrand), cosine)? {
            Some(pair) => pair,
            None => integral::integrate::<GRADIENT>(z.integrand, x, z_point, angle())?,
        };
        // The product with t, in ntk, has the rounding of the cosine too.
        pair.error += cosine.error;
        Ok(pair)
    }

    fn source(&self) -> Source<'_> {
        Source {
            g: function(&*self.activation, self.forms),
            properties: &self.properties,
        }
    }

    fn site(&self, integrand: Integrand, norm: f64) -> Result<Site, Error> {
        let tabulated = self
            .table
            .as_ref()
            .and_then(|table| table.place(self.source(), norm));
        Site::new(integrand, norm, tabulated)
    }

    fn column<'a, const GRADIENT: bool>(&'a self, z: &'a Site) -> Option<Column<'a, GRADIENT>> {
        Some(Column::new(
            self.table.as_ref()?,
            self.source(),
            z.place.as_ref()?,
        ))
    }

    fn integrand<'a>(&'a self, mesh: &'a Mesh) -> Integrand<'a> {
        let g = function(&*self.activation, self.forms);
        Integrand::new(g, &self.properties, mesh, self.effort)
    }
}

/// The second point of a pair.
struct Other<'a, const GRADIENT: bool> {
    coordinates: &'a [f64],
    site: &'a Site,
    /// Its mesh serves both points.
    integrand: Integrand<'a>,
    column: Option<Column<'a, GRADIENT>>,
}

/// The function g of the model.
fn function(activation: &dyn Activation, forms: ClosedForms) -> Function<'_> {
    let order = match forms {
        ClosedForms::Rf => Order::Value,
        ClosedForms::Ntk => Order::First,
    };
    Function { activation, order }
}
