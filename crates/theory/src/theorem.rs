//! Which of the paper's two main theorems speaks of a cell.

use sharplaw_activation::Order;

use crate::{Family, Lipschitz, Parity, Setting, Traits};

/// Assumption 5.3, k = O(d), names no constant. It is read as k ≤ so many times d.
const MOST_NEURONS_PER_DIMENSION: f64 = 10.0;

/// "4.5" or "5.4", if the cell meets that theorem's conditions on the model, φ, the noise and the
/// ridge.
///
/// The conditions on the sizes are limits, so only a cell that is plainly outside them is left
/// out: one too narrow to interpolate, or for Theorem 5.4 one with k = 1 or k > 10d. The
/// assumption on the data is not checked.
pub fn theorem(traits: &Traits, setting: &Setting) -> Option<&'static str> {
    let is_linear = traits.moments.nonlinear_variance == 0.0;
    if is_linear || setting.ridge != 0.0 {
        return None;
    }
    match setting.family {
        Family::Rf => meets_4_5(traits, setting).then_some("4.5"),
        Family::Ntk => meets_5_4(traits, setting).then_some("5.4"),
    }
}

fn meets_4_5(traits: &Traits, setting: &Setting) -> bool {
    let Lipschitz {
        value,
        first,
        second,
    } = traits.lipschitz;
    let is_smooth = value.is_some() && first.is_some() && second.is_some();
    let has_own_slope = traits.wrong_derivative != Some(Order::First);
    let is_noisy = setting.noise.is_some_and(|noise| noise > 0.0);
    let interpolates = setting.k > setting.n as f64;
    is_smooth && has_own_slope && traits.moments.mu1 != 0.0 && is_noisy && interpolates
}

fn meets_5_4(traits: &Traits, setting: &Setting) -> bool {
    let (d, n, k) = (setting.d as f64, setting.n as f64, setting.k);
    let is_smooth = traits.lipschitz.first.is_some() && traits.wrong_derivative.is_none();
    // At k = 1 the bound is log 1 = 0.
    let is_in_range = k > 1.0 && k <= MOST_NEURONS_PER_DIMENSION * d;
    let interpolates = k * d > n;
    traits.parity == Parity::Even && is_smooth && is_in_range && interpolates
}
