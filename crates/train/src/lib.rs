//! Training: objectives, optimisers, batches and stopping. Nothing here knows of a model's shape.
//!
//! There are two loops. A [`Run`] takes an [`Objective`] through a set number of epochs, by SGD or
//! Adam, and can be paused at any epoch. [`descend`] takes a [`LeastSquares`] problem by full-batch
//! gradient descent until its labels are fitted. An [`Adversary`] moves the points of a batch.
//!
//! A trajectory can amplify rounding, so work is split by the sizes alone, never by the number of
//! threads, and every sum has a fixed order.

mod adversary;
mod backtracking;
mod batches;
mod error;
mod gradients;
mod optimiser;
mod parameters;
mod run;
mod stopping;

pub use adversary::{Adversary, Budget, PointLosses};
pub use backtracking::{LeastSquares, descend, relative_residual};
pub use error::Error;
pub use optimiser::{Optimiser, Step, Trainable};
pub use parameters::Parameters;
pub use run::{Objective, Run, Schedule};
