//! A native activation in Rust: the natural cubic spline through a table, straight beyond its ends.

use std::ffi::CStr;
use std::sync::LazyLock;

use sharplaw_plugin::{Order, Plugin, Status};

/// The values at x = −4, −3, …, 4.
const TABLE: [f64; 9] = [0.0, -0.02, -0.1, -0.25, 0.0, 0.8, 1.5, 1.8, 1.9];
const FIRST_KNOT: f64 = -4.0;
const LAST: usize = TABLE.len() - 1;

/// φ″ at the knots: zero at the ends, and m[i−1] + 4m[i] + m[i+1] = 6Δ²y[i] between them.
static CURVATURE: LazyLock<[f64; TABLE.len()]> = LazyLock::new(|| {
    let (mut m, mut upper) = ([0.0; TABLE.len()], [0.0; TABLE.len()]);
    for i in 1..LAST {
        upper[i] = 1.0 / (4.0 - upper[i - 1]);
        m[i] = (6.0 * (TABLE[i - 1] - 2.0 * TABLE[i] + TABLE[i + 1]) - m[i - 1]) * upper[i];
    }
    for i in (1..LAST).rev() {
        m[i] -= upper[i] * m[i + 1];
    }
    m
});

/// φ, φ′ and φ″.
fn spline(m: &[f64; TABLE.len()], x: f64) -> [f64; 3] {
    let position = x - FIRST_KNOT;
    let inside = position.clamp(0.0, LAST as f64);
    let i = (inside as usize).min(LAST - 1);
    let t = inside - i as f64;

    let third = m[i + 1] - m[i];
    let slope_at_knot = TABLE[i + 1] - TABLE[i] - m[i] / 2.0 - third / 6.0;
    let value = TABLE[i] + t * (slope_at_knot + t * (m[i] / 2.0 + t * third / 6.0));
    let slope = slope_at_knot + t * (m[i] + t * third / 2.0);
    [value + slope * (position - inside), slope, m[i] + t * third]
}

struct Spline;

impl Plugin for Spline {
    const NAME: &CStr = c"spline";

    fn eval(_: &[f64], order: Order, x: &[f64], y: &mut [f64]) -> Status {
        let curvature = &*CURVATURE;
        for (y, &x) in y.iter_mut().zip(x) {
            *y = spline(curvature, x)[order as usize];
        }
        Status::OK
    }
}

sharplaw_plugin::export!(Spline);
