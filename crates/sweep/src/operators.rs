//! The spectrum of K and the norms of the interaction matrix.

use faer::{Mat, MatRef};
use sharplaw_linalg::{add_scaled, eigenvalues, frobenius_norm, operator_norm};
use sharplaw_metrics::mean;
use sharplaw_solvers::{Inverse, zero_threshold};

use crate::Error;
use crate::measure::Extras;
use crate::trial::Trial;

/// E(z) at a test point for the first n samples, and what centring takes from each column.
pub(crate) type InteractionAt<'a> =
    dyn Fn(usize, usize) -> Result<(Mat<f64>, Vec<f64>), Error> + 'a;

/// The matrices of one width.
pub(crate) struct Operators<'a> {
    pub kernel: MatRef<'a, f64>,
    /// K̃, for random features.
    pub centred: Option<MatRef<'a, f64>>,
    pub interaction: &'a InteractionAt<'a>,
    pub spare_bytes: f64,
}

impl Operators<'_> {
    /// The columns that do not depend on the ridge.
    pub fn measure(&self, trial: &Trial<'_>, n: usize) -> Result<Extras, Error> {
        let settings = trial.job.settings;
        let mut extras = Extras::default();
        let Extras { numbers, measured } = &mut extras;
        (measured.spectrum, measured.interaction) = (settings.spectrum, settings.interaction);
        if settings.spectrum {
            let (smallest, largest) = extremes(trial, self.kernel.get(..n, ..n))?;
            numbers.extend([("lambda_min", smallest), ("lambda_max", largest)]);
            if let Some(centred) = self.centred {
                let (smallest, largest) = extremes(trial, centred.get(..n, ..n))?;
                numbers.extend([
                    ("centered_lambda_min", smallest),
                    ("centered_lambda_max", largest),
                ]);
                (measured.centered_lambda_min, measured.centered_lambda_max) =
                    (Some(smallest), Some(largest));
            }
        }
        if settings.interaction {
            let norms = over_points(trial, n, |t| {
                self.matrix(t, n, self.centred.is_some())
                    .and_then(both_norms)
            })?;
            numbers.extend([
                ("interaction_fro", mean(&norms.0)),
                ("interaction_op", mean(&norms.1)),
            ]);
            measured.interaction_fro = Some(mean(&norms.0));
        }
        Ok(extras)
    }

    /// Adds the norms of A(z) = E(z)(K + shift·I)⁺.
    pub fn add_inverse_norms(
        &self,
        trial: &Trial<'_>,
        n: usize,
        shift: f64,
        extras: &mut Extras,
    ) -> Result<(), Error> {
        if !trial.job.settings.interaction {
            return Ok(());
        }
        let norms = |kernel: MatRef<'_, f64>, centred: bool| {
            let inverse = Inverse::new(kernel.get(..n, ..n), shift, self.spare_bytes)?;
            over_points(trial, n, |t| {
                let mut transposed = self.matrix(t, n, centred)?.transpose().to_owned();
                inverse.apply(transposed.as_mut());
                if centred {
                    Ok((frobenius_norm(transposed.as_ref()), 0.0))
                } else {
                    both_norms(transposed)
                }
            })
        };
        let (frobenius, operator) = norms(self.kernel, false)?;
        extras
            .numbers
            .extend([("a_fro", mean(&frobenius)), ("a_op", mean(&operator))]);
        let scaled: Vec<f64> = frobenius
            .iter()
            .zip(&trial.lengths)
            .map(|(norm, length)| norm * length)
            .collect();
        extras.measured.scaled_a_fro = Some(mean(&scaled));
        if let Some(centred) = self.centred {
            extras
                .numbers
                .push(("centered_a_fro", mean(&norms(centred, true)?.0)));
        }
        Ok(())
    }

    fn matrix(&self, t: usize, n: usize, centred: bool) -> Result<Mat<f64>, Error> {
        let (mut matrix, offset) = (self.interaction)(t, n)?;
        if centred {
            (0..n).for_each(|i| add_scaled(matrix.col_as_slice_mut(i), -1.0, &offset));
        }
        Ok(matrix)
    }
}

/// λ_min, or zero if it counts as zero, and λ_max.
fn extremes(trial: &Trial<'_>, kernel: MatRef<'_, f64>) -> Result<(f64, f64), Error> {
    let (n, values) = (kernel.nrows(), eigenvalues(kernel)?);
    trial.spend(crate::cost::eigenvalue_work(n as f64))?;
    let (smallest, largest) = (values[0], values[n - 1]);
    Ok((
        if smallest > zero_threshold(n, largest) {
            smallest
        } else {
            0.0
        },
        largest,
    ))
}

fn both_norms(matrix: Mat<f64>) -> Result<(f64, f64), Error> {
    Ok((
        frobenius_norm(matrix.as_ref()),
        operator_norm(matrix.as_ref())?,
    ))
}

fn over_points(
    trial: &Trial<'_>,
    n: usize,
    norms: impl Fn(usize) -> Result<(f64, f64), Error>,
) -> Result<(Vec<f64>, Vec<f64>), Error> {
    let work = crate::cost::norm_work(n as f64, trial.d() as f64);
    (0..trial.lengths.len())
        .map(|t| trial.spend(work).and_then(|()| norms(t)))
        .collect()
}
