//! The first layer's weights and pre-activations XᵀW, by blocks of neurons.

use std::ops::Range;

use faer::{MatMut, MatRef};
use sharplaw_linalg::{Storage, convert, for_each_column, multiply, transpose};

use crate::Error;
use crate::fault::Float;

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
        let mut narrow = self.narrow_weights(self.inputs.block.min(k));
        for (first, count) in self.inputs.blocks(0..k) {
            self.inputs
                .draw(first, weights.view_mut().subcols_mut(first, count));
            let out = preactivations.view_mut().subcols_mut(first, count);
            self.preactivate(weights.view().subcols(first, count), &mut narrow, out)?;
        }
        (self.weights, self.preactivations) = (Some(weights), Some(preactivations));
        Ok(())
    }

    /// Gives up the kept pre-activations, for the last activation to overwrite.
    pub fn take_preactivations(&mut self) -> Option<Storage<T>> {
        self.preactivations.take()
    }

    /// Room for `count` neurons in precision T.
    pub(crate) fn narrow_weights(&self, count: usize) -> Storage<T> {
        Storage::scratch(self.inputs.x.nrows(), count)
    }

    pub(crate) fn preactivate(
        &self,
        w: MatRef<'_, f64>,
        narrow: &mut Storage<T>,
        out: MatMut<'_, T>,
    ) -> Result<(), Error> {
        convert(narrow.view_mut().subcols_mut(0, w.ncols()), w);
        multiply(out, self.points.view(), narrow.view().subcols(0, w.ncols()));
        self.inputs
            .spend(T::COST * 2.0 * (self.inputs.x.ncols() * w.nrows() * w.ncols()) as f64)
    }
}
