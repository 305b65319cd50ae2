//! S(z) = ‖z‖·‖∇f(z)‖, with the operator norm of the Jacobian if f has several outputs.

use faer::{Mat, MatRef};
use sharplaw_core::{Column, Cost, Error, Evaluation, Sizes};
use sharplaw_linalg::{add_scaled, column, dot, norm, operator_norm};

use crate::metric::{Metric, MetricCost, Needs, Scope};
use crate::statistics::{largest, mean, root_mean_square};
use crate::views::{Findings, ModelView};

pub(crate) const QUANTITY: &str = "sensitivity S";

const fn declare(name: &'static str, title: &'static str) -> Column {
    Column::measured(name, title)
        .quantity(QUANTITY)
        .of_version_0_1()
}

static MEAN: Column = declare("sensitivity", "sensitivity S");
static MAX: Column = declare("sensitivity_max", "largest S");
static RMS: Column = declare("sensitivity_rms", "root mean square of S");
static TANGENT: Column = declare("tangent_sensitivity", "tangent sensitivity");

pub(crate) struct Sensitivity;

impl Metric for Sensitivity {
    fn extra(&self) -> Option<&'static str> {
        None
    }

    fn columns(&self, _: &Scope<'_>) -> Vec<&'static Column> {
        vec![&MEAN, &MAX, &RMS, &TANGENT]
    }

    fn needs(&self) -> Needs {
        Needs::default()
    }

    fn cost(&self, Sizes { d, points, .. }: Sizes) -> MetricCost {
        MetricCost {
            own: Cost::of_entries(2.0 * points, 100.0 * d * points),
            ..MetricCost::default()
        }
    }

    fn measure(&self, model: &ModelView<'_>, findings: &mut Findings) -> Result<(), Error> {
        let lengths = model.test.lengths;
        let all = sensitivities(model.evaluation, lengths);
        let tangent = tangent_sensitivities(model.test.z, model.evaluation, lengths);
        let row = &mut findings.values;
        row.set(&MEAN, mean(&all));
        row.set(&MAX, largest(&all));
        row.set(&RMS, root_mean_square(&all));
        row.set(&TANGENT, mean(&tangent));
        Ok(())
    }
}

/// S at each point, given each one's factor in place of ‖z‖.
pub fn sensitivities(evaluation: &Evaluation, lengths: &[f64]) -> Vec<f64> {
    let at = |(t, length): (usize, &f64)| length * jacobian_norm(evaluation.jacobian(t));
    lengths.iter().enumerate().map(at).collect()
}

/// S at each point, with the gradients projected onto the sphere through it.
pub(crate) fn tangent_sensitivities(
    z: MatRef<'_, f64>,
    evaluation: &Evaluation,
    lengths: &[f64],
) -> Vec<f64> {
    let mut projected = Mat::zeros(z.nrows(), evaluation.outputs());
    let at = |(t, length): (usize, &f64)| {
        projected.copy_from(evaluation.jacobian(t));
        for c in 0..evaluation.outputs() {
            project_onto_tangent(projected.col_as_slice_mut(c), column(z, t));
        }
        length * jacobian_norm(projected.as_ref())
    };
    lengths.iter().enumerate().map(at).collect()
}

/// A Jacobian that is not finite has an infinite norm, which fails its cell.
fn jacobian_norm(jacobian: MatRef<'_, f64>) -> f64 {
    match jacobian.ncols() {
        1 => norm(column(jacobian, 0)),
        _ => operator_norm(jacobian).unwrap_or(f64::INFINITY),
    }
}

/// v ← (I − zzᵀ/‖z‖²)v, which is v itself at the origin.
pub(crate) fn project_onto_tangent(v: &mut [f64], z: &[f64]) {
    let radius = norm(z);
    if radius > 0.0 {
        add_scaled(v, -dot(v, z) / radius / radius, z);
    }
}
