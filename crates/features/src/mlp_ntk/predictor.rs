//! One fitted model, held as θ = Φᵀα: a change of the network's parameters for each output.

use faer::{Mat, MatRef};
use sharplaw_core::{Array, Error, Evaluation, Meter, Predictor};
use sharplaw_linalg::{add_scaled, for_each_column, product};

use super::network::{Directions, Network};
use crate::architecture::Dense;
use crate::deep::{Stack, transposed_product};
use crate::response::{evaluate_in_pieces, points_at_once};

/// A change of each layer, with σ_w and σ_b applied.
pub(super) struct Change(pub Vec<Dense>);

impl Directions for Change {
    fn push(&self, layer: usize, inputs: MatRef<'_, f64>) -> Mat<f64> {
        let Dense { weights, biases } = &self.0[layer];
        let mut sums = transposed_product(1.0, weights.as_ref(), inputs);
        for_each_column(sums.as_mut(), |_, sums| add_scaled(sums, 1.0, biases));
        sums
    }

    fn pull(&self, layer: usize, delta: MatRef<'_, f64>) -> Mat<f64> {
        product(self.0[layer].weights.as_ref(), delta)
    }
}

pub(super) struct Model {
    network: Network,
    changes: Vec<Change>,
    /// As it is drawn, for `save`. Only its first output is in the features.
    output_layer: Dense,
}

impl Model {
    pub fn new(network: Network, changes: Vec<Change>) -> Self {
        Self {
            output_layer: Dense::output(network.streams, network.stack.width(), changes.len()),
            network,
            changes,
        }
    }
}

impl Predictor for Model {
    fn outputs(&self) -> usize {
        self.changes.len()
    }

    fn evaluate(&self, z: MatRef<'_, f64>, meter: &dyn Meter) -> Result<Evaluation, Error> {
        let network = &self.network;
        let step =
            Stack::points_at_once(network.stack.width(), 1).min(points_at_once(self.outputs()));
        evaluate_in_pieces(z, self.outputs(), step, |z| {
            let state = network.state(z, meter)?;
            let curvatures = network.curvatures(&state)?;
            let output =
                |change: &Change| network.differentiate(&state, &curvatures, change, meter);
            let outputs: Result<_, _> = self.changes.iter().map(output).collect();
            Ok(Evaluation::stack(outputs?))
        })
    }

    fn arrays(&self) -> Vec<Array<'_>> {
        let stack = &self.network.stack;
        let output_layer = Some(&self.output_layer);
        stack.architecture.arrays(&stack.layers, output_layer, "")
    }
}
