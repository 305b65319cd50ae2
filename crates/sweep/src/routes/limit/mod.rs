//! The route for infinite width, where the kernel is K/p.
//!
//! Its entries are series and integrals, so they have errors of their own, which the solve
//! amplifies. A problem for which that is too much is computed again to near rounding.

mod centring;

use std::sync::Arc;

use faer::MatRef;
use sharplaw_core::{Cost, Error, Evaluation};
use sharplaw_features::{LimitModel, LimitPoints};
use sharplaw_linalg::{column, norm};
use sharplaw_solvers::{Algorithm, Iteration, SUMMED_ENTRY_ERROR, Solution, System};
use sharplaw_theory::{Effort, LimitKernel};

use super::kernel_solver::{KernelSolver, Matrices, Solved};
use super::route::{Assignment, Route, select};
use crate::accuracy::{Tolerance, Uncertainty, change_of_length};
use crate::job::Job;
use crate::layout::{Layout, MemoryBudget};
use crate::measure::FittedProblem;
use crate::problem::{Problem, by_kernel, largest_n};
use crate::settings::Method;
use crate::trial::Trial;
use crate::warnings;
use centring::Centring;

pub(super) struct Limit(pub Effort);

fn is_centred(job: &Job<'_>, problem: &Problem) -> bool {
    job.settings.needs().centring && problem.features().is_hidden_layer()
}

impl Route for Limit {
    fn is_shortcut(&self) -> bool {
        self.0 == Effort::Usual
    }

    fn plan<'p>(
        &self,
        job: &Job<'_>,
        problems: &[&'p Problem],
        budget: MemoryBudget,
    ) -> Option<Assignment<'p>> {
        // Descent's error is its own, so a second attempt would gain nothing.
        if self.is_shortcut() && job.settings.method == Method::Gd {
            return None;
        }
        let problems = select(problems, |problem| {
            problem.is_limit() && problem.training.features().is_some()
        })?;
        let costs = by_kernel(&problems).map(|group| self.cost(job, group));
        let cost = costs.fold(Cost::default(), Cost::then);
        let n = largest_n(&problems) as f64;
        Some(Assignment {
            problems,
            layout: Layout {
                spare_bytes: budget.bytes - cost.bytes + 8.0 * n * n,
                ..Layout::LEANEST
            },
            cost,
            description: "kernels at infinite width".into(),
        })
    }

    fn run<'p>(&self, trial: &Trial<'_>, assignment: &Assignment<'p>) -> Vec<&'p Problem> {
        let mut handed_on = Vec::new();
        for group in by_kernel(&assignment.problems) {
            match self.answer(trial, group, assignment.layout) {
                Ok(inaccurate) => handed_on.extend(inaccurate),
                Err(error) => {
                    for problem in group {
                        trial.emit(problem, Err(error.clone()));
                    }
                }
            }
        }
        handed_on
    }
}

impl Limit {
    fn iteration(&self, job: &Job<'_>) -> Iteration {
        match self.is_shortcut() && job.settings.allows_single() {
            true => Iteration::Single,
            false => Iteration::Never,
        }
    }

    fn cost(&self, job: &Job<'_>, problems: &[&Problem]) -> Cost {
        let sizes = job.sizes(problems);
        let mut held = LimitPoints::kernel_cost(sizes).beside(LimitPoints::cost(sizes));
        if is_centred(job, problems[0]) {
            held = held.beside(Centring::cost(job.source(), sizes));
        }
        let solutions = problems.len() as f64 * 3.0 * sizes.n;
        let evaluations = 2.0 * sizes.points * (sizes.d + 10.0);
        let measuring = problems
            .iter()
            .map(|problem| FittedProblem::cost(job, problem, LimitModel::evaluation_cost));
        let solving = KernelSolver::cost(job, problems, self.iteration(job), false);
        let working = measuring.fold(solving, Cost::then);
        held.beside(working)
            .beside(Cost::of_entries(solutions + evaluations, 0.0))
    }

