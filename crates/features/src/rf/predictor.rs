//! One fitted model of one layer, held as its neurons and θ.

use std::marker::PhantomData;
use std::sync::Arc;

use faer::reborrow::{Reborrow, ReborrowMut};
use faer::{Mat, MatRef};
use rayon::prelude::*;
use sharplaw_activation::{Activation, Order};
use sharplaw_core::{Array, Error, Evaluation, Meter, Predictor, Pullback, Sizes};
use sharplaw_linalg::{Storage, add_scaled, column, dot, for_each_column, multiply_add};

use crate::fault::Faults;
use crate::float::{Float, Narrowed};
use crate::hidden::Hidden;
use crate::neurons::Neurons;
use crate::response::{POINTS_AT_ONCE, evaluate_in_pieces, points_at_once, pull_back_in_pieces};

/// Whether one layer is searched in f32. A smaller attack takes about a second, and stays in f64 as
/// it was released.
pub fn single_pays(Sizes { d, k, points, .. }: Sizes) -> bool {
    d * k * points >= 1e8
}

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
}

/// A model that is evaluated in precision T.
struct InPrecision<'a, T>(&'a Model, PhantomData<T>);

impl<'a, T: Float> InPrecision<'a, T> {
    fn new(model: &'a Model) -> Self {
        Self(model, PhantomData)
    }

    /// f, and for each point `seeds` gradients. Each is that of the outputs' sum with the weights
    /// that `weight` gives for the gradient's index and an output.
    fn pass(
        &self,
        z: MatRef<'_, f64>,
        seeds: usize,
        weight: impl Fn(usize, usize) -> f64 + Sync,
        meter: &dyn Meter,
    ) -> Result<Pullback, Error> {
        let Model {
            neurons,
            activation,
            theta,
        } = self.0;
        let (d, points) = z.shape();
        let (outputs, k) = theta.shape();
        let block = neurons.block_of(&(0..k));
        let z = Narrowed::<T>::new(z);
        let mut values = vec![0.0; points * outputs];
        let mut gradients = Storage::<T>::zeros(d, points * seeds);
        let [mut pre, mut activated] = [(); 2].map(|()| Storage::<T>::scratch(block, points));
        let mut terms = Storage::<T>::scratch(block, points * seeds);
        let faults = Faults::default();
        neurons.for_each_block(0..k, |first, w| {
            let count = w.ncols();
            let theta = theta.subcols(first, count).transpose().to_owned();
            let w = Narrowed::<T>::new(w);
            let mut pre = pre.view_mut().subrows_mut(0, count);
            neurons.write_at(first, w.view(), z.view(), pre.rb_mut());
            let mut activated = activated.view_mut().subrows_mut(0, count);
            faults.write_at_test_points(
                &**activation,
                Order::Value,
                first,
                pre.rb(),
                activated.rb_mut(),
            );
            let of_points = values.par_chunks_mut(outputs).enumerate().with_min_len(32);
            of_points.for_each_init(Vec::new, |features, (t, values)| {
                features.clear();
                features.extend(
                    column(activated.rb(), t)
                        .iter()
                        .map(|&feature| feature.into()),
                );
                for (c, value) in values.iter_mut().enumerate() {
                    *value += dot(theta.col_as_slice(c), features);
                }
            });
            if seeds > 0 {
                faults.write_at_test_points(
                    &**activation,
                    Order::First,
                    first,
                    pre.rb(),
                    activated.rb_mut(),
                );
                let mut terms = terms.view_mut().subrows_mut(0, count);
                for_each_column(terms.rb_mut(), |index, terms| {
                    let mut seed = vec![0.0; count];
                    for c in (0..outputs).filter(|&c| weight(index, c) != 0.0) {
                        add_scaled(&mut seed, weight(index, c), theta.col_as_slice(c));
                    }
                    let slopes = column(activated.rb(), index / seeds);
                    for ((term, seed), &slope) in terms.iter_mut().zip(seed).zip(slopes) {
                        *term = T::round_from(seed) * slope;
                    }
                });
                multiply_add(gradients.view_mut(), 1.0, w.view(), terms.rb());
            }
            meter.spend(T::COST * 2.0 * (d * count * points * (1 + seeds)) as f64)
        })?;
        faults.check(1, k)?;
        let mut widened = Mat::zeros(d, points * seeds);
        for_each_column(widened.as_mut(), |index, out| {
            let pairs = out.iter_mut().zip(column(gradients.view(), index));
            pairs.for_each(|(out, &entry)| *out = entry.into());
        });
        Ok(Pullback {
            values,
            gradients: widened,
        })
    }
}

impl<T: Float> Predictor for InPrecision<'_, T> {
    fn outputs(&self) -> usize {
        self.0.outputs()
    }

    fn evaluate(&self, z: MatRef<'_, f64>, meter: &dyn Meter) -> Result<Evaluation, Error> {
        let outputs = self.outputs();
        evaluate_in_pieces(z, outputs, points_at_once(outputs), |z| {
            let own_output = |index: usize, c: usize| f64::from(index % outputs == c);
            let Pullback { values, gradients } = self.pass(z, outputs, own_output, meter)?;
            Ok(Evaluation::new(outputs, values, gradients))
        })
    }

    fn values(&self, z: MatRef<'_, f64>, meter: &dyn Meter) -> Result<Vec<f64>, Error> {
        let mut values = Vec::with_capacity(z.ncols() * self.outputs());
        for first in (0..z.ncols()).step_by(POINTS_AT_ONCE) {
            let piece = z.subcols(first, POINTS_AT_ONCE.min(z.ncols() - first));
            values.extend(self.pass(piece, 0, |_, _| 0.0, meter)?.values);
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
            self.pass(z, 1, |t, c| weights[(c, t)], meter)
        })
    }
}

impl Predictor for Model {
    fn outputs(&self) -> usize {
        self.theta.nrows()
    }

    fn evaluate(&self, z: MatRef<'_, f64>, meter: &dyn Meter) -> Result<Evaluation, Error> {
        InPrecision::<f64>::new(self).evaluate(z, meter)
    }

    fn values(&self, z: MatRef<'_, f64>, meter: &dyn Meter) -> Result<Vec<f64>, Error> {
        InPrecision::<f64>::new(self).values(z, meter)
    }

    fn pull_back(
        &self,
        z: MatRef<'_, f64>,
        weights: MatRef<'_, f64>,
        meter: &dyn Meter,
    ) -> Result<Pullback, Error> {
        InPrecision::<f64>::new(self).pull_back(z, weights, meter)
    }

    fn in_single(&self, points: usize) -> Option<Box<dyn Predictor + '_>> {
        let sizes = Sizes {
            d: self.neurons.d() as f64,
            k: self.theta.ncols() as f64,
            points: points as f64,
            ..Sizes::default()
        };
        single_pays(sizes).then(|| Box::new(InPrecision::<f32>::new(self)) as _)
    }

    fn arrays(&self) -> Vec<Array<'_>> {
        vec![Array::of_columns("theta", self.theta.as_ref()).squeezed()]
    }
}
