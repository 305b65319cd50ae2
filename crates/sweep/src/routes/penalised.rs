//! The route for random features under a gradient penalty.

use std::sync::Arc;

use sharplaw_core::{Cost, Error, Predictor};
use sharplaw_features::{GradientPenalty, PenaltyInputs, PenaltySystem, Training};
use sharplaw_linalg::column;
use sharplaw_metrics::{Diagnostics, Findings, sensitivities};
use sharplaw_solvers::{Algorithm, PenalisedSolution};

use super::route::{Assignment, Route, select};
use crate::accuracy::{Tolerance, Uncertainty};
use crate::job::Job;
use crate::layout::{Layout, MemoryBudget};
use crate::measure::FittedProblem;
use crate::observer::Outcome;
use crate::problem::{Problem, by_factor};
use crate::trial::Trial;
use crate::warnings;

/// Up to this width the penalty's matrix is always formed. It takes 25 MB.
const ALWAYS_FORMED: f64 = 1024.0;

pub(super) struct Penalised;

fn penalty_of(problem: &Problem) -> Option<GradientPenalty> {
    match problem.training {
        Training::Penalised(penalty) => Some(penalty),
        _ => None,
    }
}

/// The problems that differ in their labels alone, and what can be done with them in so much memory.
struct Group<'a, 'p> {
    problems: &'a [&'p Problem],
    penalty: GradientPenalty,
    /// Whether the penalty's matrix is formed at once, and whether it could be.
    is_formed: bool,
    may_be_formed: bool,
    cost: Cost,
}

fn groups<'a, 'p>(
    job: &Job<'_>,
    problems: &'a [&'p Problem],
    bytes: f64,
) -> impl Iterator<Item = Group<'a, 'p>> {
    let same_n = by_factor(problems).flat_map(|group| group.chunk_by(|a, b| a.cell.n == b.cell.n));
    same_n.filter_map(move |problems| {
        let penalty = penalty_of(problems[0])?;
        let sizes = job.sizes(problems);
        let evaluating = GradientPenalty::evaluation_cost(sizes);
        let measuring = FittedProblem::cost(job, problems[0], GradientPenalty::evaluation_cost);
        let mut answering = evaluating.beside(evaluating).beside(measuring);
        answering.work *= problems.len() as f64;
        let labels = problems.len() as f64 * sizes.outputs;
        let [formed, applied] =
            [true, false].map(|formed| penalty.cost(sizes, labels, formed).beside(answering));
        let must_be_formed = sizes.k <= sizes.n.max(ALWAYS_FORMED);
        let may_be_formed = must_be_formed || formed.bytes <= bytes;
        let is_formed = must_be_formed || (may_be_formed && formed.work < applied.work);
        Some(Group {
            problems,
            penalty,
            is_formed,
            may_be_formed,
            cost: if is_formed { formed } else { applied },
        })
    })
}

impl Route for Penalised {
    fn is_shortcut(&self) -> bool {
        false
    }

    fn plan<'p>(
        &self,
        job: &Job<'_>,
        problems: &[&'p Problem],
        budget: MemoryBudget,
    ) -> Option<Assignment<'p>> {
        let problems = select(problems, |problem| penalty_of(problem).is_some())?;
        let costs = groups(job, &problems, budget.bytes).map(|group| group.cost);
        Some(Assignment {
            cost: costs.fold(Cost::default(), Cost::then),
            problems,
            layout: Layout {
                spare_bytes: budget.bytes,
                ..Layout::LEANEST
            },
            description: "least squares under a gradient penalty".into(),
        })
    }

    fn run(&self, trial: &Trial<'_>, assignment: &Assignment<'_>) {
        let bytes = assignment.layout.spare_bytes;
        for group in groups(&trial.job, &assignment.problems, bytes) {
            if let Err(error) = group.answer(trial) {
                for problem in group.problems {
                    trial.emit(problem, Err(error.clone()));
                }
            }
        }
    }
}

