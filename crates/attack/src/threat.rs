//! The ball and the box.

use sharplaw_core::KeyValues;
use sharplaw_linalg::norm;

use crate::keys::MEASURING;

/// The norm in which a budget is measured.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Norm {
    /// Euclidean.
    #[default]
    L2,
    /// The largest coordinate.
    Linf,
}

/// The shape of the region about each point.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Threat {
    /// That of the ball.
    pub norm: Norm,
    /// The least and the largest value of a coordinate.
    pub bounds: Option<[f64; 2]>,
}

impl Threat {
    /// The one that a cell's keys describe.
    pub fn of(keys: &KeyValues) -> Self {
        let [norm, low, high] = &MEASURING;
        Self {
            norm: if keys.is_set(norm) {
                Norm::Linf
            } else {
                Norm::L2
            },
            bounds: keys.get(low).zip(keys.get(high)).map(<[f64; 2]>::from),
        }
    }

    /// The radius of a budget `delta` about a point of this Euclidean length.
    pub fn radius(self, delta: f64, length: f64, d: usize) -> f64 {
        match self.norm {
            Norm::L2 => delta * length,
            Norm::Linf => delta * length / (d as f64).sqrt(),
        }
    }

    /// Turns a gradient into the step of norm one that gains most along it. Zero stays zero.
    pub fn steepest(self, gradient: &mut [f64]) {
        let length = norm(gradient);
        for entry in gradient.iter_mut().filter(|entry| **entry != 0.0) {
            *entry = match self.norm {
                Norm::L2 => *entry / length,
                Norm::Linf => entry.signum(),
            };
        }
    }

    /// Moves `offset` to the nearest one within `radius` that keeps `centre` + `offset` in the box.
    /// The centre must lie in the box.
    pub fn project(self, offset: &mut [f64], centre: &[f64], radius: f64) {
        self.scale_into(offset, centre, radius, 1.0);
    }

    /// Turns a gradient into the offset of that region which gains most along it.
    pub fn farthest(self, gradient: &mut [f64], centre: &[f64], radius: f64) {
        self.steepest(gradient);
        self.scale_into(gradient, centre, radius, f64::MAX);
    }

    /// Writes `centre` + `offset`, and keeps its rounding from crossing a face of the box.
    pub fn place(self, point: &mut [f64], centre: &[f64], offset: &[f64]) {
        let [low, high] = self.ends();
        for (x, (centre, step)) in point.iter_mut().zip(centre.iter().zip(offset)) {
            *x = (centre + step).max(low).min(high);
        }
    }

    fn ends(self) -> [f64; 2] {
        self.bounds.unwrap_or([f64::NEG_INFINITY, f64::INFINITY])
    }

    /// Projects `most` times the offset, without forming that product.
    fn scale_into(self, offset: &mut [f64], centre: &[f64], radius: f64, most: f64) {
        let [low, high] = self.ends();
        let in_box = |step: f64, centre: f64| step.max(low - centre).min(high - centre);
        let scale = match (self.norm, self.bounds) {
            (Norm::Linf, _) => most,
            (Norm::L2, None) => (radius / norm(offset)).min(most),
            (Norm::L2, Some(_)) => {
                let room = |(&step, &centre): (&f64, &f64)| {
                    let to_face = in_box(f64::INFINITY.copysign(step), centre);
                    (step.abs(), to_face.abs())
                };
                scale_in_box(offset.iter().zip(centre).map(room).collect(), radius, most)
            }
        };
        for (step, &centre) in offset.iter_mut().zip(centre) {
            *step = in_box((scale * *step).clamp(-radius, radius), centre);
        }
    }
}

/// The largest t ≤ `most` at which Σ min(t·step, room)² ≤ radius². By the Karush–Kuhn–Tucker
/// conditions, scaling by it and then clipping is the projection.
fn scale_in_box(mut free: Vec<(f64, f64)>, radius: f64, most: f64) -> f64 {
    // The share of radius² that the coordinates at their faces leave.
    let mut left = 1.0_f64;
    let mut scale = 0.0;
    // Each round's t is a lower bound, so a coordinate that has reached its face stays there.
    loop {
        let steps: Vec<f64> = free.iter().map(|&(step, _)| step).collect();
        let filling = radius * left.max(0.0).sqrt() / norm(&steps);
        // Rounding can use up what is left, and must not take back what earlier rounds gave.
        scale = filling.min(most).max(scale);
        let before = free.len();
        free.retain(|&(step, room)| {
            let reaches = scale * step > room;
            if reaches {
                left -= (room / radius) * (room / radius);
            }
            !reaches
        });
        if free.len() == before || scale == most {
            return scale;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_clipped_coordinate_leaves_its_budget_to_the_others() {
        let threat = Threat {
            norm: Norm::L2,
            bounds: Some([0.0, 1.0]),
        };
        let mut offset = [5.0, -5.0, 5.0];
        threat.project(&mut offset, &[0.7, 0.9, 1.0], 0.5);
        for (found, expected) in offset.iter().zip([0.3, -0.4, 0.0]) {
            assert!((found - expected).abs() < 1e-15, "{offset:?}");
        }
    }
}
