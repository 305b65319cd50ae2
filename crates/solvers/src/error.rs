//! Why a solver stopped, and why it has no solution.

use std::fmt;

/// Why a system has no solution to report.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Error {
    /// A penalty is below the rounding of features that lack full rank.
    #[error(
        "the gradient penalty is too small or too large for these features; bring it nearer to 1, or add a ridge"
    )]
    Penalty,
    /// A decomposition failed.
    #[error("the kernel cannot be decomposed: {0}")]
    Decomposition(#[from] sharplaw_linalg::Error),
    /// The solution does not satisfy its system.
    #[error("the solve is inaccurate: its backward error is {0:.1e}")]
    Inaccurate(f64),
    /// Only the eigenvectors of this kernel would do, and the budget has no room for them.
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

impl From<Error> for sharplaw_core::Error {
    fn from(error: Error) -> Self {
        match error {
            Error::Descent {
                stop: Stop::Interrupted,
                ..
            } => Self::Stopped,
            error => Self::Numerical(error.to_string()),
        }
    }
}

/// Why gradient descent ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stop {
    /// The residual fell below the tolerance.
    Converged,
    /// K is singular, and the residual of the normal equations fell below the tolerance.
    Stationary,
    /// It took the epochs that it was set.
    Epochs,
    /// The residual grew without bound.
    Diverged,
    /// No step lowers the loss.
    Stalled,
    /// It reached `max_steps`.
    OutOfSteps,
    /// The caller asked it to.
    Interrupted,
}

impl fmt::Display for Stop {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Converged => "converged",
            Self::Stationary => "stationary",
            Self::Epochs => "epochs",
            Self::Diverged => "diverged",
            Self::Stalled => "stalled",
            Self::OutOfSteps => "ran out of steps (max_steps)",
            Self::Interrupted => "was interrupted",
        })
    }
}
