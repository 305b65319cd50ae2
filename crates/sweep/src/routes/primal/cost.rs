//! The memory and work of the primal route.

use sharplaw_core::{Cost, Sizes};
use sharplaw_features::{Float, ResponseSizes, SampleFeatures};
use sharplaw_linalg::Storage;
use sharplaw_solvers::{Iteration, NestedSolver, SampledGram, Shifts, eigen_bytes};

use super::answer::models_a_pass;
use super::moments::labellings;
use super::{Primal, by_samples};
use crate::job::Job;
use crate::layout::{Layout, MemoryBudget};
use crate::measure::FittedProblem;
use crate::outputs::Outputs;
use crate::problem::{Problem, by_factor, by_kernel, by_width, largest_k, largest_n};

/// Vectors of k entries that a solver holds for each right-hand side.
const VECTORS: f64 = 12.0;

/// The passes in f64 between the rounds of steps in f32, and after them.
const EXACT_PASSES: f64 = 3.0;

/// The work of applying HᵀH to so many vectors, for each entry of H. A few wait for memory.
pub(super) fn step_work(vectors: f64) -> f64 {
    (6.0 * vectors).max(28.0)
}

pub(super) fn best_layout(
    job: &Job<'_>,
    problems: &[&Problem],
    sampled: bool,
    budget: MemoryBudget,
) -> (Layout, Cost) {
    let total = |layout: Layout| {
        let costs = by_kernel(problems).map(|own| cost(job, own, &Primal { sampled }, layout));
        costs.fold(Cost::default(), Cost::then)
    };
    // HᵀH may turn out singular, and is solved soonest if its eigenvectors fit.
    let k = largest_k(problems);
    let factor_bytes = 8.0 * (k * k) as f64;
    let roomy = if sampled {
        budget
    } else {
        budget.less(eigen_bytes(k) - factor_bytes)
    };
    let (mut layout, mut cost) = Layout::best(roomy, job.test_points, total);
    if cost.bytes > roomy.bytes {
        (layout, cost) = Layout::best(budget, job.test_points, total);
    }
    layout.spare_bytes = budget.bytes - cost.bytes + factor_bytes;
    (layout, cost)
}

/// For the problems of one activation.
fn cost(job: &Job<'_>, problems: &[&Problem], route: &Primal, layout: Layout) -> Cost {
    let sizes = job.sizes(problems);
    let Sizes { n, k, .. } = sizes;
    let block = n.min(route.block(layout) as f64);
    let a_width = by_width(problems).map(<[_]>::len).max().unwrap_or(1);
    // Widths share a pass only whole.
    let room = models_a_pass(layout);
    let a_pass = if a_width < room {
        room - room % a_width
    } else {
        room
    };
    let passes = problems.len().div_ceil(a_pass) as f64;
    let mut features = SampleFeatures::cost(sizes, block, layout.keep && !route.sampled);
    features.work += match layout.keep {
        true => (passes + 2.0) * step_work(1.0) * n * k,
        false => passes * features.work,
    };

    let summed = route.summed_samples(largest_n(problems), largest_k(problems)) as f64;
    let labels = labellings(problems).len() as f64;
    let mut moments = Cost {
        bytes: Storage::<f64>::bytes(k, k) + 8.0 * k * labels,
        work: summed * k * k,
    };
    if route.sampled {
        features.bytes += Storage::<f32>::bytes(k, n);
        moments.bytes += Storage::<f32>::bytes(k, k);
        moments.work *= f32::COST;
    }
    moments.work += 2.0 * n * k * labels;

    let mut solving = Cost::default();
    for same_n in by_samples(problems) {
        for width in by_width(&same_n) {
            solving = solving.then(solving_cost(job, width, route, summed));
        }
    }
    let working = solving.then(answering_cost(job, problems, layout));
    let waiting = Cost::of_entries(problems.len().min(room + a_width) as f64 * 4.0 * k, 0.0);
    features.beside(moments).beside(working).beside(waiting)
}

/// For the problems of one width and one n.
fn solving_cost(job: &Job<'_>, problems: &[&Problem], route: &Primal, summed: f64) -> Cost {
    let Sizes { n, k, .. } = job.sizes(problems);
    let ridges = by_factor(problems).count();
    let count = problems.len() as f64 / ridges as f64;
    let mut cost = NestedSolver::cost(Iteration::Never, k, count);
    if route.sampled {
        let rounded_steps = SampledGram::expected_steps(k, summed.min(n), n);
        cost.work += (f32::COST * rounded_steps + EXACT_PASSES) * step_work(count) * n * k;
    }
    cost.work *= ridges as f64;
    if !route.sampled && Shifts::pays(k as usize, ridges) {
        cost = Shifts::cost(k, ridges as f64, count);
    }
    cost.beside(Cost::of_entries(VECTORS * k * count, 0.0))
}

fn answering_cost(job: &Job<'_>, problems: &[&Problem], layout: Layout) -> Cost {
    let response = |sizes: Sizes, fits| {
        let block = sizes.k.min(1024.0);
        SampleFeatures::response_cost(ResponseSizes { sizes, fits, block })
    };
    let call = |own: Sizes| {
        let Cost { bytes, work } = response(own, own.outputs);
        Cost {
            bytes: bytes + 8.0 * own.outputs * own.k,
            work: own.outputs * work,
        }
    };
    let fits = problems.len().min(layout.fits) as f64;
    let mut cost = Cost::default();
    for problem in problems {
        let own = job.sizes(&[problem]);
        cost = cost.then(FittedProblem::cost(job, problem, call));
        cost.work += response(own, fits).work + 6.0 * own.n * own.k;
    }
    let sizes = job.sizes(problems);
    let partial_sums = (layout.block as f64 / 512.0).ceil();
    let applied = problems.len().min(models_a_pass(layout)) as f64;
    let vectors =
        applied * (2.0 * sizes.n + (4.0 + partial_sums) * sizes.k + 2.0 * layout.block as f64);
    cost.beside(Outputs::cost(sizes)).beside(Cost {
        bytes: response(sizes, fits).bytes + 8.0 * vectors,
        work: 0.0,
    })
}
