//! (K + shift·I)⁺, by Cholesky where that is safe and by eigenvectors elsewhere.

use faer::{Mat, MatMut, MatRef};
use sharplaw_linalg::{
    Storage, cholesky_in_place, cholesky_solve_matrix, eigen, eigen_scratch_bytes, multiply,
    product, symmetric_times,
};

use crate::error::Error;
use crate::filter::Filter;
use crate::solution::{Algorithm, Conditioning, DIGITS_LOST, Solution, solve_directly};
use crate::spectrum::{largest_eigenvalue, smallest_eigenvalue};
use crate::system::System;

/// How far above the zero threshold an estimated λ_min must lie to be believed.
const MARGIN: f64 = 20.0;

/// Columns that a [`Filter`] takes at once, since it holds a dozen copies of them.
const FILTERED_COLUMNS: usize = 16;

/// The memory that the eigenvectors of an n×n kernel take, with their workspace.
pub fn eigen_bytes(n: usize) -> f64 {
    eigen_scratch_bytes(n, true)
}

/// The factor of a matrix that is safely nonsingular.
pub(crate) struct Cholesky {
    pub l: Storage<f64>,
    pub conditioning: Conditioning,
}

impl Cholesky {
    /// A factor's success proves nothing, since rounding can leave a singular matrix tiny
    /// positive pivots: its smallest eigenvalue is estimated too.
    pub fn new(system: System<'_>) -> Option<Self> {
        let System { kernel, shift, .. } = system;
        let n = kernel.nrows();
        let mut l = Storage::lower_of(kernel, shift);
        cholesky_in_place(l.view_mut()).ok()?;
        let lambda_min = smallest_eigenvalue(l.view());
        let mut lambda_max = (0..n).map(|i| kernel[(i, i)] + shift).sum::<f64>();
        if lambda_max / lambda_min > DIGITS_LOST / MARGIN {
            let times = |v: &[f64]| symmetric_times(kernel, shift, &[v]).swap_remove(0);
            lambda_max = largest_eigenvalue(n, 8, times);
        }
        let conditioning = Conditioning {
            rank: n,
            condition: lambda_max / lambda_min,
            lambda_min,
        };
        (lambda_min > MARGIN * system.zero_threshold(lambda_max))
            .then_some(Self { l, conditioning })
    }
}

enum Form {
    Cholesky(Storage<f64>),
    Spectral {
        /// All the eigenvectors. The last ones count.
        vectors: Mat<f64>,
        /// The shifted eigenvalues of those that count.
        values: Vec<f64>,
    },
    Filter {
        filter: Filter,
        /// The further memory that eigenvectors would take.
        mebibytes: u64,
    },
}

/// The inverse of K + shift·I, or its pseudo-inverse if it is singular.
pub struct Inverse {
    form: Form,
    pub(crate) conditioning: Conditioning,
}

impl Inverse {
    /// Decomposes the matrix. It takes the memory of one factor, or up to `spare_bytes` if it is
    /// singular.
    pub fn new(kernel: MatRef<'_, f64>, shift: f64, spare_bytes: f64) -> Result<Self, Error> {
        let system = System::new(kernel, shift);
        match Cholesky::new(system) {
            Some(Cholesky { l, conditioning }) => Ok(Self {
                form: Form::Cholesky(l),
                conditioning,
            }),
            None => Self::singular(system, spare_bytes),
        }
    }

    /// For a matrix that is singular, or too nearly so for a factor.
    pub(crate) fn singular(system: System<'_>, spare_bytes: f64) -> Result<Self, Error> {
        let System { kernel, shift, .. } = system;
        let lacking = eigen_bytes(kernel.nrows()) - spare_bytes;
        let mut inverse = match lacking <= 0.0 {
            true => Self::spectral(system)?,
            false => Self::filtered(system, lacking)?,
        };
        // With a ridge every eigenvalue counts, even those too small to be told from zero.
        if shift > 0.0 && inverse.conditioning.rank < kernel.nrows() {
            inverse.conditioning.condition = f64::INFINITY;
        }
        Ok(inverse)
    }

