//! What the theory says of a cell: the closed form, the theorems' rates, and which theorem applies.

use sharplaw_core::{Column, Error, KeyValues, Measurements, Origin, Sizes};
use sharplaw_theory::{ClosedForms, Measured, Setting, rate_columns, universal_rate};

use crate::interaction::{self, Interaction};
use crate::metric::{Metric, MetricCost, Needs, Scope};
use crate::spectrum::{self, Spectrum};
use crate::views::{Case, Findings, ModelView};

/// The closed-form root mean square of S.
pub static PREDICTED: Column = Column::new(
    "predicted",
    "predicted rms of S (heuristic)",
    Origin::Prediction,
)
.predicts("sensitivity_rms")
.when_empty(
    "the closed form needs isotropic data, labels of pure noise, no ridge, n ≤ d²/10 and, for rf, k > n. \
     With extra = [\"prediction\"] in [measure], rf of depth 1 with one output is predicted on any data, \
     and the warnings say where it is not",
)
.of_version_0_1();
static THEOREM: Column = Column::new("theorem", "theorem", Origin::Implied).text();

pub(crate) struct Theory;

impl Metric for Theory {
    fn extra(&self) -> Option<&'static str> {
        None
    }

    fn columns(&self, scope: &Scope<'_>) -> Vec<&'static Column> {
        let forms: Vec<ClosedForms> = scope
            .families
            .iter()
            .filter_map(|one| one.rates(&KeyValues::default()))
            .collect();
        let mut columns = vec![&PREDICTED];
        columns.extend(rate_columns(
            scope.has(&Spectrum),
            scope.has(&Interaction),
            &forms,
        ));
        let (universal, _) = universal_rate(1.0, 1.0, 1.0);
        if !columns.contains(&universal) {
            columns.push(universal);
        }
        columns.push(&THEOREM);
        columns
    }

    fn needs(&self) -> Needs {
        Needs::default()
    }

    fn cost(&self, _: Sizes) -> MetricCost {
        MetricCost::default()
    }

    fn derive(&self, case: &Case<'_>, row: &mut Measurements) {
        let setting = kernel_setting(case);
        if let (Some(setting), Ok(properties)) = (setting, case.activation.properties()) {
            row.set(&THEOREM, sharplaw_theory::theorem(properties, &setting));
        }
    }

    fn measure(&self, model: &ModelView<'_>, findings: &mut Findings) -> Result<(), Error> {
        let case = &model.case;
        let row = &mut findings.values;
        if !model.is_singular() {
            row.set(&PREDICTED, predict(case));
        }
        let Some(forms) = case.family.rates(case.keys) else {
            let (column, rate) = universal_rate(case.n as f64, case.d as f64, case.p());
            row.set(column, rate);
            return Ok(());
        };
        // There are no rates for an activation without moments.
        let Ok(properties) = case.activation.properties() else {
            return Ok(());
        };
        let measured = Measured {
            spectrum: row.number(&spectrum::LAMBDA_MAX).is_some(),
            interaction: row.number(&interaction::FRO).is_some(),
            scaled_a_fro: row.number(&interaction::SCALED_A_FRO),
            interaction_fro: row.number(&interaction::FRO),
            centered_lambda_min: row.number(&spectrum::CENTRED_MIN),
            centered_lambda_max: row.number(&spectrum::CENTRED_MAX),
        };
        for (column, value) in sharplaw_theory::rates(properties, &setting(case, forms), &measured)
        {
            row.set(column, value);
        }
        Ok(())
    }
}

/// The closed-form root mean square of S, where its assumptions hold.
pub fn predict(case: &Case<'_>) -> Option<f64> {
    if !case.facts.isotropic || !case.facts.pure_noise_labels {
        return None;
    }
    sharplaw_theory::predict(case.activation.properties().ok()?, &kernel_setting(case)?)
}

/// The setting of a model that the theorems are about: fixed features of drawn neurons.
fn kernel_setting(case: &Case<'_>) -> Option<Setting> {
    let forms = case.family.training(case.keys).closed_forms()?;
    (case.drawn_neurons && case.facts.outputs == 1).then(|| setting(case, forms))
}

fn setting(case: &Case<'_>, forms: ClosedForms) -> Setting {
    Setting {
        forms,
        d: case.d,
        n: case.n,
        k: case.k,
        ridge: case.ridge,
        noise: case.facts.noise,
    }
}
