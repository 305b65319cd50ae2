//! The memory and work of the formed route, as the sum of what its pieces declare.

use sharplaw_core::{Cost, Sizes};
use sharplaw_features::{Hidden, Layer};
use sharplaw_solvers::Iteration;

use super::answer::Answerer;
use super::sums::Sums;
use crate::job::Job;
use crate::layout::{Layout, MemoryBudget};
use crate::problem::{Problem, by_kernel};
use crate::routes::kernel_solver::KernelSolver;

pub(super) fn best_layout(
    job: &Job<'_>,
    problems: &[&Problem],
    iteration: Iteration,
    budget: MemoryBudget,
) -> (Layout, Cost) {
    // A dataset's kernel is seldom conditioned well enough for f32.
    let iteration = match iteration {
        Iteration::Single if job.source().available().is_some() => Iteration::Double,
        other => other,
    };
    let kernels = by_kernel(problems).count();
    let sizes = job.sizes(problems);
    let cost = |layout: Layout| cost(job, problems, iteration, layout, budget.threads);
    // Any kernel may turn out singular, and is solved soonest if its eigenvectors fit.
    let singular_bytes = KernelSolver::singular_bytes(sizes.n);
    let with_eigenvectors = |layout: Layout| {
        let bytes = layout.lanes.min(kernels) as f64 * singular_bytes;
        cost(layout).beside(Cost { bytes, work: 0.0 })
    };
    let (mut layout, roomy) = Layout::best(budget, job.test_points, with_eigenvectors);
    if roomy.bytes > budget.bytes {
        layout = Layout::best(budget, job.test_points, cost).0;
    }
    let cost = cost(layout);
    let left_over = (budget.bytes - cost.bytes) / layout.lanes.min(kernels) as f64;
    layout.spare_bytes = left_over + 8.0 * sizes.n * sizes.n;
    (layout, cost)
}

fn cost(
    job: &Job<'_>,
    problems: &[&Problem],
    iteration: Iteration,
    layout: Layout,
    threads: usize,
) -> Cost {
    let sizes = job.sizes(problems);
    let mut shared = Layer::<f64>::cost(sizes, layout.keep, threads as f64);
    if !layout.keep {
        // Each pass counts it instead.
        shared.work = 0.0;
    }
    for family in problems.chunk_by(|a, b| a.cell.family == b.cell.family) {
        shared = shared.beside(family[0].features().point_kernel_cost(sizes));
    }
    let mut lane = Cost::default();
    for group in by_kernel(problems) {
        // Every kernel is summed over all the samples.
        let own = Sizes {
            n: sizes.n,
            ..job.sizes(group)
        };
        let block = own.k.min(layout.block as f64);
        let pass = Hidden::<f64>::pass_cost(own, block, layout.keep);
        let solving = KernelSolver::cost(job, group, iteration, layout.cache_factors);
        let answering = Answerer::cost(job, group, own, layout);
        // The factors are dropped before the last pass, which is usually the only one.
        let both = match group.len() <= layout.fits && !Sums::may_answer_early(own, solving) {
            true => solving
                .then(answering)
                .beside(Answerer::waiting_cost(group, layout)),
            false => solving
                .beside(answering)
                .beside(Answerer::waiting_cost(group, layout)),
        };
        lane = lane.then(Sums::cost(job, group, own, block).beside(pass).beside(both));
    }
    lane.bytes *= layout.lanes.min(by_kernel(problems).count()) as f64;
    shared.beside(lane)
}
