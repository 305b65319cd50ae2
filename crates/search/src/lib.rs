//! Searches for the activation that serves one task best.
//!
//! 1. The standard activations are scored, each at its best ridge.
//! 2. The optimiser proposes candidates from a [`Space`]. Each is scored at its best ridge, by the
//!    prediction where that can be trusted and by simulation elsewhere.
//! 3. The best score is biased by its selection. So the winner and the best standard activations are
//!    simulated again, on trials and test points that the first two steps never saw.
//!
//! All candidates are scored on the same draws, so the score is a fixed function of φ, and the seed
//! decides the optimiser's whole path. A search therefore resumes by starting again, and finding each
//! evaluation in its folder.

mod candidate;
mod comparison;
mod error;
mod evaluate;
mod folder;
mod goal;
mod ladder;
mod optimise;
mod outcome;
mod page;
mod run;
mod sheet;
mod space;
mod spec;

pub use error::Error;
pub use goal::{Constraint, Expression, Goal};
pub use outcome::Outcome;
pub use run::PreparedSearch;
pub use sheet::Sheet;
pub use space::{MAX_DEGREE, Parameter, Space};
pub use spec::{Search, ridges_between};
