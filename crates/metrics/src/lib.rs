//! What is measured of a fitted model.
//!
//! A [`Metric`] is a group of columns, in a module of its own. It declares them, says what it needs
//! of a fit and what it costs, and fills them. [`METRICS`] lists them all. A metric sees a model
//! only as its values and gradients, as a [`Predictor`](sharplaw_core::Predictor) and as a kernel,
//! so it serves every family alike.
//!
//! Test points and gradients are the columns of matrices.

mod attack;
mod diagnostics;
mod errors;
mod interaction;
mod jacobian;
mod lipschitz;
mod metric;
mod model;
mod prediction;
mod sensitivity;
mod spectrum;
mod statistics;
mod theory;
mod views;

pub use attack::worst_points;
pub use metric::{Metric, MetricCost, Needs, Scope};
pub use prediction::{
    DOMINANCE, MAX_DOMINANCE, PREDICTED_CLOSED_FORM, PREDICTED_FROM_DATA, PREDICTED_TEST_MSE,
    why_no_prediction,
};
pub use sensitivity::sensitivities;
pub use statistics::{mean, root_mean_square};
pub use theory::{PREDICTED, predict};
pub use views::{
    Attacked, Case, DataView, Diagnostics, Findings, InteractionAt, KernelView, ModelView, TestSet,
    Unfitted,
};

/// Every metric, in the order of its columns. One can read what those before it have measured.
pub static METRICS: &[&dyn Metric] = &[
    &sensitivity::Sensitivity,
    &errors::Errors,
    &diagnostics::SolverDiagnostics,
    &spectrum::Spectrum,
    &interaction::Interaction,
    &attack::Attack,
    &lipschitz::Lipschitz,
    &theory::Theory,
    &prediction::Prediction,
];

/// The metric of `extra = ["prediction"]`.
pub static PREDICTION: &dyn Metric = &prediction::Prediction;

#[cfg(test)]
mod testing;
#[cfg(test)]
mod tests;
