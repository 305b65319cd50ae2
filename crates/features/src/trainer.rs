//! What a route needs to know of a model that is trained.

use std::sync::Arc;

use sharplaw_activation::Activation;
use sharplaw_core::{Column, Cost, Error, Measurements, Meter, Predictor, Sizes};
use sharplaw_data::Key;
use sharplaw_solvers::{Algorithm, DescentLimits};

use crate::family::Training;
use crate::layer::Points;
use crate::learned::Learned;
use crate::neurons::Neurons;
use crate::whole::KernelInputs;

/// ‖W − W at the start‖/‖W at the start‖, over all of a network's weights.
pub(crate) static WEIGHT_MOVEMENT: Column =
    Column::measured("weight_movement", "weight movement").of_version_0_1();

/// What one model is trained on.
#[derive(Clone)]
pub struct TrainingSet<'a> {
    /// The training points.
    pub points: Points,
    /// Their labels, point by point.
    pub labels: &'a [f64],
    /// The length that a relative budget takes for every point, instead of its own.
    pub fixed_length: Option<f64>,
    /// The first layer's neurons at the start.
    pub neurons: &'a Neurons,
    /// The streams of the other layers, and of the batches.
    pub streams: Key,
    /// The width.
    pub k: usize,
    /// φ.
    pub activation: &'a Arc<dyn Activation>,
    /// The ridge, per parameter.
    pub ridge: f64,
}

impl TrainingSet<'_> {
    /// C.
    pub(crate) fn outputs(&self) -> usize {
        self.labels.len() / self.points.n
    }

    /// Its sizes, without any test points.
    pub(crate) fn sizes(&self) -> Sizes {
        Sizes {
            d: self.points.x().nrows() as f64,
            n: self.points.n as f64,
            k: self.k as f64,
            points: 0.0,
            outputs: self.outputs() as f64,
        }
    }
}

/// What a trainer may use.
#[derive(Clone, Copy, Debug, Default)]
pub struct TrainingOptions {
    /// When descent to a tolerance stops.
    pub limits: DescentLimits,
    /// Whether steps may be taken in f32.
    pub allows_single: bool,
    /// Whether fixed features may be held for all n points.
    pub keep_features: bool,
}

/// A model that training has reached.
pub struct Trained {
    /// The model.
    pub predictor: Arc<dyn Predictor>,
    /// f at the training points.
    pub fitted: Vec<f64>,
    /// ‖f − Y‖/‖Y‖.
    pub residual: f64,
    /// What ran, and for how many steps.
    pub algorithm: Algorithm,
    /// Whether the steps saw residuals that rounding had spoilt.
    pub lost_digits: bool,
    /// Values for [`Family::columns`](crate::Family::columns).
    pub measurements: Measurements,
}

/// Trains a model, one cell at a time.
pub trait Trainer: Send + Sync {
    /// The cost of a run of so many epochs, and the memory of a model that it returns.
    fn training_cost(&self, sizes: Sizes, epochs: usize, options: TrainingOptions) -> Cost;

    /// What each checkpoint adds to that.
    fn checkpoint_cost(&self, sizes: Sizes) -> Cost;

    /// The cost of one call of the predictor, at `sizes.points` points.
    fn evaluation_cost(&self, sizes: Sizes) -> Cost;

    /// A run that has taken no step.
    fn start<'a>(
        &self,
        set: TrainingSet<'a>,
        options: TrainingOptions,
        meter: &'a dyn Meter,
    ) -> Result<Box<dyn TrainingRun + 'a>, Error>;

    /// How the features that it starts with are fitted through their kernel.
    fn solved(&self) -> Training;

    /// The model that has learned these arrays.
    fn restore(
        &self,
        inputs: &KernelInputs<'_>,
        learned: &Learned,
    ) -> Result<Arc<dyn Predictor>, Error>;
}

/// Training under way.
pub trait TrainingRun {
    /// The model after so many epochs, which must not be fewer than at the last call. A trainer that
    /// has no epochs goes on until the labels are fitted.
    fn checkpoint(&mut self, epochs: usize) -> Result<Trained, Error>;
}