    fn filtered(system: System<'_>, lacking: f64) -> Result<Self, Error> {
        let mebibytes = (lacking / 1048576.0).ceil() as u64;
        let filter = Filter::new(system).ok_or(Error::NoRoom(mebibytes))?;
        Ok(Self {
            conditioning: filter.conditioning(),
            form: Form::Filter { filter, mebibytes },
        })
    }

    fn spectral(system: System<'_>) -> Result<Self, Error> {
        let System { kernel, shift, .. } = system;
        let n = kernel.nrows();
        let (all, vectors) = eigen(kernel)?;
        let zeros = all.partition_point(|&value| value <= system.zero_threshold(all[n - 1]));
        let values: Vec<f64> = all[zeros..].iter().map(|value| value + shift).collect();
        let lambda_min = values.first().copied().unwrap_or(1.0);
        let conditioning = Conditioning {
            rank: values.len(),
            condition: values.last().map_or(1.0, |largest| largest / lambda_min),
            lambda_min,
        };
        Ok(Self {
            form: Form::Spectral { vectors, values },
            conditioning,
        })
    }

    /// Whether the condition number, over the eigenvalues that count, passes [`DIGITS_LOST`].
    pub fn is_ill_conditioned(&self) -> bool {
        self.conditioning.condition > DIGITS_LOST
    }

    /// b ← (K + shift·I)⁺b.
    pub fn apply(&self, mut b: MatMut<'_, f64>) {
        match &self.form {
            Form::Cholesky(l) => cholesky_solve_matrix(l.view(), b),
            Form::Spectral { vectors, values } => {
                let vectors = vectors.get(.., vectors.ncols() - values.len()..);
                let mut coefficients = product(vectors.transpose(), b.as_ref());
                for j in 0..coefficients.ncols() {
                    for (entry, value) in coefficients.col_as_slice_mut(j).iter_mut().zip(values) {
                        *entry /= value;
                    }
                }
                multiply(b, vectors, coefficients.as_ref());
            }
            Form::Filter { filter, .. } => {
                for first in (0..b.ncols()).step_by(FILTERED_COLUMNS) {
                    let count = FILTERED_COLUMNS.min(b.ncols() - first);
                    let filtered = filter.apply(b.as_ref().subcols(first, count));
                    b.as_mut().subcols_mut(first, count).copy_from(&filtered);
                }
            }
        }
    }

    /// The same for each vector, of the matrix's full order.
    pub(crate) fn times(&self, vectors: &[&[f64]]) -> Vec<Vec<f64>> {
        let mut matrix = side_by_side(vectors);
        self.apply(matrix.as_mut());
        columns_of(&matrix)
    }

    pub(crate) fn solve(&self, system: System<'_>, rhs: &[&[f64]]) -> Vec<Result<Solution, Error>> {
        let algorithm = match self.form {
            _ if self.conditioning.rank < system.order() => Algorithm::MinNorm,
            Form::Spectral { .. } => Algorithm::Eigen,
            Form::Cholesky(_) | Form::Filter { .. } => Algorithm::Cholesky,
        };
        let inverse = |vectors: &[&[f64]]| self.times(vectors);
        let solutions = solve_directly(system, rhs, self.conditioning, algorithm, &inverse);
        // A filter cannot part eigenvalues that lie close to the threshold, as eigenvectors can.
        let explain = |error: Error| match (&self.form, error) {
            (Form::Filter { mebibytes, .. }, Error::Inaccurate(_)) => Error::NoRoom(*mebibytes),
            (_, error) => error,
        };
        let explained = solutions.into_iter().map(|found| found.map_err(explain));
        explained.collect()
    }
}

pub(crate) fn side_by_side(vectors: &[&[f64]]) -> Mat<f64> {
    let rows = vectors.first().map_or(0, |vector| vector.len());
    Mat::from_fn(rows, vectors.len(), |i, j| vectors[j][i])
}

pub(crate) fn columns_of(matrix: &Mat<f64>) -> Vec<Vec<f64>> {
    let columns = 0..matrix.ncols();
    columns.map(|j| matrix.col_as_slice(j).to_vec()).collect()
}
