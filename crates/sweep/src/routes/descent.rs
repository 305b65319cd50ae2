//! The route for models that are trained: one run at a time, measured at each of its checkpoints.

use sharplaw_core::{Cost, Error};
use sharplaw_features::schedule::epochs;
use sharplaw_features::{Trained, Trainer, Training, TrainingOptions, TrainingSet};
use sharplaw_metrics::{Diagnostics, Findings};
use sharplaw_solvers::Algorithm;

use super::route::{Assignment, Route, select};
use crate::accuracy::{Tolerance, survives_rounding};
use crate::job::Job;
use crate::layout::{Layout, MemoryBudget};
use crate::measure::FittedProblem;
use crate::observer::Outcome;
use crate::problem::{Problem, by_run};
use crate::settings::{Precision, Scale};
use crate::trial::Trial;
use crate::warnings;

const LOST_DIGITS: &str = "rounding spoils the residuals that training follows in some cells, by more \
    than 1e-3, so digits are lost there: far larger terms cancel in f, or the labels underflow, \
    which solver.precision = \"f64\" or a lower output_scale or weight_scale can mend";

pub(super) struct Descent;

/// Problems that differ in their epochs alone, the fewest first.
struct Run<'a> {
    checkpoints: &'a [&'a Problem],
    trainer: &'a dyn Trainer,
}

fn runs<'a>(problems: &'a [&'a Problem]) -> impl Iterator<Item = Run<'a>> {
    by_run(problems).filter_map(|checkpoints| match &checkpoints[0].training {
        Training::Descent(trainer) => Some(Run {
            checkpoints,
            trainer: &**trainer,
        }),
        _ => None,
    })
}

impl Route for Descent {
    fn is_shortcut(&self) -> bool {
        false
    }

    fn plan<'p>(
        &self,
        job: &Job<'_>,
        problems: &[&'p Problem],
        budget: MemoryBudget,
    ) -> Option<Assignment<'p>> {
        let problems = select(problems, |problem| !problem.training.has_kernel())?;
        let costs = runs(&problems).map(|run| run.cost(job, run.options(job, budget.bytes)));
        Some(Assignment {
            cost: costs.fold(Cost::default(), Cost::then),
            problems,
            // Each run decides for itself whether to keep its features.
            layout: Layout {
                spare_bytes: budget.bytes,
                ..Layout::LEANEST
            },
            description: "networks by gradient descent".into(),
        })
    }

    fn run(&self, trial: &Trial<'_>, assignment: &Assignment<'_>) {
        for run in runs(&assignment.problems).take_while(|_| !trial.observer.should_stop()) {
            run.train(
                trial,
                run.options(&trial.job, assignment.layout.spare_bytes),
            );
        }
    }
}

impl Run<'_> {
    /// The fastest options that fit in so many bytes. The precision follows the config alone, so
    /// that asking for another metric cannot change a trajectory.
    fn options(&self, job: &Job<'_>, bytes: f64) -> TrainingOptions {
        let fastest = TrainingOptions {
            limits: job.settings.descent,
            allows_single: job.settings.precision == Precision::Auto,
            keep_features: true,
        };
        TrainingOptions {
            keep_features: self.cost(job, fastest).bytes <= bytes,
            ..fastest
        }
    }

    fn cost(&self, job: &Job<'_>, options: TrainingOptions) -> Cost {
        let trainer = self.trainer;
        let sizes = job.sizes(self.checkpoints);
        let checkpoint = |problem: &&Problem| {
            let measuring =
                FittedProblem::cost(job, problem, |sizes| trainer.evaluation_cost(sizes));
            let evaluating = trainer
                .checkpoint_cost(sizes)
                .beside(trainer.evaluation_cost(sizes));
            evaluating.beside(measuring)
        };
        let checkpoints = self.checkpoints.iter().map(checkpoint);
        let last = self
            .checkpoints
            .last()
            .map_or(0, |problem| epochs(&problem.cell.keys));
        let training = trainer.training_cost(sizes, last, options);
        training.beside(checkpoints.fold(Cost::default(), Cost::then))
    }

    fn train(&self, trial: &Trial<'_>, options: TrainingOptions) {
        let first = self.checkpoints[0];
        let set = TrainingSet {
            points: trial.points(first.cell.n),
            labels: trial.all_labels(first),
            fixed_length: match trial.job.settings.scale {
                Scale::Norm => None,
                Scale::SqrtD => Some((trial.d() as f64).sqrt()),
            },
            neurons: &trial.neurons,
            streams: trial.streams,
            k: first.k(),
            activation: &trial.job.activation(first).function,
            ridge: first.cell.ridge,
        };
        let mut started = self.trainer.start(set, options, trial.meter);
        for &problem in self.checkpoints {
            if trial.observer.should_stop() {
                return;
            }
            let trained = match &mut started {
                Ok(run) => run.checkpoint(epochs(&problem.cell.keys)),
                Err(error) => Err(error.clone()),
            };
            trial.emit(
                problem,
                trained.and_then(|trained| measure(trial, problem, trained)),
            );
        }
    }
}

fn measure(trial: &Trial<'_>, problem: &Problem, trained: Trained) -> Result<Vec<Outcome>, Error> {
    let mut findings = Findings {
        values: trained.measurements,
        ..Findings::default()
    };
    // What is left of the labels is the only measure of how far descent would still go.
    let has_tolerance = matches!(trained.algorithm, Algorithm::Descent { .. });
    if has_tolerance && trained.residual > Tolerance::WARNING.sensitivity {
        findings.warnings.push(warnings::DESCENT.into());
    }
    if trained.lost_digits {
        findings.warnings.push(LOST_DIGITS.into());
    }
    let evaluation = trained.predictor.evaluate(trial.test().z, trial.meter)?;
    if !survives_rounding(&*trained.predictor, &evaluation, trial.test(), trial.meter)? {
        findings.warnings.push(warnings::CHAOTIC.into());
    }
    let fitted = FittedProblem {
        problem,
        evaluation: &evaluation,
        fitted: &trained.fitted,
        diagnostics: Diagnostics {
            algorithm: trained.algorithm,
            residual: trained.residual,
            rank: None,
        },
        predictor: Some(trained.predictor),
        findings,
        arrays: Vec::new(),
    };
    fitted.outcomes(trial)
}
