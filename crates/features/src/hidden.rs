//! The hidden layer H of one model and activation.

use std::ops::Range;

use faer::{MatMut, MatRef};
use sharplaw_activation::Activation;
use sharplaw_linalg::{Storage, column, for_each_column, gram_times};

use crate::fault::{Faults, fill};
use crate::{Error, Fault, Features, Float, Layer};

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
pub struct Hidden<'a, T> {
    pub(crate) layer: &'a Layer<'a, T>,
    pub(crate) activation: &'a dyn Activation,
    pub(crate) features: Features,
    stored: Option<Storage<T>>,
    faults: Faults,
}

impl<'a, T: Float> Hidden<'a, T> {
    /// A hidden layer that applies the activation to each block when it is asked for.
    pub fn new(
        layer: &'a Layer<'a, T>,
        activation: &'a dyn Activation,
        features: Features,
    ) -> Self {
        Self {
            layer,
            activation,
            features,
            stored: None,
            faults: Faults::default(),
        }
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

    /// Whether the part of H seen so far is usable in its first `n` rows and `k` columns.
    pub fn check(&self, n: usize, k: usize) -> Result<(), Fault> {
        self.faults.check(n, k)
    }

    /// Hands `each` the blocks of a range of neurons, in order.
    pub fn for_each_block(
        &self,
        neurons: Range<usize>,
        mut each: impl FnMut(Block<'_, T>) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let Layer {
            inputs,
            weights,
            preactivations,
            ..
        } = self.layer;
        let (d, n) = inputs.x.shape();
        let room = |needed: bool| {
            if needed {
                inputs.block.min(neurons.len())
            } else {
                0
            }
        };
        let mut drawn = Storage::scratch(d, room(weights.is_none()));

        let mut computed = Storage::scratch(n, room(self.stored.is_none()));
        for (first, count) in inputs.blocks(neurons) {
            let w = match weights {
                Some(weights) => weights.view().subcols(first, count),
                None => {
                    inputs.draw(first, drawn.view_mut().subcols_mut(0, count));
                    drawn.view().subcols(0, count)
                }
            };
            let h = match &self.stored {
                Some(stored) => stored.view().subcols(first, count),
                None => {
                    let kept = preactivations
                        .as_ref()
                        .map(|kept| kept.view().subcols(first, count));
                    if kept.is_none() {
                        self.layer
                            .preactivate(w, computed.view_mut().subcols_mut(0, count))?;
                    }
                    self.activate(first, kept, computed.view_mut().subcols_mut(0, count));
                    computed.view().subcols(0, count)
                }
            };
            each(Block { first, w, h })?;
        }
        Ok(())
    }

    /// HHᵀv for each vector v, with H cut to v's length and to its entry of `widths`.
    pub fn kernel_times(
        &self,
        widths: &[usize],
        vectors: &[&[f64]],
    ) -> Result<Vec<Vec<f64>>, Error> {
        let mut sums: Vec<Vec<f64>> = vectors.iter().map(|v| vec![0.0; v.len()]).collect();
        let mut add = |first: usize, h: MatRef<'_, T>| {
            let left: Vec<usize> = widths
                .iter()
                .map(|k| k.saturating_sub(first).min(h.ncols()))
                .collect();
            gram_times(h, &left, vectors, &mut sums);
            let entries: usize = left.iter().zip(vectors).map(|(k, v)| k * v.len()).sum();
            self.layer.inputs.spend(T::COST * 4.0 * entries as f64)
        };
        match &self.stored {
            Some(stored) => add(0, stored.view())?,
            None => self.for_each_block(0..widths.iter().copied().max().unwrap_or(0), |block| {
                add(block.first, block.h)
            })?,
        }
        Ok(sums)
    }

    /// Writes the activation of `preactivations`, or of what `h` holds, into `h`.
    fn activate(&self, first: usize, preactivations: Option<MatRef<'_, T>>, h: MatMut<'_, T>) {
        for_each_column(h, |j, out| {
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
            if let Some((sample, fault)) = fill(self.activation, self.features.order(), x, out) {
                self.faults.record(sample, first + j, fault);
            }
        });
    }
}
