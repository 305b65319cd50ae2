//! What `rf` of one layer is predicted to give on the trial's own data, with no neuron drawn.

use std::collections::BTreeMap;

use faer::Mat;
use sharplaw_core::{Column, Cost, Error, Origin, Sizes};
use sharplaw_data::{Purpose, fill_normal};
use sharplaw_features::Architecture;
use sharplaw_linalg::for_each_column;
use sharplaw_theory::{Equivalent, EquivalentInputs, PROBES, Request, Targets, Withheld};

use crate::metric::{Metric, MetricCost, Needs, Scope};
use crate::views::{Case, DataView, Findings, Unfitted};

const NEEDS: &str = "it needs rf of depth 1 with one output and drawn neurons, solved without a penalty, \
                     and a ridge where k = n; the warnings say what these cells lack";

/// The prediction of the root mean square of S. Tables show it as `predicted`.
pub static PREDICTED_FROM_DATA: Column = Column::new(
    "predicted_from_data",
    "predicted rms of S (heuristic)",
    Origin::Prediction,
);
/// Where tables then show the closed form.
pub static PREDICTED_CLOSED_FORM: Column = Column::new(
    "predicted_closed_form",
    "closed-form rms of S (heuristic)",
    Origin::Prediction,
)
.when_empty(
    "it needs isotropic data, labels of pure noise, no ridge, n ≤ d²/10 and, for rf, k > n",
);
/// The prediction of `test_mse`.
pub static PREDICTED_TEST_MSE: Column = Column::new(
    "predicted_test_mse",
    "predicted test error (heuristic)",
    Origin::Prediction,
)
.quantity("mean squared error")
.predicts("test_mse")
.when_empty(NEEDS);
static PREDICTED_FLOOR: Column = Column::new(
    "predicted_floor",
    "predicted rms of S at k = ∞",
    Origin::Prediction,
)
.beside("sensitivity_rms")
.when_empty(NEEDS)
.unfitted();
/// How far a few neurons dominate.
pub static DOMINANCE: Column =
    Column::measured("prediction_dominance", "dominance of a few neurons").unfitted();

/// The prediction is not to be trusted above this [`DOMINANCE`].
pub const MAX_DOMINANCE: f64 = 0.15;

pub(crate) struct Prediction;

impl Metric for Prediction {
    fn extra(&self) -> Option<&'static str> {
        Some("prediction")
    }

    fn columns(&self, _: &Scope<'_>) -> Vec<&'static Column> {
        vec![
            &PREDICTED_TEST_MSE,
            &PREDICTED_FLOOR,
            &DOMINANCE,
            &PREDICTED_CLOSED_FORM,
        ]
    }

    fn needs(&self) -> Needs {
        Needs {
            neurons_as_features: true,
            ..Needs::default()
        }
    }

    fn cost(&self, _: Sizes) -> MetricCost {
        MetricCost::default()
    }

    fn data_cost(&self, cases: &[Case<'_>], sizes: Sizes) -> Cost {
        let mut counts: BTreeMap<usize, usize> = BTreeMap::new();
        for case in cases
            .iter()
            .filter(|case| why_no_prediction(case).is_none())
        {
            *counts.entry(case.n).or_default() += 1;
        }
        let at = |n: usize| Sizes {
            n: n as f64,
            ..sizes
        };
        let Some(&largest) = counts.keys().next_back() else {
            return Cost::default();
        };
        let each = counts.iter();
        let each = each.map(|(&n, &count)| Equivalent::prediction_cost(at(n), count + 1));
        Equivalent::cost(at(largest)).beside(each.fold(Cost::default(), Cost::then))
    }

    fn measure_data(&self, data: &DataView<'_>, cells: &mut [Unfitted<'_>]) -> Result<(), Error> {
        let mut covered = Vec::new();
        for cell in cells {
            match why_no_prediction(&cell.case) {
                None => covered.push(cell),
                Some(_) if !<dyn Metric>::applies_to(self, cell.case.family) => {}
                Some(reason) => warn_of_none(&mut cell.findings, reason),
            }
        }
        covered.sort_by_key(|cell| cell.case.n);
        let Some(largest) = covered.last().map(|cell| cell.case) else {
            return Ok(());
        };
        let equivalent = equivalent(data, &largest);
        for cells in covered.chunk_by_mut(|a, b| a.case.n == b.case.n) {
            let equivalent = equivalent.as_ref().map_err(Error::clone);
            match equivalent.and_then(|equivalent| predict(equivalent, data, cells)) {
                Ok(()) => {}
                Err(Error::Stopped) => return Err(Error::Stopped),
                // A finite model can be fitted where its limit cannot be integrated.
                Err(error) => {
                    let reason = format!("with {}: {error}", largest.activation.label);
                    for cell in cells {
                        warn_of_none(&mut cell.findings, &reason);
                    }
                }
            }
        }
        Ok(())
    }
}

