//! Each neuron's mean output over the population.

use std::sync::Arc;

use faer::MatRef;
use sharplaw_activation::Order;
use sharplaw_core::{Cost, Error, Sizes};
use sharplaw_data::Source;
use sharplaw_features::{Hidden, Layer, NamedActivation, Neurons, Points};
use sharplaw_linalg::{column, norm};
use sharplaw_theory::neuron_means;

use crate::trial::Trial;

/// Population points held at once.
const CHUNK: usize = 1024;

/// The cost of the means of all the neurons, in blocks of `block`.
pub(super) fn cost(source: &Source, sizes: Sizes, block: f64) -> Cost {
    if source.facts().standard_gaussian {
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

/// E_x φ(w·x) for each column w: by quadrature for N(0, I), else over the source's population.
pub(super) fn population_means(
    trial: &Trial<'_>,
    activation: &NamedActivation,
    w: MatRef<'_, f64>,
) -> Result<Vec<f64>, Error> {
    let source = trial.job.source();
    let (d, count) = w.shape();
    if source.facts().standard_gaussian {
        let norms: Vec<f64> = (0..count).map(|j| norm(column(w, j))).collect();
        return Ok(neuron_means(
            &*activation.function,
            activation.properties()?,
            &norms,
        )?);
    }
    let w = w.to_owned();
    let neurons = Neurons::new(d, move |j, out| out.copy_from_slice(w.col_as_slice(j)));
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
