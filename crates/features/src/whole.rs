//! A kernel that is computed whole, for one width: that of a deep model, or a limit.

use std::sync::Arc;

use faer::{Mat, MatRef};
use sharplaw_activation::Order;
use sharplaw_core::{Cost, Error, Evaluation, Meter, Predictor, Sizes};
use sharplaw_data::Key;
use sharplaw_solvers::Tiles;
use sharplaw_theory::{ClosedForms, Effort};

use crate::activation::NamedActivation;
use crate::layer::Points;
use crate::neurons::Neurons;

/// What a kernel is made from.
pub struct KernelInputs<'a> {
    /// The training points.
    pub points: Points,
    /// The first layer's weights.
    pub neurons: &'a Neurons,
    /// The streams of the other layers.
    pub streams: Key,
    /// The width, if it is finite.
    pub k: usize,
    /// φ.
    pub activation: &'a NamedActivation,
    /// How far to take the integrals of a limit.
    pub effort: Effort,
}

/// Such a kernel, before it has any data.
pub trait WholeKernel: Send + Sync {
    /// The highest derivative of φ in its features.
    fn order(&self) -> Order;

    /// Whose closed form and theorem apply, if any.
    fn closed_forms(&self) -> Option<ClosedForms>;

    /// Whether its features are k outputs of neurons, which [`BuiltKernel::features`] gives. Then
    /// the ridge is multiplied by k. Any other such kernel is of order one.
    fn has_features(&self) -> bool;

    /// The most that its rank can be.
    fn max_rank(&self, d: f64, k: f64) -> f64;

    /// The cost of building it, with its matrix.
    fn cost(&self, sizes: Sizes) -> Cost;

    /// The same with one pass over its [tiles](BuiltKernel::tiles) in place of the matrix, if it has them.
    fn tiled_cost(&self, sizes: Sizes) -> Option<Cost>;

    /// The cost of [`BuiltKernel::at`], and of evaluating one model there.
    fn points_cost(&self, sizes: Sizes) -> Cost;

    /// The memory of a predictor with the cost of one call, at `sizes.points` points.
    fn evaluation_cost(&self, sizes: Sizes) -> Cost;

    /// The kernel on some training points.
    fn build(
        &self,
        inputs: KernelInputs<'_>,
        meter: &dyn Meter,
    ) -> Result<Box<dyn BuiltKernel>, Error>;
}

/// A kernel on its training points.
pub trait BuiltKernel {
    /// K, in its lower triangle at least.
    fn gram(&self, meter: &dyn Meter) -> Result<Mat<f64>, Error>;

    /// K a block at a time, if it can be had so.
    fn tiles(&self) -> Option<&dyn Tiles>;

    /// Φ, n×k, if the kernel [has features](WholeKernel::has_features).
    fn features(&self) -> Option<MatRef<'_, f64>>;

    /// The error of any entry computed so far, as a share of √(K(x, x)K(z, z)).
    fn entry_error(&self) -> f64;

    /// The kernel between the training points and `z`.
    fn at<'a>(
        &'a self,
        z: MatRef<'a, f64>,
        meter: &'a dyn Meter,
    ) -> Result<Box<dyn KernelAtPoints + 'a>, Error>;

    /// The model that has an output for each α, on the first `alpha.len()` samples.
    fn predictor(&self, alphas: &[&[f64]]) -> Arc<dyn Predictor>;
}

/// A kernel between its training points and some others.
pub trait KernelAtPoints {
    /// f and ∇f of the model on the first `alpha.len()` samples.
    fn evaluate(&self, alpha: &[f64]) -> Result<Evaluation, Error>;

    /// E(z) at point `t` for the first `n` samples, d×n.
    fn interaction(&self, t: usize, n: usize) -> Result<Mat<f64>, Error>;

    /// ‖Φ(z)‖ at point `t`.
    fn feature_norm(&self, t: usize) -> f64;
}
