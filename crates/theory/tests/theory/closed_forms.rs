//! Kernels at infinite width in closed form, for points of the plane given as (‖x‖/√d, angle).

use std::f64::consts::{PI, TAU};
use std::sync::Arc;

use faer::Mat;
use sharplaw_theory::{ClosedForms, Effort, LimitKernel};

use crate::activations::Phi;

pub const D: usize = 2;

pub fn kernel(phi: Phi, forms: ClosedForms, points: &[(f64, f64)], effort: Effort) -> LimitKernel {
    let (properties, x) = (Arc::new(phi.properties()), Arc::new(matrix(points)));
    LimitKernel::new(Arc::new(phi), properties, forms, x, points.len(), effort).unwrap()
}

pub fn vector((norm, angle): (f64, f64)) -> [f64; D] {
    [angle.cos(), angle.sin()].map(|entry| entry * norm * (D as f64).sqrt())
}

pub fn matrix(points: &[(f64, f64)]) -> Mat<f64> {
    Mat::from_fn(D, points.len(), |i, j| vector(points[j])[i])
}

/// κ and its derivatives in z's norm b and, divided by b, in z's angle; from a, b and the signed
/// angle from x to z.
pub type ClosedForm = fn(f64, f64, f64) -> [f64; 3];

pub fn arc_cosine_1(a: f64, b: f64, angle: f64) -> [f64; 3] {
    let rest = PI - angle.abs();
    let shape = a * (angle.abs().sin() + rest * angle.cos()) / TAU;
    [b * shape, shape, -a * rest * angle.sin() / TAU]
}

pub fn arc_cosine_0(a: f64, b: f64, angle: f64) -> [f64; 3] {
    if a * b == 0.0 {
        return [0.0; 3];
    }
    let at_peak = angle == 0.0 || angle.abs() == PI;
    let turn = if at_peak {
        0.0
    } else {
        -angle.signum() / (TAU * b)
    };
    [(PI - angle.abs()) / TAU, 0.0, turn]
}

/// (1 + 2a²)(1 + 2b²) − 4t², without the cancellation.
fn determinant(a: f64, b: f64, angle: f64) -> f64 {
    1.0 + 2.0 * (a * a + b * b) + (2.0 * a * b * angle.sin()).powi(2)
}

pub fn arcsine(a: f64, b: f64, angle: f64) -> [f64; 3] {
    let root = determinant(a, b, angle).sqrt();
    let slope = 4.0 / PI * a / root;
    [
        2.0 / PI * (2.0 * a * b * angle.cos()).atan2(root),
        slope * angle.cos() / (1.0 + 2.0 * b * b),
        -slope * angle.sin(),
    ]
}

pub fn arcsine_slope(a: f64, b: f64, angle: f64) -> [f64; 3] {
    let (determinant, (sin, cos)) = (determinant(a, b, angle), angle.sin_cos());
    let value = 4.0 / PI / determinant.sqrt();
    let slope = -2.0 * b * value / determinant;
    let radial = 1.0 + 2.0 * (a * sin).powi(2);
    [value, slope * radial, slope * 2.0 * a * a * sin * cos]
}

pub fn cosh(a: f64, b: f64, angle: f64) -> [f64; 3] {
    let (sin, cos) = angle.sin_cos();
    let gaps = [a * cos - b, -a * cos - b];
    let [up, down] = gaps.map(|gap| 0.5 * (-0.5 * (gap * gap + (a * sin).powi(2))).exp());
    [
        up + down,
        up * gaps[0] + down * gaps[1],
        -(up - down) * a * sin,
    ]
}

/// K/p and its gradient in z.
pub fn expected(
    form: ClosedForm,
    forms: ClosedForms,
    x: (f64, f64),
    z: (f64, f64),
) -> (f64, [f64; D]) {
    let [kappa, radial, turn] = form(x.0, z.0, z.1 - x.1);
    let (sin, cos) = z.1.sin_cos();
    let d = D as f64;
    let gradient = [radial * cos - turn * sin, radial * sin + turn * cos].map(|g| g / d.sqrt());
    let t = x.0 * z.0 * (z.1 - x.1).cos();
    match forms {
        ClosedForms::Rf => (kappa, gradient),
        ClosedForms::Ntk => (
            t * kappa,
            [0, 1].map(|i| t * gradient[i] + kappa * vector(x)[i] / d),
        ),
    }
}
