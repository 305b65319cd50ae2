//! Projected gradient ascent on ±f within a ball about each test point, for one output.

use faer::{Mat, MatRef};
use sharplaw_core::Error;
use sharplaw_linalg::{add_scaled, column, norm};

use crate::statistics::mean;
use crate::views::Evaluate;

/// For each sign: from the point itself, then from two random ones on the ball's surface.
pub(super) const CLIMBS_A_POINT: usize = 6;
pub(super) const CLIMBS_AT_ONCE: usize = 128 * CLIMBS_A_POINT;
const MAX_STEPS: usize = 30;

/// A climb ends once a step gains less than this share of its height.
const LEAST_GAIN: f64 = 1e-5;

/// The extreme changes of f that were found, at each test point.
#[derive(Clone, Debug)]
pub(crate) struct Extremes {
    /// The largest f(z + Δ) − f(z).
    pub rises: Vec<f64>,
    /// The largest f(z) − f(z + Δ).
    pub falls: Vec<f64>,
}

impl Extremes {
    /// The mean over points of the largest |f(z + Δ) − f(z)|.
    pub fn shift(&self) -> f64 {
        let pairs = self.rises.iter().zip(&self.falls);
        let shifts: Vec<f64> = pairs.map(|(rise, fall)| rise.max(*fall)).collect();
        mean(&shifts)
    }

    /// Each output, pushed as far as was found against its ±1 label.
    pub fn worst_outputs(&self, outputs: &[f64], labels: &[f64]) -> Vec<f64> {
        let worst = |t: usize| match labels[t] > 0.0 {
            true => outputs[t] - self.falls[t],
            false => outputs[t] + self.rises[t],
        };
        (0..outputs.len()).map(worst).collect()
    }

    fn record(&mut self, climb: &Climb) {
        let best = match climb.sign > 0.0 {
            true => &mut self.rises[climb.point],
            false => &mut self.falls[climb.point],
        };
        *best = best.max(climb.height);
    }
}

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
    fn start(index: usize, d: usize, normal: &dyn Fn(usize, &mut [f64])) -> Self {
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

/// Attacks each point within its radius. `normal(i, out)` draws the i-th standard normal vector.
pub(crate) fn attack(
    evaluate: &Evaluate<'_>,
    z: MatRef<'_, f64>,
    radii: &[f64],
    normal: &dyn Fn(usize, &mut [f64]),
) -> Result<Extremes, Error> {
    let (d, points) = z.shape();
    let centres = evaluate(z)?.values;
    if centres.len() != points {
        return Err(Error::Numerical(
            "an attack needs a model of one output".into(),
        ));
    }
    let mut found = Extremes {
        rises: vec![0.0; points],
        falls: vec![0.0; points],
    };
    let total = CLIMBS_A_POINT * points;
    for first in (0..total).step_by(CLIMBS_AT_ONCE) {
        let indices = first..total.min(first + CLIMBS_AT_ONCE);
        let mut climbs: Vec<Climb> = indices
            .map(|index| Climb::start(index, d, normal))
            .collect();
        for _ in 0..MAX_STEPS {
            let next_offset = |climb: &Climb| climb.next_offset(radii[climb.point]);
            let offsets: Vec<Vec<f64>> = climbs.iter().map(next_offset).collect();
            let mut tried = Mat::zeros(d, climbs.len());
            for (c, climb) in climbs.iter().enumerate() {
                tried.col_as_slice_mut(c).copy_from_slice(&offsets[c]);
                add_scaled(tried.col_as_slice_mut(c), 1.0, column(z, climb.point));
            }
            let there = evaluate(tried.as_ref())?;
            let mut offsets = offsets.into_iter().enumerate();
            climbs.retain_mut(|climb| {
                let (c, offset) = offsets.next().expect("an offset for each climb");
                let change = there.values[c] - centres[climb.point];
                let goes_on = climb.advance(offset, change, there.gradients.col_as_slice(c));
                found.record(climb);
                goes_on
            });
            if climbs.is_empty() {
                break;
            }
        }
    }
    Ok(found)
}
