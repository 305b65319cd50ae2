//! The largest S found anywhere on the test points' spheres.
//!
//! The search samples the spheres, and climbs from the best of the samples and of the test points.
//! Where φ′ is piecewise constant S has no slope to follow, so the first climb is on a smoothed S.
//! Random steps then find the small pieces that smoothing hides, and gradient ascent polishes the
//! result where φ is smooth. Every value that counts is S itself at some point: a lower bound.

mod search;
mod smoothed;

use faer::Mat;
use sharplaw_core::{Column, Cost, Error, Evaluation, Sizes};

use crate::attack::sphere;
use crate::jacobian;
use crate::metric::{Metric, MetricCost, Needs, Scope};
use crate::model::Model;
use crate::sensitivity;
use crate::statistics::largest;
use crate::views::{Findings, ModelView, TestSet};
use search::{BATCH, Search};

static LIPSCHITZ: Column =
    Column::measured("lipschitz", "largest S found on the spheres").quantity(sensitivity::QUANTITY);

/// The climbs on the smoothed S, and those of them that go on.
const CLIMBS: usize = 32;
const FINALISTS: usize = 16;

pub(crate) struct Lipschitz;

impl Metric for Lipschitz {
    fn extra(&self) -> Option<&'static str> {
        Some("lipschitz")
    }

    fn columns(&self, _: &Scope<'_>) -> Vec<&'static Column> {
        vec![&LIPSCHITZ]
    }

    fn needs(&self) -> Needs {
        Needs {
            predictor: true,
            ..Needs::default()
        }
    }

    fn cost(&self, sizes: Sizes) -> MetricCost {
        let Sizes { d, outputs, .. } = sizes;
        let points_a_call = BATCH as f64;
        let smoothed = (smoothed::ROUNDS * CLIMBS) as f64;
        let measured = (search::BATCHES * BATCH) as f64 + smoothed;
        let pulled_back = 2.0 * smoothed;
        let entries = d * (points_a_call * (3.0 + outputs) + 6.0 * CLIMBS as f64);
        let vectors = Cost::of_entries(entries, 300.0 * d * (measured + pulled_back));
        let evaluated = measured + pulled_back * Model::pull_back_share(outputs);
        let climbs = MetricCost {
            own: vectors.beside(jacobian::cost(sizes, measured + sizes.points)),
            calls: evaluated / points_a_call,
            points_a_call,
        };
        let points = FINALISTS as f64;
        climbs.then(sphere::cost(Sizes { points, ..sizes }))
    }

    fn measure(&self, model: &ModelView<'_>, findings: &mut Findings) -> Result<(), Error> {
        let found = largest_sensitivity(Model::of(model), model.test, model.evaluation)?;
        findings.values.set(&LIPSCHITZ, found);
        Ok(())
    }
}

/// The largest S found, given f and ∇f at the test points.
pub(crate) fn largest_sensitivity(
    model: Model<'_>,
    test: TestSet<'_>,
    at_test_points: &Evaluation,
) -> Result<f64, Error> {
    let mut search = Search::new(model, test);
    let starts = search.sample(at_test_points, CLIMBS)?;
    let mut best = smoothed::climb(&mut search, starts)?;
    search::keep_best(&mut best, [], FINALISTS);
    search.try_other_spheres(&mut best)?;
    search.take_random_steps(&mut best)?;

    let points = Mat::from_fn(test.z.nrows(), best.len(), |i, c| best[c].point[i]);
    let lengths: Vec<f64> = best.iter().map(|one| test.lengths[one.sphere]).collect();
    let mut reached = sphere::ascend(model, None, points.as_ref(), &lengths)?;
    reached.extend(best.iter().map(|one| one.sensitivity));
    Ok(largest(&reached))
}

#[cfg(test)]
mod tests;
