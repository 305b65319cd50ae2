//! The first layer's weights and pre-activations XᵀW, by blocks of neurons.

use std::ops::Range;

use faer::reborrow::{Reborrow, ReborrowMut};
use faer::{MatMut, MatRef};
use rayon::prelude::*;
use sharplaw_linalg::{Storage, add_gram, for_each_column, multiply, transpose};

use crate::Error;
use crate::float::{Float, Narrowed};

/// Neurons that one task draws and multiplies, when a whole layer is made.
const PIECE: usize = 768;

/// Writes the weights of neuron j. The same j always gives the same weights.
pub type Neurons<'a> = dyn Fn(usize, &mut [f64]) + Sync + 'a;

/// What a layer is made from.
#[derive(Clone, Copy)]
pub struct Inputs<'a> {
    /// The training points, d×n.
    pub x: MatRef<'a, f64>,
    /// The neurons.
    pub neurons: &'a Neurons<'a>,
    /// The most neurons to work on at once.
    pub block: usize,
    /// Told of work as it is done, in f64 operations. Returns whether to go on.
    pub meter: &'a (dyn Fn(f64) -> bool + Sync),
}

impl Inputs<'_> {
    pub(crate) fn spend(&self, operations: f64) -> Result<(), Error> {
        if (self.meter)(operations) {
            Ok(())
        } else {
            Err(Error::Stopped)
        }
    }

    /// Writes the neurons from `first` on into the columns of `w`.
    pub fn draw(&self, first: usize, w: MatMut<'_, f64>) {
        for_each_column(w, |j, weights| (self.neurons)(first + j, weights));
    }

    /// The lower triangle of scale·XᵀX.
    pub fn inner(&self, scale: f64) -> Storage<f64> {
        let mut inner = Storage::zeros(self.x.ncols(), self.x.ncols());
        add_gram(inner.view_mut(), scale, self.x.transpose());
        inner
    }

    /// The blocks of a range of neurons, as (first, count).
    pub(crate) fn blocks(
        &self,
        neurons: Range<usize>,
    ) -> impl Iterator<Item = (usize, usize)> + use<> {
        let (block, end) = (self.block, neurons.end);
        neurons
            .step_by(block)
            .map(move |first| (first, block.min(end - first)))
    }
}

/// XᵀW in precision T. The weights themselves are always f64.
pub struct Layer<'a, T> {
    pub(crate) inputs: Inputs<'a>,
    /// Xᵀ, since products are fastest with their left factor by columns.
    points: Storage<T>,
    pub(crate) weights: Option<Storage<f64>>,
    pub(crate) preactivations: Option<Storage<T>>,
}

impl<'a, T: Float> Layer<'a, T> {
    /// A layer that draws each block when it is asked for.
    pub fn new(inputs: Inputs<'a>) -> Self {
        let mut points = Storage::scratch(inputs.x.ncols(), inputs.x.nrows());
        transpose(points.view_mut(), inputs.x, T::round_from);
        Self {
            inputs,
            points,
            weights: None,
            preactivations: None,
        }
    }

    /// Computes the first `k` neurons once and holds them. No later neuron may then be asked for.
    pub fn keep(&mut self, k: usize) -> Result<(), Error> {
        let (d, n) = self.inputs.x.shape();
        let (mut weights, mut preactivations) = (Storage::scratch(d, k), Storage::scratch(n, k));
        let pieces = weights
            .view_mut()
            .par_col_chunks_mut(PIECE)
            .zip(preactivations.view_mut().par_col_chunks_mut(PIECE));
        pieces.enumerate().try_for_each(|(piece, (mut w, out))| {
            self.inputs.draw(piece * PIECE, w.rb_mut());
            self.preactivate(w.rb(), out)
        })?;
        (self.weights, self.preactivations) = (Some(weights), Some(preactivations));
        Ok(())
    }

    /// Gives up the kept pre-activations, for the last activation to overwrite.
    pub fn take_preactivations(&mut self) -> Option<Storage<T>> {
        self.preactivations.take()
    }

    pub(crate) fn preactivate(&self, w: MatRef<'_, f64>, out: MatMut<'_, T>) -> Result<(), Error> {
        multiply(out, self.points.view(), Narrowed::new(w).view());
        self.inputs
            .spend(T::COST * 2.0 * (self.inputs.x.ncols() * w.nrows() * w.ncols()) as f64)
    }
}
