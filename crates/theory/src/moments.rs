//! The parity and Gaussian moments of an activation.

use serde::Serialize;

use crate::hermite;
use crate::quadrature::Rule;

/// How many Hermite coefficients are kept.
pub(crate) const DEGREES: usize = 13;
/// An amplitude below this share of φ's root mean square is rounding error.
const NEGLIGIBLE: f64 = 1e-12;

/// The symmetry of φ.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Parity {
    /// φ(−x) = φ(x).
    Even,
    /// φ(−x) = −φ(x).
    Odd,
    /// Both parts are present.
    Neither,
}

impl Parity {
    /// The parity, and the odd part's share of E φ², from φ at the nodes and at their negatives.
    pub(crate) fn of(rule: &Rule, values: &[f64], mirrored: &[f64]) -> (Self, f64) {
        let even = rule.mean(|i| (values[i] + mirrored[i]).powi(2));
        let odd = rule.mean(|i| (values[i] - mirrored[i]).powi(2));
        if odd <= NEGLIGIBLE.powi(2) * even {
            (Self::Even, 0.0)
        } else if even <= NEGLIGIBLE.powi(2) * odd {
            (Self::Odd, 1.0)
        } else {
            (Self::Neither, odd / (even + odd))
        }
    }
}

/// Expectations over a standard normal ρ. One that is zero to rounding is exactly zero.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Moments {
    /// E φ.
    pub mean: f64,
    /// E φ².
    pub mean_square: f64,
    /// Var φ.
    pub variance: f64,
    /// μ₁ = E(ρφ), which is E φ′ with any jumps of φ counted.
    pub mu1: f64,
    /// m₂ = E[(ρ² − 1)φ], which is E φ″ with any kinks counted.
    pub m2: f64,
    /// r = Var φ − μ₁², which is zero for a linear φ alone.
    pub nonlinear_variance: f64,
    /// e₁ = E φ′² away from the kinks, where it exists.
    pub e1: Option<f64>,
    /// e₂ = E φ″² away from the kinks, where it exists.
    pub e2: Option<f64>,
}

impl Moments {
    /// The moments and Hermite coefficients, from φ at the nodes.
    pub(crate) fn of(
        rule: &Rule,
        values: &[f64],
        mean_square: f64,
        [e1, e2]: [Option<f64>; 2],
    ) -> (Self, Vec<f64>) {
        let floor = NEGLIGIBLE * mean_square.sqrt();
        let clean = |value: f64, floor: f64| if value.abs() <= floor { 0.0 } else { value };
        let raw = hermite::coefficients(rule, values, DEGREES);
        let h: Vec<f64> = raw.iter().map(|&h| clean(h, floor)).collect();
        let residual = rule.mean(|i| (values[i] - raw[0] - raw[1] * rule.nodes[i]).powi(2));
        let nonlinear_variance = clean(residual, floor * floor);
        let moments = Self {
            mean: h[0],
            mean_square,
            variance: h[1] * h[1] + nonlinear_variance,
            mu1: h[1],
            m2: h[2] * std::f64::consts::SQRT_2,
            nonlinear_variance,
            e1,
            e2,
        };
        (moments, h)
    }
}
