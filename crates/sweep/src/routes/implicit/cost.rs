//! The memory and work of the implicit route. The constants are fitted to the `stages` benchmark.

use sharplaw_core::{Cost, Sizes};
use sharplaw_features::{Float, Hidden, Layer, ResponseSizes};

use super::precision::PrecisionPolicy;
use crate::job::Job;
use crate::layout::{Layout, MemoryBudget};
use crate::measure::FittedProblem;
use crate::outputs::Outputs;
use crate::problem::{Problem, by_kernel, split_by_ridge};

/// Passes over H besides the steps: for the response, and for its error.
const FURTHER_PASSES: f64 = 2.0;

/// The approximate limit kernel and its factor.
pub(super) fn preconditioner_work(n: f64) -> f64 {
    n * n * (n / 2.5 + 300.0)
}

pub(super) fn best_layout<T: Float>(
    job: &Job<'_>,
    problems: &[&Problem],
    policy: PrecisionPolicy,
    budget: MemoryBudget,
) -> (Layout, Cost) {
    let sizes = job.sizes(problems);
    let Sizes {
        d, n, k, points, ..
    } = sizes;
    let groups: Vec<Vec<&Problem>> = by_kernel(problems).flat_map(split_by_ridge).collect();
    let solves = groups.len() as f64;
    // Each n has a system of random labels too.
    let systems = 2.0 * groups.iter().map(Vec::len).max().unwrap_or(0) as f64;
    let share_of_a_pass =
        |problem: &&Problem| policy.expected_steps(problem) * problem.k() as f64 / k;
    let passes = problems.iter().map(share_of_a_pass).fold(0.0, f64::max) + FURTHER_PASSES;

    let step_cost = if policy.is_mixed() {
        f32::COST
    } else {
        T::COST
    };
    let mut cells = Cost::default();
    for problem in problems {
        let Sizes { n, k, .. } = job.sizes(&[problem]);
        let steps = policy.expected_steps(problem) + FURTHER_PASSES;
        cells = cells.then(FittedProblem::cost(job, problem, |_| Cost::default()));
        cells.work +=
            steps * n * (5.0 * step_cost * k + 4.0 * n) + k * points * (2.0 * T::COST * d + 60.0);
    }
    // One factor, and XᵀX for the next.
    let preconditioners = Cost::of_entries(
        n * n * solves.min(2.0),
        n * n * d + solves * preconditioner_work(n),
    );
    let vectors = Cost::of_entries(
        systems
            * n
            * (5.0 + 4.0 * f64::from(policy.is_mixed()) + 2.0 * budget.threads.max(2) as f64),
        0.0,
    );

    Layout::best(budget, job.test_points, |layout| {
        let block = k.min(layout.block as f64);
        let mut layer = Layer::<T>::cost(sizes, layout.keep, budget.threads as f64);
        let pass = Hidden::<T>::pass_cost(sizes, block, layout.keep);
        if layout.keep {
            // All but the last activation store H beside XᵀW, and each pass waits for it to cross
            // the memory bus.
            layer.bytes += f64::from(solves > 1.0) * 8.0 * T::COST * n * k;
            layer.bytes += f64::from(policy.is_mixed()) * 4.0 * n * k;
            layer.work += solves * (pass.work + 16.0 * step_cost * passes * n * k);
        } else {
            layer.bytes += pass.bytes;
            layer.work = solves * passes * pass.work;
        }
        let fits = systems.min(layout.fits as f64);
        let responses = problems[0]
            .features()
            .response_cost(ResponseSizes { sizes, fits, block });
        // The test points meet the layer again for each batch of each activation and ridge.
        let batches = solves * (systems / fits).ceil();
        let responses = Cost {
            work: batches * k * points * (3.0 * d + 300.0),
            ..responses
        };
        layer
            .beside(preconditioners)
            .beside(vectors)
            .beside(responses)
            .beside(Outputs::cost(sizes))
            .beside(cells)
    })
}
