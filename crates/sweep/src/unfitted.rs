//! What is measured of a draw's data before any model is fitted.

use std::collections::HashMap;

use sharplaw_core::{Cost, Error};
use sharplaw_metrics::{Case, DataView, Findings, Unfitted};

use crate::job::Job;
use crate::observer::Outcome;
use crate::problem::{Problem, by_kernel};
use crate::trial::Trial;

fn is_wanted(job: &Job<'_>) -> bool {
    job.settings.predict_only || job.settings.needs().neurons_as_features
}

/// The cost of [`measure`].
pub(crate) fn cost(job: &Job<'_>, problems: &[&Problem]) -> Cost {
    if !is_wanted(job) {
        return Cost::default();
    }
    let of_kernel = |problems: &[&Problem]| {
        let cases: Vec<Case> = problems.iter().map(|one| job.case(&one.cell)).collect();
        let metrics = job.settings.metrics.iter();
        let costs = metrics.map(|metric| metric.data_cost(&cases, job.sizes(problems)));
        costs.fold(Cost::default(), Cost::then)
    };
    let costs = by_kernel(problems).map(of_kernel);
    costs.fold(Cost::default(), Cost::then)
}

/// The findings of each model, by [`Problem::model`].
pub(crate) fn measure(
    trial: &Trial<'_>,
    problems: &[&Problem],
) -> Result<HashMap<usize, Findings>, Error> {
    let job = &trial.job;
    let mut found = HashMap::new();
    if !is_wanted(job) {
        return Ok(found);
    }
    let data = DataView {
        x: trial.points(0).all,
        test: trial.test(),
        meter: trial.meter,
    };
    let mut models = problems.to_vec();
    models.retain(|problem| problem.output == 0);
    for problems in by_kernel(&models) {
        let cells = problems.iter().map(|problem| Unfitted {
            case: job.case(&problem.cell),
            labelling: problem.cell.labels,
            labels: trial.all_labels(problem),
            test_labels: trial.test_labels(problem),
            findings: Findings::default(),
        });
        let mut cells: Vec<Unfitted> = cells.collect();
        for metric in &job.settings.metrics {
            metric.measure_data(&data, &mut cells)?;
        }
        let findings = cells.into_iter().map(|cell| cell.findings);
        found.extend(problems.iter().map(|one| one.model()).zip(findings));
    }
    Ok(found)
}

/// Hands on those findings as whole rows, for a sweep that fits nothing.
pub(crate) fn emit(trial: &Trial<'_>, problems: &[&Problem]) {
    let mut outcomes = Vec::new();
    for problem in problems.iter().filter(|problem| problem.output == 0) {
        let mut findings = trial.unfitted[&problem.model()].clone();
        let closed_form = sharplaw_metrics::predict(&trial.job.case(&problem.cell));
        findings
            .values
            .set(&sharplaw_metrics::PREDICTED, closed_form);
        outcomes.extend(problem.members.iter().map(|&cell| Outcome {
            cell,
            metrics: Ok(findings.values.clone()),
            warnings: findings.warnings.clone(),
        }));
    }
    trial.observer.finished(outcomes);
}
