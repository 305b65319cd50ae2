//! A model at infinite width: f(z) = Σ_i α_i K(x_i, z), with K the limit of the kernel over p.

use std::sync::Arc;

use faer::{Mat, MatRef};
use rayon::prelude::*;
use sharplaw_core::{Cost, Error, Evaluation, Meter, Predictor, Sizes};
use sharplaw_linalg::{add_scaled, column, dot, product};
use sharplaw_theory::{Cross, LimitKernel};

use crate::layer::Points;
use crate::response::{POINTS_AT_ONCE, evaluate_in_pieces};

/// The work of one entry of the kernel.
const ENTRY_WORK: f64 = 4000.0;

/// Expanding φ at a new point's norm takes as long as this many entries.
const ENTRIES_A_POINT: f64 = 1000.0;

/// The kernel between some points and the training points, with its gradient.
pub struct LimitPoints<'a> {
    x: MatRef<'a, f64>,
    z: MatRef<'a, f64>,
    crosses: Vec<Cross>,
}

impl<'a> LimitPoints<'a> {
    /// For the kernel on the training points `x`, at the points `z`.
    pub fn new(
        kernel: &LimitKernel,
        x: MatRef<'a, f64>,
        z: MatRef<'a, f64>,
        meter: &dyn Meter,
    ) -> Result<Self, Error> {
        let cross = |t: usize| {
            meter.spend(ENTRY_WORK * x.ncols() as f64)?;
            Ok(kernel.cross(column(z, t))?)
        };
        let crosses = (0..z.ncols()).into_par_iter().map(cross);
        let crosses = crosses.collect::<Result<_, Error>>()?;
        Ok(Self { x, z, crosses })
    }

    /// The cost of making these and of evaluating one model there.
    pub fn cost(Sizes { d, n, points, .. }: Sizes) -> Cost {
        let work = points * (n + ENTRIES_A_POINT) * (ENTRY_WORK + 4.0 * d);
        Cost::of_entries(points * (4.0 * n + d + 20.0), work)
    }

    /// The cost of the kernel on the training points themselves.
    pub fn kernel_cost(Sizes { d, n, .. }: Sizes) -> Cost {
        Cost {
            bytes: 8.0 * n * n + LimitKernel::bytes(n as usize),
            work: n * n / 2.0 * (ENTRY_WORK + 2.0 * d),
        }
    }

    /// K(x_i, z) for each i, at point `t`.
    pub fn values(&self, t: usize) -> &[f64] {
        &self.crosses[t].values
    }

    /// f and ∇f of the model on the first `alpha.len()` samples.
    pub fn evaluate(&self, alpha: &[f64]) -> Evaluation {
        let n = alpha.len();
        let weights = Mat::from_fn(n, self.z.ncols(), |i, t| {
            alpha[i] * self.crosses[t].along_x[i]
        });
        let mut gradients = product(self.x.subcols(0, n), weights.as_ref());
        for (t, cross) in self.crosses.iter().enumerate() {
            let along_z = dot(alpha, &cross.along_z);
            add_scaled(gradients.col_as_slice_mut(t), along_z, column(self.z, t));
        }
        let values = self.crosses.iter().map(|cross| dot(alpha, &cross.values));
        Evaluation::scalar(values.collect(), gradients)
    }

    /// E(z) at point `t` for the first `n` samples, d×n.
    pub fn interaction(&self, t: usize, n: usize) -> Mat<f64> {
        let Cross {
            along_x, along_z, ..
        } = &self.crosses[t];
        Mat::from_fn(self.x.nrows(), n, |l, i| {
            along_x[i] * self.x[(l, i)] + along_z[i] * self.z[(l, t)]
        })
    }

    /// ‖Φ(z)‖ at point `t`, against which the errors of these entries are stated.
    pub fn feature_norm(&self, t: usize) -> f64 {
        self.crosses[t].diagonal.sqrt()
    }
}

/// One fitted model.
pub struct LimitModel {
    /// The kernel on `points`.
    pub kernel: Arc<LimitKernel>,
    /// The training points, of which the model uses the first `alpha.len()`.
    pub points: Points,
    /// α.
    pub alpha: Vec<f64>,
}

impl LimitModel {
    /// The cost of one call, at `sizes.points` points.
    pub fn evaluation_cost(sizes: Sizes) -> Cost {
        let points = sizes.points.min(POINTS_AT_ONCE as f64);
        let piece = LimitPoints::cost(Sizes { points, ..sizes });
        Cost {
            bytes: piece.bytes + 8.0 * sizes.points * (sizes.d + 1.0),
            work: LimitPoints::cost(sizes).work,
        }
    }
}

impl Predictor for LimitModel {
    fn evaluate(&self, z: MatRef<'_, f64>, meter: &dyn Meter) -> Result<Evaluation, Error> {
        evaluate_in_pieces(z, |z| {
            let at_points = LimitPoints::new(&self.kernel, self.points.x(), z, meter)?;
            Ok(at_points.evaluate(&self.alpha))
        })
    }
}
