//! One fitted model, held as θ_j = 2·Σ_i α_i·φ′(w_j·x_i)·x_i for each neuron j:
//!
//! f(z) = Σ_j φ′(w_j·z)·θ_j·z and ∇f(z) = Σ_j φ′(w_j·z)·θ_j + φ″(w_j·z)·(θ_j·z)·w_j.
//!
//! A point then costs 8dk, where through α it costs 4(dk + nk + nd).

use std::sync::Arc;

use faer::{Mat, MatRef};
use sharplaw_activation::{Activation, Order};
use sharplaw_core::{Error, Evaluation, Meter, Predictor};
use sharplaw_linalg::{column, dot, multiply_add, product};

use crate::deep::multiply_entries;
use crate::fault::Faults;
use crate::hidden::Hidden;
use crate::neurons::Neurons;
use crate::response::{evaluate_in_pieces, points_at_once};

pub(crate) struct Explicit {
    neurons: Neurons,
    activation: Arc<dyn Activation>,
    /// d×k, for each output.
    thetas: Vec<Mat<f64>>,
}

impl Explicit {
    /// The model of width `k` that has an output for each α.
    pub fn new(
        hidden: &Hidden<f64>,
        k: usize,
        alphas: &[&[f64]],
        meter: &dyn Meter,
    ) -> Result<Self, Error> {
        let x = hidden.x();
        let mut thetas = vec![Mat::zeros(x.nrows(), k); alphas.len()];
        hidden.for_each_block(0..k, meter, |block| {
            let (n, count) = block.h.shape();
            for (theta, alpha) in thetas.iter_mut().zip(alphas) {
                let weighted = Mat::from_fn(n, count, |i, j| alpha[i] * block.h[(i, j)]);
                multiply_add(
                    theta.subcols_mut(block.first, count),
                    2.0,
                    x,
                    weighted.as_ref(),
                );
            }
            Ok(())
        })?;
        hidden.check(x.ncols(), k)?;
        Ok(Self {
            neurons: hidden.neurons().clone().held(k),
            activation: hidden.activation.clone(),
            thetas,
        })
    }

    fn pass(&self, z: MatRef<'_, f64>, meter: &dyn Meter) -> Result<Evaluation, Error> {
        let (d, points) = z.shape();
        let k = self.thetas[0].ncols();
        let zero = Evaluation::scalar(vec![0.0; points], Mat::zeros(d, points));
        let mut outputs = vec![zero; self.thetas.len()];
        let faults = Faults::default();
        self.neurons.for_each_block(0..k, |first, w| {
            let pre = self.neurons.at(first, w, z);
            let at = |order| faults.at_test_points(&*self.activation, order, first, pre.as_ref());
            let slopes = at(Order::First);
            let curvatures = at(Order::Second);
            for (output, theta) in outputs.iter_mut().zip(&self.thetas) {
                let theta = theta.subcols(first, w.ncols());
                let mut inner = product(theta.transpose(), z);
                for (t, value) in output.values.iter_mut().enumerate() {
                    *value += dot(slopes.col_as_slice(t), column(inner.as_ref(), t));
                }
                multiply_entries(&mut inner, &curvatures);
                multiply_add(output.gradients.as_mut(), 1.0, theta, slopes.as_ref());
                multiply_add(output.gradients.as_mut(), 1.0, w, inner.as_ref());
            }
            meter.spend(((2 + 6 * self.thetas.len()) * d * w.ncols() * points) as f64)
        })?;
        faults.check(1, k)?;
        Ok(Evaluation::stack(outputs))
    }
}

impl Predictor for Explicit {
    fn outputs(&self) -> usize {
        self.thetas.len()
    }

    fn evaluate(&self, z: MatRef<'_, f64>, meter: &dyn Meter) -> Result<Evaluation, Error> {
        let outputs = self.outputs();
        evaluate_in_pieces(z, outputs, points_at_once(outputs), |z| self.pass(z, meter))
    }
}
