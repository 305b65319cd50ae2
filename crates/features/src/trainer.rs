//! How a model that is not solved is trained.

use std::sync::Arc;

use sharplaw_activation::Activation;
use sharplaw_core::{Cost, Error, Measurements, Meter, Predictor, Sizes};
use sharplaw_solvers::DescentLimits;

use crate::layer::Points;
use crate::neurons::Neurons;

/// What one model is trained on.
pub struct TrainingSet<'a> {
    /// The training points.
    pub points: Points,
    /// Their labels.
    pub labels: &'a [f64],
    /// The neurons to start from.
    pub neurons: &'a Neurons,
    /// How many of them.
    pub k: usize,
    /// φ.
    pub activation: &'a Arc<dyn Activation>,
}

/// A model that descent has fitted.
pub struct Trained {
    /// The model.
    pub predictor: Arc<dyn Predictor>,
    /// f at the training points.
    pub fitted: Vec<f64>,
    /// ‖f − Y‖/‖Y‖.
    pub residual: f64,
    /// The steps taken.
    pub steps: usize,
    /// Values for [`Family::columns`].
    pub measurements: Measurements,
}

/// Trains a model that is not linear in its parameters.
pub trait Trainer: Send + Sync {
    /// The cost of [`Trainer::train`], and the memory of what it returns.
    fn training_cost(&self, sizes: Sizes, limits: DescentLimits) -> Cost;

    /// The cost of one call of the predictor, at `sizes.points` points.
    fn evaluation_cost(&self, sizes: Sizes) -> Cost;

    /// Trains until the labels are fitted.
    fn train(
        &self,
        set: TrainingSet<'_>,
        limits: DescentLimits,
        meter: &dyn Meter,
    ) -> Result<Trained, Error>;
}
