//! What a search near each test point finds.

mod adaptive;
mod climb;
mod found;
mod linear;
mod pgd;
mod rounded;
pub(crate) mod sphere;
mod stability;
mod starts;

use faer::Mat;
use sharplaw_attack::Threat;
use sharplaw_attack::keys::MEASURING;
use sharplaw_core::{Column, Cost, Domain, Error, Key, KeyValues, Meter, Predictor, Role, Sizes};
use sharplaw_data::{Purpose, fill_normal};

use crate::errors::accuracy;
use crate::metric::{Metric, MetricCost, Needs, Scope};
use crate::model::Model;
use crate::statistics::mean;
use crate::views::{Findings, ModelView, TestSet};
use crate::{jacobian, sensitivity};
use found::{Found, Target};
use rounded::Rounded;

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
static ACCURACY: Column = declare("attack_accuracy", "accuracy under attack", "accuracy")
    .figure("attack")
    .preferred()
    .headline()
    .when_empty("it needs labels that are classes");
static LIPSCHITZ_LOWER: Column = declare(
    "lipschitz_lower",
    "mean S after ascent on the sphere",
    sensitivity::QUANTITY,
);
static STABILITY: Column = declare("average_stability", "average stability", "change in f");

const ADVERSARIAL: &str = "Z_adversarial";

/// The test points that are kept for a figure.
const EXAMPLES: usize = 8;

pub(crate) struct Attack;

impl Metric for Attack {
    fn extra(&self) -> Option<&'static str> {
        Some("attack")
    }

    fn columns(&self, _: &Scope<'_>) -> Vec<&'static Column> {
        vec![&SHIFT, &ACCURACY, &LIPSCHITZ_LOWER, &STABILITY]
    }

    fn keys(&self) -> Vec<&'static Key> {
        [&EPSILON, &DELTA].into_iter().chain(&MEASURING).collect()
    }

    fn arrays(&self) -> Vec<&'static str> {
        vec![ADVERSARIAL]
    }

    fn needs(&self) -> Needs {
        Needs {
            predictor: true,
            single: true,
            ..Needs::default()
        }
    }

    fn cost(&self, sizes: Sizes) -> MetricCost {
        sphere::cost(sizes)
    }

    fn cost_at(&self, sizes: Sizes, keys: &KeyValues) -> MetricCost {
        let Sizes { d, points, .. } = sizes;
        let search = match is_adaptive(keys, sizes.outputs as usize) {
            true => adaptive::cost(sizes),
            false => pgd::cost(sizes),
        };
        let entries = (4.0 * points + EXAMPLES as f64) * (d + sizes.outputs + 4.0);
        let found = Cost::of_entries(entries, stability::work(sizes, Threat::of(keys)));
        let beside = found.beside(jacobian::cost(sizes, 2.0 * points));
        MetricCost {
            own: search.own.beside(beside),
            ..search
        }
    }

    fn measure(&self, model: &ModelView<'_>, findings: &mut Findings) -> Result<(), Error> {
        let TestSet { z, lengths, .. } = model.test;
        let reached = sphere::ascend(Model::of(model), Rounded::of(model), z, lengths)?;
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
        let target = Target {
            z: model.test.z,
            clean: model.evaluation,
            labels: model.case.facts.signed_labels.then_some(model.test_labels),
            threat: Threat::of(keys),
            radii: &radii(model.test, keys),
        };
        let search = |on| search(on, target, keys, model.test.streams);
        let in_single = Rounded::of(model).map(|rounded| rounded.attack(search));
        let found = match in_single.transpose()?.flatten() {
            Some(found) => found,
            None => search(Model::of(model))?,
        };

        let row = &mut findings.values;
        row.set(&SHIFT, mean(&found.shifts));
        row.set(&STABILITY, stability::average_stability(target));
        row.set(&ACCURACY, target.labels.map(|_| accuracy(&found.margins)));
        findings.examples = found.examples(EXAMPLES);
        if model.wants_arrays {
            findings.arrays.push((ADVERSARIAL, found.points));
        }
        Ok(())
    }
}

/// The worst point that the attack of these keys finds about each test point, as `Z_adversarial`
/// has it. `labels` are ±1, point by point.
pub fn worst_points(
    predictor: &dyn Predictor,
    test: TestSet<'_>,
    labels: Option<&[f64]>,
    keys: &KeyValues,
    meter: &dyn Meter,
) -> Result<Mat<f64>, Error> {
    let model = Model { predictor, meter };
    let target = Target {
        z: test.z,
        clean: &model.evaluate(test.z)?,
        labels,
        threat: Threat::of(keys),
        radii: &radii(test, keys),
    };
    Ok(search(model, target, keys, test.streams)?.points)
}

fn radii(test: TestSet<'_>, keys: &KeyValues) -> Vec<f64> {
    let threat = Threat::of(keys);
    let radius = |&length: &f64| match keys.get(&EPSILON) {
        Some(epsilon) => epsilon,
        None => threat.radius(keys.or_default(&DELTA), length, test.z.nrows()),
    };
    test.lengths.iter().map(radius).collect()
}

fn search<'a>(
    model: Model<'a>,
    target: Target<'a>,
    keys: &KeyValues,
    streams: sharplaw_data::Key,
) -> Result<Found<'a>, Error> {
    let normal = |index: usize, out: &mut [f64]| {
        fill_normal(streams, Purpose::Attack, index as u64, out);
    };
    match is_adaptive(keys, target.outputs()) {
        true => adaptive::attack(model, target, &normal),
        false => pgd::attack(model, target, &normal),
    }
}

/// Whether this is the attack that was first released, whose results stand.
fn is_adaptive(keys: &KeyValues, outputs: usize) -> bool {
    outputs == 1 && keys.get(&EPSILON).is_none() && Threat::of(keys) == Threat::default()
}

#[cfg(test)]
mod tests;
