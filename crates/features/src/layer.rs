//! The pre-activations XᵀW of the first layer, by blocks of neurons.

use std::sync::Arc;

use faer::reborrow::{Reborrow, ReborrowMut};
use faer::{Mat, MatMut, MatRef};
use rayon::prelude::*;
use sharplaw_core::{Cost, Error, Meter, Sizes};
use sharplaw_linalg::{
    Storage, add_gram, column, column_mut, for_each_column, multiply, transpose,
};

use crate::float::{Float, Narrowed};
use crate::neurons::Neurons;

/// Neurons that one task draws and multiplies, when a whole layer is made.
const PIECE: usize = 768;

/// The first n columns of a shared matrix of training points. Cheap to clone.
#[derive(Clone)]
pub struct Points {
    /// All the points that were drawn.
    pub all: Arc<Mat<f64>>,
    /// How many of them are used.
    pub n: usize,
}

impl Points {
    /// X, d×n.
    pub fn x(&self) -> MatRef<'_, f64> {
        self.all.subcols(0, self.n)
    }

    /// The lower triangle of scale·XᵀX.
    pub fn gram(&self, scale: f64) -> Storage<f64> {
        let mut gram = Storage::zeros(self.n, self.n);
        add_gram(gram.view_mut(), scale, self.x().transpose());
        gram
    }
}

/// XᵀW in precision T. The weights themselves are always f64.
pub struct Layer<T> {
    pub(crate) points: Points,
    pub(crate) neurons: Neurons,
    /// The coordinates that are not zero in every point, as the border of an image may be.
    used: Vec<usize>,
    /// Xᵀ, with the columns of those first.
    transposed: Storage<T>,
    pub(crate) preactivations: Option<Storage<T>>,
}

impl<T: Float> Layer<T> {
    /// A layer that draws each block when it is asked for.
    pub fn new(points: Points, neurons: Neurons) -> Self {
        let mut transposed = Storage::scratch(points.n, points.all.nrows());
        transpose(transposed.view_mut(), points.x(), T::round_from);
        let is_used = |&i: &usize| column(transposed.view(), i).iter().any(|&x| x != T::ZERO);
        let used: Vec<usize> = (0..points.all.nrows()).filter(is_used).collect();
        for (place, &i) in used.iter().enumerate().filter(|(place, i)| place != *i) {
            let (before, rest) = transposed.view_mut().split_at_col_mut(i);
            column_mut(before, place).copy_from_slice(column(rest.rb(), 0));
        }
        Self {
            points,
            neurons,
            used,
            transposed,
            preactivations: None,
        }
    }

    /// The memory that a layer holds, and the work of computing it once.
    pub fn cost(Sizes { d, n, k, .. }: Sizes, keep: bool, threads: f64) -> Cost {
        let mut entries = T::COST * n * d;
        if keep {
            // Each thread may copy the piece that it multiplies.
            let rounded = T::COST * d * k.min(threads * PIECE as f64);
            entries += k * (d + T::COST * n) + rounded;
        }
        let work = Neurons::cost(d, k).work + T::COST * 2.0 * n * d * k;
        Cost::of_entries(entries, work)
    }

    /// Computes the first `k` neurons once and holds them. No later neuron may then be asked for.
    pub fn keep(&mut self, k: usize, meter: &dyn Meter) -> Result<(), Error> {
        let (d, n) = self.points.x().shape();
        let mut weights = Storage::scratch(d, k);
        let mut preactivations = Storage::scratch(n, k);
        let pieces = weights
            .view_mut()
            .par_col_chunks_mut(PIECE)
            .zip(preactivations.view_mut().par_col_chunks_mut(PIECE));
        pieces.enumerate().try_for_each(|(piece, (mut w, out))| {
            self.neurons.draw(piece * PIECE, w.rb_mut());
            self.preactivate(piece * PIECE, w.rb(), out, meter)
        })?;
        self.neurons.hold(weights);
        self.preactivations = Some(preactivations);
        Ok(())
    }

    /// Gives up the kept pre-activations, for the last activation to overwrite.
    pub fn take_preactivations(&mut self) -> Option<Storage<T>> {
        self.preactivations.take()
    }

    pub(crate) fn preactivate(
        &self,
        first: usize,
        w: MatRef<'_, f64>,
        mut out: MatMut<'_, T>,
        meter: &dyn Meter,
    ) -> Result<(), Error> {
        let x = self.transposed.view().subcols(0, self.used.len());
        if self.used.len() == w.nrows() {
            multiply(out.rb_mut(), x, Narrowed::new(w).view());
        } else {
            let mut rows = Storage::scratch(self.used.len(), w.ncols());
            for_each_column(rows.view_mut(), |j, entries| {
                let (pairs, weights) = (entries.iter_mut().zip(&self.used), column(w, j));
                pairs.for_each(|(entry, &i)| *entry = T::round_from(weights[i]));
            });
            multiply(out.rb_mut(), x, rows.view());
        }
        if self.neurons.bias(first).is_some() {
            for_each_column(out, |j, sums| {
                let bias = T::round_from(self.neurons.bias(first + j).unwrap_or(0.0));
                sums.iter_mut().for_each(|sum| *sum += bias);
            });
        }
        meter.spend(T::COST * 2.0 * (self.points.n * w.nrows() * w.ncols()) as f64)
    }
}
