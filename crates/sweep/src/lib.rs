//! One trial of a sweep: shares work between its cells, within a memory budget.
//!
//! A trial draws its largest data and layer once, and each cell takes their leading part. Cells
//! then go by one of four routes:
//!
//! - `implicit`: wide random features, by conjugate gradients, without forming K. A cell whose
//!   accuracy cannot be shown in f32 is tried in f64, and then goes on to the next route.
//! - `formed`: K in f64, grown through the widths.
//! - `limit`: the kernel at infinite width.
//! - `network`: the two-layer network, trained.
//!
//! `cost` models each route's memory and time. [`Job::plan`] uses it to decide how many trials
//! run at once, and the trial uses it again to lay each route out within its share.

mod cell;
mod columns;
mod cost;
mod fit;
mod formed;
mod implicit;
mod job;
mod limit;
mod means;
mod measure;
mod network;
mod operators;
mod outcome;
mod plan;
mod problem;
mod progress;
mod settings;
mod solve;
mod theory;
mod trial;
mod warnings;

pub use cell::{Cell, Model, Width};
pub use columns::{columns, is_text_column};
pub use fit::{Fitted, fit};
pub use job::{Job, Subject};
pub use outcome::{Observer, Outcome, Value};
pub use plan::Plan;
pub use settings::{Descent, Method, Precision, Scale, Settings};
pub use theory::predict;

use bytesize::ByteSize;

/// Why a sweep cannot start, or a cell has no result.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Error {
    /// Even the leanest plan passes the memory budget.
    #[error(
        "this sweep needs {} of memory and may use {}: raise --memory, or {advice}",
        ByteSize(*needed),
        ByteSize(*budget)
    )]
    CannotFit {
        /// The least bytes that would do.
        needed: u64,
        /// The bytes allowed.
        budget: u64,
        /// What takes the most.
        advice: String,
    },
    /// The activation gave no usable value, or the sweep was stopped.
    #[error(transparent)]
    Features(#[from] sharplaw_features::Error),
    /// The solver failed.
    #[error(transparent)]
    Solver(#[from] sharplaw_solvers::Error),
    /// Anything else that leaves a cell without a result.
    #[error("{0}")]
    Cell(String),
}

impl From<sharplaw_features::Fault> for Error {
    fn from(fault: sharplaw_features::Fault) -> Self {
        Self::Features(sharplaw_features::Error::Fault(fault))
    }
}

impl From<sharplaw_linalg::Error> for Error {
    fn from(error: sharplaw_linalg::Error) -> Self {
        Self::Solver(error.into())
    }
}

impl From<sharplaw_theory::Error> for Error {
    fn from(error: sharplaw_theory::Error) -> Self {
        Self::Cell(error.to_string())
    }
}
