//! One fitted model of one layer, held as its neurons and θ.

use std::sync::Arc;

use faer::{Mat, MatRef};
use sharplaw_activation::{Activation, Order};
use sharplaw_core::{Array, Error, Evaluation, Meter, Predictor, Pullback};
use sharplaw_linalg::{column, dot, for_each_column, multiply_add, product};

use crate::deep::multiply_entries;
use crate::fault::Faults;
use crate::hidden::Hidden;
use crate::neurons::Neurons;
use crate::response::{POINTS_AT_ONCE, evaluate_in_pieces, points_at_once, pull_back_in_pieces};

pub(crate) struct Model {
    pub neurons: Neurons,
    pub activation: Arc<dyn Activation>,
    /// θᵀ, C×k.
    pub theta: Mat<f64>,
}

impl Model {
    pub fn new(
        hidden: &Hidden<f64>,
        k: usize,
        alphas: &[&[f64]],
        meter: &dyn Meter,
    ) -> Result<Self, Error> {
        let mut theta = Mat::zeros(alphas.len(), k);
        hidden.for_each_block(0..k, meter, |block| {
            let own = theta.subcols_mut(block.first, block.h.ncols());
            for_each_column(own, |j, entries| {
                for (entry, alpha) in entries.iter_mut().zip(alphas) {
                    *entry = dot(column(block.h, j), alpha);
                }
            });
            Ok(())
        })?;
        hidden.check(alphas[0].len(), k)?;
        Ok(Self {
            neurons: hidden.neurons().clone(),
            activation: hidden.activation.clone(),
            theta,
        })
    }

    /// f, and W(φ′∘s) for the `columns` vectors s that `seeds` makes from each block of θ.
    fn pass(
        &self,
        z: MatRef<'_, f64>,
        columns: usize,
        seeds: impl Fn(MatRef<'_, f64>) -> Mat<f64>,
        meter: &dyn Meter,
    ) -> Result<Pullback, Error> {
        let (d, points) = z.shape();
        let (outputs, k) = self.theta.shape();
        let mut values = vec![0.0; points * outputs];
        let mut gradients = Mat::zeros(d, columns);
        let faults = Faults::default();
        self.neurons.for_each_block(0..k, |first, w| {
            let theta = self.theta.subcols(first, w.ncols()).transpose().to_owned();
            let pre = self.neurons.at(first, w, z);
            let at = |order| faults.at_test_points(&*self.activation, order, first, pre.as_ref());
            let features = at(Order::Value);
            for (index, value) in values.iter_mut().enumerate() {
                let features = features.col_as_slice(index / outputs);
                *value += dot(theta.col_as_slice(index % outputs), features);
            }
            drop(features);
            if columns > 0 {
                let mut terms = seeds(theta.as_ref());
                multiply_entries(&mut terms, &at(Order::First));
                multiply_add(gradients.as_mut(), 1.0, w, terms.as_ref());
            }
            meter.spend(2.0 * (d * w.ncols() * (points + columns)) as f64)
        })?;
        faults.check(1, k)?;
        Ok(Pullback { values, gradients })
    }
}

impl Predictor for Model {
    fn outputs(&self) -> usize {
        self.theta.nrows()
    }

    fn evaluate(&self, z: MatRef<'_, f64>, meter: &dyn Meter) -> Result<Evaluation, Error> {
        let outputs = self.outputs();
        evaluate_in_pieces(z, outputs, points_at_once(outputs), |z| {
            let columns = z.ncols() * outputs;
            let seeds = |theta: MatRef<'_, f64>| {
                let mut seeds = Mat::zeros(theta.nrows(), columns);
                for_each_column(seeds.as_mut(), |index, seed| {
                    seed.copy_from_slice(column(theta, index % outputs));
                });
                seeds
            };
            let Pullback { values, gradients } = self.pass(z, columns, seeds, meter)?;
            Ok(Evaluation::new(outputs, values, gradients))
        })
    }

    fn values(&self, z: MatRef<'_, f64>, meter: &dyn Meter) -> Result<Vec<f64>, Error> {
        let mut values = Vec::with_capacity(z.ncols() * self.outputs());
        for first in (0..z.ncols()).step_by(POINTS_AT_ONCE) {
            let piece = z.subcols(first, POINTS_AT_ONCE.min(z.ncols() - first));
            values.extend(self.pass(piece, 0, |_| Mat::new(), meter)?.values);
        }
        Ok(values)
    }

    fn pull_back(
        &self,
        z: MatRef<'_, f64>,
        weights: MatRef<'_, f64>,
        meter: &dyn Meter,
    ) -> Result<Pullback, Error> {
        pull_back_in_pieces(z, weights, POINTS_AT_ONCE, |z, weights| {
            self.pass(z, z.ncols(), |theta| product(theta, weights), meter)
        })
    }

    fn arrays(&self) -> Vec<Array<'_>> {
        vec![Array::of_columns("theta", self.theta.as_ref()).squeezed()]
    }
}
