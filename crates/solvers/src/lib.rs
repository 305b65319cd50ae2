//! Solvers for α = (K + shift·I)⁺Y, for any number of right-hand sides.
//!
//! [`NestedSolver`] solves the kernels of one trial as the width grows. It picks, for each, between
//! a Cholesky factor, conjugate gradients preconditioned by an earlier factor, and the
//! pseudo-inverse of a singular K. [`Shifts`] solves one kernel at many ridges, and [`SampledGram`]
//! the normal equations of very many samples. [`descend`] is plain gradient descent, and
//! [`conjugate_gradients`] serves callers who never form K. [`Penalised`] solves for θ under a
//! quadratic penalty.
//!
//! Kernels are read from their lower triangle. A right-hand side of n entries belongs to the
//! leading n×n block, so one call serves several n. An eigenvalue below n·ε·λ_max counts as zero.
//!
//! A small residual does not show that S is right. So every [`Solution`] comes with an
//! [`ErrorEstimate`], which the caller carries through to the test points.

mod cg;
mod descent;
mod error;
mod filter;
mod inverse;
mod mixed;
mod nested;
mod packed;
mod penalised;
mod refine;
mod sampled;
mod shifts;
mod solution;
mod spectrum;
mod system;
mod tall;

pub use cg::{Iterate, conjugate_gradients, tolerance_with_shift};
pub use descent::{DescentLimits, descend};
pub use error::{Error, Stop};
pub use inverse::{Inverse, eigen_bytes};
pub use mixed::{Products, refined_gradients};
pub use nested::{Iteration, NestedSolver, SolverOptions};
pub use packed::{PackedSolutions, Tiles, packed_cost, solve_packed};
pub use penalised::{Penalised, PenalisedSolution, Preconditioner};
pub use sampled::SampledGram;
pub use shifts::Shifts;
pub use solution::{Algorithm, DIGITS_LOST, ErrorEstimate, Solution};
pub use spectrum::{largest_eigenvalue, zero_threshold};
pub use system::{SUMMED_ENTRY_ERROR, System, unit_noise};
pub use tall::{solve_tall, tall_bytes};

#[cfg(test)]
mod tests;
