//! Quick estimates of a positive matrix's extreme eigenvalues.

use faer::MatRef;
use sharplaw_linalg::{Real, cholesky_solve, norm};

/// The size below which an eigenvalue of an n×n kernel counts as zero.
pub fn zero_threshold(n: usize, largest: f64) -> f64 {
    n as f64 * f64::EPSILON * largest
}

/// The least λ_min, as a share of the diagonal, that f32 can tell. Its rounding moves eigenvalues
/// by about ε·√n of the diagonal.
pub(crate) fn least_single_share(n: usize) -> f64 {
    50.0 * f64::from(f32::EPSILON) * (n as f64).sqrt()
}

/// The largest eigenvalue of the map `times`, from below, by power iteration.
pub fn largest_eigenvalue(n: usize, steps: usize, times: impl Fn(&[f64]) -> Vec<f64>) -> f64 {
    // A fixed start with no pattern that a kernel could share, and with a part along the
    // constant vector, which often leads.
    let mut vector: Vec<f64> = (1..=n).map(|i| ((i * i) as f64).sin() + 0.25).collect();
    let mut length = norm(&vector);
    for _ in 0..steps {
        if length == 0.0 {
            break;
        }
        vector.iter_mut().for_each(|entry| *entry /= length);
        vector = times(&vector);
        length = norm(&vector);
    }
    length
}

/// The smallest eigenvalue of LLᵀ, from above: within a small factor, and closely if it stands
/// apart from the rest, as it does when the matrix is singular.
pub(crate) fn smallest_eigenvalue<T: Real>(l: MatRef<'_, T>) -> f64 {
    1.0 / largest_eigenvalue(l.nrows(), 4, |vector| {
        cholesky_solve(l, &[vector]).swap_remove(0)
    })
}
