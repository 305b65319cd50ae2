//! The route for kernels that are computed whole: those of deep models, and those at infinite width.
//!
//! A limit's entries are series and integrals, so they have errors of their own, which the solve
//! amplifies. A problem for which that is too much is computed again to near rounding.

mod centring;
mod check;
mod packed;

use std::sync::Arc;

use sharplaw_core::{Cost, Error, Sizes};
use sharplaw_features::{BuiltKernel, KernelInputs, Training, WholeKernel};
use sharplaw_linalg::Storage;
use sharplaw_solvers::{Algorithm, Iteration, SUMMED_ENTRY_ERROR, System};
use sharplaw_theory::{ClosedForms, Effort};

use super::kernel_solver::{KernelSolver, Matrices, Solved};
use super::route::{Assignment, Route, select};
use crate::accuracy::Tolerance;
use crate::job::Job;
use crate::layout::{Layout, MemoryBudget};
use crate::measure::FittedProblem;
use crate::outputs::{Output, Outputs};
use crate::problem::{Problem, by_width, largest_n};
use crate::settings::Method;
use crate::trial::Trial;
use crate::warnings;
use centring::Centring;
use check::ErrorCheck;
pub(super) use packed::Packed;

/// The test points at which a finite model is checked. Each of its outputs takes two more passes there.
const CHECKED_POINTS: usize = 64;

pub(super) struct Whole(pub Effort);

fn kernel_of(problem: &Problem) -> Option<&Arc<dyn WholeKernel>> {
    match &problem.training {
        Training::Whole(kernel) => Some(kernel),
        _ => None,
    }
}

fn is_centred(job: &Job<'_>, problem: &Problem) -> bool {
    job.settings.needs().centring && problem.training.closed_forms() == Some(ClosedForms::Rf)
}

fn checked_points(job: &Job<'_>, problem: &Problem) -> usize {
    match problem.is_limit() || job.settings.needs().interaction {
        true => job.test_points,
        false => job.test_points.min(CHECKED_POINTS),
    }
}

impl Route for Whole {
    fn is_shortcut(&self) -> bool {
        self.0 == Effort::Usual
    }

    fn plan<'p>(
        &self,
        job: &Job<'_>,
        problems: &[&'p Problem],
        budget: MemoryBudget,
    ) -> Option<Assignment<'p>> {
        // Descent's error is its own, and a finite kernel has no integrals, so for those a second
        // attempt would gain nothing.
        let may_improve =
            |problem: &Problem| problem.is_limit() && job.settings.method != Method::Gd;
        let problems = select(problems, |problem| {
            kernel_of(problem).is_some() && (may_improve(problem) || !self.is_shortcut())
        })?;
        let costs = by_width(&problems).filter_map(|group| self.cost(job, group));
        let cost = costs.fold(Cost::default(), Cost::then);
        let n = largest_n(&problems) as f64;
        let description = match problems.iter().all(|problem| problem.is_limit()) {
            true => "kernels at infinite width",
            false => "kernels of deep models in f64",
        };
        Some(Assignment {
            problems,
            layout: Layout {
                spare_bytes: budget.bytes - cost.bytes + 8.0 * n * n,
                is_roomy: budget.holds_twice(cost),
                ..Layout::LEANEST
            },
            cost,
            description: description.into(),
        })
    }

    fn run(&self, trial: &Trial<'_>, assignment: &Assignment<'_>) {
        for group in by_width(&assignment.problems) {
            if let Some(kernel) = kernel_of(group[0]).filter(|_| !trial.observer.should_stop())
                && let Err(error) = self.answer(trial, &**kernel, group, assignment.layout)
            {
                self.after_failure(trial, &**kernel, group, assignment.layout, error);
            }
        }
    }
}

impl Whole {
    fn iteration(&self, job: &Job<'_>) -> Iteration {
        match self.is_shortcut() && job.settings.allows_single() {
            true => Iteration::Single,
            false => Iteration::Never,
        }
    }

    fn tolerance(&self, job: &Job<'_>) -> Tolerance {
        match self.is_shortcut() {
            true => Tolerance::of_shortcut(job.settings.precision),
            false => Tolerance::WARNING,
        }
    }

    fn build(
        &self,
        trial: &Trial<'_>,
        kernel: &dyn WholeKernel,
        problems: &[&Problem],
    ) -> Result<Box<dyn BuiltKernel>, Error> {
        let inputs = KernelInputs {
            points: trial.points(largest_n(problems)),
            neurons: &trial.neurons,
            streams: trial.streams,
            k: problems[0].k(),
            activation: trial.job.activation(problems[0]),
            effort: self.0,
        };
        kernel.build(inputs, trial.meter)
    }

