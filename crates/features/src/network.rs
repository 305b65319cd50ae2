//! The two-layer network f(z) = s·Σ_j [φ(w¹_j·z) − φ(w²_j·z)], whose halves both start at W.
//!
//! A gradient step moves each neuron within the span of the training points, so the weights are
//! held as W + XC. With few samples a step then needs XᵀX alone.

use faer::{Mat, MatRef};
use sharplaw_activation::{Activation, Order};
use sharplaw_linalg::{
    add_scaled, column, for_each_column, frobenius_norm, gram, multiply_add, product,
};

use crate::fault::Faults;
use crate::{Error, Fault, Inputs, Response};

/// The weights of a network, as C, with its pre-activations and outputs on the training points.
/// The first k columns are the positive half.
pub struct Weights {
    moves: Mat<f64>,
    preactivations: Mat<f64>,
    /// f at the training points.
    pub outputs: Vec<f64>,
}

/// The direction of steepest descent, as a change of C and of the pre-activations.
pub struct Direction(Mat<f64>, Mat<f64>);

/// A network's fixed parts.
pub struct Network<'a> {
    inputs: Inputs<'a>,
    activation: &'a dyn Activation,
    scale: f64,
    /// The starting weights of both halves, d×2k.
    start: Mat<f64>,
    inner: Option<Mat<f64>>,
}

impl<'a> Network<'a> {
    /// A network of 2k neurons with output scale `scale`, to be trained on all of `inputs.x`.
    pub fn new(inputs: Inputs<'a>, activation: &'a dyn Activation, k: usize, scale: f64) -> Self {
        let (d, n) = inputs.x.shape();
        let mut start = Mat::zeros(d, 2 * k);
        inputs.draw(0, start.get_mut(.., ..k));
        inputs.draw(0, start.get_mut(.., k..));
        Self {
            inputs,
            activation,
            scale,
            start,
            inner: (n < 2 * d).then(|| gram(inputs.x)),
        }
    }

    /// The weights before training.
    pub fn untrained(&self) -> Result<Weights, Fault> {
        let preactivations = product(self.inputs.x.transpose(), self.start.as_ref());
        self.weights(
            Mat::zeros(preactivations.nrows(), preactivations.ncols()),
            preactivations,
        )
    }

    /// The descent direction of ½‖f − y‖², given y − f.
    pub fn direction(&self, weights: &Weights, gap: &[f64]) -> Result<Direction, Error> {
        let mut moves = self
            .apply(Order::First, weights.preactivations.as_ref())
            .map_err(Error::Fault)?;
        for_each_column(moves.as_mut(), |j, slopes| {
            let sign = self.output_weight(j);
            slopes
                .iter_mut()
                .zip(gap)
                .for_each(|(slope, gap)| *slope *= sign * gap);
        });
        let (x, (d, n)) = (self.inputs.x, self.inputs.x.shape());
        let change = match &self.inner {
            Some(inner) => product(inner.as_ref(), moves.as_ref()),
            None => product(x.transpose(), product(x, moves.as_ref()).as_ref()),
        };
        self.inputs
            .spend(2.0 * (n * n.min(2 * d) * moves.ncols()) as f64)?;
        Ok(Direction(moves, change))
    }

    /// The weights after a step of the given rate.
    pub fn step(
        &self,
        weights: &Weights,
        direction: &Direction,
        rate: f64,
    ) -> Result<Weights, Fault> {
        let advance = |from: &Mat<f64>, along: &Mat<f64>| {
            let mut to = from.clone();
            for_each_column(to.as_mut(), |j, to| {
                add_scaled(to, rate, along.col_as_slice(j))
            });
            to
        };
        self.weights(
            advance(&weights.moves, &direction.0),
            advance(&weights.preactivations, &direction.1),
        )
    }

    /// The tangent kernel at `weights` times a vector.
    pub fn tangent_times(&self, weights: &Weights, vector: &[f64]) -> Result<Vec<f64>, Error> {
        let Direction(_, mut change) = self.direction(weights, vector)?;
        let slopes = self
            .apply(Order::First, weights.preactivations.as_ref())
            .map_err(Error::Fault)?;
        for_each_column(change.as_mut(), |j, change| {
            change
                .iter_mut()
                .zip(slopes.col_as_slice(j))
                .for_each(|(c, s)| *c *= s)
        });
        Ok(self.readout(change.as_ref()))
    }

    /// The neurons, d×2k, and how far they moved as a share of their starting length.
    pub fn neurons(&self, weights: &Weights) -> (Mat<f64>, f64) {
        let moved = frobenius_norm(product(self.inputs.x, weights.moves.as_ref()).as_ref());
        let mut neurons = self.start.clone();
        multiply_add(neurons.as_mut(), 1.0, self.inputs.x, weights.moves.as_ref());
        (neurons, moved / frobenius_norm(self.start.as_ref()))
    }

    /// The response at the points `z` of the network with these neurons.
    pub fn respond(&self, neurons: MatRef<'_, f64>, z: MatRef<'_, f64>) -> Result<Response, Fault> {
        let pre = product(z.transpose(), neurons);
        let values = self.readout(self.apply(Order::Value, pre.as_ref())?.as_ref());
        let mut slopes = self.apply(Order::First, pre.as_ref())?;
        for_each_column(slopes.as_mut(), |j, slopes| {
            slopes
                .iter_mut()
                .for_each(|slope| *slope *= self.output_weight(j))
        });
        Ok(Response::new(values, product(neurons, slopes.transpose())))
    }

    fn output_weight(&self, neuron: usize) -> f64 {
        if 2 * neuron < self.start.ncols() {
            self.scale
        } else {
            -self.scale
        }
    }

    fn weights(&self, moves: Mat<f64>, preactivations: Mat<f64>) -> Result<Weights, Fault> {
        let outputs = self.readout(self.apply(Order::Value, preactivations.as_ref())?.as_ref());
        Ok(Weights {
            moves,
            preactivations,
            outputs,
        })
    }

    /// Each neuron is first set against its twin, which nearly cancels it in a lazy network.
    fn readout(&self, hidden: MatRef<'_, f64>) -> Vec<f64> {
        let k = hidden.ncols() / 2;
        let mut outputs = vec![0.0; hidden.nrows()];
        for j in 0..k {
            let pairs = column(hidden, j).iter().zip(column(hidden, k + j));
            outputs
                .iter_mut()
                .zip(pairs)
                .for_each(|(out, (plus, minus))| *out += self.scale * (plus - minus));
        }
        outputs
    }

    fn apply(&self, order: Order, x: MatRef<'_, f64>) -> Result<Mat<f64>, Fault> {
        let faults = Faults::default();
        let values = faults.at_test_points(self.activation, order, 0, x);
        faults.check(1, usize::MAX).map(|()| values)
    }
}
