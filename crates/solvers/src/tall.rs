//! Least squares for fewer features than samples, without the eigenvectors of K.
//!
//! With K = HHᵀ and H of full column rank, K⁺ = H(HᵀH)⁻²Hᵀ, and the small HᵀH has the nonzero
//! eigenvalues of K.

use faer::MatRef;
use sharplaw_linalg::{cholesky_solve_matrix, gram, product};

use crate::inverse::Cholesky;
use crate::solution::{Algorithm, Conditioning, ROUNDING, Solution, System};

/// The minimum-norm solution of an unshifted `system` whose kernel is hhᵀ, if the columns of `h`
/// are well apart. Otherwise [`crate::Path`] has to decide the rank.
pub fn solve_tall(system: System<'_>, h: MatRef<'_, f64>) -> Option<Solution> {
    let factor = Cholesky::new(gram(h).as_ref(), 0.0).filter(|factor| factor.condition < 1e8)?;
    let mut weights = product(
        h.transpose(),
        MatRef::from_column_major_slice(system.y, h.nrows(), 1),
    );
    cholesky_solve_matrix(factor.l.view(), weights.as_mut());
    cholesky_solve_matrix(factor.l.view(), weights.as_mut());
    let alpha = product(h, weights.as_ref()).col_as_slice(0).to_vec();
    let conditioning = Conditioning {
        rank: h.ncols(),
        condition: factor.condition,
    };
    Solution::check(system, alpha, conditioning, Algorithm::MinNorm, ROUNDING).ok()
}
