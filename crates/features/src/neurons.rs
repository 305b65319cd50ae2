//! The weights of the first layer, by blocks.

use std::ops::Range;
use std::sync::Arc;

use faer::{Mat, MatMut, MatRef};
use sharplaw_core::{Cost, Error};
use sharplaw_data::{Key, draw_neuron};
use sharplaw_linalg::{Real, Storage, for_each_column, multiply};

/// The work of one normal draw.
const DRAW_WORK: f64 = 200.0;

type Draw = dyn Fn(usize, &mut [f64]) + Send + Sync;
type Bias = dyn Fn(usize) -> f64 + Send + Sync;

/// Neurons that are held in memory, or else drawn again when they are asked for. Cheap to clone.
#[derive(Clone)]
pub struct Neurons {
    d: usize,
    draw: Arc<Draw>,
    bias: Option<Arc<Bias>>,
    block: usize,
    kept: Option<Arc<Storage<f64>>>,
}

impl Neurons {
    /// Neurons of dimension `d`. `draw` writes neuron j, and must always write the same for one j.
    pub fn new(d: usize, draw: impl Fn(usize, &mut [f64]) + Send + Sync + 'static) -> Self {
        Self {
            d,
            draw: Arc::new(draw),
            bias: None,
            block: 1024,
            kept: None,
        }
    }

    /// The columns of `weights`, or without those the neurons that `streams` draws.
    pub fn of_trial(d: usize, streams: Key, weights: Option<Arc<Mat<f64>>>) -> Self {
        Self::new(d, move |j, out| match &weights {
            Some(weights) => out.copy_from_slice(weights.col_as_slice(j)),
            None => draw_neuron(streams, j, out),
        })
    }

    /// The same, with every weight multiplied by `scale`.
    pub(crate) fn scaled(self, scale: f64) -> Self {
        let draw = self.draw;
        Self::new(self.d, move |j, weights| {
            draw(j, weights);
            weights.iter_mut().for_each(|weight| *weight *= scale);
        })
    }

    /// The same, where `bias` gives what neuron j adds to w·x.
    pub(crate) fn with_biases(self, bias: impl Fn(usize) -> f64 + Send + Sync + 'static) -> Self {
        let bias: Option<Arc<Bias>> = Some(Arc::new(bias));
        Self { bias, ..self }
    }

    /// The neurons from `first` on, whose weights are `w`, as a layer of their own.
    pub fn part(&self, first: usize, w: MatRef<'_, f64>) -> Self {
        let w = w.to_owned();
        let part = Self::new(self.d, move |j, out| out.copy_from_slice(w.col_as_slice(j)));
        match self.bias.clone() {
            Some(bias) => part.with_biases(move |j| bias(first + j)),
            None => part,
        }
    }

    /// What neuron `j` adds to w·x, if the neurons have biases.
    pub fn bias(&self, j: usize) -> Option<f64> {
        self.bias.as_ref().map(|bias| bias(j))
    }

    /// The pre-activations at the points `z` of the neurons from `first` on, whose weights are `w`.
    /// Each point has a column.
    pub(crate) fn at(&self, first: usize, w: MatRef<'_, f64>, z: MatRef<'_, f64>) -> Mat<f64> {
        let mut preactivations = Mat::zeros(w.ncols(), z.ncols());
        self.write_at(first, w, z, preactivations.as_mut());
        preactivations
    }

    /// The same into `out`, in either precision.
    pub(crate) fn write_at<T: Real>(
        &self,
        first: usize,
        w: MatRef<'_, T>,
        z: MatRef<'_, T>,
        mut out: MatMut<'_, T>,
    ) {
        multiply(out.as_mut(), w.transpose(), z);
        if let Some(bias) = &self.bias {
            let biases: Vec<T> = (first..first + w.ncols())
                .map(|j| T::round_from(bias(j)))
                .collect();
            for_each_column(out, |_, sums| {
                sums.iter_mut()
                    .zip(&biases)
                    .for_each(|(sum, &bias)| *sum += bias);
            });
        }
    }

    pub(crate) fn d(&self) -> usize {
        self.d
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

    /// The same, holding the first `k`. No later one may then be asked for.
    pub(crate) fn held(mut self, k: usize) -> Self {
        let mut weights = Storage::scratch(self.d, k);
        self.draw(0, weights.view_mut());
        self.hold(weights);
        self
    }

    /// The weights that it holds, d×k.
    pub(crate) fn weights(&self) -> Option<MatRef<'_, f64>> {
        self.kept.as_ref().map(|kept| kept.view())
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
