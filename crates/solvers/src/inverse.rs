//! (K + shift·I)⁺, by Cholesky where that is safe and by eigenvectors elsewhere.

use faer::{Mat, MatMut, MatRef};
use sharplaw_linalg::{
    Storage, cholesky_in_place, cholesky_solve_matrix, eigen, multiply, product, symmetric_times,
};

use crate::Error;
use crate::extremes::{largest_eigenvalue, smallest_eigenvalue, zero_threshold};
use crate::solution::{Algorithm, Conditioning, DIGITS_LOST};

/// How far above the zero threshold an estimated λ_min must lie to be believed.
const MARGIN: f64 = 20.0;

/// The memory that the eigenvectors of an n×n kernel take, with their workspace.
pub fn eigen_bytes(n: usize) -> f64 {
    6.0 * 8.0 * n as f64 * n as f64
}

/// The factor of a matrix that is safely nonsingular.
pub(crate) struct Cholesky {
    pub l: Storage<f64>,
    pub smallest: f64,
    pub condition: f64,
}

impl Cholesky {
    /// A factor's success proves nothing, since rounding can leave a singular matrix tiny
    /// positive pivots: its smallest eigenvalue is estimated too.
    pub fn new(kernel: MatRef<'_, f64>, shift: f64) -> Option<Self> {
        let n = kernel.nrows();
        let mut l = Storage::lower_of(kernel, shift);
        cholesky_in_place(l.view_mut()).ok()?;
        let smallest = smallest_eigenvalue(l.view());
        let mut largest = (0..n).map(|i| kernel[(i, i)] + shift).sum::<f64>();
        if largest / smallest > DIGITS_LOST / MARGIN {
            largest = largest_eigenvalue(n, 8, |v| {
                symmetric_times(kernel, shift, &[v]).swap_remove(0)
            });
        }
        (smallest > MARGIN * zero_threshold(n, largest)).then_some(Self {
            l,
            smallest,
            condition: largest / smallest,
        })
    }
}

enum Form {
    Cholesky(Storage<f64>),
    /// The eigenvectors that count, and their shifted eigenvalues.
    Spectral(Mat<f64>, Vec<f64>),
}

/// The inverse of K + shift·I, or its pseudo-inverse if it is singular.
pub struct Inverse {
    form: Form,
    pub(crate) conditioning: Conditioning,
}

impl Inverse {
    /// Decomposes the matrix. `spare_bytes` limits what a singular one may take.
    pub fn new(kernel: MatRef<'_, f64>, shift: f64, spare_bytes: f64) -> Result<Self, Error> {
        match Cholesky::new(kernel, shift) {
            Some(Cholesky { l, condition, .. }) => {
                let conditioning = Conditioning {
                    rank: kernel.nrows(),
                    condition,
                };
                Ok(Self {
                    form: Form::Cholesky(l),
                    conditioning,
                })
            }
            None => Self::spectral(kernel, shift, spare_bytes),
        }
    }

    pub(crate) fn spectral(
        kernel: MatRef<'_, f64>,
        shift: f64,
        spare_bytes: f64,
    ) -> Result<Self, Error> {
        let n = kernel.nrows();
        if eigen_bytes(n) > spare_bytes {
            return Err(Error::NoRoom(
                ((eigen_bytes(n) - spare_bytes) / 1048576.0).ceil() as u64,
            ));
        }
        let (values, vectors) = eigen(kernel)?;
        let zeros = values.partition_point(|&value| value <= zero_threshold(n, values[n - 1]));
        let kept: Vec<f64> = values[zeros..].iter().map(|value| value + shift).collect();
        let condition = kept
            .first()
            .zip(kept.last())
            .map_or(1.0, |(low, high)| high / low);
        let conditioning = Conditioning {
            rank: kept.len(),
            condition,
        };
        Ok(Self {
            form: Form::Spectral(vectors.get(.., zeros..).to_owned(), kept),
            conditioning,
        })
    }

    /// b ← (K + shift·I)⁺b.
    pub fn apply(&self, b: MatMut<'_, f64>) {
        match &self.form {
            Form::Cholesky(l) => cholesky_solve_matrix(l.view(), b),
            Form::Spectral(vectors, values) => {
                let mut along = product(vectors.transpose(), b.as_ref());
                for j in 0..along.ncols() {
                    along
                        .col_as_slice_mut(j)
                        .iter_mut()
                        .zip(values)
                        .for_each(|(entry, value)| *entry /= value);
                }
                multiply(b, vectors.as_ref(), along.as_ref());
            }
        }
    }

    pub(crate) fn solve(&self, y: &[f64]) -> Vec<f64> {
        let mut alpha = y.to_vec();
        self.apply(MatMut::from_column_major_slice_mut(&mut alpha, y.len(), 1));
        alpha
    }

    pub(crate) fn algorithm(&self) -> Algorithm {
        match &self.form {
            Form::Cholesky(_) => Algorithm::Cholesky,
            Form::Spectral(vectors, _) if vectors.ncols() == vectors.nrows() => Algorithm::Eigen,
            Form::Spectral(..) => Algorithm::MinNorm,
        }
    }
}
