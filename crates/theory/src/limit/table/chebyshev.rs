//! Interpolation at Chebyshev's nodes on [−1, 1].

use std::f64::consts::PI;

/// Node `i` of `count`.
pub(super) fn node(i: usize, count: usize) -> f64 {
    (PI * (i as f64 + 0.5) / count as f64).cos()
}

/// T_0(u), T_1(u), and so on.
pub(super) fn basis<const N: usize>(u: f64) -> [f64; N] {
    let mut values = [1.0; N];
    values[1] = u;
    for r in 2..N {
        values[r] = 2.0 * u * values[r - 1] - values[r - 2];
    }
    values
}

/// Turns values at the nodes into coefficients, along the axis of an array that has `count` entries
/// `stride` apart.
pub(super) fn interpolate(array: &mut [f64], count: usize, stride: usize) {
    let weight = |index: usize| {
        let (r, i) = (index / count, index % count);
        let scale = if r == 0 { 1.0 } else { 2.0 } / count as f64;
        scale * (PI * (r * (2 * i + 1) % (4 * count)) as f64 / (2 * count) as f64).cos()
    };
    let weights: Vec<f64> = (0..count * count).map(weight).collect();
    for slab in array.chunks_mut(count * stride) {
        let values = slab.to_vec();
        for (index, entry) in slab.iter_mut().enumerate() {
            let along = values[index % stride..].iter().step_by(stride);
            let own = &weights[index / stride * count..][..count];
            *entry = along.zip(own).map(|(value, weight)| value * weight).sum();
        }
    }
}

/// The same polynomial in powers of u. That loses no digits if its coefficients fall quickly.
pub(super) fn powers<const N: usize>(coefficients: &[f64; N]) -> [f64; N] {
    let (mut before, mut current, mut sum) = ([0.0; N], [0.0; N], [0.0; N]);
    current[0] = 1.0;
    for (r, coefficient) in coefficients.iter().enumerate() {
        (0..N).for_each(|power| sum[power] += coefficient * current[power]);
        let factor = if r == 0 { 1.0 } else { 2.0 };
        let raised = |power: usize| power.checked_sub(1).map_or(0.0, |lower| current[lower]);
        let next = std::array::from_fn(|power| factor * raised(power) - before[power]);
        (before, current) = (current, next);
    }
    sum
}
