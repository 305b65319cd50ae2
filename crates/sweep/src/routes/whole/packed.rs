//! The route for a limit whose matrix and factor do not both fit: the factor takes the place of
//! the lower triangle, in a quarter of the memory. Each n and each ridge computes the kernel anew.

use sharplaw_core::{Cost, Error, Sizes};
use sharplaw_features::WholeKernel;
use sharplaw_linalg::release_memory;
use sharplaw_metrics::Findings;
use sharplaw_solvers::{eigen_bytes, packed_cost, solve_packed};

use super::check::ErrorCheck;
use super::{CHECKED_POINTS, Whole, kernel_of};
use crate::job::Job;
use crate::layout::{Layout, MemoryBudget};
use crate::measure::FittedProblem;
use crate::outputs::Outputs;
use crate::problem::{Problem, by_factor, by_width, largest_n};
use crate::routes::kernel_solver::Solved;
use crate::routes::route::{Assignment, Route, select};
use crate::settings::Method;
use crate::trial::Trial;

/// A smaller matrix is a small part of any budget.
const LEAST_SAMPLES: usize = 1000;

/// Takes what its [`Whole`] has no room for.
pub(in crate::routes) struct Packed(pub Whole);

/// The runs of problems that differ in their labels alone.
fn by_system<'a, 'p>(problems: &'a [&'p Problem]) -> impl Iterator<Item = &'a [&'p Problem]> {
    by_factor(problems).flat_map(|group| group.chunk_by(|a, b| a.cell.n == b.cell.n))
}

impl Route for Packed {
    fn is_shortcut(&self) -> bool {
        self.0.is_shortcut()
    }

    fn plan<'p>(
        &self,
        job: &Job<'_>,
        problems: &[&'p Problem],
        budget: MemoryBudget,
    ) -> Option<Assignment<'p>> {
        if job.settings.method != Method::Direct || job.settings.needs().kernel {
            return None;
        }
        let lacks_room = |group: &[&Problem]| {
            let is_leaner = |packed: Cost| {
                let whole = self.0.cost(job, group).unwrap_or_default();
                whole.bytes > budget.bytes.max(packed.bytes)
            };
            largest_n(group) >= LEAST_SAMPLES && cost(job, group).is_some_and(is_leaner)
        };
        let mut taken = Vec::new();
        for group in by_width(problems) {
            let mut fitting = group.to_vec();
            while lacks_room(&fitting) {
                let n = largest_n(&fitting);
                fitting.retain(|problem| problem.cell.n < n);
            }
            taken.extend(
                group
                    .iter()
                    .filter(|problem| problem.cell.n > largest_n(&fitting)),
            );
        }
        let problems = select(&taken, |_| true)?;
        Some(Assignment {
            cost: by_width(&problems)
                .filter_map(|group| cost(job, group))
                .fold(Cost::default(), Cost::then),
            problems,
            layout: Layout {
                spare_bytes: budget.bytes,
                ..Layout::LEANEST
            },
            description: "kernels at infinite width, factored in place".into(),
        })
    }

    fn run(&self, trial: &Trial<'_>, assignment: &Assignment<'_>) {
        for problems in by_system(&assignment.problems) {
            if let Some(kernel) = kernel_of(problems[0]).filter(|_| !trial.observer.should_stop())
                && let Err(error) = self.answer(trial, &**kernel, problems, assignment.layout)
            {
                problems
                    .iter()
                    .for_each(|problem| trial.emit(problem, Err(error.clone())));
            }
        }
    }
}

/// For the problems of one kernel, if it has tiles.
fn cost(job: &Job<'_>, problems: &[&Problem]) -> Option<Cost> {
    let kernel = kernel_of(problems[0])?;
    let of_system = |problems: &[&Problem]| {
        let sizes = job.sizes(problems);
        let count = problems.len() as f64;
        let mut tiles = kernel.tiled_cost(sizes)?;
        tiles.work *= 2.0;
        let points = sizes.points.min(CHECKED_POINTS as f64);
        let checking = kernel.points_cost(Sizes { points, ..sizes });
        let mut evaluating = kernel.evaluation_cost(sizes);
        evaluating.work *= count / sizes.outputs;
        let measuring = problems.iter().map(|problem| {
            FittedProblem::cost(job, problem, |sizes| kernel.evaluation_cost(sizes))
        });
        let measuring = measuring.fold(Cost::default(), Cost::then);
        let answering = checking
            .beside(evaluating)
            .beside(measuring)
            .beside(Outputs::cost(Sizes { points, ..sizes }));
        let solutions = Cost::of_entries(3.0 * count * sizes.n, 0.0);
        Some(tiles.beside(packed_cost(sizes.n, count).then(answering.beside(solutions))))
    };
    let costs: Option<Vec<Cost>> = by_system(problems).map(of_system).collect();
    Some(costs?.into_iter().fold(Cost::default(), Cost::then))
}

impl Packed {
    fn answer(
        &self,
        trial: &Trial<'_>,
        kernel: &dyn WholeKernel,
        problems: &[&Problem],
        layout: Layout,
    ) -> Result<(), Error> {
        let job = &trial.job;
        let built = self.0.build(trial, kernel, problems)?;
        let tiles = built.tiles().expect("its cost was that of its tiles");
        let rhs: Vec<&[f64]> = problems
            .iter()
            .map(|problem| trial.labels(problem))
            .collect();
        let whole =
            self.0.cost(job, problems).unwrap_or_default().bytes + eigen_bytes(rhs[0].len());
        let lacking = ((whole - layout.spare_bytes) / f64::from(1 << 20))
            .ceil()
            .max(1.0) as u64;
        let solved = solve_packed(
            tiles,
            problems[0].shift(trial.d()),
            &rhs,
            lacking,
            trial.meter,
        );
        // The factor's memory is planned for what follows.
        release_memory();
        let solved = solved?;

        let test = trial.test().first(job.test_points.min(CHECKED_POINTS));
        let at_test_points = built.at(test.z, trial.meter)?;
        let check = ErrorCheck {
            test,
            at_test_points: &*at_test_points,
            entry_error: built.entry_error(),
            tolerance: self.0.tolerance(job),
        };
        let make_predictor = |alphas: &[&[f64]]| Ok(Some(built.predictor(alphas)));
        let mut outputs = Outputs::default();
        for (&problem, (solution, term_size)) in problems
            .iter()
            .zip(solved.solutions.into_iter().zip(solved.term_sizes))
        {
            let solved = Solved {
                problem,
                solution,
                findings: Findings::default(),
            };
            if let Some(output) = self.0.judge(trial, &check, solved, term_size)? {
                outputs.push(trial, problem, output, &make_predictor);
            }
        }
        Ok(())
    }
}
