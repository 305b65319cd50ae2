//! Each neuron's mean output over the population.

use std::sync::Arc;

use sharplaw_activation::Order;
use sharplaw_core::{Cost, Error, Sizes};
use sharplaw_data::Source;
use sharplaw_features::{Block, Hidden, Layer, Points};
use sharplaw_linalg::{column, map_columns, norm};
use sharplaw_theory::neuron_means;

use crate::problem::Problem;
use crate::trial::Trial;

/// Population points held at once.
const CHUNK: usize = 1024;

fn has_quadrature(source: &Source, problem: &Problem) -> bool {
    source.facts().standard_gaussian && problem.shared_layer().bias == 0.0
}

/// The cost of the means of all the neurons, in blocks of `block`.
pub(super) fn cost(source: &Source, problem: &Problem, sizes: Sizes, block: f64) -> Cost {
    if has_quadrature(source, problem) {
        return Cost::default();
    }
    let population = source.population_size() as f64;
    let chunk = Sizes {
        n: population.min(CHUNK as f64),
        ..sizes
    };
    let mut cost = Hidden::<f64>::pass_cost(chunk, block, false).beside(source.draw_cost(chunk.n));
    cost.bytes += 8.0 * sizes.d * (chunk.n + block);
    cost.work *= population / chunk.n;
    cost
}

/// E_x φ(w·x + b) for each neuron: by quadrature for N(0, I) without biases, else over the source's population.
pub(super) fn population_means(
    trial: &Trial<'_>,
    problem: &Problem,
    Block { first, w, .. }: Block<'_, f64>,
) -> Result<Vec<f64>, Error> {
    let source = trial.job.source();
    let activation = trial.job.activation(problem);
    let count = w.ncols();
    if has_quadrature(source, problem) {
        let norms = map_columns(w, norm);
        return Ok(neuron_means(
            &*activation.function,
            activation.properties()?,
            &norms,
        )?);
    }
    let neurons = trial.shared_layer.part(first, w);
    let size = source.population_size();
    let mut means = vec![0.0; count];
    for first in (0..size).step_by(CHUNK) {
        let all = Arc::new(source.population(first..size.min(first + CHUNK)));
        let n = all.ncols();
        let layer = Layer::<f64>::new(Points { all, n }, neurons.clone().in_blocks_of(count));
        let hidden = Hidden::new(&Arc::new(layer), &activation.function, Order::Value);
        hidden.for_each_block(0..count, trial.meter, |block| {
            for (j, mean) in means.iter_mut().enumerate() {
                *mean += column(block.h, j).iter().sum::<f64>() / size as f64;
            }
            Ok(())
        })?;
        hidden.check(n, count)?;
    }
    Ok(means)
}
