//! E‖JΔ‖ for Δ uniform in a ball.

use std::f64::consts::PI;

use faer::MatRef;
use rayon::prelude::*;
use sharplaw_attack::{Norm, Threat};
use sharplaw_core::Sizes;
use sharplaw_linalg::{column, frobenius_norm, norm};

use super::found::Target;
use crate::jacobian::relative_spectrum;
use crate::statistics::mean;

/// A dozen sines for each coordinate in the ℓ∞ ball, or a logarithm for each node and output.
pub(super) fn work(sizes: Sizes, threat: Threat) -> f64 {
    let each = match threat.norm {
        _ if threat.bounds.is_some() => 0.0,
        Norm::L2 => 1e5 * (sizes.outputs - 1.0),
        Norm::Linf => 5e3 * sizes.d,
    };
    each * sizes.points
}

/// Its mean over the test points. There is none in a ball that a box cuts, nor for several outputs
/// in the ℓ∞ ball: neither reduces to a sum over one variable.
pub(crate) fn average_stability(target: Target<'_>) -> Option<f64> {
    let (factor, in_unit_ball): (f64, fn(MatRef<'_, f64>) -> f64) = match target.threat.norm {
        _ if target.threat.bounds.is_some() => return None,
        Norm::L2 => (mean_coordinate(target.z.nrows()), equivalent_length),
        Norm::Linf if target.outputs() == 1 => (1.0, |gradient| in_cube(column(gradient, 0))),
        Norm::Linf => return None,
    };
    let at = |(t, radius): (usize, &f64)| radius * in_unit_ball(target.clean.jacobian(t));
    let each: Vec<f64> = target.radii.par_iter().enumerate().map(at).collect();
    Some(factor * mean(&each))
}

/// E|u₁| for u uniform in the unit ball, which is Γ(d/2 + 1) / (√π·Γ(d/2 + 3/2)).
fn mean_coordinate(d: usize) -> f64 {
    let half = d as f64 / 2.0;
    (libm::lgamma(half + 1.0) - libm::lgamma(half + 1.5)).exp() / PI.sqrt()
}

/// E‖Ju‖ / E|u₁|, which is the same for every isotropic u.
///
/// Take u Gaussian. Since √q = ∫ (1 − e^(−qt))·t^(−3/2) dt / (2√π) over t > 0, the mean of ‖Ju‖ is
/// that integral with Π (1 + 2λt)^(−1/2), over the eigenvalues of JJᵀ, in place of e^(−qt).
fn equivalent_length(jacobian: MatRef<'_, f64>) -> f64 {
    if jacobian.ncols() == 1 {
        return norm(column(jacobian, 0));
    }
    let size = frobenius_norm(jacobian);
    let Some((eigenvalues, _)) = relative_spectrum(jacobian) else {
        return size;
    };
    // In log t the integrand is analytic and falls as e^(−|log t|/2), so the trapezoidal rule is
    // good to 1e-12.
    const SPACING: f64 = 0.5;
    let integrand = |node: i32| {
        let t = (SPACING * f64::from(node)).exp();
        let logs = eigenvalues.iter().map(|l| (2.0 * l.max(0.0) * t).ln_1p());
        -(-logs.sum::<f64>() / 2.0).exp_m1() / t.sqrt()
    };
    let integral = SPACING * (-120..=120).map(integrand).sum::<f64>();
    size * integral / 8.0_f64.sqrt()
}

/// E|g·u| for u uniform in [−1, 1]ᵈ, to 1e-8 of ‖g‖.
///
/// On [−L, L], |x| = L/2 − (4L/π²)·Σ cos(mπx/L)/m² over odd m, and E cos(t·g·u) = Π sinc(t·g_i).
fn in_cube(gradient: &[f64]) -> f64 {
    let length = norm(gradient);
    if !length.is_normal() {
        return length;
    }
    let shares = gradient.iter().map(|g| g.abs() / length);
    // A smaller entry changes no factor of the product.
    let shares: Vec<f64> = shares.filter(|&share| share > 1e-13).collect();
    // By Hoeffding's lemma, |g·u| exceeds 4‖g‖ with a probability below 1e-10.
    let reach = shares.iter().sum::<f64>().min(4.0);
    let mut sum = 0.0;
    for m in (1_u32..).step_by(2).map(f64::from) {
        let (mut product, mut envelope) = (1.0, 1.0);
        for x in shares.iter().map(|share| share * m * PI / reach) {
            product *= x.sin() / x;
            envelope /= 1.0 + x * x / 3.0;
        }
        sum += product / (m * m);
        // sinc² x ≤ 1/(1 + x²/3), which falls, so this bounds the terms that are left.
        if envelope.sqrt() / (2.0 * m) < 5e-9 {
            break;
        }
    }
    length * reach * (0.5 - 4.0 * sum / (PI * PI))
}
