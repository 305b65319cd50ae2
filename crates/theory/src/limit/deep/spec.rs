//! Which deep kernel is meant.

use crate::Error;

/// A network of equal, infinitely wide hidden layers.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct DeepSpec {
    /// L, the number of hidden layers, at least 1.
    pub depth: usize,
    /// σ_w, above 0.
    pub weight_scale: f64,
    /// σ_b, at least 0.
    pub bias: f64,
    /// Whether the kernel is Θᴸ⁺¹, rather than E φ(u)φ(v) under Σᴸ.
    pub tangent: bool,
}

impl DeepSpec {
    pub(super) fn check(self) -> Result<(), Error> {
        let refuse = |key, value, range| Err(Error::OutOfRange { key, value, range });
        if self.depth == 0 {
            refuse("depth", 0.0, "at least 1")
        } else if !(self.weight_scale.is_finite() && self.weight_scale > 0.0) {
            refuse("weight_scale", self.weight_scale, "finite and above 0")
        } else if !(self.bias.is_finite() && self.bias >= 0.0) {
            refuse("bias", self.bias, "finite and at least 0")
        } else {
            Ok(())
        }
    }
}
