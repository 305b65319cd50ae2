//! A limit's kernel between its training points and some others.

use faer::{Mat, MatRef};
use rayon::prelude::*;
use sharplaw_core::{Cost, Error, Evaluation, Meter, Pullback, Sizes};
use sharplaw_linalg::{add_scaled, column, dot, for_each_column, product};
use sharplaw_theory::{Cross, LimitKernel};

use crate::whole::KernelAtPoints;

/// The work of one entry of the kernel from its series, for each layer.
pub(super) const ENTRY_WORK: f64 = 4000.0;

/// Expanding φ at a new point's norm takes as long as this many entries.
pub(super) const ENTRIES_A_POINT: f64 = 1000.0;

/// Points whose products with the training points are found together.
const STRIP: usize = 128;

/// Of z and Xᵀz.
type CrossAt<'a> = dyn Fn(&[f64], &[f64]) -> Result<Cross, sharplaw_theory::Error> + Sync + 'a;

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
        Self::of(
            &|z, inner| kernel.cross_given(z, inner),
            ENTRY_WORK,
            x,
            z,
            meter,
        )
    }

    pub(super) fn of(
        cross_at: &CrossAt<'_>,
        entry_work: f64,
        x: MatRef<'a, f64>,
        z: MatRef<'a, f64>,
        meter: &dyn Meter,
    ) -> Result<Self, Error> {
        let mut crosses = Vec::with_capacity(z.ncols());
        for first in (0..z.ncols()).step_by(STRIP) {
            let strip = z.subcols(first, STRIP.min(z.ncols() - first));
            let inner = product(x.transpose(), strip);
            let cross = |t: usize| {
                meter.spend((entry_work + 4.0 * x.nrows() as f64) * x.ncols() as f64)?;
                Ok(cross_at(column(strip, t), inner.col_as_slice(t))?)
            };
            let found = (0..strip.ncols()).into_par_iter().map(cross);
            crosses.extend(found.collect::<Result<Vec<_>, Error>>()?);
        }
        Ok(Self { x, z, crosses })
    }

    /// The cost of making these and of evaluating one model there.
    pub fn cost(Sizes { d, n, points, .. }: Sizes) -> Cost {
        let work = points * (n + ENTRIES_A_POINT) * (ENTRY_WORK + 4.0 * d);
        Cost::of_entries(
            points * (4.0 * n + d + 20.0) + n * points.min(STRIP as f64),
            work,
        )
    }

    /// K(x_i, z) for each i, at point `t`.
    pub fn values(&self, t: usize) -> &[f64] {
        &self.crosses[t].values
    }

    /// f and ∇f of the model on the first `alpha.len()` samples.
    pub fn model(&self, alpha: &[f64]) -> Evaluation {
        let values = self.crosses.iter().map(|cross| dot(alpha, &cross.values));
        let gradients = self.gradients(alpha.len(), |_, out| out.copy_from_slice(alpha));
        Evaluation::scalar(values.collect(), gradients)
    }

    /// The same for a model of several outputs, with their gradients summed with `weights`.
    pub(super) fn pull_back(&self, alphas: &[Vec<f64>], weights: MatRef<'_, f64>) -> Pullback {
        let values_at = |cross: &Cross| -> Vec<f64> {
            let outputs = alphas.iter();
            outputs.map(|alpha| dot(alpha, &cross.values)).collect()
        };
        let combine = |t: usize, sum: &mut [f64]| {
            for (c, alpha) in alphas.iter().enumerate() {
                add_scaled(sum, weights[(c, t)], alpha);
            }
        };
        Pullback {
            values: self.crosses.iter().flat_map(values_at).collect(),
            gradients: self.gradients(alphas[0].len(), combine),
        }
    }

    /// ∇f at each point t, for the α of `n` entries that `alpha_at` writes for it.
    fn gradients(&self, n: usize, alpha_at: impl Fn(usize, &mut [f64]) + Sync) -> Mat<f64> {
        let mut weights = Mat::zeros(n, self.z.ncols());
        for_each_column(weights.as_mut(), alpha_at);
        let along_z = |t: usize| dot(weights.col_as_slice(t), &self.crosses[t].along_z);
        let along_z: Vec<f64> = (0..self.z.ncols()).map(along_z).collect();
        for_each_column(weights.as_mut(), |t, alpha| {
            for (alpha, along_x) in alpha.iter_mut().zip(&self.crosses[t].along_x) {
                *alpha *= along_x;
            }
        });
        let mut gradients = product(self.x.subcols(0, n), weights.as_ref());
        for (t, along_z) in along_z.into_iter().enumerate() {
            add_scaled(gradients.col_as_slice_mut(t), along_z, column(self.z, t));
        }
        gradients
    }
}

impl KernelAtPoints for LimitPoints<'_> {
    fn evaluate(&self, alpha: &[f64]) -> Result<Evaluation, Error> {
        Ok(self.model(alpha))
    }

    fn interaction(&self, t: usize, n: usize) -> Result<Mat<f64>, Error> {
        let Cross {
            along_x, along_z, ..
        } = &self.crosses[t];
        Ok(Mat::from_fn(self.x.nrows(), n, |l, i| {
            along_x[i] * self.x[(l, i)] + along_z[i] * self.z[(l, t)]
        }))
    }

    fn feature_norm(&self, t: usize) -> f64 {
        self.crosses[t].diagonal.sqrt()
    }
}
