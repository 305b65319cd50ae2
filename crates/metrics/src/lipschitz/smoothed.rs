//! Ascent on S, smoothed over a width that shrinks.
//!
//! For a unit v along ∇f(z), ∇f(z + hv) − ∇f(z − hv) is the gradient in z of v·∇f summed over the
//! segment between the two points. With relu it has a term for each neuron that switches on that
//! segment, pointing to the side on which the neuron lengthens ∇f. A wide h settles the neurons
//! that matter most, and a narrow one the rest.

use faer::Mat;
use sharplaw_core::Error;
use sharplaw_linalg::{add_scaled, norm};

use super::search::{Candidate, Search};
use crate::attack::sphere::move_along;
use crate::sensitivity::project_onto_tangent;

pub(super) const ROUNDS: usize = 150;

/// h in the first round and in the last, as shares of ‖z‖.
const FIRST_WIDTH: f64 = 1.0;
const LAST_WIDTH: f64 = 0.015;

/// The length of a step, over h.
const STEP: f64 = 0.4;

/// The lengths, over h, of a random move of the segment, which smooths across it. Climbs take them
/// in turn: the short one is more exact, and the long one leaves more local maxima.
const JITTERS: [f64; 2] = [0.5, 1.5];

/// The share of the last direction that goes into the next.
const MOMENTUM: f64 = 0.8;

/// The best point that each climb passes through.
pub(super) fn climb(
    search: &mut Search<'_>,
    mut climbs: Vec<Candidate>,
) -> Result<Vec<Candidate>, Error> {
    let mut best = climbs.clone();
    let mut velocities = Mat::zeros(climbs[0].point.len(), climbs.len());
    for round in 0..ROUNDS {
        let progress = round as f64 / (ROUNDS - 1) as f64;
        let width = FIRST_WIDTH * (LAST_WIDTH / FIRST_WIDTH).powf(progress);
        let slopes = slopes(search, &climbs, width)?;
        let mut points = Vec::new();
        for (c, (mut climb, slope)) in climbs.into_iter().zip(slopes).enumerate() {
            let velocity = velocities.col_as_slice_mut(c);
            velocity.iter_mut().for_each(|v| *v *= MOMENTUM);
            if norm(&slope).is_normal() {
                add_scaled(velocity, norm(&slope).recip(), &slope);
            }
            move_along(&mut climb.point, velocity, STEP * width);
            points.push((climb.sphere, climb.point));
        }
        climbs = search.measure(points)?;
        for (best, climb) in best.iter_mut().zip(&climbs) {
            if climb.sensitivity > best.sensitivity {
                best.clone_from(climb);
            }
        }
    }
    Ok(best)
}

/// The direction along its sphere in which each climb's smoothed S rises.
fn slopes(
    search: &mut Search<'_>,
    climbs: &[Candidate],
    width: f64,
) -> Result<Vec<Vec<f64>>, Error> {
    let count = 2 * climbs.len();
    let mut ends = Mat::zeros(climbs[0].point.len(), count);
    for (c, climb) in climbs.iter().enumerate() {
        let mut middle = climb.point.clone();
        move_along(&mut middle, &search.normal(), JITTERS[c % 2] * width);
        for (end, share) in [(2 * c, width), (2 * c + 1, -width)] {
            ends.col_as_slice_mut(end).copy_from_slice(&middle);
            move_along(ends.col_as_slice_mut(end), &climb.gradient, share);
        }
    }
    let weight = |output, end: usize| climbs[end / 2].weights[output];
    let weights = Mat::from_fn(search.model.outputs(), count, weight);
    let there = search.model.pull_back(ends.as_ref(), weights.as_ref())?;
    let slope = |(c, climb): (usize, &Candidate)| {
        let mut slope = there.gradients.col_as_slice(2 * c).to_vec();
        add_scaled(&mut slope, -1.0, there.gradients.col_as_slice(2 * c + 1));
        project_onto_tangent(&mut slope, &climb.point);
        slope
    };
    Ok(climbs.iter().enumerate().map(slope).collect())
}
