//! A network with given layers, in f64.

use std::sync::Arc;

use faer::{Mat, MatRef};
use sharplaw_activation::Activation;
use sharplaw_core::{Array, Cost, Error, Evaluation, Meter, Predictor, Pullback, Sizes};
use sharplaw_linalg::{add_scaled, frobenius_norm, norm};

use crate::architecture::{Architecture, Dense};
use crate::backprop::fitted;
use crate::deep::Readout;

/// Every layer of g. Cheap to clone.
#[derive(Clone)]
pub(super) struct Layers {
    pub hidden: Arc<[Dense]>,
    pub output: Arc<Dense>,
}

impl Layers {
    /// The hidden layers, and then the output layer.
    pub fn iter(&self) -> impl Iterator<Item = &Dense> {
        self.hidden.iter().chain([&*self.output])
    }

    /// How far the weights are from those of `start`, as a share of the length of those.
    pub fn movement_from(&self, start: &Self) -> f64 {
        let mut moved = 0.0_f64;
        let mut length = 0.0_f64;
        for (now, start) in self.iter().zip(start.iter()) {
            for j in 0..now.weights.ncols() {
                let mut change = now.weights.col_as_slice(j).to_vec();
                add_scaled(&mut change, -1.0, start.weights.col_as_slice(j));
                moved = moved.hypot(norm(&change));
            }
            length = length.hypot(frobenius_norm(start.weights.as_ref()));
        }
        moved / length
    }
}

/// How f is made of its layers.
#[derive(Clone, Copy)]
pub(super) struct Design {
    pub architecture: Architecture,
    pub output_scale: f64,
    pub zero_start: bool,
}

impl Design {
    /// The cost of one call of the predictor, without its layers.
    pub fn evaluation_cost(self, sizes: Sizes) -> Cost {
        let one = Readout::cost(self.architecture, sizes);
        let held = Cost::of_entries(sizes.points * sizes.outputs * (sizes.d + 1.0), one.work);
        if self.zero_start {
            one.beside(held)
        } else {
            one
        }
    }

    /// s·g.
    fn readout(self, layers: &Layers, activation: &Arc<dyn Activation>) -> Readout {
        let Dense { weights, biases } = &*layers.output;
        let weight_factor = self.output_scale * self.architecture.weight_scale;
        let bias_factor = self.output_scale * self.architecture.bias;
        let theta = Mat::from_fn(weights.nrows(), weights.ncols(), |j, c| {
            weight_factor * weights[(j, c)]
        });
        let offsets = biases.iter().map(|bias| bias_factor * bias).collect();
        Readout::new(
            self.architecture,
            layers.hidden.clone(),
            activation.clone(),
            theta,
            offsets,
        )
    }
}

pub(super) struct Network {
    architecture: Architecture,
    drawn: Layers,
    trained: Layers,
    readout: Readout,
    /// What `zero_start` subtracts.
    start: Option<Readout>,
}

impl Network {
    pub fn new(
        design: Design,
        drawn: Layers,
        trained: Layers,
        activation: &Arc<dyn Activation>,
    ) -> Self {
        Self {
            architecture: design.architecture,
            readout: design.readout(&trained, activation),
            start: design
                .zero_start
                .then(|| design.readout(&drawn, activation)),
            drawn,
            trained,
        }
    }
}

impl Predictor for Network {
    fn outputs(&self) -> usize {
        self.readout.outputs()
    }

    fn evaluate(&self, z: MatRef<'_, f64>, meter: &dyn Meter) -> Result<Evaluation, Error> {
        let mut evaluation = self.readout.evaluate(z, meter)?;
        if let Some(start) = &self.start {
            let at_start = start.evaluate(z, meter)?;
            add_scaled(&mut evaluation.values, -1.0, &at_start.values);
            subtract(&mut evaluation.gradients, &at_start.gradients);
        }
        Ok(evaluation)
    }

    fn values(&self, z: MatRef<'_, f64>, meter: &dyn Meter) -> Result<Vec<f64>, Error> {
        let mut values = fitted(&self.readout, z, meter)?;
        if let Some(start) = &self.start {
            add_scaled(&mut values, -1.0, &fitted(start, z, meter)?);
        }
        Ok(values)
    }

    fn pull_back(
        &self,
        z: MatRef<'_, f64>,
        weights: MatRef<'_, f64>,
        meter: &dyn Meter,
    ) -> Result<Pullback, Error> {
        let mut pullback = self.readout.pull_back(z, weights, meter)?;
        if let Some(start) = &self.start {
            let at_start = start.pull_back(z, weights, meter)?;
            add_scaled(&mut pullback.values, -1.0, &at_start.values);
            subtract(&mut pullback.gradients, &at_start.gradients);
        }
        Ok(pullback)
    }

    fn arrays(&self) -> Vec<Array<'_>> {
        let named = [(&self.drawn, ""), (&self.trained, "_trained")];
        let arrays = named.into_iter().flat_map(|(layers, suffix)| {
            self.architecture
                .arrays(&layers.hidden, Some(&layers.output), suffix)
        });
        arrays.collect()
    }
}

fn subtract(a: &mut Mat<f64>, b: &Mat<f64>) {
    for j in 0..a.ncols() {
        add_scaled(a.col_as_slice_mut(j), -1.0, b.col_as_slice(j));
    }
}
