//! The route for models that are trained, one problem at a time.

use std::sync::Arc;

use sharplaw_core::{Cost, Error};
use sharplaw_features::{Trainer, Training, TrainingSet};
use sharplaw_metrics::{Diagnostics, Findings};
use sharplaw_solvers::{Algorithm, Stop};

use super::route::{Assignment, Route, select};
use crate::accuracy::Tolerance;
use crate::job::Job;
use crate::layout::{Layout, MemoryBudget};
use crate::measure::FittedProblem;
use crate::observer::Outcome;
use crate::problem::Problem;
use crate::trial::Trial;
use crate::warnings;

pub(super) struct Descent;

fn trainer(problem: &Problem) -> Option<&Arc<dyn Trainer>> {
    match &problem.training {
        Training::Descent(trainer) => Some(trainer),
        _ => None,
    }
}

impl Route for Descent {
    fn is_shortcut(&self) -> bool {
        false
    }

    fn plan<'p>(
        &self,
        job: &Job<'_>,
        problems: &[&'p Problem],
        _: MemoryBudget,
    ) -> Option<Assignment<'p>> {
        let problems = select(problems, |problem| trainer(problem).is_some())?;
        let cost_of = |&problem: &&Problem| {
            let trainer = trainer(problem)?;
            let sizes = job.sizes(&[problem]);
            let measuring =
                FittedProblem::cost(job, problem, |sizes| trainer.evaluation_cost(sizes));
            let training = trainer.training_cost(sizes, job.settings.descent);
            Some(
                training
                    .beside(trainer.evaluation_cost(sizes))
                    .beside(measuring),
            )
        };
        Some(Assignment {
            cost: problems
                .iter()
                .filter_map(cost_of)
                .fold(Cost::default(), Cost::then),
            problems,
            layout: Layout::LEANEST,
            description: "networks by gradient descent".into(),
        })
    }

    fn run(&self, trial: &Trial<'_>, assignment: &Assignment<'_>) {
        for &problem in &assignment.problems {
            if let Some(trainer) = trainer(problem).filter(|_| !trial.observer.should_stop()) {
                trial.emit(problem, train(trial, problem, &**trainer));
            }
        }
    }
}

fn train(
    trial: &Trial<'_>,
    problem: &Problem,
    trainer: &dyn Trainer,
) -> Result<Vec<Outcome>, Error> {
    let set = TrainingSet {
        points: trial.points(problem.cell.n),
        labels: trial.all_labels(problem),
        neurons: &trial.neurons,
        k: problem.k(),
        activation: &trial.job.activation(problem).function,
    };
    let trained = trainer.train(set, trial.job.settings.descent, trial.meter)?;
    // What is left of the labels is the only measure of how far training would still go.
    let stopped_early = trained.residual > Tolerance::WARNING.sensitivity;
    let warning = stopped_early.then(|| warnings::DESCENT.into());
    let fitted = FittedProblem {
        problem,
        evaluation: &trained.predictor.evaluate(trial.test().z, trial.meter)?,
        fitted: &trained.fitted,
        diagnostics: Diagnostics {
            algorithm: Algorithm::Descent {
                steps: trained.steps,
                stop: Stop::Converged,
            },
            residual: trained.residual,
            rank: None,
        },
        predictor: Some(trained.predictor),
        findings: Findings {
            values: trained.measurements,
            warnings: Vec::from_iter(warning),
            ..Findings::default()
        },
        arrays: Vec::new(),
    };
    fitted.outcomes(trial)
}
