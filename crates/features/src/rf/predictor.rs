//! One fitted model, held as its neurons and θ.

use std::sync::Arc;

use faer::{Mat, MatRef};
use sharplaw_activation::{Activation, Order};
use sharplaw_core::{Error, Evaluation, Meter, Predictor};
use sharplaw_linalg::{column, dot, for_each_column, multiply_add, product};

use crate::fault::Faults;
use crate::hidden::Hidden;
use crate::neurons::Neurons;
use crate::response::{Fit, evaluate_in_pieces};

pub(super) struct Model {
    neurons: Neurons,
    activation: Arc<dyn Activation>,
    theta: Vec<f64>,
}

impl Model {
    pub fn new(hidden: &Hidden<f64>, fit: Fit<'_>, meter: &dyn Meter) -> Result<Self, Error> {
        let mut theta = Vec::with_capacity(fit.k);
        hidden.for_each_block(0..fit.k, meter, |block| {
            let columns = 0..block.h.ncols();
            theta.extend(columns.map(|j| dot(column(block.h, j), fit.alpha)));
            Ok(())
        })?;
        hidden.check(fit.alpha.len(), fit.k)?;
        Ok(Self {
            neurons: hidden.layer.neurons.clone(),
            activation: hidden.activation.clone(),
            theta,
        })
    }

    fn evaluate_piece(&self, z: MatRef<'_, f64>, meter: &dyn Meter) -> Result<Evaluation, Error> {
        let (d, points) = z.shape();
        let mut values = vec![0.0; points];
        let mut gradients = Mat::zeros(d, points);
        let faults = Faults::default();
        self.neurons
            .for_each_block(0..self.theta.len(), |first, w| {
                let theta = &self.theta[first..];
                let pre = product(w.transpose(), z);
                let at =
                    |order| faults.at_test_points(&*self.activation, order, first, pre.as_ref());
                let features = at(Order::Value);
                for (t, value) in values.iter_mut().enumerate() {
                    *value += dot(theta, features.col_as_slice(t));
                }
                let mut terms = at(Order::First);
                for_each_column(terms.as_mut(), |_, slopes| {
                    for (slope, theta) in slopes.iter_mut().zip(theta) {
                        *slope *= theta;
                    }
                });
                multiply_add(gradients.as_mut(), 1.0, w, terms.as_ref());
                meter.spend(4.0 * (d * w.ncols() * points) as f64)
            })?;
        faults.check(1, self.theta.len())?;
        Ok(Evaluation::scalar(values, gradients))
    }
}

impl Predictor for Model {
    fn evaluate(&self, z: MatRef<'_, f64>, meter: &dyn Meter) -> Result<Evaluation, Error> {
        evaluate_in_pieces(z, |z| self.evaluate_piece(z, meter))
    }
}
