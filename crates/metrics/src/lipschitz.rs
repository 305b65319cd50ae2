//! The largest S found anywhere on the test points' spheres.
//!
//! The search samples the spheres, and climbs from the best of the samples and of the test points.
//! A climb needs no curvature, so it also works where φ′ is piecewise constant: it tries random
//! steps and steps along ±∇f, and keeps what raises S. Gradient ascent then polishes the result.

use faer::{Mat, MatRef};
use sharplaw_core::{Column, Cost, Error, Evaluation, Sizes};
use sharplaw_data::{Purpose, fill_normal};
use sharplaw_linalg::{column, norm};

use crate::attack::sphere::{self, move_along, rescale};
use crate::metric::{Metric, MetricCost, Needs, Scope};
use crate::sensitivity::{self, sensitivities};
use crate::statistics::largest;
use crate::views::{Evaluate, Findings, ModelView, TestSet};

static LIPSCHITZ: Column =
    Column::measured("lipschitz", "largest S found on the spheres").quantity(sensitivity::QUANTITY);

/// Points in one call of the model.
const BATCH: usize = 128;
const SAMPLED_BATCHES: usize = 32;
const CLIMBS: usize = 16;
const ROUNDS: usize = 60;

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

    fn cost(&self, Sizes { d, .. }: Sizes, _cells: f64) -> MetricCost {
        let calls = (SAMPLED_BATCHES + ROUNDS + 2 * sphere::STEPS * CLIMBS / BATCH) as f64;
        let points_a_call = BATCH as f64;
        MetricCost {
            own: Cost::of_entries(3.0 * d * points_a_call, 300.0 * d * points_a_call * calls),
            calls,
            points_a_call,
        }
    }

    fn measure(&self, model: &ModelView<'_>, findings: &mut Findings) -> Result<(), Error> {
        let evaluate = |z: MatRef<'_, f64>| model.evaluate(z);
        let found = search(&evaluate, model.test, model.evaluation)?;
        findings.values.set(&LIPSCHITZ, found);
        Ok(())
    }
}

/// A point on the sphere of one test point.
#[derive(Clone)]
struct Candidate {
    sphere: usize,
    point: Vec<f64>,
    gradient: Vec<f64>,
    sensitivity: f64,
}

struct Search<'a> {
    evaluate: &'a Evaluate<'a>,
    test: TestSet<'a>,
    /// The random vectors drawn so far.
    draws: u64,
}

/// The largest S found, given f and ∇f at the test points.
pub(crate) fn search(
    evaluate: &Evaluate<'_>,
    test: TestSet<'_>,
    at_test_points: &Evaluation,
) -> Result<f64, Error> {
    let mut search = Search {
        evaluate,
        test,
        draws: 0,
    };
    let mut climbs = Vec::new();
    for (sphere, sensitivity) in sensitivities(at_test_points, test.lengths)
        .into_iter()
        .enumerate()
    {
        let candidate = Candidate {
            sphere,
            point: column(test.z, sphere).to_vec(),
            gradient: column(at_test_points.jacobian(sphere), 0).to_vec(),
            sensitivity,
        };
        keep_best(&mut climbs, [candidate]);
    }
    for batch in 0..SAMPLED_BATCHES {
        let spheres = (batch * BATCH..(batch + 1) * BATCH).map(|i| i % test.z.ncols());
        let points = spheres.map(|sphere| (sphere, search.normal())).collect();
        keep_best(&mut climbs, search.measure(points)?);
    }
    search.climb(&mut climbs)?;

    let lengths: Vec<f64> = climbs
        .iter()
        .map(|climb| test.lengths[climb.sphere])
        .collect();
    let mut reached: Vec<f64> = climbs.iter().map(|climb| climb.sensitivity).collect();
    if at_test_points.outputs() == 1 {
        let starts = Mat::from_fn(test.z.nrows(), climbs.len(), |i, c| climbs[c].point[i]);
        let (_, polished) = sphere::ascend(evaluate, starts.as_ref())?;
        reached.extend(sensitivities(&polished, &lengths));
    }
    Ok(largest(&reached))
}

fn keep_best(best: &mut Vec<Candidate>, more: impl IntoIterator<Item = Candidate>) {
    best.extend(more);
    best.sort_by(|a, b| b.sensitivity.total_cmp(&a.sensitivity));
    best.truncate(CLIMBS);
}

impl Search<'_> {
    fn normal(&mut self) -> Vec<f64> {
        let mut vector = vec![0.0; self.test.z.nrows()];
        fill_normal(
            self.test.streams,
            Purpose::Lipschitz,
            self.draws,
            &mut vector,
        );
        self.draws += 1;
        vector
    }

    /// Puts each point on its sphere, and finds S there.
    fn measure(&self, mut points: Vec<(usize, Vec<f64>)>) -> Result<Vec<Candidate>, Error> {
        for (sphere, point) in &mut points {
            rescale(point, norm(column(self.test.z, *sphere)));
        }
        let z = Mat::from_fn(self.test.z.nrows(), points.len(), |i, t| points[t].1[i]);
        let there = (self.evaluate)(z.as_ref())?;
        let lengths: Vec<f64> = points
            .iter()
            .map(|&(sphere, _)| self.test.lengths[sphere])
            .collect();
        let found = points.into_iter().zip(sensitivities(&there, &lengths));
        let candidate = |(t, ((sphere, point), sensitivity))| Candidate {
            sphere,
            point,
            gradient: column(there.jacobian(t), 0).to_vec(),
            sensitivity,
        };
        Ok(found.enumerate().map(candidate).collect())
    }

    /// Each climb's step grows when one of its tries raises S, and shrinks when none does.
    fn climb(&mut self, climbs: &mut [Candidate]) -> Result<(), Error> {
        let tries = BATCH / CLIMBS;
        let mut steps = vec![0.5; climbs.len()];
        for _ in 0..ROUNDS {
            let mut points = Vec::new();
            for (climb, &step) in climbs.iter().zip(&steps) {
                for attempt in 0..tries {
                    let mut point = climb.point.clone();
                    match attempt {
                        0 => move_along(&mut point, &climb.gradient, step),
                        1 => move_along(&mut point, &climb.gradient, -step),
                        _ => move_along(&mut point, &self.normal(), step),
                    }
                    points.push((climb.sphere, point));
                }
            }
            let tried = self.measure(points)?;
            for ((climb, step), own) in climbs.iter_mut().zip(&mut steps).zip(tried.chunks(tries)) {
                let better = own.iter().filter(|one| one.sensitivity > climb.sensitivity);
                match better.max_by(|a, b| a.sensitivity.total_cmp(&b.sensitivity)) {
                    Some(best) => {
                        *climb = best.clone();
                        *step = f64::min(1.3 * *step, 1.0);
                    }
                    None => *step *= 0.8,
                }
            }
        }
        Ok(())
    }
}
