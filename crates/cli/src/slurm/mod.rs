//! Batch scripts, and the `sbatch` that takes them.

mod receipt;
mod sbatch;
mod script;

pub use sbatch::{Sbatch, check_arguments};
pub use script::{Batch, LOGS};
