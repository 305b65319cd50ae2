//! What a search near each test point finds.

pub(crate) mod ball;
pub(crate) mod sphere;

use faer::MatRef;
use sharplaw_core::{Column, Cost, Domain, Error, Evaluation, Key, KeyValues, Role, Sizes};
use sharplaw_data::{Purpose, fill_normal};

use crate::errors::{accuracy, margins};
use crate::metric::{Metric, MetricCost, Needs, Scope};
use crate::sensitivity::{self, sensitivities};
use crate::statistics::mean;
use crate::views::{Findings, ModelView};

static EPSILON: Key = Key {
    column: Column::setting("epsilon", "attack budget ε", "ε").measure_only(),
    role: Role::Measure,
    domain: Domain::Positive,
    defaults: &[],
    neutral: &[],
    takes: Key::ALWAYS,
    stored_as: "epsilon",
    help: "Attack budgets, as radii, in place of delta",
    why_not: "is the budget of an attack",
};

static DELTA: Key = Key {
    column: Column::setting("delta", "attack budget δ", "δ")
        .measure_only()
        .of_version_0_1(),
    role: Role::Measure,
    domain: Domain::Positive,
    defaults: &[0.01, 0.1],
    neutral: &[],
    takes: |keys, _| keys.get(&EPSILON).is_none(),
    stored_as: "delta",
    help: "Attack budgets, as shares of ‖z‖; 0.01 and 0.1 by default",
    why_not: "is the budget of an attack",
};

const fn declare(name: &'static str, title: &'static str, quantity: &'static str) -> Column {
    Column::measured(name, title)
        .quantity(quantity)
        .of_version_0_1()
}

static SHIFT: Column = declare("attack_shift", "change in f under attack", "change in f")
    .figure("attack")
    .headline();
static ACCURACY: Column =
    declare("attack_accuracy", "accuracy under attack", "accuracy").headline();
static LIPSCHITZ_LOWER: Column = declare(
    "lipschitz_lower",
    "mean S after ascent on the sphere",
    sensitivity::QUANTITY,
);
static STABILITY: Column = declare("average_stability", "average stability", "change in f");

/// Evaluations of a model that each search takes, on average.
const CALLS: f64 = 10.0;

pub(crate) struct Attack;

impl Metric for Attack {
    fn extra(&self) -> Option<&'static str> {
        Some("attack")
    }

    fn columns(&self, _: &Scope<'_>) -> Vec<&'static Column> {
        vec![&SHIFT, &ACCURACY, &LIPSCHITZ_LOWER, &STABILITY]
    }

    fn keys(&self) -> Vec<&'static Key> {
        // Not read yet: `EPSILON` and `sharplaw_attack::keys::MEASURING` join this list with their attacks.
        vec![&DELTA]
    }

    fn needs(&self) -> Needs {
        Needs {
            predictor: true,
            ..Needs::default()
        }
    }

    fn cost(&self, Sizes { d, points, .. }: Sizes, cells: f64) -> MetricCost {
        let climbs = ball::CLIMBS_A_POINT as f64 * points;
        let points_a_call = climbs.min(ball::CLIMBS_AT_ONCE as f64).max(points);
        let entries = d * (4.0 * climbs.min(ball::CLIMBS_AT_ONCE as f64)).max(4.0 * points);
        let evaluated = CALLS * climbs * (1.0 + cells);
        MetricCost {
            own: Cost::of_entries(entries, 100.0 * d * evaluated),
            calls: evaluated / points_a_call,
            points_a_call,
        }
    }

    fn measure(&self, model: &ModelView<'_>, findings: &mut Findings) -> Result<(), Error> {
        let evaluate = |z: MatRef<'_, f64>| model.evaluate(z);
        let (_, reached) = sphere::ascend(&evaluate, model.test.z)?;
        let reached = sensitivities(&reached, model.test.lengths);
        findings.values.set(&LIPSCHITZ_LOWER, mean(&reached));

        let activation = model.case.activation;
        if activation
            .properties()
            .is_ok_and(|found| found.piecewise_linear)
        {
            findings.warnings.push(format!(
                "{} is piecewise linear, so the ascent behind lipschitz_lower has no curvature to \
                 follow and seldom leaves its start: add \"lipschitz\" to `extra` for the largest S",
                activation.label
            ));
        }
        Ok(())
    }

    fn measure_at(
        &self,
        model: &ModelView<'_>,
        keys: &KeyValues,
        findings: &mut Findings,
    ) -> Result<(), Error> {
        let delta = keys.or_default(&DELTA);
        let radii: Vec<f64> = model
            .test
            .lengths
            .iter()
            .map(|length| delta * length)
            .collect();
        let normal = |index: usize, out: &mut [f64]| {
            fill_normal(model.test.streams, Purpose::Attack, index as u64, out);
        };
        let evaluate = |z: MatRef<'_, f64>| model.evaluate(z);
        let found = ball::attack(&evaluate, model.test.z, &radii, &normal)?;
        let row = &mut findings.values;
        row.set(&SHIFT, found.shift());
        row.set(&STABILITY, average_stability(model.evaluation, &radii));
        if model.case.facts.signed_labels {
            let worst = found.worst_outputs(&model.evaluation.values, model.test_labels);
            row.set(&ACCURACY, accuracy(&margins(&worst, model.test_labels, 1)));
        }
        Ok(())
    }
}

/// The mean over points of E|∇f·Δ|, for Δ uniform in the ball of each radius.
pub(crate) fn average_stability(evaluation: &Evaluation, radii: &[f64]) -> f64 {
    // E|u₁| for u uniform in the unit ball is Γ(d/2 + 1) / (√π·Γ(d/2 + 3/2)).
    let half = evaluation.gradients.nrows() as f64 / 2.0;
    let gamma_ratio = (libm::lgamma(half + 1.0) - libm::lgamma(half + 1.5)).exp();
    gamma_ratio / std::f64::consts::PI.sqrt() * mean(&sensitivities(evaluation, radii))
}
