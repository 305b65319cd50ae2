//! The gradient in z, from the two derivatives that the layers carry.

use super::correlation::Correlation;
use super::recursion::Jet;
use crate::limit::pair::share;

/// ∇_z K = `along_x`·x + `along_z`·z.
pub(super) struct Gradient {
    pub along_x: f64,
    pub along_z: f64,
    /// Of ‖z‖·∇_z K, in norm.
    pub error: f64,
}

impl Gradient {
    /// For inputs of norms a√d and b√d. `None` if it overflows.
    pub fn of(jet: Jet, inputs: Correlation, [a, b]: [f64; 2], d: f64) -> Option<Self> {
        // ‖z‖·∇K = radial·z/‖z‖ + turn·(x/‖x‖ − cosine·z/‖z‖).
        let (cosine, turn) = (inputs.cosine(), jet.transverse * b);
        let along_z = jet.radial.value - cosine.value * turn.value;
        let along_z = if b > 0.0 { along_z / b / b / d } else { 0.0 };
        let along_x = share(jet.transverse.value, a) / d;
        // The two parts cancel as the sine shrinks, and their rounding does not.
        let cancelled = turn.value.abs() * (cosine.error + 4.0 * f64::EPSILON);
        let sine = inputs.angle().0.sine;
        (along_x.is_finite() && along_z.is_finite()).then_some(Self {
            along_x,
            along_z,
            error: jet.radial.error + sine * turn.error + cancelled,
        })
    }
}
