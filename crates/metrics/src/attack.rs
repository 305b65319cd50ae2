//! Projected gradient ascent on ±f within a ball about each test point.

use faer::MatRef;
use sharplaw_linalg::{add_scaled, column, norm};

use crate::{Model, mean, side_by_side};

/// Starts for each sign: the point itself, then random ones on the ball's surface.
const STARTS: usize = 3;
const MAX_STEPS: usize = 30;

/// A climb ends once a step gains less than this share of its height.
const LEAST_GAIN: f64 = 1e-5;

/// The extreme changes of f that were found, at each test point.
#[derive(Clone, Debug)]
pub struct Attack {
    /// The largest f(z + Δ) − f(z).
    pub rises: Vec<f64>,
    /// The largest f(z) − f(z + Δ).
    pub falls: Vec<f64>,
}

impl Attack {
    /// The mean over points of the largest |f(z + Δ) − f(z)|.
    pub fn shift(&self) -> f64 {
        mean(
            &self
                .rises
                .iter()
                .zip(&self.falls)
                .map(|(rise, fall)| rise.max(*fall))
                .collect::<Vec<_>>(),
        )
    }

    /// Each output, pushed as far as was found against its ±1 label.
    pub fn worst_outputs(&self, outputs: &[f64], labels: &[f64]) -> Vec<f64> {
        let worst = |t: usize| {
            outputs[t]
                + if labels[t] > 0.0 {
                    -self.falls[t]
                } else {
                    self.rises[t]
                }
        };
        (0..outputs.len()).map(worst).collect()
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
    fn next_offset(&self, radius: f64) -> Vec<f64> {
        let (mut offset, slope) = (self.offset.clone(), norm(&self.gradient));
        if slope > 0.0 {
            add_scaled(
                &mut offset,
                self.sign * self.step * radius / slope,
                &self.gradient,
            );
        }
        let length = norm(&offset);
        if length > radius {
            offset
                .iter_mut()
                .for_each(|entry| *entry *= radius / length);
        }
        offset
    }
}

/// Attacks each point within its radius. `normal(i, out)` draws the i-th standard normal vector.
pub fn attack<E>(
    model: &Model<'_, E>,
    z: MatRef<'_, f64>,
    radii: &[f64],
    normal: impl Fn(usize, &mut [f64]),
) -> Result<Attack, E> {
    let (d, points) = z.shape();
    let (centres, _) = model(z)?;
    let mut climbs = Vec::new();
    for index in 0..2 * STARTS * points {
        let (point, sign) = (
            index / (2 * STARTS),
            if index % 2 == 0 { 1.0 } else { -1.0 },
        );
        let mut gradient = vec![0.0; d];
        // A first step along a random "gradient" is a random start.
        if index / 2 % STARTS > 0 {
            normal(index, &mut gradient);
        }
        climbs.push(Climb {
            point,
            sign,
            offset: vec![0.0; d],
            height: f64::NEG_INFINITY,
            gradient,
            step: 1.0,
        });
    }
    let mut found = Attack {
        rises: vec![0.0; points],
        falls: vec![0.0; points],
    };
    for _ in 0..MAX_STEPS {
        let offsets: Vec<Vec<f64>> = climbs
            .iter()
            .map(|climb| climb.next_offset(radii[climb.point]))
            .collect();
        let mut tried = side_by_side(&offsets);
        for (c, climb) in climbs.iter().enumerate() {
            add_scaled(tried.col_as_slice_mut(c), 1.0, column(z, climb.point));
        }
        let (values, gradients) = model(tried.as_ref())?;
        let mut results = offsets.into_iter().enumerate();
        climbs.retain_mut(|climb| {
            let (c, offset) = results.next().expect("an offset for each climb");
            let height = climb.sign * (values[c] - centres[climb.point]);
            let gain = height - climb.height;
            if gain > 0.0 {
                (climb.offset, climb.height, climb.gradient) =
                    (offset, height, gradients.col_as_slice(c).to_vec());
                climb.step = (2.0 * climb.step).min(8.0);
                let best = if climb.sign > 0.0 {
                    &mut found.rises
                } else {
                    &mut found.falls
                };
                best[climb.point] = best[climb.point].max(height);
            } else {
                climb.step /= 4.0;
            }
            gain.abs() > LEAST_GAIN * height.abs() && climb.step > 1e-3
        });
        if climbs.is_empty() {
            break;
        }
    }
    Ok(found)
}

/// The mean over points of E|∇f·Δ|, for Δ uniform in the ball of each radius.
pub fn average_stability(gradients: MatRef<'_, f64>, radii: &[f64]) -> f64 {
    // E|u₁| for u uniform in the unit ball is Γ(d/2 + 1) / (√π·Γ(d/2 + 3/2)).
    let half = gradients.nrows() as f64 / 2.0;
    let coordinate =
        (libm::lgamma(half + 1.0) - libm::lgamma(half + 1.5)).exp() / std::f64::consts::PI.sqrt();
    coordinate * mean(&crate::sensitivities(gradients, radii))
}
