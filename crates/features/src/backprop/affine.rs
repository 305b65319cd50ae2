//! One layer in training: u = (factor)·Pa + (factor)·b.

use faer::reborrow::ReborrowMut;
use faer::{Accum, MatMut, MatRef};
use sharplaw_linalg::{column, column_mut, for_each_column, multiply_in_strips};
use sharplaw_train::{Error, Optimiser, Parameters, Step};

use crate::architecture::Dense;
use crate::float::Float;

/// How a layer's parameters enter the model.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Factors {
    /// The factor on W.
    pub weights: f64,
    /// The factor on b.
    pub biases: f64,
    /// The optimiser moves P, which is this multiple of W.
    pub parametrization: f64,
}

pub(crate) struct Affine<T> {
    /// P, a neuron a row, so that the left factor of a forward product is by columns.
    weights: Parameters<T>,
    /// None if their factor is zero, since they then have no gradient.
    biases: Option<Parameters<T>>,
    factors: Factors,
}

impl<T: Float> Affine<T> {
    /// The layer `start`, which is frozen if it has no optimiser.
    pub fn new(start: &Dense, factors: Factors, optimiser: Option<Optimiser>) -> Self {
        let (inputs, neurons) = start.weights.shape();
        let weight = |j, i| factors.parametrization * start.weights[(i, j)];
        let biases = || Parameters::new((neurons, 1), |j, _| start.biases[j], optimiser);
        Self {
            weights: Parameters::new((neurons, inputs), weight, optimiser),
            biases: (factors.biases != 0.0).then(biases),
            factors,
        }
    }

    pub fn is_trained(&self) -> bool {
        self.weights.is_trained()
    }

    fn weight_factor(&self) -> f64 {
        self.factors.weights / self.factors.parametrization
    }

    /// Writes u for each column of `inputs`.
    pub fn forward(&self, inputs: MatRef<'_, T>, mut u: MatMut<'_, T>) {
        let weights = self.weights.view();
        multiply_in_strips(
            u.rb_mut(),
            Accum::Replace,
            self.weight_factor(),
            weights,
            inputs,
        );
        if let Some(biases) = &self.biases {
            let factor = T::round_from(self.factors.biases);
            for t in 0..u.ncols() {
                add_scaled(column_mut(u.rb_mut(), t), factor, column(biases.view(), 0));
            }
        }
    }

    /// Takes gradients in u to gradients in the inputs.
    pub fn backward(&self, delta: MatRef<'_, T>, accumulate: Accum, gradients: MatMut<'_, T>) {
        let transposed = self.weights.view().transpose();
        multiply_in_strips(
            gradients,
            accumulate,
            self.weight_factor(),
            transposed,
            delta,
        );
    }

    /// Sums the parameters' gradient over the columns of `inputs` and of `delta`, the gradients in
    /// u. Then takes `step`, if there is one.
    pub fn update(
        &mut self,
        inputs: MatRef<'_, T>,
        delta: MatRef<'_, T>,
        accumulate: Accum,
        step: Option<Step>,
    ) -> Result<(), Error> {
        let weight_factor = self.weight_factor();
        let of_weights = |first: usize, gradient: MatMut<'_, T>| {
            let inputs = inputs.subrows(first, gradient.ncols()).transpose();
            multiply_in_strips(gradient, accumulate, weight_factor, delta, inputs);
        };
        self.weights.update(of_weights, accumulate, step)?;

        let bias_factor = T::round_from(self.factors.biases);
        let of_biases = |_, gradient: MatMut<'_, T>| {
            let gradient = column_mut(gradient, 0);
            if accumulate == Accum::Replace {
                gradient.fill(T::ZERO);
            }
            for t in 0..delta.ncols() {
                add_scaled(gradient, bias_factor, column(delta, t));
            }
        };
        match &mut self.biases {
            Some(biases) => biases.update(of_biases, accumulate, step),
            None => Ok(()),
        }
    }

    /// Writes the layer as it now stands over a copy of `start`. Its movement is added in f64, so a
    /// weight that has not moved is the one that was drawn, to the last digit.
    pub fn write(&self, start: &Dense, trained: &mut Dense) {
        let scale = self.factors.parametrization;
        for_each_column(trained.weights.as_mut(), |j, neuron| {
            let pairs = neuron.iter_mut().zip(start.weights.col_as_slice(j));
            for (i, (weight, drawn)) in pairs.enumerate() {
                *weight = drawn + self.weights.movement(j, i, scale * drawn) / scale;
            }
        });
        if let Some(biases) = &self.biases {
            for (j, (bias, &drawn)) in trained.biases.iter_mut().zip(&start.biases).enumerate() {
                *bias = drawn + biases.movement(j, 0, drawn);
            }
        }
    }
}

/// y += scale·x. Inlined, it would lose the promise that the two do not overlap, and its vector code.
#[inline(never)]
fn add_scaled<T: Float>(y: &mut [T], scale: T, x: &[T]) {
    for (y, &x) in y.iter_mut().zip(x) {
        *y += scale * x;
    }
}
