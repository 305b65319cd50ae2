//! What the series and the integral both start from, and what they give.

use std::sync::atomic::{AtomicU64, Ordering};

use crate::mesh::Mesh;
use crate::survey::{Function, ORDERS};
use crate::{ActivationProperties, Error};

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

impl<'a> Integrand<'a> {
    pub fn new(
        g: Function<'a>,
        properties: &ActivationProperties,
        mesh: &'a Mesh,
        effort: Effort,
    ) -> Self {
        let order = properties.derivative_of(g.order);
        let order = order.filter(|_| mesh.is_unbroken);
        Self {
            g,
            slope: order.map(|order| Function { order, ..g }),
            mesh,
            effort,
        }
    }
}

/// A mesh of g for training points of norms up to the given one.
pub(super) fn training_mesh(
    properties: &ActivationProperties,
    g: Function,
    largest_norm: f64,
) -> Result<Mesh, Error> {
    // The margin spares most test points a mesh of their own.
    let wide = properties.mesh(g, 1.2 * largest_norm);
    Ok(wide.or_else(|_| properties.mesh(g, largest_norm))?.graded())
}

pub(super) fn slope_at_zero(g: Function) -> Result<f64, Error> {
    let order = ORDERS[g.order as usize + 1];
    Ok(Function { order, ..g }.at(&[0.0])?[0])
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

/// The bits of the largest error so far, which order as the numbers do.
#[derive(Default)]
pub(super) struct LargestError(AtomicU64);

impl LargestError {
    pub fn get(&self) -> f64 {
        f64::from_bits(self.0.load(Ordering::Relaxed))
    }

    pub fn record(&self, error: f64) {
        let error = if error.is_nan() { f64::INFINITY } else { error };
        self.0.fetch_max(error.to_bits(), Ordering::Relaxed);
    }
}

/// `part`/`whole`, where nothing is no share of nothing.
pub(super) fn share(part: f64, whole: f64) -> f64 {
    if part == 0.0 { 0.0 } else { part / whole }
}
