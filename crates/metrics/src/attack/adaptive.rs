//! Projected gradient ascent on ±f in a whole ℓ₂ ball, for one output, with a step that adapts to
//! what it gains. Its results are released, so its arithmetic must not change.

use faer::Mat;
use rayon::prelude::*;
use sharplaw_core::{Cost, Error, Sizes};
use sharplaw_linalg::{add_scaled, column, for_each_column, norm};

use super::found::{Found, Target};
use super::starts::Normal;
use crate::metric::MetricCost;
use crate::model::Model;

/// For each sign: from the point itself, then from two random ones on the ball's surface.
const CLIMBS_A_POINT: usize = 6;
const CLIMBS_AT_ONCE: usize = 128 * CLIMBS_A_POINT;
const MAX_STEPS: usize = 30;

/// A climb ends once a step gains less than this share of its height.
const LEAST_GAIN: f64 = 1e-5;

/// The steps of a climb, on average.
const USUAL_STEPS: f64 = 10.0;

struct Climb {
    point: usize,
    sign: f64,
    /// The best Δ so far, sign·(f(z + Δ) − f(z)) there, and ∇f there.
    offset: Vec<f64>,
    height: f64,
    gradient: Vec<f64>,
    /// The next step's length, as a share of the radius.
    step: f64,
}

impl Climb {
    fn start(index: usize, d: usize, normal: &Normal<'_>) -> Self {
        let mut gradient = vec![0.0; d];
        // A first step along a random "gradient" is a random start.
        if index % CLIMBS_A_POINT >= 2 {
            normal(index, &mut gradient);
        }
        Self {
            point: index / CLIMBS_A_POINT,
            sign: [1.0, -1.0][index % 2],
            offset: vec![0.0; d],
            height: f64::NEG_INFINITY,
            gradient,
            step: 1.0,
        }
    }

    fn next_offset(&self, radius: f64) -> Vec<f64> {
        let mut offset = self.offset.clone();
        let slope = norm(&self.gradient);
        if slope > 0.0 {
            let rate = self.sign * self.step * radius / slope;
            add_scaled(&mut offset, rate, &self.gradient);
        }
        let length = norm(&offset);
        if length > radius {
            offset
                .iter_mut()
                .for_each(|entry| *entry *= radius / length);
        }
        offset
    }

    /// Takes in what was found at `offset`, and says whether to go on.
    fn advance(&mut self, offset: Vec<f64>, change: f64, gradient: &[f64]) -> bool {
        let height = self.sign * change;
        let gain = height - self.height;
        if gain > 0.0 {
            self.offset = offset;
            self.height = height;
            self.gradient.copy_from_slice(gradient);
            self.step = (2.0 * self.step).min(8.0);
        } else {
            self.step /= 4.0;
        }
        gain.abs() > LEAST_GAIN * height.abs() && self.step > 1e-3
    }
}

pub(super) fn cost(Sizes { d, points, .. }: Sizes) -> MetricCost {
    let climbs = CLIMBS_A_POINT as f64 * points;
    let held = climbs.min(CLIMBS_AT_ONCE as f64);
    let evaluated = USUAL_STEPS * climbs;
    let points_a_call = held.max(points);
    MetricCost {
        own: Cost::of_entries(4.0 * d * held, 100.0 * d * evaluated),
        calls: evaluated / points_a_call,
        points_a_call,
    }
}

/// Attacks each point within its radius.
pub(crate) fn attack<'a>(
    model: Model<'_>,
    target: Target<'a>,
    normal: &Normal<'_>,
) -> Result<Found<'a>, Error> {
    let Target { z, radii, .. } = target;
    let (d, points) = z.shape();
    let centres = model.evaluate(z)?.values;
    let mut found = Found::new(target);
    let total = CLIMBS_A_POINT * points;
    let mut points_tried = Mat::zeros(d, total.min(CLIMBS_AT_ONCE));
    for first in (0..total).step_by(CLIMBS_AT_ONCE) {
        let indices = first..total.min(first + CLIMBS_AT_ONCE);
        let mut climbs: Vec<Climb> = indices
            .into_par_iter()
            .with_min_len(64)
            .map(|index| Climb::start(index, d, normal))
            .collect();
        for _ in 0..MAX_STEPS {
            let next_offset = |climb: &Climb| climb.next_offset(radii[climb.point]);
            let offsets: Vec<Vec<f64>> = climbs
                .par_iter()
                .with_min_len(64)
                .map(next_offset)
                .collect();
            let mut tried = points_tried.subcols_mut(0, climbs.len());
            for_each_column(tried.as_mut(), |c, point| {
                point.copy_from_slice(&offsets[c]);
                add_scaled(point, 1.0, column(z, climbs[c].point));
            });
            let there = model.evaluate(tried.as_ref())?;
            let mut offsets = offsets.into_iter().enumerate();
            climbs.retain_mut(|climb| {
                let (c, offset) = offsets.next().expect("an offset for each climb");
                let change = there.values[c] - centres[climb.point];
                if climb.sign * change > 0.0 {
                    found.record(climb.point, column(tried.as_ref(), c), &[change]);
                }
                climb.advance(offset, change, there.gradients.col_as_slice(c))
            });
            if climbs.is_empty() {
                break;
            }
        }
    }
    Ok(found)
}
