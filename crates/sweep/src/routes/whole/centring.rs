//! K̃(x, x′) = K(x, x′) − m(x) − m(x′) + E m, with m(x) the mean of K(x, ·) over the population.

use std::sync::{Arc, PoisonError};

use faer::{Mat, MatRef};
use rayon::prelude::*;
use sharplaw_core::{Cost, Error, Sizes};
use sharplaw_data::Source;
use sharplaw_features::{LimitPoints, Points};
use sharplaw_metrics::mean;
use sharplaw_theory::{ClosedForms, Effort, LimitKernel};

use crate::problem::Problem;
use crate::trial::Trial;

/// The part of a sampler's population that is used, since the cost is its square.
const SAMPLED_POPULATION: usize = 4096;

fn population_size(source: &Source) -> usize {
    match source.available() {
        Some(_) => source.population_size(),
        None => source.population_size().min(SAMPLED_POPULATION),
    }
}

pub(super) struct Centring {
    pub kernel: Mat<f64>,
    /// ∇m at each test point.
    offsets: Mat<f64>,
}

impl Centring {
    pub fn cost(source: &Source, sizes: Sizes) -> Cost {
        let size = population_size(source) as f64;
        let of_population = |points: f64| {
            LimitPoints::cost(Sizes {
                n: size,
                points,
                ..sizes
            })
        };
        let own = Cost {
            bytes: 8.0 * sizes.n * sizes.n + LimitKernel::bytes(size as usize),
            work: of_population(size + sizes.n).work,
        };
        let threads = rayon::current_num_threads() as f64;
        own.beside(source.draw_cost(size))
            .beside(of_population(sizes.points.max(threads)))
    }

    pub fn new(
        trial: &Trial<'_>,
        problem: &Problem,
        points: &Points,
        kernel: MatRef<'_, f64>,
        effort: Effort,
    ) -> Result<Self, Error> {
        let source = trial.job.source();
        let activation = trial.job.activation(problem);
        let size = population_size(source);
        let population = Arc::new(source.population(0..size));
        let (function, properties) = (
            activation.function.clone(),
            activation.properties()?.clone(),
        );
        let limit = LimitKernel::new(
            function,
            properties,
            ClosedForms::Rf,
            population.clone(),
            size,
            effort,
        )?;
        let population = (*population).as_ref();
        let means_at = |z: MatRef<'_, f64>| -> Result<Vec<f64>, Error> {
            let at = |t: usize| {
                let at_point = LimitPoints::new(&limit, population, z.subcols(t, 1), trial.meter)?;
                Ok(mean(at_point.values(0)))
            };
            (0..z.ncols()).into_par_iter().map(at).collect()
        };

        // The lock is not held while computing: a thread that waits on the pool may take up another trial.
        let shared = || trial.shared.lock().unwrap_or_else(PoisonError::into_inner);
        let name = format!(
            "mean kernel of {:?} at {effort:?}",
            problem.cell.fit_key().kernel
        );
        let known = shared().get(&name).copied();
        let overall = match known {
            Some(overall) => overall,
            None => mean(&means_at(population)?),
        };
        shared().insert(name, overall);

        let m = means_at(points.x())?;
        let at_test_points = LimitPoints::new(&limit, population, trial.test().z, trial.meter)?;
        Ok(Self {
            kernel: Mat::from_fn(m.len(), m.len(), |i, j| {
                kernel[(i.max(j), i.min(j))] - m[i] - m[j] + overall
            }),
            offsets: at_test_points
                .model(&vec![1.0 / size as f64; size])
                .gradients,
        })
    }

    /// What centring takes from each column of E(z) at test point `t`.
    pub fn offset(&self, t: usize) -> Vec<f64> {
        self.offsets.col_as_slice(t).to_vec()
    }
}
