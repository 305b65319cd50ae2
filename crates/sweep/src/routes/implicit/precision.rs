//! What the route aims for in each precision, and how far H is rounded in it.

use std::sync::Arc;

use sharplaw_activation::Order;
use sharplaw_core::Unmetered;
use sharplaw_features::{Float, Hidden, Layer, NamedActivation, Neurons, Points};
use sharplaw_linalg::{add_scaled, column, dot, norm};
use sharplaw_metrics::root_mean_square;
use sharplaw_solvers::Algorithm;

use crate::problem::Problem;

/// Neurons computed in both precisions to measure the rounding.
const SAMPLED_NEURONS: usize = 48;

/// The precision of H.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Arithmetic {
    Single,
    /// f64, with a copy in f32 for the steps.
    Mixed,
    Double,
}

#[derive(Clone, Copy)]
pub(crate) struct PrecisionPolicy {
    pub(super) arithmetic: Arithmetic,
    /// The relative error in θ at which conjugate gradients stop.
    pub(super) tolerance: f64,
    /// The largest relative residual, which is the error of f at the training points.
    pub(super) max_residual: f64,
    /// The largest foreseen error of a gradient, as a vector, at which a problem is worth trying.
    max_foreseen_error: f64,
    pub(super) algorithm: Algorithm,
}

impl PrecisionPolicy {
    pub const SINGLE: Self = Self {
        arithmetic: Arithmetic::Single,
        tolerance: 1e-6,
        max_residual: 1.2e-5,
        max_foreseen_error: 1.4e-5,
        algorithm: Algorithm::PcgF32Features,
    };
    /// Here what is foreseen is the share of the error that one round of steps leaves.
    pub const MIXED: Self = Self {
        arithmetic: Arithmetic::Mixed,
        tolerance: 2e-7,
        max_residual: 1.2e-5,
        max_foreseen_error: 2e-2,
        algorithm: Algorithm::PcgMixedFeatures,
    };
    pub const DOUBLE: Self = Self {
        arithmetic: Arithmetic::Double,
        tolerance: 1e-11,
        max_residual: 2e-10,
        max_foreseen_error: 7e-11,
        algorithm: Algorithm::PcgFeatures,
    };

    pub(super) fn is_mixed(self) -> bool {
        self.arithmetic == Arithmetic::Mixed
    }

    /// The steps of conjugate gradients to expect.
    pub(super) fn expected_steps(self, problem: &Problem) -> f64 {
        let ratio = problem.cell.n as f64 / problem.k() as f64;
        1.0 + 2.0 * self.tolerance.ln() / ratio.ln()
    }
}

/// The root mean square of an entry of H, and of its error with that of the products that read it.
#[derive(Clone, Copy)]
pub(super) struct Rounding {
    pub size: f64,
    pub error: f64,
}

impl Rounding {
    /// Compares the first of `k` neurons with the same in f64, unless H overflows or has nothing left.
    pub fn measure<T: Float>(
        layer: &Arc<Layer<T>>,
        points: &Points,
        neurons: &Neurons,
        activation: &NamedActivation,
        k: usize,
    ) -> Option<Self> {
        let count = SAMPLED_NEURONS.min(k);
        let exact = Arc::new(Layer::<f64>::new(points.clone(), neurons.clone()));
        let exact = entries(&exact, activation, count)?;
        let mut errors = entries(layer, activation, count)?;
        add_scaled(&mut errors, -1.0, &exact);
        let size = root_mean_square(&exact);
        let error = root_mean_square(&errors).hypot(2.0 * T::EPSILON * size);
        (size > 1e-12).then_some(Self { size, error })
    }

    /// Whether width `k` is likely to prove accurate, given the α of `y` at infinite width. This
    /// only saves time: what it lets through is still checked.
    pub fn is_promising(
        self,
        limit_alpha: &[f64],
        y: &[f64],
        k: usize,
        policy: PrecisionPolicy,
    ) -> bool {
        let ratio = y.len() as f64 / k as f64;
        let error = match policy.is_mixed() {
            true => self.error.max(2.0 * f64::from(f32::EPSILON) * self.size),
            false => self.error,
        };
        let noise = error * norm(limit_alpha) / (1.0 - ratio);
        let gradient_error = noise / dot(limit_alpha, y).sqrt();
        let residual = noise * self.size * ratio.sqrt() / norm(y);
        // With no labels, α = 0 is exact.
        let can_fit = policy.is_mixed() || residual < policy.max_residual;
        noise == 0.0 || (gradient_error < policy.max_foreseen_error && can_fit)
    }
}

fn entries<T: Float>(
    layer: &Arc<Layer<T>>,
    activation: &NamedActivation,
    count: usize,
) -> Option<Vec<f64>> {
    let hidden = Hidden::new(layer, &activation.function, Order::Value);
    let mut values = Vec::new();
    let read = hidden.for_each_block(0..count, &Unmetered, |block| {
        let entries = (0..block.h.ncols()).flat_map(|j| column(block.h, j));
        values.extend(entries.map(|&value| value.into()));
        Ok(())
    });
    read.and_then(|()| hidden.check(usize::MAX, count)).ok()?;
    Some(values)
}
