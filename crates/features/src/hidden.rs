//! The hidden layer H of one model and activation.

use std::ops::Range;
use std::sync::Arc;

use faer::{MatMut, MatRef};
use sharplaw_activation::{Activation, Order};
use sharplaw_core::{Cost, Error, Meter, Sizes};
use sharplaw_linalg::{Storage, column, for_each_column, gram_times};

use crate::fault::{ACTIVATION_WORK, Faults, fill};
use crate::float::Float;
use crate::gather::activate_columns;
use crate::layer::Layer;
use crate::neurons::Neurons;

/// Some consecutive neurons.
#[derive(Clone, Copy)]
pub struct Block<'a, T> {
    /// The index of the first.
    pub first: usize,
    /// Their weights, d×b.
    pub w: MatRef<'a, f64>,
    /// Their columns of H, n×b.
    pub h: MatRef<'a, T>,
}

/// H, by blocks.
pub struct Hidden<T> {
    pub(crate) layer: Arc<Layer<T>>,
    pub(crate) activation: Arc<dyn Activation>,
    order: Order,
    stored: Option<Storage<T>>,
    faults: Faults,
}

impl<T: Float> Hidden<T> {
    /// A hidden layer that applies a derivative of the activation to each block when it is asked for.
    pub fn new(layer: &Arc<Layer<T>>, activation: &Arc<dyn Activation>, order: Order) -> Self {
        Self {
            layer: layer.clone(),
            activation: activation.clone(),
            order,
            stored: None,
            faults: Faults::default(),
        }
    }

    /// The cost of one pass in blocks of `block`, over a layer that is kept or is drawn again.
    pub fn pass_cost(sizes: Sizes, block: f64, kept: bool) -> Cost {
        let Sizes { d, n, k, .. } = sizes;
        let activating = Cost::of_entries(T::COST * n * block, T::COST * ACTIVATION_WORK * n * k);
        if kept {
            return activating;
        }
        let drawn_and_rounded = (1.0 + T::COST) * d * block;
        let work = Layer::<T>::cost(sizes, false, 1.0).work;
        activating.beside(Cost::of_entries(drawn_and_rounded, work))
    }

    /// Holds H for many passes, if the layer was kept: over `preactivations` if they were taken
    /// from it, else beside them.
    pub fn stored(mut self, preactivations: Option<Storage<T>>) -> Self {
        self.stored = match (preactivations, &self.layer.preactivations) {
            (Some(mut h), _) => {
                self.activate(0, None, h.view_mut());
                Some(h)
            }
            (None, Some(kept)) => {
                let mut h = Storage::scratch(kept.view().nrows(), kept.view().ncols());
                self.activate(0, Some(kept.view()), h.view_mut());
                Some(h)
            }
            (None, None) => None,
        };
        self
    }

    /// A copy of H in f32, if H is stored.
    pub fn rounded(&self) -> Option<Storage<f32>> {
        let stored = self.stored.as_ref()?.view();
        let mut copy = Storage::scratch(stored.nrows(), stored.ncols());
        for_each_column(copy.view_mut(), |j, out| {
            let pairs = out.iter_mut().zip(column(stored, j));
            pairs.for_each(|(out, &entry)| *out = entry.into() as f32);
        });
        Some(copy)
    }

    /// X, d×n.
    pub fn x(&self) -> MatRef<'_, f64> {
        self.layer.points.x()
    }

    /// Its neurons.
    pub fn neurons(&self) -> &Neurons {
        &self.layer.neurons
    }

    /// Whether the part of H seen so far is usable in its first `n` rows and `k` columns.
    pub fn check(&self, n: usize, k: usize) -> Result<(), Error> {
        self.faults.check(n, k)
    }

    /// Hands `each` the blocks of a range of neurons, in order.
    pub fn for_each_block(
        &self,
        range: Range<usize>,
        meter: &dyn Meter,
        mut each: impl FnMut(Block<'_, T>) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let layer = &*self.layer;
        if let Some(stored) = &self.stored {
            return layer.neurons.for_each_block(range, |first, w| {
                let h = stored.view().subcols(first, w.ncols());
                each(Block { first, w, h })
            });
        }
        let mut computed = Storage::scratch(layer.points.n, layer.neurons.block_of(&range));
        layer.neurons.for_each_block(range, |first, w| {
            let count = w.ncols();
            let kept = layer.preactivations.as_ref();
            let kept = kept.map(|kept| kept.view().subcols(first, count));
            if kept.is_none() {
                let out = computed.view_mut().subcols_mut(0, count);
                layer.preactivate(first, w, out, meter)?;
            }
            self.activate(first, kept, computed.view_mut().subcols_mut(0, count));
            let h = computed.view().subcols(0, count);
            each(Block { first, w, h })
        })
    }

    /// HHᵀv for each vector v, with H cut to v's length and to its entry of `widths`.
    pub fn gram_times(
        &self,
        widths: &[usize],
        vectors: &[&[f64]],
        meter: &dyn Meter,
    ) -> Result<Vec<Vec<f64>>, Error> {
        let mut sums: Vec<Vec<f64>> = vectors.iter().map(|v| vec![0.0; v.len()]).collect();
        let mut add = |first: usize, h: MatRef<'_, T>| {
            let within = |k: &usize| k.saturating_sub(first).min(h.ncols());
            let counts: Vec<usize> = widths.iter().map(within).collect();
            gram_times(h, &counts, vectors, &mut sums);
            let entries: usize = counts.iter().zip(vectors).map(|(k, v)| k * v.len()).sum();
            meter.spend(T::COST * 4.0 * entries as f64)
        };
        let widest = widths.iter().copied().max().unwrap_or(0);
        match &self.stored {
            Some(stored) => add(0, stored.view())?,
            None => self.for_each_block(0..widest, meter, |block| add(block.first, block.h))?,
        }
        Ok(sums)
    }

    /// Writes the activation of `preactivations`, or of what `h` holds, into `h`.
    fn activate(&self, first: usize, preactivations: Option<MatRef<'_, T>>, h: MatMut<'_, T>) {
        let (activation, order) = (&*self.activation, self.order);
        activate_columns(activation, order, preactivations, h, |j, out| {
            let (out, skipped) = out.split_at_mut(self.faults.usable_samples(out.len(), first + j));
            skipped.fill(T::ZERO);
            let copy;
            let x = match preactivations {
                Some(all) => &column(all, j)[..out.len()],
                None => {
                    copy = out.to_vec();
                    &copy
                }
            };
            if let Some((sample, fault)) = fill(activation, order, x, out) {
                self.faults.record(sample, first + j, fault);
            }
        });
    }
}
