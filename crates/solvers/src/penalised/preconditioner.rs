//! P = HᵀH + a stand-in for M.

use faer::{Mat, MatRef};
use sharplaw_linalg::{
    Storage, add_gram, add_scaled, cholesky_in_place, cholesky_solve, cholesky_solve_matrix,
    column, dot, frobenius_norm, multiply_add, norm, product,
};

use crate::error::Error;
use crate::inverse::Cholesky;
use crate::solution::DIGITS_LOST;
use crate::spectrum::smallest_eigenvalue;
use crate::system::System;

/// What is added to a singular matrix before it is factored, as a share of its mean eigenvalue. A
/// smaller share takes fewer steps, and lets more rounding into the null space.
const REGULARISER: f64 = 1e-4;

/// Columns of Fᵀ that are solved for at once.
const BLOCK: usize = 256;

/// The inverse of P.
pub struct Preconditioner<'a> {
    features: MatRef<'a, f64>,
    form: Form,
    is_exact: bool,
}

enum Form {
    /// The factor of P itself.
    Primal(Storage<f64>),
    /// P = base + FᵀF, where F is H above `further` rows, by Woodbury's identity.
    Dual {
        base: Base,
        further: Mat<f64>,
        /// The factor of I + F·base⁻¹·Fᵀ.
        inner: Storage<f64>,
    },
}

enum Base {
    Scalar(f64),
    Factor(Storage<f64>),
}

/// z = P⁻¹r, with Hz and r·z.
pub(super) struct Applied {
    pub z: Vec<f64>,
    pub h_z: Vec<f64>,
    pub rz: f64,
}

pub(super) fn times(matrix: MatRef<'_, f64>, vector: &[f64]) -> Vec<f64> {
    let vector = MatRef::from_column_major_slice(vector, vector.len(), 1);
    product(matrix, vector).col_as_slice(0).to_vec()
}

fn solve(l: &Storage<f64>, vector: &[f64]) -> Vec<f64> {
    cholesky_solve(l.view(), &[vector]).swap_remove(0)
}

fn factor(mut matrix: Storage<f64>) -> Result<Storage<f64>, Error> {
    cholesky_in_place(matrix.view_mut()).map_err(|_| Error::Penalty)?;
    Ok(matrix)
}

/// The factor of a positive semidefinite matrix, or of one close to it if it is singular, and
/// whether it is the first.
fn regular_factor(lower: MatRef<'_, f64>) -> Result<(Storage<f64>, bool), Error> {
    if let Some(exact) = Cholesky::new(System::new(lower, 0.0)) {
        return Ok((exact.l, true));
    }
    let order = lower.nrows();
    let mean = (0..order).map(|j| lower[(j, j)]).sum::<f64>() / order as f64;
    let shift = if mean > 0.0 { REGULARISER * mean } else { 1.0 };
    Ok((factor(Storage::lower_of(lower, shift))?, false))
}

fn identity(order: usize) -> Storage<f64> {
    let mut identity = Storage::zeros(order, order);
    identity.view_mut().diagonal_mut().fill(1.0);
    identity
}

impl Base {
    fn solve(&self, vector: &[f64]) -> Vec<f64> {
        match self {
            Self::Scalar(scalar) => vector.iter().map(|entry| entry / scalar).collect(),
            Self::Factor(l) => solve(l, vector),
        }
    }
}

impl<'a> Preconditioner<'a> {
    /// The one that is exact unless M is singular, given M's lower triangle.
    pub fn dense(features: MatRef<'a, f64>, penalty: MatRef<'_, f64>) -> Result<Self, Error> {
        let (n, k) = features.shape();
        let primal = || {
            let mut sum = Storage::lower_of(penalty, 0.0);
            add_gram(sum.view_mut(), 1.0, features.transpose());
            regular_factor(sum.view()).map(|(l, is_exact)| (Form::Primal(l), is_exact))
        };
        let dual = || {
            let (l, is_exact) = regular_factor(penalty)?;
            let mut inner = identity(n);
            for first in (0..n).step_by(BLOCK) {
                let count = BLOCK.min(n - first);
                let mut solved = features.subrows(first, count).transpose().to_owned();
                cholesky_solve_matrix(l.view(), solved.as_mut());
                let lower = inner
                    .view_mut()
                    .submatrix_mut(first, first, n - first, count);
                multiply_add(lower, 1.0, features.get(first.., ..), solved.as_ref());
            }
            let form = Form::Dual {
                base: Base::Factor(l),
                further: Mat::zeros(0, k),
                inner: factor(inner)?,
            };
            Ok((form, is_exact))
        };
        // The dual form keeps a small M's digits, but only where H has full row rank.
        let (form, is_exact) = match k > n {
            true => dual().or_else(|_: Error| primal())?,
            false => primal()?,
        };
        Ok(Self {
            features,
            form,
            is_exact,
        })
    }

