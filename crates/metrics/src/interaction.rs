//! The norms of the interaction matrix E(z), and of A(z) = E(z)(K + shift·I)⁺.

use faer::{Mat, MatRef};
use sharplaw_core::{Column, Cost, Error, Sizes};
use sharplaw_linalg::{add_scaled, eigen_scratch_bytes, frobenius_norm, operator_norm};
use sharplaw_solvers::Inverse;

use crate::metric::{Metric, MetricCost, Needs, Scope};
use crate::spectrum::eigenvalue_work;
use crate::statistics::mean;
use crate::views::{Findings, KernelView};

const fn declare(name: &'static str, title: &'static str) -> Column {
    Column::measured(name, title)
        .quantity("norm")
        .of_version_0_1()
}

static A_FRO: Column = declare("a_fro", "Frobenius norm of A").figure("interaction");
static A_OP: Column = declare("a_op", "operator norm of A");
pub(crate) static FRO: Column = declare("interaction_fro", "Frobenius norm of the interaction");
static OP: Column = declare("interaction_op", "operator norm of the interaction");
static CENTRED_A_FRO: Column = declare("centered_a_fro", "Frobenius norm of centred A");

/// Not a column of the results: Theorem 4.6's bound is made of it.
pub(crate) static SCALED_A_FRO: Column =
    Column::measured("scaled_a_fro", "Frobenius norm of A, times the length in S");

const CENTRED_DIGITS_LOST: &str = "the condition number of centred K passes 1e10 in some cells, so \
    fewer than five digits of centered_a_fro may be right: a larger ridge would restore them";

pub(crate) struct Interaction;

impl Metric for Interaction {
    fn extra(&self) -> Option<&'static str> {
        Some("interaction")
    }

    fn columns(&self, scope: &Scope<'_>) -> Vec<&'static Column> {
        let mut columns = vec![&A_FRO, &A_OP, &FRO, &OP];
        columns.extend(scope.has_centring().then_some(&CENTRED_A_FRO));
        columns
    }

    fn needs(&self) -> Needs {
        Needs {
            kernel: true,
            centring: true,
            interaction: true,
            ..Needs::default()
        }
    }

    fn cost(&self, Sizes { d, n, points, .. }: Sizes) -> MetricCost {
        let side = n.min(d);
        let entries = n * n + 3.0 * n * d + side * side;
        let own = Cost {
            bytes: 8.0 * entries + eigen_scratch_bytes(side as usize, false),
            work: 2.5 * points * norm_work(n, d),
        };
        MetricCost {
            own,
            ..MetricCost::default()
        }
    }

    fn measure_kernel(
        &self,
        view: &KernelView<'_>,
        by_shift: &mut [(f64, Findings)],
    ) -> Result<(), Error> {
        let centred = view.centred.is_some();
        let of_e = Norms::over_points(view, centred, None, true)?;
        for (shift, findings) in by_shift {
            let row = &mut findings.values;
            row.set(&FRO, mean(&of_e.frobenius));
            row.set(&OP, mean(&of_e.operator));

            let inverse = Inverse::new(view.kernel, *shift, view.spare_bytes)?;
            let of_a = Norms::over_points(view, false, Some(&inverse), true)?;
            drop(inverse);
            row.set(&A_FRO, mean(&of_a.frobenius));
            row.set(&A_OP, mean(&of_a.operator));
            let pairs = of_a.frobenius.iter().zip(view.test.lengths);
            let scaled: Vec<f64> = pairs.map(|(norm, length)| norm * length).collect();
            row.set(&SCALED_A_FRO, mean(&scaled));

            if let Some(kernel) = view.centred {
                let inverse = Inverse::new(kernel, *shift, view.spare_bytes)?;
                let of_centred_a = Norms::over_points(view, true, Some(&inverse), false)?;
                row.set(&CENTRED_A_FRO, mean(&of_centred_a.frobenius));
                if inverse.is_ill_conditioned() {
                    findings.warnings.push(CENTRED_DIGITS_LOST.into());
                }
            }
        }
        Ok(())
    }
}

/// The norms of one d×n matrix, a third of the time after a solve.
fn norm_work(n: f64, d: f64) -> f64 {
    let side = n.min(d);
    (2.0 * (side * n * d + eigenvalue_work(side)) + 5.0 * n * n * d) / 3.0 + 100.0 * n * d
}

/// The norms of a matrix at each test point.
#[derive(Default)]
struct Norms {
    frobenius: Vec<f64>,
    operator: Vec<f64>,
}

impl Norms {
    /// Of E(z), centred or not, and times an inverse if one is given.
    fn over_points(
        view: &KernelView<'_>,
        centred: bool,
        inverse: Option<&Inverse>,
        with_operator: bool,
    ) -> Result<Self, Error> {
        let (d, points) = view.test.z.shape();
        let mut norms = Self::default();
        for t in 0..points {
            view.meter
                .spend(norm_work(view.kernel.nrows() as f64, d as f64))?;
            let mut matrix = interaction_at(view, t, centred)?;
            if let Some(inverse) = inverse {
                matrix = matrix.transpose().to_owned();
                inverse.apply(matrix.as_mut());
            }
            norms.frobenius.push(frobenius_norm(matrix.as_ref()));
            if with_operator {
                norms
                    .operator
                    .push(largest_singular_value(matrix.as_ref())?);
            }
        }
        Ok(norms)
    }
}

fn interaction_at(view: &KernelView<'_>, t: usize, centred: bool) -> Result<Mat<f64>, Error> {
    let at = view.interaction.expect("this metric needs the interaction");
    let (mut matrix, offset) = at(t)?;
    if centred {
        for i in 0..matrix.ncols() {
            add_scaled(matrix.col_as_slice_mut(i), -1.0, &offset);
        }
    }
    Ok(matrix)
}

fn largest_singular_value(matrix: MatRef<'_, f64>) -> Result<f64, sharplaw_solvers::Error> {
    Ok(operator_norm(matrix)?)
}
