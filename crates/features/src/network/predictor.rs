//! A network with given neurons.

use std::sync::Arc;

use faer::{Mat, MatRef};
use sharplaw_activation::{Activation, Order};
use sharplaw_core::{Array, Error, Evaluation, Meter, Predictor};
use sharplaw_linalg::{column, for_each_column, product};

use crate::deep::Stack;
use crate::fault::Faults;
use crate::response::evaluate_in_pieces;

pub(crate) struct Model {
    /// d×2k. The first k columns are the positive half.
    pub neurons: Arc<Mat<f64>>,
    pub activation: Arc<dyn Activation>,
    pub output_scale: f64,
}

impl Model {
    pub fn output_weight(&self, neuron: usize) -> f64 {
        if 2 * neuron < self.neurons.ncols() {
            self.output_scale
        } else {
            -self.output_scale
        }
    }

    /// Each neuron is first set against its twin, which nearly cancels it in a lazy network.
    pub fn readout(&self, hidden: MatRef<'_, f64>) -> Vec<f64> {
        let k = hidden.ncols() / 2;
        let mut outputs = vec![0.0; hidden.nrows()];
        for j in 0..k {
            let pairs = column(hidden, j).iter().zip(column(hidden, k + j));
            for (output, (plus, minus)) in outputs.iter_mut().zip(pairs) {
                *output += self.output_scale * (plus - minus);
            }
        }
        outputs
    }

    /// A derivative of φ at each entry.
    pub fn activate(&self, order: Order, x: MatRef<'_, f64>) -> Result<Mat<f64>, Error> {
        let faults = Faults::default();
        let values = faults.at_test_points(&*self.activation, order, 0, x);
        faults.check(1, usize::MAX)?;
        Ok(values)
    }
}

impl Predictor for Model {
    fn outputs(&self) -> usize {
        1
    }

    fn arrays(&self) -> Vec<Array<'_>> {
        vec![Array::of_columns("W_trained", (*self.neurons).as_ref())]
    }

    fn evaluate(&self, z: MatRef<'_, f64>, meter: &dyn Meter) -> Result<Evaluation, Error> {
        let neurons = (*self.neurons).as_ref();
        let step = Stack::points_at_once(neurons.ncols(), 1);
        evaluate_in_pieces(z, 1, step, |z| {
            meter.spend(4.0 * (neurons.nrows() * neurons.ncols() * z.ncols()) as f64)?;
            let pre = product(z.transpose(), neurons);
            let values = self.readout(self.activate(Order::Value, pre.as_ref())?.as_ref());
            let mut terms = self.activate(Order::First, pre.as_ref())?;
            for_each_column(terms.as_mut(), |j, slopes| {
                let weight = self.output_weight(j);
                slopes.iter_mut().for_each(|slope| *slope *= weight);
            });
            Ok(Evaluation::scalar(
                values,
                product(neurons, terms.transpose()),
            ))
        })
    }
}
