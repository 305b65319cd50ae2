//! The network's weights during training.
//!
//! A gradient step moves each neuron within the span of the training points, so the weights are
//! held as W + XC. With few samples a step then needs XᵀX alone.

use std::sync::Arc;

use faer::{Mat, MatRef};
use sharplaw_activation::Order;
use sharplaw_core::{Error, Meter};
use sharplaw_linalg::{add_scaled, for_each_column, frobenius_norm, gram, multiply_add, product};
use sharplaw_train::LeastSquares;

use super::predictor::Model;
use crate::trainer::TrainingSet;

/// C and the pre-activations on the training points, or a change of both.
pub(crate) struct Coordinates {
    moves: Mat<f64>,
    preactivations: Mat<f64>,
}

pub(crate) struct Weights {
    at: Coordinates,
    /// f at the training points.
    pub outputs: Vec<f64>,
}

/// The squared loss on the training points, as a function of the weights.
pub(crate) struct Objective<'a> {
    x: MatRef<'a, f64>,
    start: Model,
    gram: Option<Mat<f64>>,
    meter: &'a dyn Meter,
}

impl<'a> Objective<'a> {
    pub fn new(set: &'a TrainingSet<'_>, output_scale: f64, meter: &'a dyn Meter) -> Self {
        let x = set.points.x();
        let (d, n) = x.shape();
        let mut neurons = Mat::zeros(d, 2 * set.k);
        set.neurons.draw(0, neurons.get_mut(.., ..set.k));
        set.neurons.draw(0, neurons.get_mut(.., set.k..));
        Self {
            x,
            start: Model {
                neurons: Arc::new(neurons),
                activation: set.activation.clone(),
                output_scale,
            },
            gram: (n < 2 * d).then(|| gram(x)),
            meter,
        }
    }

    /// The weights before training.
    pub fn untrained(&self) -> Result<Weights, Error> {
        let preactivations = product(self.x.transpose(), (*self.start.neurons).as_ref());
        self.weights(Coordinates {
            moves: Mat::zeros(preactivations.nrows(), preactivations.ncols()),
            preactivations,
        })
    }

    /// The network with these weights, and how far they moved as a share of their starting length.
    pub fn model(&self, weights: &Weights) -> (Model, f64) {
        let moves = weights.at.moves.as_ref();
        let moved = frobenius_norm(product(self.x, moves).as_ref());
        let mut neurons = Mat::clone(&self.start.neurons);
        let movement = moved / frobenius_norm(neurons.as_ref());
        multiply_add(neurons.as_mut(), 1.0, self.x, moves);
        let model = Model {
            neurons: Arc::new(neurons),
            activation: self.start.activation.clone(),
            output_scale: self.start.output_scale,
        };
        (model, movement)
    }

    fn slopes(&self, weights: &Weights) -> Result<Mat<f64>, Error> {
        self.start
            .activate(Order::First, weights.at.preactivations.as_ref())
    }

    fn weights(&self, at: Coordinates) -> Result<Weights, Error> {
        let hidden = self
            .start
            .activate(Order::Value, at.preactivations.as_ref())?;
        let outputs = self.start.readout(hidden.as_ref());
        Ok(Weights { at, outputs })
    }
}

impl LeastSquares for Objective<'_> {
    type Weights = Weights;
    type Direction = Coordinates;

    fn outputs<'w>(&self, weights: &'w Weights) -> &'w [f64] {
        &weights.outputs
    }

    fn direction(&self, weights: &Weights, residual: &[f64]) -> Result<Coordinates, Error> {
        let mut moves = self.slopes(weights)?;
        for_each_column(moves.as_mut(), |j, slopes| {
            let weight = self.start.output_weight(j);
            for (slope, residual) in slopes.iter_mut().zip(residual) {
                *slope *= weight * residual;
            }
        });
        let preactivations = match &self.gram {
            Some(gram) => product(gram.as_ref(), moves.as_ref()),
            None => product(self.x.transpose(), product(self.x, moves.as_ref()).as_ref()),
        };
        let (d, n) = self.x.shape();
        self.meter
            .spend(2.0 * (n * n.min(2 * d) * moves.ncols()) as f64)?;
        Ok(Coordinates {
            moves,
            preactivations,
        })
    }

    fn step(
        &self,
        weights: &Weights,
        direction: &Coordinates,
        rate: f64,
    ) -> Result<Weights, Error> {
        let advance = |from: &Mat<f64>, along: &Mat<f64>| {
            let mut to = from.clone();
            for_each_column(to.as_mut(), |j, to| {
                add_scaled(to, rate, along.col_as_slice(j))
            });
            to
        };
        self.weights(Coordinates {
            moves: advance(&weights.at.moves, &direction.moves),
            preactivations: advance(&weights.at.preactivations, &direction.preactivations),
        })
    }

    fn tangent_times(&self, weights: &Weights, vector: &[f64]) -> Result<Vec<f64>, Error> {
        let mut changes = self.direction(weights, vector)?.preactivations;
        let slopes = self.slopes(weights)?;
        for_each_column(changes.as_mut(), |j, changes| {
            for (change, slope) in changes.iter_mut().zip(slopes.col_as_slice(j)) {
                *change *= slope;
            }
        });
        Ok(self.start.readout(changes.as_ref()))
    }
}
