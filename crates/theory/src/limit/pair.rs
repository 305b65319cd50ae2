//! What the series and the integral both start from, and what they give.

use crate::mesh::Mesh;
use crate::survey::Function;

/// How closely a kernel is summed and integrated.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effort {
    /// To about 1e-12.
    Usual,
    /// To near rounding, at a few times the cost.
    Utmost,
}

/// The function g of κ = E g(u)g(v), and how to integrate it.
#[derive(Clone, Copy)]
pub(super) struct Integrand<'a> {
    pub g: Function<'a>,
    /// g′, where g is its integral. It spares a difference of nearly equal values of g.
    pub slope: Option<Function<'a>>,
    pub mesh: &'a Mesh,
    pub effort: Effort,
}

/// κ and its gradient, ‖z‖·∇_z κ = along_x·x/‖x‖ + along_z·z/‖z‖.
#[derive(Clone, Copy, Default)]
pub(super) struct Pair {
    pub value: f64,
    pub along_x: f64,
    pub along_z: f64,
    /// Of the value and ‖z‖·∇_z κ together, as a share of √(κ(x, x)κ(z, z)).
    pub error: f64,
}

/// `part`/`whole`, where nothing is no share of nothing.
pub(super) fn share(part: f64, whole: f64) -> f64 {
    if part == 0.0 { 0.0 } else { part / whole }
}