    /// The memory that [`Preconditioner::dense`] takes beside M.
    pub fn dense_bytes(n: f64, k: f64) -> f64 {
        let dual = Storage::<f64>::bytes(n, n) + 8.0 * k * BLOCK as f64;
        2.0 * Storage::<f64>::bytes(k, k) + f64::from(k > n) * dual
    }

    /// The one for M ≈ scalar·I + FᵀF, where `further` holds the few rows of F. They must lie in M's range.
    pub fn low_rank(
        features: MatRef<'a, f64>,
        further: Mat<f64>,
        scalar: f64,
    ) -> Result<Self, Error> {
        let (n, rows) = (features.nrows(), further.nrows());
        let mut inner = identity(n + rows);
        let (of_features, _, mixed, of_further) = inner.view_mut().split_at_mut(n, n);
        add_gram(of_features, scalar.recip(), features);
        multiply_add(
            mixed,
            scalar.recip(),
            further.as_ref(),
            features.transpose(),
        );
        add_gram(of_further, scalar.recip(), further.as_ref());
        let form = Form::Dual {
            base: Base::Scalar(scalar),
            further,
            inner: factor(inner)?,
        };
        Ok(Self {
            features,
            form,
            is_exact: false,
        })
    }

    /// The scalar that stands for most of M, if it is [`Preconditioner::low_rank`].
    pub fn scalar(&self) -> Option<f64> {
        match self.form {
            Form::Dual {
                base: Base::Scalar(scalar),
                ..
            } => Some(scalar),
            _ => None,
        }
    }

    /// Whether P is HᵀH + M itself.
    pub(super) fn is_exact(&self) -> bool {
        self.is_exact
    }

    /// The trace of HᵀH, if M was added to it and so shares its rounding.
    pub(super) fn added_trace(&self) -> f64 {
        match self.form {
            Form::Primal(_) => frobenius_norm(self.features).powi(2),
            Form::Dual { .. } => 0.0,
        }
    }

    /// Whether H's own system keeps its digits. A small M does little to mend one that is singular.
    pub(super) fn is_well_conditioned(&self) -> bool {
        let Form::Dual { inner, .. } = &self.form else {
            return true;
        };
        let n = self.features.nrows();
        let l = inner.view().get(..n, ..n);
        let trace: f64 = (0..n).map(|j| norm(&column(l, j)[j..]).powi(2)).sum();
        trace <= DIGITS_LOST * smallest_eigenvalue(l)
    }

    /// Fᵀv.
    fn combine(&self, further: &Mat<f64>, multipliers: &[f64]) -> Vec<f64> {
        let (of_features, of_further) = multipliers.split_at(self.features.nrows());
        let mut sum = times(self.features.transpose(), of_features);
        for (j, sum) in sum.iter_mut().enumerate() {
            *sum += dot(column(further.as_ref(), j), of_further);
        }
        sum
    }

    /// θ = P⁻¹Hᵀy, and y − Hθ.
    pub(super) fn start(&self, y: &[f64]) -> (Vec<f64>, Vec<f64>) {
        match &self.form {
            Form::Primal(l) => {
                let theta = solve(l, &times(self.features.transpose(), y));
                let mut misfit = y.to_vec();
                add_scaled(&mut misfit, -1.0, &times(self.features, &theta));
                (theta, misfit)
            }
            Form::Dual {
                base,
                further,
                inner,
            } => {
                let mut multipliers = solve(inner, &[y, &vec![0.0; further.nrows()]].concat());
                let theta = base.solve(&self.combine(further, &multipliers));
                multipliers.truncate(y.len());
                (theta, multipliers)
            }
        }
    }

    pub(super) fn apply(&self, residual: &[f64]) -> Applied {
        match &self.form {
            Form::Primal(l) => {
                let z = solve(l, residual);
                Applied {
                    h_z: times(self.features, &z),
                    rz: dot(residual, &z),
                    z,
                }
            }
            Form::Dual {
                base,
                further,
                inner,
            } => {
                let solved = base.solve(residual);
                let images = [self.features, further.as_ref()].map(|rows| times(rows, &solved));
                // These are Fz.
                let mut multipliers = solve(inner, &images.concat());
                let mut rest = residual.to_vec();
                add_scaled(&mut rest, -1.0, &self.combine(further, &multipliers));
                let z = base.solve(&rest);
                let rz = dot(&rest, &z) + dot(&multipliers, &multipliers);
                multipliers.truncate(self.features.nrows());
                Applied {
                    z,
                    h_z: multipliers,
                    rz,
                }
            }
        }
    }
}
