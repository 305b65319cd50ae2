//! f(z) = θᵀaᴸ(z) + offset, on fixed layers.

use std::sync::Arc;

use faer::{Mat, MatRef};
use sharplaw_activation::Activation;
use sharplaw_core::{Cost, Error, Evaluation, Meter, Predictor, Pullback, Sizes};
use sharplaw_linalg::product;

use super::forward::{Forward, Stack, transposed_product};
use crate::architecture::{Architecture, Dense};
use crate::response::{evaluate_in_pieces, pull_back_in_pieces};

/// A linear function of the last hidden layer.
pub struct Readout {
    pub(crate) stack: Stack,
    /// k×C.
    pub(crate) theta: Mat<f64>,
    pub(crate) offsets: Vec<f64>,
}

impl Readout {
    /// The model with the coefficients `theta`, k×C, and an offset for each output.
    pub fn new(
        architecture: Architecture,
        layers: Arc<[Dense]>,
        activation: Arc<dyn Activation>,
        theta: Mat<f64>,
        offsets: Vec<f64>,
    ) -> Self {
        let stack = Stack {
            architecture,
            layers,
            activation,
        };
        Self::of(stack, theta, offsets)
    }

    pub(crate) fn of(stack: Stack, theta: Mat<f64>, offsets: Vec<f64>) -> Self {
        Self {
            stack,
            theta,
            offsets,
        }
    }

    /// The cost of one evaluation at `sizes.points` points, without the layers themselves.
    pub fn cost(architecture: Architecture, sizes: Sizes) -> Cost {
        let Sizes { d, k, outputs, .. } = sizes;
        let points = Stack::points_held(sizes, outputs);
        let forward_points = Stack::points_held(sizes, 1.0);
        let piece = Stack::forward_cost(
            architecture,
            Sizes {
                points: forward_points,
                ..sizes
            },
        );
        let entries = forward_points.max(outputs * points) * (k + k.max(d))
            + outputs * sizes.points * (d + 1.0);
        let backward = 2.0 * architecture.hidden_weights(d, k) * outputs * sizes.points;
        Cost {
            bytes: piece.bytes + 8.0 * entries,
            work: Stack::forward_cost(architecture, sizes).work + backward,
        }
    }

    fn values_of(&self, forward: &Forward) -> Vec<f64> {
        let sums = transposed_product(1.0, self.theta.as_ref(), forward.features().as_ref());
        let at = |t: usize| sums.col_as_slice(t).iter().zip(&self.offsets);
        let pairs = (0..sums.ncols()).flat_map(at);
        pairs.map(|(sum, offset)| sum + offset).collect()
    }
}

impl Predictor for Readout {
    fn outputs(&self) -> usize {
        self.theta.ncols()
    }

    fn evaluate(&self, z: MatRef<'_, f64>, meter: &dyn Meter) -> Result<Evaluation, Error> {
        let (k, outputs) = self.theta.shape();
        evaluate_in_pieces(z, outputs, Stack::points_at_once(k, outputs), |z| {
            let forward = self.stack.forward(z, meter)?;
            let seeds = Mat::from_fn(k, z.ncols() * outputs, |j, c| self.theta[(j, c % outputs)]);
            let gradients = self.stack.backward(&forward, seeds, meter)?;
            Ok(Evaluation::new(
                outputs,
                self.values_of(&forward),
                gradients,
            ))
        })
    }

    fn pull_back(
        &self,
        z: MatRef<'_, f64>,
        weights: MatRef<'_, f64>,
        meter: &dyn Meter,
    ) -> Result<Pullback, Error> {
        let step = Stack::points_at_once(self.stack.width(), 1);
        pull_back_in_pieces(z, weights, step, |z, weights| {
            let forward = self.stack.forward(z, meter)?;
            let seeds = product(self.theta.as_ref(), weights);
            Ok(Pullback {
                values: self.values_of(&forward),
                gradients: self.stack.backward(&forward, seeds, meter)?,
            })
        })
    }
}
