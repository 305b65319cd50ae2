//! Dense linear algebra for sharplaw.
//!
//! faer's generics compile in the crate that calls them, and slowly, so this crate is the only
//! caller: [`Real`] ties each routine to one compiled copy for `f32` and one for `f64`.
//!
//! Every faer call is sequential. Threads come from splitting the output over the current rayon
//! pool, which nests safely inside parallel trials and keeps the order of every sum fixed.
//! rayon alone cuts a loop into a few long pieces, and threads then wait for the last one, so long
//! loops bound their pieces with `with_max_len`.
//! Symmetric matrices are read from their lower triangle.

mod aligned;
mod blocked;
mod cholesky;
mod eigen;
mod factor;
mod gram;
mod implicit;
mod lanes;
mod pages;
mod panels;
mod product;
mod ragged;
mod real;
mod skinny;
mod storage;
mod strips;
mod symmetric;
mod triangular;
mod vector;
mod weighted;

pub use aligned::Aligned;
pub use cholesky::cholesky_in_place;
pub use eigen::{eigen, eigen_scratch_bytes, eigenvalues, operator_norm};
pub use factor::Factor;
pub use gram::{add_gram, gram, mirror};
pub use implicit::{gram_times, gram_times_with_inner, transpose_times};
pub use pages::{BufferCache, MOST_WAITING_BYTES, release_memory};
pub use panels::Panels;
pub use product::{flop_rate, multiply, multiply_add, product};
pub use real::Real;
pub use storage::{Storage, column, column_mut, convert, for_each_column, map_columns, transpose};
pub use strips::multiply_in_strips;
pub use symmetric::symmetric_times;
pub use triangular::{cholesky_solve, cholesky_solve_matrix};
pub use vector::{add_scaled, dot, frobenius_norm, norm};
pub use weighted::add_weighted_gram;

/// Why a decomposition could not be made.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// The matrix is not positive definite to working precision.
    #[error("pivot {0} of the Cholesky factor is not positive")]
    Pivot(usize),
    /// The matrix holds an infinity or a NaN.
    #[error("the matrix is not finite")]
    NotFinite,
    /// The eigenvalue iteration did not settle.
    #[error("the eigenvalue iteration did not converge")]
    NoConvergence,
}

#[cfg(test)]
mod testing {
    use faer::Mat;
    use rand::{RngExt, SeedableRng};

    pub fn random(rows: usize, columns: usize, seed: u64) -> Mat<f64> {
        let mut rng = rand_chacha::ChaCha8Rng::seed_from_u64(seed);
        Mat::from_fn(rows, columns, |_, _| rng.random_range(-1.0..1.0))
    }

    /// abᵀ by the definition.
    pub fn outer(a: &Mat<f64>, b: &Mat<f64>) -> Mat<f64> {
        let entry = |i, j| (0..a.ncols()).map(|l| a[(i, l)] * b[(j, l)]).sum();
        Mat::from_fn(a.nrows(), b.nrows(), entry)
    }

    /// Vectors of the given lengths.
    pub fn ragged(lengths: &[usize]) -> Vec<Vec<f64>> {
        let vector = |(c, &len)| random(len, 1, c as u64).col_as_slice(0).to_vec();
        lengths.iter().enumerate().map(vector).collect()
    }

    /// The leading block of `a` times `x`, by the definition.
    pub fn leading_times(a: &Mat<f64>, x: &[f64]) -> Vec<f64> {
        let entry = |i| x.iter().enumerate().map(|(j, x)| a[(i, j)] * x).sum();
        (0..x.len()).map(entry).collect()
    }

    #[track_caller]
    pub fn assert_near(a: &[f64], b: &[f64], tolerance: f64) {
        assert_eq!(a.len(), b.len());
        for (a, b) in a.iter().zip(b) {
            assert!((a - b).abs() <= tolerance, "{a} is not {b}");
        }
    }
}
