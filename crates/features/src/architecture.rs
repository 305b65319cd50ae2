//! The layers of a deep model, as a seed draws them.
//!
//! uˡ = σ_w·Wˡaˡ⁻¹ + σ_b·bˡ and aˡ = φ(uˡ), with a⁰ = x. Each neuron after the first layer has its own
//! stream of unit normals, so a narrower layer is a leading block of a wider one, rescaled.

use faer::{Mat, MatRef};
use sharplaw_core::{Array, Cost, KeyValues, Sizes};
use sharplaw_data::{Key, Purpose, fill_normal};
use sharplaw_linalg::{for_each_column, product};

use crate::keys::{BIAS, DEPTH, WEIGHT_SCALE};
use crate::neurons::Neurons;

/// The shape of a model, but for its width.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Architecture {
    /// The hidden layers, L.
    pub depth: usize,
    /// σ_w.
    pub weight_scale: f64,
    /// σ_b.
    pub bias: f64,
}

/// One layer, without σ_w and σ_b.
#[derive(Clone, Debug, PartialEq)]
pub struct Dense {
    /// A neuron a column, drawn from N(0, 1/m) for m inputs.
    pub weights: Mat<f64>,
    /// Drawn from N(0, 1).
    pub biases: Vec<f64>,
}

/// The stream of neuron `j` of a layer. Hidden layers count from 1, and the output layer is 0.
fn stream_of(layer: usize, j: usize) -> u64 {
    (layer as u64) << 40 | j as u64
}

/// The bias of a neuron, as it is drawn.
fn draw_bias(streams: Key, layer: usize, j: usize) -> f64 {
    let mut bias = [0.0];
    fill_normal(streams, Purpose::Bias, stream_of(layer, j), &mut bias);
    bias[0]
}

impl Dense {
    fn new(streams: Key, layer: usize, weights: Mat<f64>) -> Self {
        let biases = (0..weights.ncols()).map(|j| draw_bias(streams, layer, j));
        Self {
            biases: biases.collect(),
            weights,
        }
    }

    fn draw(streams: Key, purpose: Purpose, layer: usize, inputs: usize, neurons: usize) -> Self {
        let deviation = (inputs as f64).sqrt().recip();
        let mut weights = Mat::zeros(inputs, neurons);
        for_each_column(weights.as_mut(), |j, neuron| {
            fill_normal(streams, purpose, stream_of(layer, j), neuron);
            neuron.iter_mut().for_each(|weight| *weight *= deviation);
        });
        Self::new(streams, layer, weights)
    }

    /// The output layer V and c, on `k` neurons.
    pub fn output(streams: Key, k: usize, outputs: usize) -> Self {
        Self::draw(streams, Purpose::Output, 0, k, outputs)
    }

    fn arrays(&self, [weights, biases]: [String; 2]) -> [Array<'_>; 2] {
        [
            Array::of_columns(weights, self.weights.as_ref()),
            Array::vector(biases, &self.biases),
        ]
    }
}

impl Architecture {
    /// That of the paper's models.
    pub const PLAIN: Self = Self {
        depth: 1,
        weight_scale: 1.0,
        bias: 0.0,
    };

    /// The one that a cell's keys describe.
    pub fn of(keys: &KeyValues) -> Self {
        Self {
            depth: keys.or_default(&DEPTH) as usize,
            weight_scale: keys.or_default(&WEIGHT_SCALE),
            bias: keys.or_default(&BIAS),
        }
    }

    /// The first layer alone, with σ_w and σ_b applied.
    pub fn first_layer(self, drawn: &Neurons, streams: Key) -> Neurons {
        let mut neurons = drawn.clone();
        if self.weight_scale != 1.0 {
            neurons = neurons.scaled(self.weight_scale);
        }
        if self.bias != 0.0 {
            neurons = neurons.with_biases(move |j| self.bias * draw_bias(streams, 1, j));
        }
        neurons
    }

    /// Whether `save` writes its layers one by one, since W alone does not give them.
    pub fn has_more_than_weights(self) -> bool {
        self.depth > 1 || self.bias != 0.0
    }

    /// The hidden layers, of `k` neurons each. `first` gives the weights of the first.
    pub fn hidden_layers(self, first: &Neurons, streams: Key, k: usize) -> Vec<Dense> {
        let later = (2..=self.depth).map(|layer| Dense::draw(streams, Purpose::Layer, layer, k, k));
        let first = Dense::new(streams, 1, first.matrix(k));
        std::iter::once(first).chain(later).collect()
    }

    /// The weights in the hidden layers.
    pub fn hidden_weights(self, d: f64, k: f64) -> f64 {
        match self.depth {
            1 => d * k,
            depth => d * k + (depth - 1) as f64 * k * k,
        }
    }

    /// The weights of a network with an output layer, and its biases if they count.
    pub fn parameters(self, Sizes { d, k, outputs, .. }: Sizes) -> f64 {
        let weights = self.hidden_weights(d, k) + outputs * k;
        match self.bias == 0.0 {
            true => weights,
            false => weights + self.depth as f64 * k + outputs,
        }
    }

    /// The cost of drawing and holding the hidden layers.
    pub fn cost(self, Sizes { d, k, .. }: Sizes) -> Cost {
        Neurons::cost(self.hidden_weights(d, k) / k + self.depth as f64, k)
    }

    /// σ_w·Wa + σ_b·b for each column a of `inputs`.
    pub fn preactivate(self, layer: &Dense, inputs: MatRef<'_, f64>) -> Mat<f64> {
        let mut preactivations = product(layer.weights.transpose(), inputs);
        for_each_column(preactivations.as_mut(), |_, sums| {
            for (sum, bias) in sums.iter_mut().zip(&layer.biases) {
                *sum = self.weight_scale * *sum + self.bias * bias;
            }
        });
        preactivations
    }

    /// The names under which `save` writes the layers, each followed by `suffix`.
    pub fn array_names(self, has_output_layer: bool, suffix: &str) -> Vec<[String; 2]> {
        let hidden = (1..=self.depth).map(|l| [format!("W{l}{suffix}"), format!("b{l}{suffix}")]);
        let output = has_output_layer.then(|| [format!("V{suffix}"), format!("c{suffix}")]);
        hidden.chain(output).collect()
    }

    /// The layers under those names.
    pub fn arrays<'a>(
        self,
        hidden: &'a [Dense],
        output: Option<&'a Dense>,
        suffix: &str,
    ) -> Vec<Array<'a>> {
        let names = self.array_names(output.is_some(), suffix);
        let layers = hidden.iter().chain(output).zip(names);
        layers
            .flat_map(|(layer, names)| layer.arrays(names))
            .collect()
    }
}
