//! Which of the paper's two main theorems speaks of a cell.

use sharplaw_activation::Order;

use crate::{ActivationProperties, ClosedForms, Lipschitz, Parity, Setting};

/// Assumption 5.3, k = O(d), names no constant. It is read as k ≤ so many times d.
const MOST_NEURONS_PER_DIMENSION: f64 = 10.0;

/// "4.5" or "5.4", if the cell meets that theorem's conditions on the model, φ, the noise and the
/// ridge.
///
/// The conditions on the sizes are limits, so only a cell that is plainly outside them is left
/// out: one too narrow to interpolate, or for Theorem 5.4 one with k = 1 or k > 10d. The
/// assumption on the data is not checked.
pub fn theorem(properties: &ActivationProperties, setting: &Setting) -> Option<&'static str> {
    let is_linear = properties.moments.nonlinear_variance == 0.0;
    if is_linear || setting.ridge != 0.0 {
        return None;
    }
    match setting.forms {
        ClosedForms::Rf => meets_4_5(properties, setting).then_some("4.5"),
        ClosedForms::Ntk => meets_5_4(properties, setting).then_some("5.4"),
    }
}

fn meets_4_5(properties: &ActivationProperties, setting: &Setting) -> bool {
    let Lipschitz {
        value,
        first,
        second,
    } = properties.lipschitz;
    let is_smooth = value.is_some() && first.is_some() && second.is_some();
    let has_own_slope = properties.wrong_derivative != Some(Order::First);
    let is_noisy = setting.noise.is_some_and(|noise| noise > 0.0);
    let interpolates = setting.k > setting.n as f64;
    is_smooth && has_own_slope && properties.moments.mu1 != 0.0 && is_noisy && interpolates
}

fn meets_5_4(properties: &ActivationProperties, setting: &Setting) -> bool {
    let (d, n, k) = (setting.d as f64, setting.n as f64, setting.k);
    let is_smooth = properties.lipschitz.first.is_some() && properties.wrong_derivative.is_none();
    // At k = 1 the bound is log 1 = 0.
    let is_in_range = k > 1.0 && k <= MOST_NEURONS_PER_DIMENSION * d;
    let interpolates = k * d > n;
    properties.parity == Parity::Even && is_smooth && is_in_range && interpolates
}