    /// Answers the problems of one kernel, and returns those that need a more exact one.
    fn answer<'p>(
        &self,
        trial: &Trial<'_>,
        problems: &[&'p Problem],
        layout: Layout,
    ) -> Result<Vec<&'p Problem>, Error> {
        let job = &trial.job;
        let points = trial.points(largest_n(problems));
        trial
            .meter
            .spend(LimitPoints::kernel_cost(job.sizes(problems)).work)?;
        let activation = job.activation(problems[0]);
        let forms = problems[0].features().closed_forms();
        let forms =
            forms.ok_or_else(|| Error::Numerical("this model has no infinite width".into()))?;
        let (function, properties) = (
            activation.function.clone(),
            activation.properties()?.clone(),
        );
        let limit = LimitKernel::new(
            function,
            properties,
            forms,
            points.all.clone(),
            points.n,
            self.0,
        )?;
        let limit = Arc::new(limit);
        let kernel = limit.gram()?;
        let centring = is_centred(job, problems[0])
            .then(|| Centring::new(trial, activation, &points, &kernel, self.0))
            .transpose()?;
        let at_test_points = LimitPoints::new(&limit, points.x(), trial.test().z, trial.meter)?;

        let offset = |t: usize| {
            centring
                .as_ref()
                .map_or(Vec::new(), |centring| centring.offset(t))
        };
        let interaction = |t: usize, n: usize| (at_test_points.interaction(t, n), offset(t));
        let matrices = Matrices {
            kernel: kernel.as_ref(),
            entry_error: limit.relative_error().max(SUMMED_ENTRY_ERROR),
            centred: centring.as_ref().map(|centring| centring.kernel.as_ref()),
            interaction: Some(&interaction),
            features: None,
        };
        let check = ErrorCheck {
            at_test_points: &at_test_points,
            z: trial.test().z,
            system: System {
                kernel: kernel.as_ref(),
                shift: 0.0,
                entry_error: matrices.entry_error,
            },
        };
        let tolerance = match self.is_shortcut() {
            true => Tolerance::of_shortcut(job.settings.precision),
            false => Tolerance::WARNING,
        };

        let mut handed_on = Vec::new();
        let solved =
            KernelSolver::new(trial, self.iteration(job), layout).solve(problems, &matrices);
        for Solved {
            problem,
            solution,
            findings,
        } in solved
        {
            let evaluation = at_test_points.evaluate(&solution.alpha);
            let uncertainty = check.uncertainty(&solution, &evaluation);
            let accurate = uncertainty.is_within(
                tolerance,
                &evaluation,
                trial.test().lengths,
                trial.labels(problem),
            );
            if self.is_shortcut() && (!accurate || solution.ill_conditioned) {
                handed_on.push(problem);
                continue;
            }
            let mut fitted = FittedProblem::of_solution(problem, &solution, &evaluation, findings);
            if !accurate && !solution.ill_conditioned {
                let warning = match solution.algorithm {
                    Algorithm::Descent { .. } => warnings::DESCENT,
                    _ => warnings::LIMIT_KERNEL,
                };
                fitted.findings.warnings.push(warning.into());
            }
            fitted.predictor = Some(Arc::new(LimitModel {
                kernel: limit.clone(),
                points: points.clone(),
                alpha: solution.alpha.clone(),
            }));
            trial.emit(problem, fitted.outcomes(trial));
        }
        Ok(handed_on)
    }
}

/// Carries the kernel's error to the test points.
struct ErrorCheck<'a> {
    at_test_points: &'a LimitPoints<'a>,
    z: MatRef<'a, f64>,
    system: System<'a>,
}

impl ErrorCheck<'_> {
    /// What the error of α does, and that of the kernel between the test and the training points.
    fn uncertainty(&self, solution: &Solution, evaluation: &Evaluation) -> Uncertainty {
        let effect = self.at_test_points.evaluate(&solution.error.alpha);
        let of_entries = self.system.entry_error * self.system.term_size(&solution.alpha);
        let mut uncertainty = Uncertainty {
            values: Vec::new(),
            gradients: Vec::new(),
        };
        for t in 0..self.z.ncols() {
            let value_size = self.at_test_points.feature_norm(t);
            let z_norm = norm(column(self.z, t));
            // At the origin the gradient has a closed form.
            let gradient_size = if z_norm > 0.0 {
                value_size / z_norm
            } else {
                0.0
            };
            let gradient = evaluation.gradients.col_as_slice(t);
            let of_alpha = change_of_length(gradient, effect.gradients.col_as_slice(t));
            uncertainty
                .values
                .push(effect.values[t].abs() + of_entries * value_size);
            uncertainty
                .gradients
                .push(of_alpha + of_entries * gradient_size);
        }
        uncertainty
    }
}
