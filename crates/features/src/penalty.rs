//! The gradient penalty: θ minimises ‖Hθ − Y‖² + ridge·p·‖θ‖² + γ·(n/m)·Σ_i S(u_i)².
//!
//! The last term is γ·θᵀBθ with B = (n/m)·(WWᵀ)∘(DᵀD), where row i of D is ‖u_i‖·φ′(Wu_i).

use sharplaw_core::{Column, Cost, Domain, Key, KeyValues, Role, Sizes};
use sharplaw_linalg::Storage;
use sharplaw_solvers::Preconditioner;

use crate::architecture::Architecture;
use crate::fault::ACTIVATION_WORK;
use crate::keys::DEPTH;
use crate::neurons::Neurons;
use crate::response::POINTS_AT_ONCE;
use crate::schedule::is_trained;

pub(crate) static GRADIENT_PENALTY: Key = Key {
    column: Column::setting("gradient_penalty", "gradient penalty γ", "γ"),
    role: Role::Solver,
    domain: Domain::NonNegative,
    defaults: &[],
    neutral: &[0.0],
    takes: |keys, _| !keys.is_set(&DEPTH) && !is_trained(keys),
    stored_as: "penalty",
    help: "The weight of S² at the penalty's points in the loss; 0 by default",
    why_not: "is solved for directly, in one layer of random features, so it needs depth = 1 and \
              method = \"direct\"",
};

pub(crate) static PENALTY_POINTS: Key = Key {
    column: Column::setting("penalty_points", "points of the penalty m", "m"),
    role: Role::Solver,
    domain: Domain::COUNT,
    defaults: &[],
    neutral: &[],
    takes: |keys, _| keys.is_set(&GRADIENT_PENALTY),
    stored_as: "m",
    help: "The first so many points of the draw carry the gradient penalty; n by default",
    why_not: "counts the points of a `gradient_penalty` above 0",
};

/// The penalty's points in one product.
pub(crate) const BLOCK: usize = 256;

/// The steps of conjugate gradients to expect without B, those for the error included. The probe of
/// the conditioning takes as many.
const EXPECTED_STEPS: f64 = 70.0;

/// One layer of random features under a gradient penalty.
#[derive(Clone, Copy, Debug)]
pub struct GradientPenalty {
    /// The weight scale and the biases.
    pub architecture: Architecture,
    pub(crate) gamma: f64,
    points: Option<usize>,
}

impl GradientPenalty {
    /// The one that a cell's keys describe, if any.
    pub(crate) fn of(keys: &KeyValues) -> Option<Self> {
        keys.is_set(&GRADIENT_PENALTY).then(|| Self {
            architecture: Architecture::of(keys),
            gamma: keys.or_default(&GRADIENT_PENALTY),
            points: keys.get(&PENALTY_POINTS).map(|m| m as usize),
        })
    }

    /// m, for a model of `n` samples.
    pub fn points(self, n: usize) -> usize {
        self.points.unwrap_or(n)
    }

    /// The cost of a system and of solving it for so many `labels`, with B `formed` or not.
    pub fn cost(self, Sizes { d, n, k, .. }: Sizes, labels: f64, formed: bool) -> Cost {
        let m = self.points(n as usize) as f64;
        let entries = k * (d + n + m + 2.0 * BLOCK as f64 + 20.0 + 3.0 * labels);
        let work = k * (n + m) * (2.0 * d + ACTIVATION_WORK) + Neurons::cost(d, k).work;
        let solving = match formed {
            true => Cost {
                bytes: Storage::<f64>::bytes(k, k) + Preconditioner::dense_bytes(n, k),
                work: k * k * (m + d + k / 3.0 + 2.0 * n + 500.0 * labels) + n * n * k,
            },
            false => Cost {
                bytes: Storage::<f64>::bytes(n + d, n + d) + 8.0 * (d * k + 512.0 * (n + d)),
                work: k
                    * ((n + d).powi(2)
                        + (labels + 1.0) * EXPECTED_STEPS * (4.0 * m * d + 40.0 * (n + d))),
            },
        };
        Cost::of_entries(entries, work).beside(solving)
    }

    /// The cost of one call of the fitted model, at `sizes.points` points.
    pub fn evaluation_cost(
        Sizes {
            d,
            k,
            points,
            outputs,
            ..
        }: Sizes,
    ) -> Cost {
        let piece = points.min(POINTS_AT_ONCE as f64) * (3.0 + outputs);
        let entries = k.min(1024.0) * (piece + d) + 2.0 * outputs * points * (d + 1.0);
        let work = k * points * (2.0 * d * (1.0 + outputs) + 2.0 * ACTIVATION_WORK);
        Cost::of_entries(entries, work)
    }
}
