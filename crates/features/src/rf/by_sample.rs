//! The features of one layer with a column for each sample, for models with fewer neurons than samples.

use std::ops::Range;
use std::sync::Arc;

use faer::reborrow::ReborrowMut;
use faer::{Mat, MatMut, MatRef};
use rayon::prelude::*;
use sharplaw_activation::{Activation, Order};
use sharplaw_core::{Cost, Error, Meter, Predictor, Sizes};
use sharplaw_linalg::{
    Storage, add_scaled, column, convert, for_each_column, multiply, norm, transpose,
};

use super::at_points::{self, PointSums, widest_first};
use super::predictor::Model;
use crate::fault::{ACTIVATION_WORK, Faults, fill};
use crate::feature_map::ResponseSizes;
use crate::gather::activate_columns;
use crate::layer::Points;
use crate::neurons::Neurons;
use crate::response::{Evaluations, Fit, Responses, evaluations_of};

/// Samples that one task computes, so that the activation finds them in cache.
const PIECE: usize = 128;

/// Hᵀ, k×n, by blocks of samples. Here the `alpha` of a [`Fit`] is θ, and its `entry_error` θ's.
pub struct SampleFeatures {
    points: Points,
    neurons: Neurons,
    activation: Arc<dyn Activation>,
    /// Wᵀ, k×d.
    transposed: Storage<f64>,
    /// Empty without biases.
    biases: Vec<f64>,
    block: usize,
    stored: Option<Storage<f64>>,
    /// Where it is set, these are the features.
    rounded: Option<Storage<f32>>,
    faults: Faults,
}

impl SampleFeatures {
    /// The features of the first `k` neurons, computed `block` samples at a time when asked for.
    pub fn new(
        points: Points,
        neurons: Neurons,
        activation: &Arc<dyn Activation>,
        k: usize,
        block: usize,
    ) -> Self {
        let neurons = neurons.held(k);
        let w = neurons.weights().expect("they are held");
        let mut transposed = Storage::scratch(k, w.nrows());
        transpose(transposed.view_mut(), w, |entry| entry);
        Self {
            points,
            biases: (0..k).map_while(|j| neurons.bias(j)).collect(),
            neurons,
            activation: activation.clone(),
            transposed,
            block,
            stored: None,
            rounded: None,
            faults: Faults::default(),
        }
    }

    /// The memory of the features, and the work of one pass that computes them.
    pub fn cost(Sizes { d, n, k, .. }: Sizes, block: f64, keep: bool) -> Cost {
        let held = Storage::<f64>::bytes(k, if keep { n } else { block.min(n) });
        Cost {
            bytes: held + 2.0 * Storage::<f64>::bytes(k, d),
            work: Neurons::cost(d, k).work + n * k * (2.0 * d + ACTIVATION_WORK),
        }
    }

    /// The memory of [`Self::respond`], and its work for each model.
    pub fn response_cost(sizes: ResponseSizes) -> Cost {
        at_points::cost(sizes)
    }

    /// Computes them all once, and holds them.
    pub fn keep(&mut self, meter: &dyn Meter) -> Result<(), Error> {
        let mut stored = Storage::scratch(self.transposed.view().nrows(), self.points.n);
        self.compute(0, stored.view_mut(), meter)?;
        self.stored = Some(stored);
        Ok(())
    }

    /// The same in f32. From then on it hands out these rounded features.
    pub fn keep_rounded(&mut self, meter: &dyn Meter) -> Result<(), Error> {
        let (k, n) = (self.transposed.view().nrows(), self.points.n);
        let mut rounded = Storage::scratch(k, n);
        let mut exact = Storage::scratch(k, self.block.min(n));
        // Each piece of `exact` serves a long stretch of samples, so that no two threads wait for
        // the same fresh page.
        let pieces = exact.view_mut().par_col_chunks_mut(PIECE);
        let stretch = n.div_ceil(pieces.len());
        let stretches = pieces.zip(rounded.view_mut().par_col_chunks_mut(stretch));
        let stretches = stretches.enumerate().with_max_len(1);
        stretches.try_for_each(|(index, (mut exact, mut rounded))| {
            for start in (0..rounded.ncols()).step_by(exact.ncols()) {
                let count = exact.ncols().min(rounded.ncols() - start);
                let mut exact = exact.rb_mut().subcols_mut(0, count);
                self.compute_piece(index * stretch + start, exact.rb_mut(), meter)?;
                convert(rounded.rb_mut().subcols_mut(start, count), exact.as_ref());
            }
            Ok::<_, Error>(())
        })?;
        self.rounded = Some(rounded);
        Ok(())
    }

