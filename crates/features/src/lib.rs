//! The model families: their kernels, values and input gradients.
//!
//! A [`Family`] is a value of `kind` in a config, and lives in a folder of its own. It is fitted
//! either through the kernel of a [`FeatureMap`] or by a [`Trainer`], and either way ends as a
//! [`Predictor`](sharplaw_core::Predictor). [`FAMILIES`] lists them.
//!
//! Points are columns: X is d×n, and so is the block of neurons W. Every quantity is a sum over
//! neurons, so everything here is written over one [`Block`] of them at a time. A [`Layer`] hands
//! out XᵀW by blocks, from memory or by drawing the neurons again, and [`Hidden`] applies an
//! activation to it. Nothing else knows which, so memory need not grow with the width.
//!
//! A model of n samples and k neurons is the leading part of the layer. A value of φ that is not
//! finite is replaced by zero and recorded as a fault, which spoils only the models that include it.

mod activation;
mod centring;
mod family;
mod fault;
mod feature_map;
mod float;
mod hidden;
mod layer;
mod limit;
mod network;
mod neurons;
mod ntk;
mod response;
mod rf;
mod through_weights;

pub use activation::NamedActivation;
pub use centring::Centring;
pub use family::{Family, Trained, Trainer, Training, TrainingSet};
pub use feature_map::{FeatureMap, Gradients, InteractionSum, KernelSum, ResponseSizes};
pub use float::Float;
pub use hidden::{Block, Hidden};
pub use layer::{Layer, Points};
pub use limit::{LimitModel, LimitPoints};
pub use network::Network;
pub use neurons::Neurons;
pub use ntk::NeuralTangent;
pub use response::{
    Evaluations, Fit, POINTS_AT_ONCE, PointScale, Response, Responses, share_along_gradient,
};
pub use rf::{RandomFeatures, evaluate as evaluate_rf, respond as respond_rf};

/// Every family, in the order of the manual.
pub static FAMILIES: &[&dyn Family] = &[&RandomFeatures, &NeuralTangent, &Network];

#[cfg(test)]
mod tests;
