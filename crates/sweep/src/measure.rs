//! From a fitted model to its result rows, whichever route fitted it.

use std::sync::Arc;

use faer::Mat;
use sharplaw_core::{Array, Cost, Error, Evaluation, Predictor, Sizes};
use sharplaw_features::{Architecture, Float, single_pays};
use sharplaw_metrics::{Diagnostics, Findings, MetricCost, ModelView};

use crate::job::Job;
use crate::observer::Outcome;
use crate::problem::Problem;
use crate::settings::Precision;
use crate::trial::Trial;
use crate::warnings;

/// A problem that a route has fitted and evaluated at the test points.
pub(crate) struct FittedProblem<'a> {
    pub problem: &'a Problem,
    pub evaluation: &'a Evaluation,
    /// f at the training points.
    pub fitted: &'a [f64],
    pub diagnostics: Diagnostics,
    /// The model, if the settings need it.
    pub predictor: Option<Arc<dyn Predictor>>,
    /// What the route has measured and warns of.
    pub findings: Findings,
    /// What `save` writes of this kind of model, besides the predictor's own arrays.
    pub arrays: Vec<Array<'a>>,
}

impl FittedProblem<'_> {
    /// The cost of [`Self::outcomes`], given that of one call of the predictor.
    pub fn cost(job: &Job<'_>, problem: &Problem, call: impl Fn(Sizes) -> Cost) -> Cost {
        if problem.output > 0 {
            return Cost::default();
        }
        let sizes = job.sizes(&[problem]);
        let save = &job.settings.save;
        let has_bias = Architecture::of(&problem.cell.keys).bias != 0.0;
        let has_layer = has_bias && (save.wants("W1") || save.wants("b1"));
        let copies = f64::from(save.wants("W")) + f64::from(has_layer);
        let saved = Cost::of_entries(copies * sizes.k * sizes.d, 0.0);
        let is_layer = problem
            .training
            .features()
            .is_some_and(|own| own.is_hidden_layer());
        let is_rounded =
            is_layer && job.settings.precision == Precision::Auto && single_pays(sizes);
        let of_models = job
            .settings
            .metrics
            .iter()
            .filter(|metric| !metric.needs().kernel);
        let costs = of_models.map(|metric| {
            let at = |&cell: &usize| metric.cost_at(sizes, &job.cells[cell].keys);
            let of_cells = problem.members.iter().map(at);
            let cost = of_cells.fold(metric.cost(sizes), MetricCost::then);
            if cost.calls == 0.0 {
                return cost.own;
            }
            let points = cost.points_a_call;
            let Cost { bytes, work } = call(Sizes { points, ..sizes });
            let precision = if is_rounded && metric.needs().single {
                f32::COST
            } else {
                f64::COST
            };
            let work = precision * cost.calls * work;
            cost.own.beside(Cost { bytes, work })
        });
        costs.fold(Cost::default(), Cost::then).beside(saved)
    }

    /// The rows of the problem's cells.
    pub fn outcomes(self, trial: &Trial<'_>) -> Result<Vec<Outcome>, Error> {
        let Trial { job, observer, .. } = trial;
        let problem = self.problem;
        let save = &job.settings.save;
        let of_metrics = job
            .settings
            .metrics
            .iter()
            .flat_map(|metric| metric.arrays());
        let may_round = self
            .predictor
            .as_ref()
            .filter(|_| job.settings.precision == Precision::Auto);
        let in_single = may_round.and_then(|predictor| predictor.in_single(job.test_points));
        let model = ModelView {
            case: job.case(&problem.cell),
            test: trial.test(),
            test_labels: trial.test_labels(problem),
            evaluation: self.evaluation,
            labels: trial.all_labels(problem),
            fitted: self.fitted,
            diagnostics: self.diagnostics,
            predictor: self.predictor.as_deref(),
            in_single: in_single.as_deref(),
            meter: trial.meter,
            wants_arrays: of_metrics.into_iter().any(|name| save.wants(name)),
        };
        let mut shared = self.findings.clone();
        if let Some(unfitted) = trial.unfitted.get(&problem.model()) {
            shared.values.extend(&unfitted.values);
            shared.warnings.extend_from_slice(&unfitted.warnings);
        }
        let about_model = warnings::about_model(problem, job.activation(problem), job.settings);
        shared.warnings.splice(0..0, about_model);
        shared.warnings.extend(trial.data_warning.map(String::from));
        let layers = Architecture::of(&problem.cell.keys);
        let about_features = trial
            .pre_activation
            .warning(job.activation(problem), layers);
        shared.warnings.extend(about_features.map(String::from));
        for metric in &job.settings.metrics {
            metric.measure(&model, &mut shared)?;
        }

        let outcome = |&cell: &usize| {
            let mut findings = shared.clone();
            let metrics = match measure_cell(trial, &model, cell, &mut findings) {
                Ok(()) => Ok(findings.values),
                Err(Error::Stopped) => return Err(Error::Stopped),
                // A search can leave the region where φ is usable at one budget and not at another.
                Err(error) => Err(trial.reason(problem, &error)),
            };
            if metrics.is_ok() && !findings.examples.is_empty() {
                observer.attacked(cell, &findings.examples);
            }
            if save.is_on() {
                self.save(trial, cell, &findings.arrays);
            }
            if let Some(predictor) = self.predictor.as_ref().filter(|_| job.settings.keep_models) {
                observer.model(cell, predictor, self.diagnostics);
            }
            Ok(Outcome {
                cell,
                metrics,
                warnings: findings.warnings,
            })
        };
        problem.members.iter().map(outcome).collect()
    }

    /// Hands the observer the arrays of a cell that are wanted, a point or neuron a row.
    fn save(&self, trial: &Trial<'_>, cell: usize, of_metrics: &[(&str, Mat<f64>)]) {
        let (problem, save) = (self.problem, &trial.job.settings.save);
        let outputs = self.evaluation.outputs();
        let points = trial.points(problem.cell.n);
        let has_w = save.wants("W") && !problem.is_limit();
        let w = has_w.then(|| trial.neurons.matrix(problem.k()));
        let mut arrays = Vec::from_iter(w.iter().map(|w| Array::of_columns("W", w.as_ref())));
        arrays.push(Array::of_columns("X", points.x()));
        arrays.push(Array::by_output("Y", trial.all_labels(problem), outputs));
        arrays.extend_from_slice(&self.arrays);
        arrays.extend(self.predictor.iter().flat_map(|model| model.arrays()));
        // A model of one layer holds no layers of its own: it shares its neurons, already scaled.
        let architecture = Architecture::of(&problem.cell.keys);
        let lacks_layer = arrays.iter().all(|array| array.name != "b1");
        let wants_layer = save.wants("W1") || save.wants("b1");
        let first_layer =
            (architecture.bias != 0.0 && lacks_layer && wants_layer && !problem.is_limit())
                .then(|| architecture.hidden_layers(&trial.neurons, trial.streams, problem.k()));
        arrays.extend(
            first_layer
                .iter()
                .flat_map(|layer| architecture.arrays(layer, None, "")),
        );
        let gradients = Array {
            name: "gradients".into(),
            shape: vec![self.evaluation.points(), outputs, trial.d()],
            entries: self.evaluation.gradients.as_ref(),
        };
        arrays.extend([
            Array::of_columns("Z", trial.test().z),
            Array::by_output("test_Y", trial.test_labels(problem), outputs),
            Array::by_output("outputs", &self.evaluation.values, outputs),
            gradients.squeezed(),
        ]);
        let of_metrics = of_metrics.iter();
        arrays.extend(of_metrics.map(|(name, array)| Array::of_columns(*name, array.as_ref())));
        arrays.retain(|array| save.wants(&array.name));
        trial.observer.arrays(cell, &arrays);
    }
}

fn measure_cell(
    trial: &Trial<'_>,
    model: &ModelView<'_>,
    cell: usize,
    findings: &mut Findings,
) -> Result<(), Error> {
    for metric in &trial.job.settings.metrics {
        metric.measure_at(model, &trial.job.cells[cell].keys, findings)?;
    }
    match findings.values.first_not_finite() {
        None => Ok(()),
        Some(column) => Err(Error::Numerical(format!(
            "{} overflows: the labels, the data or activation {} are too large",
            column.name, model.case.activation.label
        ))),
    }
}
