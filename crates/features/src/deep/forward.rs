//! The hidden layers at a batch of points.

use std::sync::Arc;

use faer::{Mat, MatRef};
use sharplaw_activation::{Activation, Order};
use sharplaw_core::{Cost, Error, Meter, Sizes};
use sharplaw_linalg::{column, for_each_column, frobenius_norm, multiply_add};

use crate::architecture::{Architecture, Dense};
use crate::fault::{ACTIVATION_WORK, Faults};
use crate::response::points_at_once;
use crate::whole::KernelInputs;

/// The entries of a layer in one pass. The allocator keeps freed buffers of up to 32 MiB, so these are small.
const PIECE_ENTRIES: usize = 1 << 18;

/// Fewer columns than this would leave a product waiting for its weights.
const LEAST_COLUMNS: usize = 64;

/// Hidden layers with fixed weights. Cheap to clone.
#[derive(Clone)]
pub(crate) struct Stack {
    pub architecture: Architecture,
    pub layers: Arc<[Dense]>,
    pub activation: Arc<dyn Activation>,
}

/// What each layer holds at a batch of points, k×T.
pub(crate) struct Forward {
    /// u.
    pub preactivations: Vec<Mat<f64>>,
    /// φ(u).
    pub activations: Vec<Mat<f64>>,
    /// φ′(u).
    pub slopes: Vec<Mat<f64>>,
}

impl Stack {
    /// The points in one pass through layers of `k` neurons, with so many columns for each.
    pub fn points_at_once(k: usize, columns: usize) -> usize {
        let points = (PIECE_ENTRIES / (k * columns).max(1)).max(LEAST_COLUMNS.div_ceil(columns));
        points.min(points_at_once(columns))
    }

    /// Those of `sizes.points` whose buffers take memory at once, the freed ones included.
    pub fn points_held(sizes: Sizes, columns: f64) -> f64 {
        let piece = Self::points_at_once(sizes.k as usize, columns as usize);
        sizes.points.min(2.0 * piece as f64)
    }

    /// The layers of a trial.
    pub fn draw(architecture: Architecture, inputs: &KernelInputs<'_>) -> Self {
        let layers = architecture.hidden_layers(inputs.neurons, inputs.streams, inputs.k);
        Self {
            architecture,
            layers: layers.into(),
            activation: inputs.activation.function.clone(),
        }
    }

    /// The cost of [`Stack::forward`] at `sizes.points` points.
    pub fn forward_cost(architecture: Architecture, Sizes { d, k, points, .. }: Sizes) -> Cost {
        let units = architecture.depth as f64 * k * points;
        let products = 2.0 * architecture.hidden_weights(d, k) * points;
        Cost::of_entries(3.0 * units, products + 2.0 * ACTIVATION_WORK * units)
    }

    /// The neurons of each layer.
    pub fn width(&self) -> usize {
        self.layers[0].biases.len()
    }

    /// A derivative of φ at each entry.
    pub fn activate(&self, order: Order, u: &Mat<f64>) -> Result<Mat<f64>, Error> {
        let faults = Faults::default();
        let values = faults.at_test_points(&*self.activation, order, 0, u.as_ref());
        faults.check(1, usize::MAX)?;
        Ok(values)
    }

    /// Every layer at the columns of `z`.
    pub fn forward(&self, z: MatRef<'_, f64>, meter: &dyn Meter) -> Result<Forward, Error> {
        let mut forward = Forward {
            preactivations: Vec::new(),
            activations: Vec::new(),
            slopes: Vec::new(),
        };
        for layer in self.layers.iter() {
            let inputs = forward.activations.last().map_or(z, Mat::as_ref);
            meter.spend(2.0 * (inputs.nrows() * self.width() * z.ncols()) as f64)?;
            let u = self.architecture.preactivate(layer, inputs);
            forward.activations.push(self.activate(Order::Value, &u)?);
            forward.slopes.push(self.activate(Order::First, &u)?);
            forward.preactivations.push(u);
        }
        Ok(forward)
    }

    /// σ_w·Wᵀδ: takes gradients in a layer's pre-activations to gradients in its inputs.
    pub fn to_inputs(&self, layer: usize, delta: &Mat<f64>) -> Mat<f64> {
        let weights = self.layers[layer].weights.as_ref();
        let mut result = Mat::zeros(weights.nrows(), delta.ncols());
        let scale = self.architecture.weight_scale;
        multiply_add(result.as_mut(), scale, weights, delta.as_ref());
        result
    }

    /// Takes gradients in the last layer's activations to gradients in the points. Each point has
    /// the same number of consecutive columns.
    pub fn backward(
        &self,
        forward: &Forward,
        mut gradients: Mat<f64>,
        meter: &dyn Meter,
    ) -> Result<Mat<f64>, Error> {
        for (layer, slopes) in forward.slopes.iter().enumerate().rev() {
            multiply_entries(&mut gradients, slopes);
            gradients = self.to_inputs(layer, &gradients);
            meter.spend(2.0 * (gradients.nrows() * self.width() * gradients.ncols()) as f64)?;
        }
        Ok(gradients)
    }
}

impl Forward {
    /// The last layer's activations.
    pub fn features(&self) -> &Mat<f64> {
        self.activations.last().expect("a depth of one or more")
    }

    /// The relative rounding error of the last layer. Each layer adds its own, and passes on that of
    /// its inputs at its mean gain, which grows without bound in a chaotic network.
    pub fn rounding(&self, weight_scale: f64) -> f64 {
        let size = |entries: &Mat<f64>| {
            frobenius_norm(entries.as_ref()) / ((entries.nrows() * entries.ncols()) as f64).sqrt()
        };
        let mut error = 0.0_f64;
        for (layer, activations) in self.activations.iter().enumerate() {
            let of_sums = f64::EPSILON * size(&self.preactivations[layer]);
            let of_inputs = (weight_scale * error).hypot(of_sums);
            error = (size(&self.slopes[layer]) * of_inputs).hypot(f64::EPSILON * size(activations));
        }
        error / size(self.features()).max(f64::MIN_POSITIVE)
    }
}

/// a ← a∘b, where a column of b serves as many consecutive columns of a as it must.
pub(crate) fn multiply_entries(a: &mut Mat<f64>, b: &Mat<f64>) {
    let repeats = a.ncols() / b.ncols().max(1);
    for_each_column(a.as_mut(), |j, entries| {
        for (entry, factor) in entries.iter_mut().zip(column(b.as_ref(), j / repeats)) {
            *entry *= factor;
        }
    });
}

/// The matrix that has these columns.
pub(crate) fn columns_of(vectors: &[&[f64]]) -> Mat<f64> {
    Mat::from_fn(vectors[0].len(), vectors.len(), |i, c| vectors[c][i])
}

/// scale·aᵀb.
pub(crate) fn transposed_product(scale: f64, a: MatRef<'_, f64>, b: MatRef<'_, f64>) -> Mat<f64> {
    let mut result = Mat::zeros(a.ncols(), b.ncols());
    multiply_add(result.as_mut(), scale, a.transpose(), b);
    result
}
