//! A closed form for the sensitivity, by Gaussian equivalence. It is a heuristic.
//!
//! ⟨·⟩_c averages s over the Marchenko–Pastur law of ratio c, and σ is the labels' deviation.
//!
//! - rf: with Σ = μ₁²s + r, and κ such that k⟨Σ/(Σ+κ)⟩_{k/d} = n,
//!   S²/σ² = dk⟨(μ₁²s + e₁ − μ₁²)Σ/(Σ+κ)²⟩_{k/d} / (n − k⟨Σ²/(Σ+κ)²⟩_{k/d}) + m₂⁴(n/d)⟨Σ⁻²⟩_{n/d}.
//! - ntk: S²/σ² = n⟨s/(μ₁²s + e₁ − μ₁²)²⟩_{n/d}·(μ₁⁴ + (e₁² − μ₁⁴ + e₁e₂)/k + 4m₂⁴/d).

use sharplaw_activation::Order;

use crate::{ActivationProperties, ClosedForms, Moments, Setting};

/// The root mean square of S on isotropic data with ‖x‖² ≈ d and labels of pure noise, which the
/// caller must have checked.
///
/// There is none with a ridge, an unknown noise, n > d²/10 or a singular kernel, nor where a
/// derivative that the model uses misses a jump, is wrong, or has no second moment.
pub fn predict(properties: &ActivationProperties, setting: &Setting) -> Option<f64> {
    let (d, n, k) = (setting.d as f64, setting.n as f64, setting.k);
    let moments = &properties.moments;
    let linear = moments.nonlinear_variance == 0.0;
    let singular = linear && (n >= d || moments.mu1 == 0.0);
    let wrong_slope = properties.value_jumps || properties.wrong_derivative == Some(Order::First);
    let wrong_curvature = properties.slope_jumps || properties.wrong_derivative.is_some();
    if setting.ridge != 0.0 || n > d * d / 10.0 || singular || wrong_slope {
        return None;
    }
    let square = match setting.forms {
        ClosedForms::Rf if k > n => rf(moments, d, n, k)?,
        ClosedForms::Ntk if k * d > n && !wrong_curvature => ntk(moments, d, n, k)?,
        _ => return None,
    };
    Some(setting.noise? * square.sqrt()).filter(|s| s.is_finite())
}

fn rf(moments: &Moments, d: f64, n: f64, k: f64) -> Option<f64> {
    let (b, r) = (moments.mu1.powi(2), moments.nonlinear_variance);
    let excess = (moments.e1? - b).max(0.0);
    // κ = kq has a limit as k grows, and q ≤ Var φ/n.
    let highest = moments.variance / n;
    let linear_part = if k.is_finite() {
        let at = |q: f64| Averages::of(r + k * q, b, k / d);
        let fitted = |law: Averages| k * (b * law.s_first + r * law.first);
        let law = at(solve(|q| fitted(at(q)), n, highest));
        let with_sigma = |shift: f64| {
            b * b * law.s2_second + b * (r + shift) * law.s_second + r * shift * law.second
        };
        d * k * with_sigma(excess) / (n - k * with_sigma(r))
    } else {
        // d of the eigenvalues s sit at k/d, where Σ/(Σ+κ) = u, and the rest at zero.
        let u = |q: f64| b / (b + q * d);
        let u = u(solve(|q| d * u(q) + r / q, n, highest));
        (d * u).powi(2) / (n - d * u * u)
    };
    Some(linear_part + moments.m2.powi(4) * n / d * Averages::of(r, b, n / d).second)
}

fn ntk(moments: &Moments, d: f64, n: f64, k: f64) -> Option<f64> {
    let (b, e1, e2) = (moments.mu1.powi(2), moments.e1?, moments.e2?);
    let law = Averages::of((e1 - b).max(0.0), b, n / d);
    let finite_width = (e1 * e1 - b * b + e1 * e2) / k;
    Some(n * law.s_second * (b * b + finite_width + 4.0 * moments.m2.powi(4) / d))
}

/// Where a decreasing function meets `target`, at or below `highest`.
fn solve(function: impl Fn(f64) -> f64, target: f64, highest: f64) -> f64 {
    let (mut low, mut high) = (1e-40, 1.0_f64);
    for _ in 0..60 {
        let middle = (low * high).sqrt();
        if function(middle * highest) > target {
            low = middle;
        } else {
            high = middle;
        }
    }
    high * highest
}

/// Marchenko–Pastur averages of powers of s over powers of D = a + bs.
#[derive(Clone, Copy)]
struct Averages {
    /// ⟨1/D⟩.
    first: f64,
    /// ⟨s/D⟩.
    s_first: f64,
    /// ⟨1/D²⟩.
    second: f64,
    /// ⟨s/D²⟩.
    s_second: f64,
    /// ⟨s²/D²⟩.
    s2_second: f64,
}

impl Averages {
    /// m = ⟨1/D⟩ solves cab·m² + (a + b(1 − c))m = 1, and the others follow by differentiating in
    /// a and b. Each is arranged so that nothing cancels, whatever the sizes.
    fn of(a: f64, b: f64, c: f64) -> Self {
        let linear = a + b * (1.0 - c);
        let root = (linear * linear + 4.0 * c * a * b).sqrt();
        let first = if linear >= 0.0 {
            2.0 / (linear + root)
        } else {
            (root - linear) / (2.0 * c * a * b)
        };
        let damping = 1.0 + c * b * first;
        let second = first * damping / root;
        let s_second = second / (damping * damping);
        Self {
            first,
            s_first: first / damping,
            second,
            s_second,
            s2_second: (s_second + c * first * first) / (damping * damping),
        }
    }
}
