//! Training by backpropagation, in either precision, for `mlp` and for `rf` under an optimiser.
//!
//! A step has two phases, with one wait between them. First the batch is cut into chunks of points,
//! and each task takes its chunk forward and back through every layer. Then the weights are cut into
//! tiles, and each task finds its tile's gradient and applies it while it is in cache. A large batch
//! goes through in blocks, whose gradients add up, so the workspace does not grow with it.

mod affine;
mod chain;
mod fitted;
mod model;
mod objective;
mod session;
mod shape;

pub(crate) use affine::{Affine, Factors};
pub(crate) use chain::Chain;
pub(crate) use fitted::{fitted, fitted_cost};
pub(crate) use model::Model;
pub(crate) use objective::SquaredLoss;
pub(crate) use session::{Snapshot, Snapshots, start};
pub(crate) use shape::Shape;