    fn cost(&self, job: &Job<'_>, problems: &[&Problem]) -> Option<Cost> {
        let kernel = kernel_of(problems[0])?;
        let sizes = job.sizes(problems);
        let points = checked_points(job, problems[0]) as f64;
        let mut checking = kernel.points_cost(Sizes { points, ..sizes });
        let mut evaluating = Cost::default();
        if !problems[0].is_limit() {
            checking.work *= 2.0 * problems.len() as f64;
            evaluating = kernel.evaluation_cost(sizes);
            evaluating.work *= problems.len() as f64 / sizes.outputs;
        }
        let mut held = kernel.cost(sizes).beside(checking);
        if is_centred(job, problems[0]) {
            held = held.beside(Centring::cost(job.source(), sizes));
        }
        let solutions = problems.len() as f64 * 3.0 * sizes.n;
        let evaluations = 2.0 * points * (sizes.d + 10.0);
        let measuring = problems.iter().map(|problem| {
            FittedProblem::cost(job, problem, |sizes| kernel.evaluation_cost(sizes))
        });
        let measuring = measuring.fold(Cost::default(), Cost::then);
        let solving = KernelSolver::cost(job, problems, self.iteration(job), false);
        let working = solving.then(measuring.beside(evaluating));
        let waiting = Cost::of_entries(solutions + evaluations, 0.0);
        Some(
            held.beside(working)
                .beside(waiting)
                .beside(Outputs::cost(Sizes { points, ..sizes })),
        )
    }

    /// A sample at which φ is unusable must not spoil the models that do not include it.
    fn after_failure(
        &self,
        trial: &Trial<'_>,
        kernel: &dyn WholeKernel,
        problems: &[&Problem],
        layout: Layout,
        mut error: Error,
    ) {
        let mut rest = problems.to_vec();
        loop {
            let n = largest_n(&rest);
            let of_largest = rest.iter().filter(|problem| problem.cell.n == n);
            of_largest.for_each(|problem| trial.emit(problem, Err(error.clone())));
            rest.retain(|problem| !trial.is_answered(problem));
            if rest.is_empty() || trial.observer.should_stop() {
                return;
            }
            match self.answer(trial, kernel, &rest, layout) {
                Ok(()) => return,
                Err(next) => error = next,
            }
        }
    }

    /// Answers the problems of one kernel and width, but for those that need a more exact kernel.
    fn answer(
        &self,
        trial: &Trial<'_>,
        kernel: &dyn WholeKernel,
        problems: &[&Problem],
        layout: Layout,
    ) -> Result<(), Error> {
        let job = &trial.job;
        let first = problems[0];
        let points = trial.points(largest_n(problems));
        let built = self.build(trial, kernel, problems)?;
        // As one tile, its pages are first touched by all the threads.
        let (mut tiled, formed);
        let gram = match built.tiles() {
            Some(tiles) => {
                tiled = Storage::scratch(points.n, points.n);
                tiles.tile([0, 0], tiled.view_mut(), trial.meter)?;
                tiled.view()
            }
            None => {
                formed = built.gram(trial.meter)?;
                formed.as_ref()
            }
        };
        let centring = is_centred(job, first)
            .then(|| Centring::new(trial, first, &points, gram, self.0))
            .transpose()?;
        let checked = checked_points(job, first);
        let test = trial.test().first(checked);
        let at_test_points = built.at(test.z, trial.meter)?;

        let offset = |t: usize| centring.as_ref().map_or(Vec::new(), |own| own.offset(t));
        let interaction = |t: usize, n: usize| Ok((at_test_points.interaction(t, n)?, offset(t)));
        let matrices = Matrices {
            kernel: gram,
            entry_error: built.entry_error().max(SUMMED_ENTRY_ERROR),
            centred: centring.as_ref().map(|centring| centring.kernel.as_ref()),
            interaction: Some(&interaction),
            features: built.features(),
        };
        let check = ErrorCheck {
            test,
            at_test_points: &*at_test_points,
            entry_error: matrices.entry_error,
            tolerance: self.tolerance(job),
        };
        let needs_predictor = job.settings.needs().predictor || checked < job.test_points;
        let make_predictor =
            |alphas: &[&[f64]]| Ok(needs_predictor.then(|| built.predictor(alphas)));

        let all = KernelSolver::new(trial, self.iteration(job), layout).solve(problems, &matrices);
        layout.release_factors();
        let mut outputs = Outputs::default();
        for solved in all {
            let problem = solved.problem;
            let term_size = System::new(gram, 0.0).term_size(&solved.solution.alpha);
            match self.judge(trial, &check, solved, term_size) {
                Ok(Some(output)) => outputs.push(trial, problem, output, &make_predictor),
                Ok(None) => {}
                Err(error) => trial.emit(problem, Err(error)),
            }
        }
        Ok(())
    }

    /// The output, with a warning if it is not accurate; or none if the next route may do better.
    fn judge(
        &self,
        trial: &Trial<'_>,
        check: &ErrorCheck<'_>,
        solved: Solved<'_>,
        term_size: f64,
    ) -> Result<Option<Output>, Error> {
        let Solved {
            problem,
            solution,
            mut findings,
        } = solved;
        let (evaluation, accurate) = check.evaluate(&solution, term_size, trial.labels(problem))?;
        if self.is_shortcut() && (!accurate || solution.ill_conditioned) {
            return Ok(None);
        }
        if !accurate && !solution.ill_conditioned {
            let warning = match solution.algorithm {
                Algorithm::Descent { .. } => warnings::DESCENT,
                _ if problem.is_limit() => warnings::LIMIT_KERNEL,
                _ => warnings::ROUNDING,
            };
            findings.warnings.push(warning.into());
        }
        Ok(Some(Output {
            solution,
            evaluation,
            findings,
            dual: None,
        }))
    }
}
