//! Hidden layers and an output layer, with their passes over a chunk of points.
//!
//! A pass writes a tape, which has a column for each point. Its rows hold φ′ of the layer at hand,
//! then uˡ and aˡ for each hidden layer, then the outputs. The backward pass overwrites each uˡ
//! with δˡ, the gradient in it.

use std::sync::Arc;

use faer::reborrow::{IntoConst, Reborrow, ReborrowMut};
use faer::{Accum, MatMut, MatRef};
use rayon::prelude::*;
use sharplaw_activation::{Activation, Order};
use sharplaw_linalg::{column, column_mut};
use sharplaw_train::{Error, Step};

use super::affine::Affine;
use crate::fault::fill_in_turn;
use crate::float::Float;

/// The least multiply-adds that repay handing a layer's update to another thread.
const TASK: usize = 1 << 20;

pub(crate) struct Chain<T> {
    /// The hidden layers, and last the output layer. Either all are trained, or at most the last.
    pub layers: Vec<Affine<T>>,
    /// The neurons of each hidden layer; zero if there is none.
    pub width: usize,
    pub activation: Arc<dyn Activation>,
}

impl<T: Float> Chain<T> {
    fn depth(&self) -> usize {
        self.layers.len() - 1
    }

    pub fn output_layer(&self) -> &Affine<T> {
        &self.layers[self.depth()]
    }

    /// The first row of a layer's u in the tape. Layers count from 0.
    fn row_of(&self, layer: usize) -> usize {
        (1 + 2 * layer) * self.width
    }

    /// The rows of a tape that hold the outputs, and later the gradients in them.
    pub fn outputs<'t>(&self, tape: MatMut<'t, T>) -> MatMut<'t, T> {
        tape.split_at_row_mut(self.row_of(self.depth())).1
    }

    /// aᴸ, after a forward pass through at least one hidden layer.
    pub fn features<'t>(&self, tape: MatRef<'t, T>) -> MatRef<'t, T> {
        tape.subrows(self.row_of(self.depth()) - self.width, self.width)
    }

    /// Fills the tape for the columns of `x`.
    pub fn forward(&self, x: MatRef<'_, T>, tape: MatMut<'_, T>) -> Result<(), Error> {
        let mut inputs = x;
        let mut rest = tape.split_at_row_mut(self.width).1;
        for layer in &self.layers[..self.depth()] {
            let (mut u, below) = rest.split_at_row_mut(self.width);
            let (mut a, below) = below.split_at_row_mut(self.width);
            layer.forward(inputs, u.rb_mut());
            self.activate(Order::Value, u.rb(), a.rb_mut())?;
            inputs = a.into_const();
            rest = below;
        }
        self.output_layer().forward(inputs, rest);
        Ok(())
    }

    /// Whether a step needs [`Chain::backward`].
    pub fn trains_hidden_layers(&self) -> bool {
        self.depth() > 0 && self.layers[0].is_trained()
    }

    /// Finds every δˡ from the gradients in the outputs.
    pub fn backward(&self, tape: MatMut<'_, T>) -> Result<(), Error> {
        let (mut slopes, rest) = tape.split_at_row_mut(self.width);
        let (mut rest, outputs) = rest.split_at_row_mut(2 * self.depth() * self.width);
        let mut delta_above = outputs.into_const();
        for layer in (0..self.depth()).rev() {
            let (earlier, own) = rest.split_at_row_mut(2 * layer * self.width);
            let mut delta = own.subrows_mut(0, self.width);
            self.activate(Order::First, delta.rb(), slopes.rb_mut())?;
            self.layers[layer + 1].backward(delta_above, Accum::Replace, delta.rb_mut());
            for t in 0..delta.ncols() {
                multiply_entries(column_mut(delta.rb_mut(), t), column(slopes.rb(), t));
            }
            delta_above = delta.into_const();
            rest = earlier;
        }
        Ok(())
    }

    /// The gradients in the points, after a backward pass through at least one hidden layer.
    pub fn input_gradients(&self, tape: MatRef<'_, T>, accumulate: Accum, out: MatMut<'_, T>) {
        self.layers[0].backward(tape.subrows(self.row_of(0), self.width), accumulate, out);
    }

    /// Sums the gradient of each trained layer over a tape, and then takes `step` if there is one.
    pub fn update(
        &mut self,
        x: MatRef<'_, T>,
        tape: MatRef<'_, T>,
        accumulate: Accum,
        step: Option<Step>,
    ) -> Result<(), Error> {
        let width = self.width;
        let depth = self.depth();
        let layer_work = x.ncols() * width.max(1) * x.nrows().max(width);
        let layers = self.layers.par_iter_mut().enumerate();
        let layers = layers.with_min_len(TASK.div_ceil(layer_work));
        layers.try_for_each(|(index, layer)| {
            let (before, from_u) = tape.split_at_row((1 + 2 * index) * width);
            let inputs = match index {
                0 => x,
                _ => before.subrows(before.nrows() - width, width),
            };
            let neurons = if index < depth { width } else { from_u.nrows() };
            layer.update(inputs, from_u.subrows(0, neurons), accumulate, step)
        })
    }

    fn activate(&self, order: Order, u: MatRef<'_, T>, out: MatMut<'_, T>) -> Result<(), Error> {
        match fill_in_turn(&*self.activation, order, u, out) {
            Some(fault) => Err(sharplaw_core::Error::Activation(fault.to_string()).into()),
            None => Ok(()),
        }
    }
}

/// a ← a∘b. Inlined, it would lose the promise that the two do not overlap, and its vector code.
#[inline(never)]
fn multiply_entries<T: Float>(a: &mut [T], b: &[T]) {
    for (a, &b) in a.iter_mut().zip(b) {
        *a = *a * b;
    }
}
