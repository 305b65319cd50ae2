//! The network's derivative along a change of its parameters, and the input gradient of that.

use faer::{Mat, MatRef};
use sharplaw_activation::Order;
use sharplaw_core::{Error, Evaluation, Meter};
use sharplaw_data::Key;
use sharplaw_linalg::{add_scaled, for_each_column, multiply_add};

use crate::architecture::Dense;
use crate::deep::{Forward, Stack, multiply_entries};

/// The network as it is drawn. Layers count from 0 here, and layer L is the output.
#[derive(Clone)]
pub(super) struct Network {
    pub stack: Stack,
    pub streams: Key,
    /// The first output's weights, k×1.
    readout: Mat<f64>,
}

/// The network at a batch of points.
pub(super) struct State<'a> {
    z: MatRef<'a, f64>,
    pub forward: Forward,
    /// ∂g/∂a for each hidden layer.
    pulls: Vec<Mat<f64>>,
    /// ∂g/∂u for each layer, the output included.
    pub deltas: Vec<Mat<f64>>,
}

impl State<'_> {
    /// The inputs of a layer.
    pub fn inputs(&self, layer: usize) -> MatRef<'_, f64> {
        match layer {
            0 => self.z,
            _ => self.forward.activations[layer - 1].as_ref(),
        }
    }
}

/// Changes of the parameters. Each point of a state has the same number of them, in consecutive
/// columns.
pub(super) trait Directions {
    /// What the change of a layer's own parameters adds to its pre-activations.
    fn push(&self, layer: usize, inputs: MatRef<'_, f64>) -> Mat<f64>;

    /// The change of a layer's weights, transposed, times δ.
    fn pull(&self, layer: usize, delta: MatRef<'_, f64>) -> Mat<f64>;
}

impl Network {
    pub fn new(stack: Stack, streams: Key) -> Self {
        Self {
            readout: Dense::output(streams, stack.width(), 1).weights,
            stack,
            streams,
        }
    }

    /// σ_w²/m and σ_b², the factors of a layer's term of K.
    pub fn variances(&self, inputs: usize) -> (f64, f64) {
        let architecture = self.stack.architecture;
        let of_weights = architecture.weight_scale.powi(2) / inputs as f64;
        (of_weights, architecture.bias.powi(2))
    }

    pub fn state<'a>(&self, z: MatRef<'a, f64>, meter: &dyn Meter) -> Result<State<'a>, Error> {
        let forward = self.stack.forward(z, meter)?;
        let (k, points) = forward.features().shape();
        let scale = self.stack.architecture.weight_scale;
        let mut pulls = vec![Mat::from_fn(k, points, |j, _| scale * self.readout[(j, 0)])];
        let mut deltas = vec![Mat::full(1, points, 1.0)];
        for (layer, slopes) in forward.slopes.iter().enumerate().rev() {
            let mut delta = pulls[0].clone();
            multiply_entries(&mut delta, slopes);
            if layer > 0 {
                pulls.insert(0, self.stack.to_inputs(layer, &delta));
                meter.spend(2.0 * (k * k * points) as f64)?;
            }
            deltas.insert(0, delta);
        }
        Ok(State {
            z,
            forward,
            pulls,
            deltas,
        })
    }

    /// φ″(u)∘∂g/∂a for each hidden layer: how δ answers a change of u.
    pub fn curvatures(&self, state: &State<'_>) -> Result<Vec<Mat<f64>>, Error> {
        let curvature = |(u, pull): (&Mat<f64>, &Mat<f64>)| {
            let mut curvature = self.stack.activate(Order::Second, u)?;
            multiply_entries(&mut curvature, pull);
            Ok(curvature)
        };
        let layers = state.forward.preactivations.iter().zip(&state.pulls);
        layers.map(curvature).collect()
    }

    /// The derivative of g along each direction, by a forward pass, and its input gradient, by a
    /// backward pass through that one.
    pub fn differentiate(
        &self,
        state: &State<'_>,
        curvatures: &[Mat<f64>],
        directions: &dyn Directions,
        meter: &dyn Meter,
    ) -> Result<Evaluation, Error> {
        let Stack { layers, .. } = &self.stack;
        let scale = self.stack.architecture.weight_scale;
        let mut changes = vec![directions.push(0, state.inputs(0))];
        for layer in 1..=layers.len() {
            let mut below = changes[layer - 1].clone();
            multiply_entries(&mut below, &state.forward.slopes[layer - 1]);
            let weights = layers.get(layer).map_or(&self.readout, |own| &own.weights);
            let mut change = directions.push(layer, state.inputs(layer));
            multiply_add(change.as_mut(), scale, weights.transpose(), below.as_ref());
            meter.spend(4.0 * (weights.nrows() * weights.ncols() * below.ncols()) as f64)?;
            changes.push(change);
        }
        let output = changes.pop().expect("an output layer");
        let values = output.row(0).iter().copied().collect();

        let mut gradients = directions.pull(layers.len(), state.deltas[layers.len()].as_ref());
        for (layer, mut change) in changes.into_iter().enumerate().rev() {
            multiply_entries(&mut gradients, &state.forward.slopes[layer]);
            multiply_entries(&mut change, &curvatures[layer]);
            for_each_column(gradients.as_mut(), |j, sums| {
                add_scaled(sums, 1.0, change.col_as_slice(j));
            });
            let weights = layers[layer].weights.as_ref();
            let mut below = directions.pull(layer, state.deltas[layer].as_ref());
            multiply_add(below.as_mut(), scale, weights, gradients.as_ref());
            meter.spend(4.0 * (weights.nrows() * weights.ncols() * below.ncols()) as f64)?;
            gradients = below;
        }
        Ok(Evaluation::scalar(values, gradients))
    }
}
