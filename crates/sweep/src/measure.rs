//! From a fitted model to its result rows, whichever route fitted it.

use std::sync::Arc;

use faer::{Mat, MatRef};
use sharplaw_core::{Cost, Error, Evaluation, Predictor, Sizes};
use sharplaw_metrics::{Diagnostics, Findings, ModelView};
use sharplaw_solvers::Solution;

use crate::job::Job;
use crate::observer::Outcome;
use crate::problem::Problem;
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
    /// The arrays that `save` writes for this kind of model alone, as they are to be stored.
    pub arrays: Vec<(&'static str, MatRef<'a, f64>)>,
}

impl<'a> FittedProblem<'a> {
    /// A problem that was solved through its kernel.
    pub fn of_solution(
        problem: &'a Problem,
        solution: &'a Solution,
        evaluation: &'a Evaluation,
        mut findings: Findings,
    ) -> Self {
        if solution.rank < problem.cell.n {
            findings.warnings.push(warnings::SINGULAR.into());
        }
        if solution.underflows {
            findings.warnings.push(warnings::UNDERFLOW.into());
        }
        if solution.ill_conditioned {
            findings.warnings.push(warnings::ILL_CONDITIONED.into());
        }
        Self {
            problem,
            evaluation,
            fitted: &solution.fitted,
            diagnostics: Diagnostics {
                algorithm: solution.algorithm,
                residual: solution.residual,
                rank: Some(solution.rank),
            },
            predictor: None,
            findings,
            arrays: vec![("alpha", as_column(&solution.alpha))],
        }
    }

    /// The cost of [`Self::outcomes`], given that of one call of the predictor.
    pub fn cost(job: &Job<'_>, problem: &Problem, call: impl Fn(Sizes) -> Cost) -> Cost {
        let sizes = job.sizes(&[problem]);
        let saved = Cost::of_entries(f64::from(job.settings.save) * sizes.k * sizes.d, 0.0);
        let of_models = job
            .settings
            .metrics
            .iter()
            .filter(|metric| !metric.needs().kernel);
        let costs = of_models.map(|metric| {
            let cost = metric.cost(sizes, problem.members.len() as f64);
            if cost.calls == 0.0 {
                return cost.own;
            }
            let points = cost.points_a_call;
            let Cost { bytes, work } = call(Sizes { points, ..sizes });
            let work = cost.calls * work;
            cost.own.beside(Cost { bytes, work })
        });
        costs.fold(saved, Cost::then)
    }

    /// The rows of the problem's cells.
    pub fn outcomes(self, trial: &Trial<'_>) -> Result<Vec<Outcome>, Error> {
        let Trial { job, observer, .. } = trial;
        let problem = self.problem;
        if job.settings.save {
            self.save(trial);
        }
        let model = ModelView {
            case: job.case(&problem.cell),
            test: trial.test(),
            test_labels: trial.test_labels(problem),
            evaluation: self.evaluation,
            labels: trial.labels(problem),
            fitted: self.fitted,
            diagnostics: self.diagnostics,
            predictor: self.predictor.as_deref(),
            meter: trial.meter,
        };
        let mut shared = self.findings;
        let about_model = warnings::about_model(problem, job.activation(problem), job.settings);
        shared.warnings.splice(0..0, about_model);
        shared.warnings.extend(trial.data_warning.map(String::from));
        let about_features = trial.pre_activation.warning(job.activation(problem));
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

    /// Hands the observer the arrays, a point or neuron a row.
    fn save(&self, trial: &Trial<'_>) {
        let problem = self.problem;
        let w: Mat<f64> = trial.neurons.matrix(problem.k());
        let points = trial.points(problem.cell.n);
        let mut arrays = Vec::from_iter((!problem.is_limit()).then(|| ("W", w.transpose())));
        arrays.push(("X", points.x().transpose()));
        arrays.push(("Y", as_column(trial.labels(problem))));
        arrays.extend(&self.arrays);
        arrays.push(("Z", trial.test().z.transpose()));
        arrays.push(("outputs", as_column(&self.evaluation.values)));
        arrays.push(("gradients", self.evaluation.gradients.transpose()));
        for &cell in &problem.members {
            trial.observer.arrays(cell, &arrays);
        }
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

fn as_column(values: &[f64]) -> MatRef<'_, f64> {
    MatRef::from_column_major_slice(values, values.len(), 1)
}
