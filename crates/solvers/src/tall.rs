//! Least squares for fewer features than samples, without the eigenvectors of K.
//!
//! With K = HHᵀ and H of full column rank, K⁺ = H(HᵀH)⁻²Hᵀ, and the small HᵀH has the nonzero
//! eigenvalues of K.

use faer::MatRef;
use sharplaw_linalg::{cholesky_solve_matrix, gram, product};

use crate::inverse::{Cholesky, columns_of, side_by_side};
use crate::solution::{Algorithm, Solution, solve_directly};
use crate::system::System;

/// Past this the normal equations lose more digits than eigenvectors would.
const MAX_CONDITION: f64 = 1e8;

/// The memory that [`solve_tall`] takes for `k` features.
pub fn tall_bytes(k: f64) -> f64 {
    2.0 * 8.0 * k * k
}

/// The minimum-norm solutions of an unshifted `system` whose kernel is hhᵀ, if the columns of `h`
/// are well apart. Otherwise [`crate::NestedSolver`] has to decide the rank.
pub fn solve_tall(system: System<'_>, h: MatRef<'_, f64>, rhs: &[&[f64]]) -> Option<Vec<Solution>> {
    let Cholesky { l, conditioning } = Cholesky::new(System::new(gram(h).as_ref(), 0.0))?;
    if conditioning.condition >= MAX_CONDITION {
        return None;
    }
    let inverse = |vectors: &[&[f64]]| {
        let mut weights = product(h.transpose(), side_by_side(vectors).as_ref());
        cholesky_solve_matrix(l.view(), weights.as_mut());
        cholesky_solve_matrix(l.view(), weights.as_mut());
        columns_of(&product(h, weights.as_ref()))
    };
    let solutions = solve_directly(system, rhs, conditioning, Algorithm::MinNorm, &inverse);
    solutions.into_iter().map(Result::ok).collect()
}
