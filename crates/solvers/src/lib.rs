//! Solvers for α = (K + shift·I)⁺Y.
//!
//! [`Path`] solves the kernels of one trial as the width grows. It picks, for each, between a
//! Cholesky factor, conjugate gradients preconditioned by an earlier factor, and the
//! eigenvectors of a singular K. [`descend`] is plain gradient descent, and
//! [`conjugate_gradients`] serves callers who never form K.
//!
//! Kernels are read from their lower triangle. A system of n samples is the leading block of a
//! larger kernel, so one call serves several n. An eigenvalue below n·ε·λ_max counts as zero.

mod cg;
mod descent;
mod extremes;
mod inverse;
mod path;
mod refine;
mod solution;
mod tall;

pub use cg::{Iterate, conjugate_gradients, tolerance_with_shift};
pub use descent::descend;
pub use extremes::{largest_eigenvalue, zero_threshold};
pub use inverse::{Inverse, eigen_bytes};
pub use path::{Path, PathOptions};
pub use solution::{Algorithm, DIGITS_LOST, Solution, Stop, System};
pub use tall::solve_tall;

/// Why a system has no solution to report.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Error {
    /// A decomposition failed.
    #[error("the kernel cannot be decomposed: {0}")]
    Decomposition(#[from] sharplaw_linalg::Error),
    /// The solution does not satisfy its system.
    #[error("the solve is inaccurate: its backward error is {0:.1e}")]
    Inaccurate(f64),
    /// The memory budget has no room for the eigenvectors of a singular kernel.
    #[error(
        "the kernel is singular, and least squares needs {0} MiB more memory: raise --memory or set a ridge"
    )]
    NoRoom(u64),
    /// Gradient descent ended without converging.
    #[error("gradient descent {stop} at step {steps}, at a relative residual of {residual:.1e}")]
    Descent {
        /// Why it ended.
        stop: Stop,
        /// The steps taken.
        steps: usize,
        /// The relative residual reached.
        residual: f64,
    },
}

#[cfg(test)]
mod tests;
