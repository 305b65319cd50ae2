//! The recursions of deep kernels with closed forms in each layer, and a comparison with them.

use std::sync::Arc;

use sharplaw_core::Unmetered;
use sharplaw_theory::{Cross, DeepLimitKernel, DeepSpec, Effort, Error};

use crate::activations::Phi;
use crate::closed_forms::{D, matrix, vector};
use crate::wide::{Dual, PI, constant};

/// A point of the plane, as (‖x‖/√d, angle).
pub type Polar = (f64, f64);

/// E φ(u)φ(v) and E φ′(u)φ′(v), from the two variances and the covariance.
pub type Step = fn(Dual, Dual, Dual) -> [Dual; 2];

/// √(pq − t²) and the angle. At a cone, the mean derivative over all directions is zero.
fn sine_and_angle(p: Dual, q: Dual, t: Dual) -> (Dual, Dual) {
    // Scaled so that no product underflows.
    let scale = constant(p.value().sqrt() * q.value().sqrt());
    let determinant = (p / scale) * (q / scale) - (t / scale) * (t / scale);
    if determinant.value() < 1e-29 {
        return (constant(0.0), PI * constant(f64::from(t.value() < 0.0)));
    }
    let sine = determinant.sqrt();
    (sine * scale, sine.atan2(t / scale))
}

pub fn relu_step(p: Dual, q: Dual, t: Dual) -> [Dual; 2] {
    if p.value() == 0.0 || q.value() == 0.0 {
        return [constant(0.0); 2];
    }
    let (sine, angle) = sine_and_angle(p, q, t);
    [sine + (PI - angle) * t, PI - angle].map(|term| term / (PI + PI))
}

/// |x| is relu(x) + relu(−x).
pub fn abs_step(p: Dual, q: Dual, t: Dual) -> [Dual; 2] {
    let (same, opposite) = (relu_step(p, q, t), relu_step(p, q, constant(0.0) - t));
    [same[0] + opposite[0], same[1] - opposite[1]].map(|half| half + half)
}

pub fn sign_step(p: Dual, q: Dual, t: Dual) -> [Dual; 2] {
    [abs_step(p, q, t)[1], constant(0.0)]
}

pub fn erf_step(p: Dual, q: Dual, t: Dual) -> [Dual; 2] {
    let [one, two, four] = [1.0, 2.0, 4.0].map(constant);
    let root = ((one + two * p) * (one + two * q) - four * t * t).sqrt();
    [two / PI * (two * t).atan2(root), four / PI / root]
}

pub fn square_step(p: Dual, q: Dual, t: Dual) -> [Dual; 2] {
    [p * q + constant(2.0) * t * t, constant(4.0) * t]
}

/// K(x, z), and its derivative in one coordinate of z.
pub fn recursion(step: Step, spec: DeepSpec, x: [f64; D], z: [f64; D], axis: usize) -> Dual {
    let x = x.map(constant);
    let z: [Dual; D] = std::array::from_fn(|i| Dual::new(z[i], f64::from(i == axis)));
    let [weights, bias] = [spec.weight_scale, spec.bias].map(|s| constant(s) * constant(s));
    let inner = |x: [Dual; D], z: [Dual; D]| (x[0] * z[0] + x[1] * z[1]) / constant(D as f64);
    let mut means = [inner(x, x), inner(z, z), inner(x, z)];
    let mut tangent = weights * means[2] + bias;
    for _ in 0..spec.depth {
        let [p, q, t] = means.map(|mean| weights * mean + bias);
        let [of_values, of_slopes] = step(p, q, t);
        means = [step(p, p, p)[0], step(q, q, q)[0], of_values];
        tangent = weights * of_values + bias + weights * of_slopes * tangent;
    }
    if spec.tangent { tangent } else { means[2] }
}

/// Both kinds of kernel at each depth, for each weight scale and bias.
pub fn specs(depths: &[usize], scales: &[(f64, f64)]) -> Vec<DeepSpec> {
    let mut specs = Vec::new();
    for &(weight_scale, bias) in scales {
        for &depth in depths {
            specs.extend([false, true].map(|tangent| DeepSpec {
                depth,
                weight_scale,
                bias,
                tangent,
            }));
        }
    }
    specs
}

pub fn try_kernel(
    phi: Phi,
    spec: DeepSpec,
    points: &[Polar],
    effort: Effort,
) -> Result<DeepLimitKernel, Error> {
    let (properties, x) = (Arc::new(phi.properties()), Arc::new(matrix(points)));
    DeepLimitKernel::new(Arc::new(phi), properties, spec, x, points.len(), effort)
}

pub fn gradient(cross: &Cross, i: usize, x: [f64; D], z: [f64; D]) -> [f64; D] {
    std::array::from_fn(|axis| cross.along_x[i] * x[axis] + cross.along_z[i] * z[axis])
}

/// Holds the kernel on `points`, and that between them and `tests`, to the error that it states,
/// and that error to `most`.
pub fn assert_follows(
    (phi, step): (Phi, Step),
    spec: DeepSpec,
    effort: Effort,
    [points, tests]: [&[Polar]; 2],
    most: f64,
) {
    let kernel = try_kernel(phi, spec, points, effort).unwrap();
    let expected = |x, z, axis| recursion(step, spec, vector(x), vector(z), axis);
    let size = |x| expected(x, x, 0).value().sqrt();
    let mut worst: f64 = 0.0;
    let mut check = |what: &str, error: f64, x: Polar, z: Polar| {
        let found = if error == 0.0 {
            0.0
        } else {
            error.abs() / (size(x) * size(z))
        };
        let stated = kernel.relative_error();
        let place = format!("{what} at {x:?}, {z:?}: {spec:?}, {effort:?}");
        assert!(
            found <= stated,
            "{found:e} exceeds {stated:e} in the {place}"
        );
        assert!(stated <= most, "{stated:e} is too large in the {place}");
        worst = worst.max(found);
    };

    let gram = kernel.gram(&Unmetered).unwrap();
    for (i, &x) in points.iter().enumerate() {
        for (j, &z) in points.iter().enumerate() {
            check("matrix", gram[(i, j)] - expected(x, z, 0).value(), x, z);
        }
    }
    for &z in tests {
        let cross = kernel.cross(&vector(z)).unwrap();
        check("diagonal", cross.diagonal - expected(z, z, 0).value(), z, z);
        for (i, &x) in points.iter().enumerate() {
            let expected = [0, 1].map(|axis| expected(x, z, axis));
            check("value", cross.values[i] - expected[0].value(), x, z);
            let found = gradient(&cross, i, vector(x), vector(z));
            let [first, second] = [0, 1].map(|axis| found[axis] - expected[axis].derivative());
            check(
                "gradient",
                first.hypot(second) * z.0 * (D as f64).sqrt(),
                x,
                z,
            );
        }
    }
    println!(
        "{worst:.1e} of {:.1e}: {spec:?}, {effort:?}",
        kernel.relative_error()
    );
}
