//! The model families: their kernels, values and input gradients.
//!
//! A [`Family`] is a value of `kind` in a config, and lives in a folder of its own. It is fitted
//! through the kernel of a [`FeatureMap`], through a [`WholeKernel`] or by a [`Trainer`], and ends as a
//! [`Predictor`](sharplaw_core::Predictor). [`FAMILIES`] lists them.
//!
//! Points are columns: X is d×n, and so is the block of neurons W. In a feature map every quantity is a sum over
//! neurons, so it is written over one [`Block`] of them at a time. A [`Layer`] hands
//! out XᵀW by blocks, from memory or by drawing the neurons again, and [`Hidden`] applies an
//! activation to it. Nothing else knows which, so memory need not grow with the width.
//!
//! A model of n samples and k neurons is the leading part of the layer. A value of φ that is not
//! finite is replaced by zero and recorded as a fault, which spoils only the models that include it.

mod activation;
mod architecture;
mod backprop;
mod blueprint;
mod centring;
mod deep;
mod family;
mod fault;
mod feature_map;
mod float;
mod gather;
mod hidden;
pub mod keys;
mod layer;
mod learned;
mod limit;
mod mlp;
mod mlp_ntk;
mod network;
mod neurons;
mod ntk;
mod penalty;
mod response;
mod rf;
pub mod schedule;
mod through_weights;
mod trainer;
mod whole;

pub use activation::NamedActivation;
pub use architecture::{Architecture, Dense};
pub use blueprint::Blueprint;
pub use centring::Centring;
pub use deep::Readout;
pub use family::{Family, Ridge, Training};
pub use feature_map::{FeatureMap, Gradients, InteractionSum, KernelSum, ResponseSizes};
pub use float::Float;
pub use hidden::{Block, Hidden};
pub use layer::{Layer, Points};
pub use learned::Learned;
pub use limit::LimitPoints;
pub use mlp::Mlp;
pub use mlp_ntk::MlpTangent;
pub use network::Network;
pub use neurons::Neurons;
pub use ntk::NeuralTangent;
pub use penalty::GradientPenalty;
pub use response::{
    Evaluations, Fit, POINTS_AT_ONCE, PointScale, Response, Responses, share_along_gradient,
};
pub use rf::{
    PenaltyInputs, PenaltySystem, RandomFeatures, SampleFeatures, evaluate as evaluate_rf,
    respond as respond_rf, single_pays,
};
pub use trainer::{Trained, Trainer, TrainingOptions, TrainingRun, TrainingSet};
pub use whole::{BuiltKernel, KernelAtPoints, KernelInputs, WholeKernel};

/// Every family, in the order of the manual.
pub static FAMILIES: &[&dyn Family] =
    &[&RandomFeatures, &NeuralTangent, &Network, &Mlp, &MlpTangent];

#[cfg(test)]
mod tests;
