//! Operations on single vectors.

use faer::MatRef;

use crate::column;

/// a·b, over the length of the shorter.
pub fn dot(a: &[f64], b: &[f64]) -> f64 {
    // The order of the sum is fixed, so wider registers change no digit.
    pulp::Arch::new().dispatch(
        #[inline(always)]
        || dot_in_lanes(a, b),
    )
}

#[inline(always)]
fn dot_in_lanes(a: &[f64], b: &[f64]) -> f64 {
    const LANES: usize = 8;
    let len = a.len().min(b.len());
    let ((a, a_tail), (b, b_tail)) = (a[..len].as_chunks::<LANES>(), b[..len].as_chunks::<LANES>());
    // Independent sums, which the compiler may keep in vector registers.
    let mut sums = [0.0; LANES];
    for (a, b) in a.iter().zip(b) {
        for lane in 0..LANES {
            sums[lane] += a[lane] * b[lane];
        }
    }
    sums.iter().sum::<f64>() + a_tail.iter().zip(b_tail).map(|(a, b)| a * b).sum::<f64>()
}

/// ‖a‖, also where its square would overflow or vanish.
pub fn norm(a: &[f64]) -> f64 {
    let square = dot(a, a);
    if (1e-280..1e280).contains(&square) {
        return square.sqrt();
    }
    a.iter().fold(0.0, |length, &entry| length.hypot(entry))
}

/// y += scale·x.
pub fn add_scaled(y: &mut [f64], scale: f64, x: &[f64]) {
    for (y, x) in y.iter_mut().zip(x) {
        *y += scale * x;
    }
}

/// ‖a‖_F of a column-major matrix.
pub fn frobenius_norm(a: MatRef<'_, f64>) -> f64 {
    (0..a.ncols()).fold(0.0, |length, j| length.hypot(norm(column(a, j))))
}

#[cfg(test)]
mod tests {
    #[test]
    fn norms_survive_extreme_scales() {
        for scale in [1e-200, 1.0, 1e200] {
            assert!((super::norm(&[3.0 * scale, 4.0 * scale]) / scale - 5.0).abs() < 1e-14);
        }
    }
}
