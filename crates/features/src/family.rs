//! What the rest of sharplaw needs to know of a kind of model.

use std::fmt;
use std::sync::Arc;

use faer::Mat;
use sharplaw_activation::Activation;
use sharplaw_core::{Column, Cost, Error, Key, KeyValues, Measurements, Meter, Predictor, Sizes};
use sharplaw_solvers::DescentLimits;
use sharplaw_theory::ClosedForms;

use crate::feature_map::FeatureMap;
use crate::layer::Points;
use crate::neurons::Neurons;

/// A kind of model. No method has a default, so a new family cannot pass for another.
pub trait Family: Sync {
    /// Its name in configs and results.
    fn name(&self) -> &'static str;

    /// The keys that it reads, besides the sizes and the ridge.
    fn keys(&self) -> Vec<&'static Key>;

    /// The columns that only its training fills.
    fn columns(&self) -> Vec<&'static Column>;

    /// The number of parameters p, at a width that can be infinite.
    fn parameters(&self, d: f64, k: f64) -> f64;

    /// Whose rates its results are set against, if any.
    fn rates(&self) -> Option<ClosedForms>;

    /// How a model with these values of its keys is fitted.
    fn training(&self, keys: &KeyValues) -> Training;
}

impl dyn Family {
    /// Its features under the default keys, if it is fitted through a kernel.
    pub fn features(&self) -> Option<Arc<dyn FeatureMap>> {
        self.training(&KeyValues::default()).features().cloned()
    }

    /// Whether it can be run at infinite width.
    pub fn has_limit(&self) -> bool {
        self.features()
            .is_some_and(|features| features.closed_forms().is_some())
    }
}

impl PartialEq for dyn Family {
    fn eq(&self, other: &Self) -> bool {
        self.name() == other.name()
    }
}

impl fmt::Debug for dyn Family {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// The two ways to fit a model.
#[derive(Clone)]
pub enum Training {
    /// It is linear in its parameters. Cells share work over n and k, and can have a ridge.
    Kernel(Arc<dyn FeatureMap>),
    /// It is trained by descent, one cell at a time.
    Descent(Arc<dyn Trainer>),
}

impl Training {
    /// The features, if the model is fitted through their kernel.
    pub fn features(&self) -> Option<&Arc<dyn FeatureMap>> {
        match self {
            Self::Kernel(features) => Some(features),
            Self::Descent(_) => None,
        }
    }
}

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
    /// What `save` adds for it, by name, a neuron a column.
    pub arrays: Vec<(&'static str, Arc<Mat<f64>>)>,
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
