//! The work of single stages. The constants are fitted to the `stages` benchmark.

use crate::implicit::Grade;
use crate::problem::Problem;

/// One normal draw, and one value of a typical activation in f64.
pub(super) const DRAW_WORK: f64 = 200.0;
pub(super) const ACTIVATION_WORK: f64 = 100.0;

/// One entry of a kernel at infinite width.
pub(crate) const LIMIT_ENTRY_WORK: f64 = 4000.0;

/// Expanding φ at a new point's norm takes as long as this many entries.
pub(super) const LIMIT_POINT_ENTRIES: f64 = 1000.0;

/// The steps of gradient descent assumed: the true number follows the condition number.
pub(super) const DESCENT_STEPS: f64 = 1000.0;

/// Evaluations of a model, for each test point: by one attack, and by the ascent on the sphere.
pub(super) const ATTACK_POINTS: f64 = 60.0;
pub(super) const ASCENT_POINTS: f64 = 60.0;

/// Solving one width of one ridge, mostly with an earlier factor if n is large.
pub(crate) fn solve_work(n: f64, grade: Grade) -> f64 {
    n * n * (n / 3.0 + 100.0).min(grade.size * (240.0 + n / 15.0))
}

/// One product of a formed kernel with a vector.
pub(crate) fn step_work(n: f64) -> f64 {
    8.0 * n * n + 1e5
}

/// All the eigenvalues of a symmetric matrix.
pub(crate) fn eigenvalue_work(n: f64) -> f64 {
    n * n * (4.0 * n + 1000.0)
}

/// The norms of one d×n matrix, a third of the time after a solve.
pub(crate) fn norm_work(n: f64, d: f64) -> f64 {
    let side = n.min(d);
    (2.0 * (side * n * d + eigenvalue_work(side)) + 5.0 * n * n * d) / 3.0 + 100.0 * n * d
}

/// The approximate limit kernel and its factor.
pub(crate) fn preconditioner_work(n: f64) -> f64 {
    n * n * (n / 2.5 + 300.0)
}

/// The steps of conjugate gradients to expect on the implicit route.
pub(crate) fn steps(problem: &Problem, grade: Grade) -> f64 {
    1.0 + 2.0 * grade.tolerance.ln() / (problem.cell.n as f64 / problem.k() as f64).ln()
}