    /// What [`Self::keep_rounded`] holds.
    pub fn rounded(&self) -> Option<MatRef<'_, f32>> {
        self.rounded.as_ref().map(Storage::view)
    }

    /// Hands `each` the first index and the columns of each block of samples, over `k` neurons.
    pub fn for_each_block(
        &self,
        samples: Range<usize>,
        k: usize,
        meter: &dyn Meter,
        mut each: impl FnMut(usize, MatRef<'_, f64>) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let to_compute = match self.stored {
            Some(_) => 0,
            None => self.block.min(samples.len()),
        };
        let mut computed = Storage::scratch(k, to_compute);
        for first in samples.clone().step_by(self.block) {
            let count = self.block.min(samples.end - first);
            match &self.stored {
                Some(stored) => each(first, stored.view().submatrix(0, first, k, count))?,
                None => {
                    self.compute(first, computed.view_mut().subcols_mut(0, count), meter)?;
                    each(first, computed.view().subcols(0, count))?;
                }
            }
        }
        Ok(())
    }

    /// Whether the part seen so far is usable in its first `n` samples and `k` neurons.
    pub fn check(&self, n: usize, k: usize) -> Result<(), Error> {
        self.faults.check(n, k)
    }

    fn compute(&self, first: usize, out: MatMut<'_, f64>, meter: &dyn Meter) -> Result<(), Error> {
        if let Some(rounded) = self.rounded() {
            for_each_column(out, |i, out| {
                let pairs = out.iter_mut().zip(column(rounded, first + i));
                pairs.for_each(|(out, &entry)| *out = entry.into());
            });
            return Ok(());
        }
        let pieces = out.par_col_chunks_mut(PIECE).enumerate();
        pieces.try_for_each(|(piece, out)| self.compute_piece(first + piece * PIECE, out, meter))
    }

    fn compute_piece(
        &self,
        first: usize,
        mut out: MatMut<'_, f64>,
        meter: &dyn Meter,
    ) -> Result<(), Error> {
        let (activation, x) = (&*self.activation, self.points.x());
        let (k, count) = out.shape();
        let transposed = self.transposed.view().subrows(0, k);
        multiply(out.rb_mut(), transposed, x.subcols(first, count));
        if !self.biases.is_empty() {
            for_each_column(out.rb_mut(), |_, sums| add_scaled(sums, 1.0, &self.biases));
        }
        activate_columns(activation, Order::Value, None, out, |i, out| {
            let pre = out.to_vec();
            if let Some((neuron, fault)) = fill(activation, Order::Value, &pre, out) {
                self.faults.record(first + i, neuron, fault);
            }
        });
        meter.spend((count * k) as f64 * (2.0 * x.nrows() as f64 + ACTIVATION_WORK))
    }

    /// Every model's response at the points `z`.
    pub fn respond(
        &self,
        fits: &[Fit<'_>],
        z: MatRef<'_, f64>,
        meter: &dyn Meter,
    ) -> Result<Responses, Error> {
        widest_first(fits, z, |fits, z| {
            let mut sums = PointSums::<f64>::new(&self.neurons, &*self.activation, fits, z);
            let widest = fits.first().map_or(0, |fit| fit.k);
            self.neurons.for_each_block(0..widest, |first, w| {
                let active = fits[..sums.reaching(first)].iter();
                let thetas = active.map(|fit| &fit.alpha[first..fit.k.min(first + w.ncols())]);
                let thetas: Vec<&[f64]> = thetas.collect();
                sums.add(first, w, &thetas);
                meter.spend(sums.work(&thetas))
            })?;
            let response = |(c, fit): (usize, &Fit<'_>)| {
                sums.response(c, norm(fit.alpha) / (fit.k as f64).sqrt(), fit.entry_error)
            };
            Ok(fits.iter().enumerate().map(response).collect())
        })
    }

    /// The same for f and ∇f alone.
    pub fn evaluate(
        &self,
        fits: &[Fit<'_>],
        z: MatRef<'_, f64>,
        meter: &dyn Meter,
    ) -> Result<Evaluations, Error> {
        self.respond(fits, z, meter).map(evaluations_of)
    }

    /// The model that has an output for each θ.
    pub fn predictor(&self, thetas: &[&[f64]]) -> Arc<dyn Predictor> {
        Arc::new(Model {
            neurons: self.neurons.clone(),
            activation: self.activation.clone(),
            theta: Mat::from_fn(thetas.len(), thetas[0].len(), |c, j| thetas[c][j]),
        })
    }
}
