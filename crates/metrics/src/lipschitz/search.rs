//! Points on the test points' spheres, and the parts of the search that need only S at them.

use faer::{Mat, MatRef};
use rayon::prelude::*;
use sharplaw_core::{Error, Evaluation};
use sharplaw_data::{Purpose, fill_normal};
use sharplaw_linalg::{column, norm};

use crate::attack::sphere::{move_along, rescale};
use crate::jacobian::{combine, top_output_direction};
use crate::model::Model;
use crate::views::TestSet;

/// Points in one call of the model.
pub(super) const BATCH: usize = 128;

const SAMPLED_BATCHES: usize = 32;
const RANDOM_ROUNDS: usize = 30;

/// The calls that this module makes.
pub(super) const BATCHES: usize = SAMPLED_BATCHES + 1 + RANDOM_ROUNDS;

/// A point on the sphere of one test point.
#[derive(Clone)]
pub(super) struct Candidate {
    pub sphere: usize,
    pub point: Vec<f64>,
    /// The unit w with the longest Jᵀw, and that gradient.
    pub weights: Vec<f64>,
    pub gradient: Vec<f64>,
    pub sensitivity: f64,
}

pub(super) fn keep_best(
    best: &mut Vec<Candidate>,
    more: impl IntoIterator<Item = Candidate>,
    count: usize,
) {
    best.extend(more);
    best.sort_by(|a, b| b.sensitivity.total_cmp(&a.sensitivity));
    best.truncate(count);
}

pub(super) struct Search<'a> {
    pub model: Model<'a>,
    test: TestSet<'a>,
    /// The random vectors drawn so far.
    draws: u64,
}

impl<'a> Search<'a> {
    pub fn new(model: Model<'a>, test: TestSet<'a>) -> Self {
        Self {
            model,
            test,
            draws: 0,
        }
    }

    pub fn normal(&mut self) -> Vec<f64> {
        let mut vector = vec![0.0; self.test.z.nrows()];
        let streams = self.test.streams;
        fill_normal(streams, Purpose::Lipschitz, self.draws, &mut vector);
        self.draws += 1;
        vector
    }

    fn radius(&self, sphere: usize) -> f64 {
        norm(column(self.test.z, sphere))
    }

    /// Puts each point on its sphere, and finds S there.
    pub fn measure(&self, mut points: Vec<(usize, Vec<f64>)>) -> Result<Vec<Candidate>, Error> {
        for (sphere, point) in &mut points {
            rescale(point, self.radius(*sphere));
        }
        let z = Mat::from_fn(self.test.z.nrows(), points.len(), |i, t| points[t].1[i]);
        let there = self.model.evaluate(z.as_ref())?;
        let lengths = self.test.lengths;
        let at = |(t, (sphere, point))| candidate(lengths, sphere, point, there.jacobian(t));
        Ok(points.into_par_iter().enumerate().map(at).collect())
    }

    /// The best `count` of the test points and of random points on their spheres.
    pub fn sample(&mut self, clean: &Evaluation, count: usize) -> Result<Vec<Candidate>, Error> {
        let TestSet { z, lengths, .. } = self.test;
        let mut best = Vec::new();
        for t in 0..z.ncols() {
            let own = candidate(lengths, t, column(z, t).to_vec(), clean.jacobian(t));
            keep_best(&mut best, [own], count);
        }
        for batch in 0..SAMPLED_BATCHES {
            let spheres = (batch * BATCH..(batch + 1) * BATCH).map(|i| i % z.ncols());
            let points = spheres.map(|sphere| (sphere, self.normal())).collect();
            keep_best(&mut best, self.measure(points)?, count);
        }
        Ok(best)
    }

    /// Tries the direction of the first of `best` on spheres from the smallest to the largest, since
    /// a climb stays on the one where it happened to start.
    pub fn try_other_spheres(&self, best: &mut Vec<Candidate>) -> Result<(), Error> {
        let total = self.test.z.ncols();
        let mut by_radius: Vec<(f64, usize)> = (0..total).map(|t| (self.radius(t), t)).collect();
        by_radius.sort_by(|a, b| a.0.total_cmp(&b.0));
        let count = total.min(BATCH);
        let spheres = (0..count).map(|i| by_radius[i * (total - 1) / (count - 1).max(1)].1);
        let points = spheres.map(|sphere| (sphere, best[0].point.clone()));
        let mut moved = self.measure(points.collect())?;
        keep_best(&mut moved, [], 1);
        let kept = best.len();
        keep_best(best, moved, kept);
        Ok(())
    }

    /// Tries random steps and steps along ±∇f, and keeps what raises S. Each climb's step grows
    /// when one of its tries does, and shrinks when none does.
    pub fn take_random_steps(&mut self, climbs: &mut [Candidate]) -> Result<(), Error> {
        let tries = BATCH / climbs.len();
        let mut steps = vec![0.5; climbs.len()];
        for _ in 0..RANDOM_ROUNDS {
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

fn candidate(
    lengths: &[f64],
    sphere: usize,
    point: Vec<f64>,
    jacobian: MatRef<'_, f64>,
) -> Candidate {
    let weights = top_output_direction(jacobian);
    let gradient = combine(jacobian, &weights);
    // A gradient that is not finite gives an infinite S, which fails its cell.
    let slope = norm(&gradient).min(f64::INFINITY);
    Candidate {
        sensitivity: lengths[sphere] * slope,
        sphere,
        point,
        weights,
        gradient,
    }
}
