//! A system, and its checked solution.

use std::fmt;

use faer::MatRef;
use sharplaw_linalg::{norm, symmetric_times};

use crate::Error;

/// Past this condition number, fewer than five digits of a result can be trusted.
pub const DIGITS_LOST: f64 = 1e10;

/// The backward error allowed to a solve that should be exact to rounding.
pub(crate) const ROUNDING: f64 = 1e-10;

/// (K + shift·I)α = y.
#[derive(Clone, Copy)]
pub struct System<'a> {
    /// K, in its lower triangle.
    pub kernel: MatRef<'a, f64>,
    /// The ridge times the number of parameters.
    pub shift: f64,
    /// The labels.
    pub y: &'a [f64],
}

impl System<'_> {
    /// The system of the first `n` samples.
    pub fn leading(self, n: usize) -> Self {
        Self {
            kernel: self.kernel.get(..n, ..n),
            y: &self.y[..n],
            ..self
        }
    }

    /// The trace of K + shift·I, which bounds its largest eigenvalue.
    pub fn trace(&self) -> f64 {
        self.diagonal().sum()
    }

    pub(crate) fn diagonal(&self) -> impl Iterator<Item = f64> {
        (0..self.y.len()).map(|i| self.kernel[(i, i)] + self.shift)
    }

    /// The labels of each leading size.
    pub(crate) fn labels(&self, sizes: &[usize]) -> Vec<&[f64]> {
        sizes.iter().map(|&n| &self.y[..n]).collect()
    }

    /// y − (K + shift·I)α, given Kα.
    pub(crate) fn gap(&self, alpha: &[f64], fitted: &[f64]) -> Vec<f64> {
        (0..alpha.len())
            .map(|i| self.y[i] - fitted[i] - self.shift * alpha[i])
            .collect()
    }

    pub(crate) fn times(&self, vector: &[f64]) -> Vec<f64> {
        symmetric_times(self.kernel, self.shift, &[vector]).swap_remove(0)
    }
}

/// The method that produced a solution.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Algorithm {
    /// A Cholesky factor of the kernel.
    Cholesky,
    /// Eigenvectors, for a kernel that is nearly singular.
    Eigen,
    /// Minimum-norm least squares, for a singular kernel.
    MinNorm,
    /// Conjugate gradients, preconditioned by the f64 factor of a narrower kernel.
    Pcg,
    /// Conjugate gradients on an f32 kernel and factor, refined against the f64 kernel.
    PcgF32Factor,
    /// Conjugate gradients on f64 features, without forming the kernel.
    PcgFeatures,
    /// Conjugate gradients on f32 features, without forming the kernel.
    PcgF32Features,
    /// Gradient descent.
    Descent {
        /// The steps taken.
        steps: usize,
        /// Why it ended.
        stop: Stop,
    },
}

impl Algorithm {
    /// The word for it in results.
    pub fn name(self) -> &'static str {
        match self {
            Self::Cholesky => "cholesky",
            Self::Eigen => "eigen",
            Self::MinNorm => "min_norm",
            Self::Pcg => "pcg",
            Self::PcgF32Factor => "pcg_f32_factor",
            Self::PcgFeatures => "pcg_features",
            Self::PcgF32Features => "pcg_f32_features",
            Self::Descent { .. } => "gd",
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
            Self::Diverged => "diverged",
            Self::Stalled => "stalled",
            Self::OutOfSteps => "ran out of steps (max_steps)",
            Self::Interrupted => "was interrupted",
        })
    }
}

/// What a solver found out about the matrix on its way.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Conditioning {
    pub rank: usize,
    pub condition: f64,
}

/// α, with the evidence that it is right.
#[derive(Clone, Debug)]
pub struct Solution {
    /// α.
    pub alpha: Vec<f64>,
    /// Kα, the model's values at its training points.
    pub fitted: Vec<f64>,
    /// The relative residual: of the system, or of its normal equations if it is singular.
    pub residual: f64,
    /// The numerical rank of K + shift·I.
    pub rank: usize,
    /// Whether the condition number, over the eigenvalues that count, passes [`DIGITS_LOST`].
    pub digits_lost: bool,
    /// The method that ran.
    pub algorithm: Algorithm,
}

impl Solution {
    /// Measures α's residual in its leading block, and refuses a backward error above `allowed`.
    pub(crate) fn check(
        system: System<'_>,
        alpha: Vec<f64>,
        conditioning: Conditioning,
        algorithm: Algorithm,
        allowed: f64,
    ) -> Result<Self, Error> {
        let fitted = System {
            shift: 0.0,
            ..system
        }
        .times(&alpha);
        Self::check_fitted(system, alpha, fitted, conditioning, algorithm, allowed)
    }

    /// [`Self::check`], given Kα.
    pub(crate) fn check_fitted(
        system: System<'_>,
        alpha: Vec<f64>,
        fitted: Vec<f64>,
        Conditioning { rank, condition }: Conditioning,
        algorithm: Algorithm,
        allowed: f64,
    ) -> Result<Self, Error> {
        let (system, gap) = (system.leading(alpha.len()), system.gap(&alpha, &fitted));
        let (size, trace) = (norm(system.y), system.trace());
        let (misfit, target) = if rank < alpha.len() {
            (
                norm(&system.times(&gap)) / trace,
                norm(&system.times(system.y)) / trace,
            )
        } else {
            (norm(&gap), size)
        };
        // With no labels or no features to fit, α = 0 is exact.
        let exact = misfit == 0.0 || trace == 0.0;
        let backward = if exact {
            0.0
        } else {
            misfit / (trace * norm(&alpha) + size)
        };
        if backward.is_nan() || backward > allowed {
            return Err(Error::Inaccurate(backward));
        }
        let residual = if exact {
            0.0
        } else {
            misfit / target.max(f64::EPSILON * size)
        };
        Ok(Self {
            alpha,
            fitted,
            residual,
            rank,
            digits_lost: condition > DIGITS_LOST,
            algorithm,
        })
    }
}