impl Group<'_, '_> {
    fn answer(&self, trial: &Trial<'_>) -> Result<(), Error> {
        let first = self.problems[0];
        let samples = trial.points(first.cell.n);
        let points = trial.points(self.penalty.points(first.cell.n));
        let length = |i: usize| trial.job.settings.scale.length(column(points.x(), i));
        let inputs = PenaltyInputs {
            x: samples.x(),
            u: points.x(),
            lengths: &(0..points.n).map(length).collect::<Vec<_>>(),
            neurons: &(self.penalty.architecture).first_layer(&trial.neurons, trial.streams),
            k: first.k(),
            activation: &trial.job.activation(first).function,
            shift: first.shift(trial.d()),
        };
        let system = PenaltySystem::new(self.penalty, inputs, trial.meter)?;
        let has_second_try = !self.is_formed && self.may_be_formed;
        let first_try = attempt(
            trial,
            &system,
            self.problems,
            self.is_formed,
            !has_second_try,
        );
        if !has_second_try || trial.observer.should_stop() {
            return first_try;
        }
        let mut rest = self.problems.to_vec();
        rest.retain(|problem| !trial.is_answered(problem));
        match rest.is_empty() {
            true => Ok(()),
            false => attempt(trial, &system, &rest, true, true),
        }
    }
}

/// Answers the problems that come out accurate, and the others too if this is the last attempt.
fn attempt(
    trial: &Trial<'_>,
    system: &PenaltySystem,
    problems: &[&Problem],
    formed: bool,
    is_last: bool,
) -> Result<(), Error> {
    let precision = trial.job.settings.precision;
    let tolerance = match is_last {
        true => Tolerance::WARNING,
        false => Tolerance::of_shortcut(precision),
    };
    let may_stop_early = !formed && trial.job.settings.allows_single();
    let step_tolerance = if may_stop_early { 1e-9 } else { 1e-13 };
    let labels = problems
        .iter()
        .flat_map(|problem| trial.labels_by_output(problem));
    let labels: Vec<&[f64]> = labels.collect();
    let solutions = system.solve(&labels, formed, step_tolerance, trial.meter)?;
    for (problem, solutions) in problems.iter().zip(solutions.chunks(trial.job.outputs())) {
        let fit = Fit {
            problem,
            solutions,
            formed,
        };
        if let Some(result) = fit.outcomes(trial, system, tolerance, is_last).transpose() {
            trial.emit(problem, result);
        }
    }
    Ok(())
}

/// One problem's solution for each output.
struct Fit<'a> {
    problem: &'a Problem,
    solutions: &'a [PenalisedSolution],
    formed: bool,
}

impl Fit<'_> {
    fn model(
        &self,
        system: &PenaltySystem,
        of: fn(&PenalisedSolution) -> &[f64],
    ) -> Arc<dyn Predictor> {
        system.predictor(&self.solutions.iter().map(of).collect::<Vec<_>>())
    }

    /// The error of θ is evaluated as a model of its own.
    fn uncertainty(&self, trial: &Trial<'_>, system: &PenaltySystem) -> Result<Uncertainty, Error> {
        let errors = self.model(system, |solution| &solution.error);
        let effect = errors.evaluate(trial.test().z, trial.meter)?;
        Ok(Uncertainty {
            gradients: sensitivities(&effect, &vec![1.0; effect.points()]),
            values: effect.values,
        })
    }

    fn outcomes(
        &self,
        trial: &Trial<'_>,
        system: &PenaltySystem,
        tolerance: Tolerance,
        is_last: bool,
    ) -> Result<Option<Vec<Outcome>>, Error> {
        let Self {
            problem, solutions, ..
        } = *self;
        let test = trial.test();
        let uncertainty = self.uncertainty(trial, system)?;
        let predictor = self.model(system, |solution| &solution.theta);
        let evaluation = predictor.evaluate(test.z, trial.meter)?;
        let accurate = solutions.iter().all(|solution| solution.converged)
            && uncertainty.is_within(
                tolerance,
                &evaluation,
                test.lengths,
                trial.all_labels(problem),
            );
        if !accurate && !is_last {
            return Ok(None);
        }
        let at = |i: usize| solutions.iter().map(move |solution| solution.fitted[i]);
        let residuals = solutions.iter().map(|solution| solution.residual);
        let fitted = FittedProblem {
            problem,
            evaluation: &evaluation,
            fitted: &(0..problem.cell.n).flat_map(at).collect::<Vec<_>>(),
            diagnostics: Diagnostics {
                algorithm: match self.formed {
                    true => Algorithm::PenaltyCholesky,
                    false => Algorithm::PenaltyPcg,
                },
                residual: residuals.fold(0.0, f64::max),
                rank: None,
            },
            predictor: Some(predictor),
            findings: Findings {
                warnings: Vec::from_iter((!accurate).then(|| warnings::PENALTY.into())),
                ..Findings::default()
            },
            arrays: Vec::new(),
        };
        fitted.outcomes(trial).map(Some)
    }
}
