//! The angle between two points, where their inner product does not tell it.

use sharplaw_linalg::{add_scaled, dot, norm};

/// An angle in [0, π].
#[derive(Clone, Copy)]
pub(super) struct Angle {
    pub cosine: f64,
    pub sine: f64,
}

impl Angle {
    /// Right to rounding at any scale and however small, whereas a cosine holds an angle θ only
    /// to ε/θ. Points that are parallel to rounding are made exactly so.
    pub fn between(x: &[f64], z: &[f64]) -> Self {
        let (x, z) = (direction(x), direction(z));
        let cosine = dot(&x, &z).clamp(-1.0, 1.0);
        let mut normal = x;
        add_scaled(&mut normal, -cosine, &z);
        // The second projection removes the rounding of the first.
        let left = dot(&normal, &z);
        add_scaled(&mut normal, -left, &z);
        let sine = norm(&normal);
        if sine <= 2.0 * f64::EPSILON && cosine != 0.0 {
            return Self {
                cosine: cosine.signum(),
                sine: 0.0,
            };
        }
        Self { cosine, sine }
    }
}

/// The unit vector, or zero for zero.
fn direction(x: &[f64]) -> Vec<f64> {
    let length = norm(x);
    let divisor = if length > 0.0 { length } else { 1.0 };
    x.iter().map(|entry| entry / divisor).collect()
}

/// ‖x‖/√d.
pub(super) fn scaled_norm(x: &[f64]) -> f64 {
    norm(x) / (x.len() as f64).sqrt()
}

/// How far rounding may move a cosine that comes from an inner product in d dimensions.
pub(super) fn cosine_error(d: usize) -> f64 {
    f64::EPSILON * (2.0 + 0.25 * (d as f64).sqrt())
}
