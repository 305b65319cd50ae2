//! S(z) = ‖z‖·‖∇f(z)‖.

use faer::MatRef;
use sharplaw_linalg::{add_scaled, column, dot, norm};

/// S at each point.
pub fn sensitivities(gradients: MatRef<'_, f64>, lengths: &[f64]) -> Vec<f64> {
    lengths
        .iter()
        .enumerate()
        .map(|(t, length)| length * norm(column(gradients, t)))
        .collect()
}

/// S at each point, with the gradient projected onto the sphere through it.
pub fn tangent_sensitivities(
    z: MatRef<'_, f64>,
    gradients: MatRef<'_, f64>,
    lengths: &[f64],
) -> Vec<f64> {
    let at = |(t, length): (usize, &f64)| {
        length * norm(&tangent_part(column(gradients, t), column(z, t)))
    };
    lengths.iter().enumerate().map(at).collect()
}

/// (I − zzᵀ/‖z‖²)v, or v itself at the origin.
pub(crate) fn tangent_part(v: &[f64], z: &[f64]) -> Vec<f64> {
    let (mut part, radius) = (v.to_vec(), norm(z));
    if radius > 0.0 {
        add_scaled(&mut part, -dot(v, z) / radius / radius, z);
    }
    part
}
