//! Projected gradient ascent from many starts, of which ever fewer go on.
//!
//! Steps begin longer than the ball is wide, which finds the right face or corner at once, and
//! shrink geometrically. They do not depend on what was gained, so a kink of φ cannot stall them.

use faer::Mat;
use rayon::prelude::*;
use sharplaw_core::{Cost, Error, Sizes};
use sharplaw_linalg::for_each_column;

use super::climb::Climb;
use super::found::{Found, Target};
use super::linear;
use super::starts::{Contest, Normal, contest_sizes, contests};
use crate::metric::MetricCost;
use crate::model::Model;

/// Some steps that the highest climbs of each contest take.
struct Stage {
    climbs: usize,
    steps: usize,
    /// Each step's length over the one before.
    decay: f64,
    /// Whether climbs first go back to their best points.
    from_summit: bool,
}

/// The length of the first step, in radii.
const FIRST_STEP: f64 = 4.0;

#[rustfmt::skip]
const STAGES: [Stage; 4] = [
    Stage { climbs: usize::MAX, steps: 3, decay: 0.9, from_summit: false },
    Stage { climbs: 3, steps: 9, decay: 0.9, from_summit: false },
    Stage { climbs: 2, steps: 24, decay: 0.9, from_summit: false },
    Stage { climbs: 1, steps: 14, decay: 0.7, from_summit: true },
];

/// About the most climbs that are held at once.
const CLIMBS_AT_ONCE: usize = 768;

/// The vectors of length d that a climb holds: three of its own, its point and the gradient there.
const VECTORS_A_CLIMB: f64 = 5.0;

/// The work of one step on one coordinate, with the rounds of a projection.
const COORDINATE_WORK: f64 = 300.0;

fn points_at_once(outputs: usize) -> usize {
    CLIMBS_AT_ONCE / contest_sizes(outputs).iter().sum::<usize>()
}

/// The most that one attack takes. Climbs that come to rest make it less.
pub(super) fn cost(sizes: Sizes) -> MetricCost {
    let Sizes { d, outputs, .. } = sizes;
    let contests = contest_sizes(outputs as usize);
    let steps = |size: usize| STAGES.iter().map(move |of| of.steps * of.climbs.min(size));
    let steps = sizes.points * contests.into_iter().flat_map(steps).sum::<usize>() as f64;
    let points = sizes.points.min(points_at_once(outputs as usize) as f64);
    let climbs = points * contests.iter().sum::<usize>() as f64;
    let entries = climbs * (VECTORS_A_CLIMB * d + 4.0 * outputs)
        + 2.0 * outputs * (outputs + linear::TRIES as f64);
    let starts = 3.0 * outputs * sizes.points;
    let linearised = f64::from(outputs > 1.0) * sizes.points * linear::work(sizes);
    MetricCost {
        own: Cost::of_entries(entries, COORDINATE_WORK * d * (steps + starts) + linearised),
        calls: (sizes.points + steps * Model::pull_back_share(outputs)) / climbs,
        points_a_call: climbs,
    }
}

/// Attacks every test point. What is found at one does not depend on the others.
pub(crate) fn attack<'a>(
    model: Model<'_>,
    target: Target<'a>,
    normal: &Normal<'_>,
) -> Result<Found<'a>, Error> {
    let mut found = Found::new(target);
    let total = target.z.ncols();
    let batch = points_at_once(target.outputs());
    for first in (0..total).step_by(batch) {
        let count = batch.min(total - first);
        let of_point = |t| contests(target, t, normal);
        let points = (first..first + count).into_par_iter();
        let mut batch = Batch {
            model,
            target,
            first,
            centres: model.evaluate(target.z.subcols(first, count))?.values,
            contests: points.flat_map_iter(of_point).collect(),
        };
        let mut length = FIRST_STEP;
        for stage in &STAGES {
            batch.select(stage);
            for _ in 0..stage.steps {
                batch.step(length, &mut found)?;
                length *= stage.decay;
            }
        }
    }
    Ok(found)
}

/// The contests of some consecutive test points.
struct Batch<'a> {
    model: Model<'a>,
    target: Target<'a>,
    first: usize,
    /// f at those points, from the predictor, so that its rounding cancels in a change.
    centres: Vec<f64>,
    contests: Vec<Contest<'a>>,
}

impl Batch<'_> {
    fn select(&mut self, stage: &Stage) {
        for Contest { climbs, .. } in &mut self.contests {
            climbs.sort_by(|a, b| b.height.total_cmp(&a.height));
            climbs.truncate(stage.climbs);
            if stage.from_summit {
                climbs.iter_mut().for_each(Climb::return_to_summit);
            }
        }
    }

    /// Tries the next point of every climb that still moves, in one call of the model.
    fn step(&mut self, length: f64, found: &mut Found<'_>) -> Result<(), Error> {
        let target = self.target;
        let mut moving = Vec::new();
        for Contest { point, climbs } in &mut self.contests {
            let climbs = climbs.iter_mut().filter(|climb| climb.is_moving());
            moving.extend(climbs.map(|climb| (*point, climb)));
        }
        if moving.is_empty() {
            return Ok(());
        }
        let mut points = Mat::zeros(target.z.nrows(), moving.len());
        for_each_column(points.as_mut(), |c, point| moving[c].1.place(point));
        let weight = |output, c: usize| moving[c].1.weights[output];
        let weights = Mat::from_fn(target.outputs(), moving.len(), weight);
        let there = self.model.pull_back(points.as_ref(), weights.as_ref())?;

        let mut changes = there.values;
        for (c, change) in changes.chunks_mut(target.outputs()).enumerate() {
            let t = moving[c].0;
            let centre = target.at(&self.centres, t - self.first);
            change.iter_mut().zip(centre).for_each(|(f, at)| *f -= at);
            found.record(t, points.col_as_slice(c), change);
        }
        moving.par_iter_mut().enumerate().for_each(|(c, moving)| {
            let gradient = there.gradients.col_as_slice(c);
            moving.1.advance(target.at(&changes, c), gradient, length);
        });
        let entries = target.z.nrows() * moving.len();
        self.model.meter.spend(COORDINATE_WORK * entries as f64)
    }
}
