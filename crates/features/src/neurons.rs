//! The weights of the first layer, by blocks.

use std::ops::Range;
use std::sync::Arc;

use faer::{Mat, MatMut, MatRef};
use sharplaw_core::{Cost, Error};
use sharplaw_linalg::{Storage, for_each_column};

/// The work of one normal draw.
const DRAW_WORK: f64 = 200.0;

type Draw = dyn Fn(usize, &mut [f64]) + Send + Sync;

/// Neurons that are held in memory, or else drawn again when they are asked for. Cheap to clone.
#[derive(Clone)]
pub struct Neurons {
    d: usize,
    draw: Arc<Draw>,
    block: usize,
    kept: Option<Arc<Storage<f64>>>,
}

impl Neurons {
    /// Neurons of dimension `d`. `draw` writes neuron j, and must always write the same for one j.
    pub fn new(d: usize, draw: impl Fn(usize, &mut [f64]) + Send + Sync + 'static) -> Self {
        Self {
            d,
            draw: Arc::new(draw),
            block: 1024,
            kept: None,
        }
    }

    /// The same, handed out at most `block` at a time.
    pub fn in_blocks_of(self, block: usize) -> Self {
        Self { block, ..self }
    }

    /// The cost of drawing and holding `k` neurons.
    pub fn cost(d: f64, k: f64) -> Cost {
        Cost::of_entries(d * k, DRAW_WORK * d * k)
    }

    /// The first `k`, d×k.
    pub fn matrix(&self, k: usize) -> Mat<f64> {
        let mut w = Mat::zeros(self.d, k);
        self.draw(0, w.as_mut());
        w
    }

    /// Writes the neurons from `first` on into the columns of `w`.
    pub fn draw(&self, first: usize, w: MatMut<'_, f64>) {
        for_each_column(w, |j, weights| (self.draw)(first + j, weights));
    }

    pub(crate) fn hold(&mut self, weights: Storage<f64>) {
        self.kept = Some(Arc::new(weights));
    }

    /// The most neurons in a block of this range.
    pub(crate) fn block_of(&self, range: &Range<usize>) -> usize {
        self.block.min(range.len())
    }

    /// Hands `each` the first index and the weights of each block of a range, in order.
    pub(crate) fn for_each_block(
        &self,
        range: Range<usize>,
        mut each: impl FnMut(usize, MatRef<'_, f64>) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let to_draw = match self.kept {
            Some(_) => 0,
            None => self.block_of(&range),
        };
        let mut drawn = Storage::scratch(self.d, to_draw);
        for first in range.clone().step_by(self.block) {
            let count = self.block.min(range.end - first);
            match &self.kept {
                Some(kept) => each(first, kept.view().subcols(first, count))?,
                None => {
                    self.draw(first, drawn.view_mut().subcols_mut(0, count));
                    each(first, drawn.view().subcols(0, count))?;
                }
            }
        }
        Ok(())
    }
}