/// Why a model has none whatever φ is, in words that follow "there is no prediction".
pub fn why_no_prediction(case: &Case<'_>) -> Option<&'static str> {
    let training = case.family.training(case.keys);
    if !training.features().is_some_and(|own| own.is_hidden_layer()) {
        Some("for rf that is deep, penalised, or trained by sgd or adam")
    } else if case.facts.outputs > 1 {
        Some("for three or more classes")
    } else if !case.drawn_neurons {
        Some("with given weights, as it is a mean over drawn ones")
    } else {
        None
    }
}

fn equivalent<'a>(data: &DataView<'a>, largest: &Case<'_>) -> Result<Equivalent<'a>, Error> {
    let layer = Architecture::of(largest.keys);
    let streams = data.test.streams;
    let mut normals = Mat::zeros(largest.d + 1, PROBES);
    for_each_column(normals.as_mut(), |j, probe| {
        fill_normal(streams, Purpose::Leverage, j as u64, probe);
    });
    let inputs = EquivalentInputs {
        activation: largest.activation.function.clone(),
        properties: largest.activation.properties()?.clone(),
        weight_scale: layer.weight_scale,
        bias: layer.bias,
        x: data.x.clone(),
        n: largest.n,
        z: data.test.z,
        lengths: data.test.lengths,
        normals,
    };
    Equivalent::new(inputs, data.meter)
}

/// Fills the rows of cells that have the same n.
fn predict(
    equivalent: &Equivalent<'_>,
    data: &DataView<'_>,
    cells: &mut [&mut Unfitted<'_>],
) -> Result<(), Error> {
    let (mut targets, mut requests) = (Vec::new(), Vec::new());
    let (mut labellings, mut asked) = (BTreeMap::new(), BTreeMap::new());
    let mut places = Vec::new();
    for cell in cells.iter() {
        let own = *labellings.entry(cell.labelling).or_insert_with(|| {
            targets.push(Targets {
                train: cell.labels,
                test: cell.test_labels,
            });
            targets.len() - 1
        });
        let ridge = cell.case.ridge;
        places.push([cell.case.k, f64::INFINITY].map(|k| {
            let request = asked.entry((own, k.to_bits(), ridge.to_bits()));
            *request.or_insert_with(|| {
                let targets = own;
                requests.push(Request { k, ridge, targets });
                requests.len() - 1
            })
        }));
    }
    let found = equivalent.predict(cells[0].case.n, &targets, &requests, data.meter)?;
    for (cell, [own, floor]) in cells.iter_mut().zip(places) {
        let floor = found[floor].ok().and_then(|limit| limit.sensitivity);
        cell.findings.values.set(&PREDICTED_FLOOR, floor);
        record(cell, found[own]);
    }
    Ok(())
}

fn record(cell: &mut Unfitted<'_>, found: Result<sharplaw_theory::Prediction, Withheld>) {
    let (label, findings) = (&cell.case.activation.label, &mut cell.findings);
    let prediction = match found {
        Ok(prediction) => prediction,
        Err(Withheld::Diverges) => {
            let reason = "where k is n, or K's rank if that is less, and there is no ridge: \
                          the mean over the neurons diverges there";
            return warn_of_none(findings, reason);
        }
        Err(Withheld::Unresolved) => {
            let reason = format!(
                "in some cells with {label}: it turns on eigenvalues of K that rounding hides, \
                 which a larger ridge can mend"
            );
            return warn_of_none(findings, &reason);
        }
    };
    let row = &mut findings.values;
    row.set(&PREDICTED_FROM_DATA, prediction.sensitivity);
    row.set(&PREDICTED_TEST_MSE, prediction.test_mse);
    row.set(&DOMINANCE, prediction.dominance);
    if prediction.sensitivity.is_none() {
        let reason = format!("of S with {label}: φ jumps, or φ′ is wrong or has no mean square");
        warn_of_none(findings, &reason);
    }
    if prediction.dominance > MAX_DOMINANCE {
        findings.warnings.push(format!(
            "the prediction with {label} may be off by 5% or more in the cells whose \
             prediction_dominance is above {MAX_DOMINANCE}: a few neurons dominate there, as they do near \
             k = n, in few dimensions and on data that point mostly one way. data.preprocess = [\"center\", \
             \"sphere\"] or a larger ridge can mend it"
        ));
    }
}

fn warn_of_none(findings: &mut Findings, reason: &str) {
    let warning = format!("there is no prediction {reason}");
    findings.warnings.push(warning);
}
