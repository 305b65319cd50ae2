//! The model in training, and its loss on a chunk of samples.

use faer::reborrow::{Reborrow, ReborrowMut};
use faer::{Accum, MatMut, MatRef};
use sharplaw_core::Meter;
use sharplaw_linalg::{Real, column, column_mut};
use sharplaw_train::{Error, PointLosses};

use super::chain::Chain;
use super::shape::Shape;
use crate::float::Float;

/// f = `chain` − `start`.
pub(crate) struct Model<T> {
    pub shape: Shape,
    pub chain: Chain<T>,
    /// The frozen chain of `zero_start`.
    pub start: Option<Chain<T>>,
}

/// Some columns of the workspace, one for each sample.
pub(super) struct Pass<'a, T> {
    model: &'a Model<T>,
    labels: &'a [f64],
    samples: &'a [usize],
    meter: &'a dyn Meter,
    x: MatMut<'a, T>,
    tape: MatMut<'a, T>,
    start_tape: MatMut<'a, T>,
    input_gradients: MatMut<'a, T>,
}

impl<T: Float> Model<T> {
    /// The points and the trained chain's tape, in some columns of the workspace.
    pub(super) fn recorded<'w>(&self, workspace: MatRef<'w, T>) -> (MatRef<'w, T>, MatRef<'w, T>) {
        let (x, rest) = workspace.split_at_row(self.shape.inputs);
        (x, rest.subrows(0, self.shape.tape_rows()))
    }

    /// A pass over these samples, where `labels` are those of the whole training set.
    pub(super) fn pass<'a>(
        &'a self,
        workspace: MatMut<'a, T>,
        labels: &'a [f64],
        samples: &'a [usize],
        meter: &'a dyn Meter,
    ) -> Pass<'a, T> {
        let tape_rows = self.shape.tape_rows();
        let start_rows = if self.start.is_some() { tape_rows } else { 0 };
        let (x, rest) = workspace.split_at_row_mut(self.shape.inputs);
        let (tape, rest) = rest.split_at_row_mut(tape_rows);
        let (start_tape, input_gradients) = rest.split_at_row_mut(start_rows);
        Pass {
            model: self,
            labels,
            samples,
            meter,
            x,
            tape,
            start_tape,
            input_gradients,
        }
    }
}

impl<T: Float> Pass<'_, T> {
    /// Sets the point of sample `t` of the chunk.
    pub fn set_point<S: Copy + Into<f64>>(&mut self, t: usize, point: &[S]) {
        for (entry, &value) in column_mut(self.x.rb_mut(), t).iter_mut().zip(point) {
            *entry = T::round_from(value.into());
        }
    }

    /// Leaves weight·(f − y) in the place of the outputs, and hands `each` every sample's place in
    /// the chunk and its loss ½‖f − y‖².
    pub fn forward(&mut self, weight: f64, mut each: impl FnMut(usize, f64)) -> Result<(), Error> {
        let Model {
            chain,
            start,
            shape,
        } = self.model;
        chain.forward(self.x.rb(), self.tape.rb_mut())?;
        let mut outputs = chain.outputs(self.tape.rb_mut());
        if let Some(start) = start {
            start.forward(self.x.rb(), self.start_tape.rb_mut())?;
            let at_start = start.outputs(self.start_tape.rb_mut());
            for t in 0..self.samples.len() {
                let pairs = column_mut(outputs.rb_mut(), t).iter_mut();
                for (output, &initial) in pairs.zip(column(at_start.rb(), t)) {
                    *output = *output - initial;
                }
            }
        }
        for (t, &sample) in self.samples.iter().enumerate() {
            let labels = &self.labels[sample * shape.outputs..];
            let mut loss = 0.0;
            for (output, label) in column_mut(outputs.rb_mut(), t).iter_mut().zip(labels) {
                let residual = (*output).into() - label;
                loss += residual * residual / 2.0;
                *output = T::round_from(weight * residual);
            }
            each(t, loss);
        }
        Ok(())
    }

    /// Completes the tape for an update.
    pub fn backward(&mut self) -> Result<(), Error> {
        match self.model.chain.trains_hidden_layers() {
            true => self.model.chain.backward(self.tape.rb_mut()),
            false => Ok(()),
        }
    }

    /// What [`Pass::forward`] left in the place of the outputs, point by point.
    pub fn residuals(&mut self) -> Vec<f64> {
        flatten(self.model.chain.outputs(self.tape.rb_mut()).rb())
    }

    /// The outputs that `zero_start` subtracted, point by point.
    pub fn subtracted(&mut self) -> Vec<f64> {
        let outputs = |start: &Chain<T>| flatten(start.outputs(self.start_tape.rb_mut()).rb());
        self.model.start.as_ref().map(outputs).unwrap_or_default()
    }

    /// The gradient of each loss in its point, after a forward pass.
    fn find_input_gradients(&mut self) -> Result<(), Error> {
        let Model { chain, start, .. } = self.model;
        chain.backward(self.tape.rb_mut())?;
        chain.input_gradients(
            self.tape.rb(),
            Accum::Replace,
            self.input_gradients.rb_mut(),
        );
        let Some(start) = start else {
            return Ok(());
        };
        let residuals = chain.outputs(self.tape.rb_mut());
        let mut negated = start.outputs(self.start_tape.rb_mut());
        for t in 0..self.samples.len() {
            let entries = column_mut(negated.rb_mut(), t).iter_mut();
            for (entry, &residual) in entries.zip(column(residuals.rb(), t)) {
                *entry = -residual;
            }
        }
        start.backward(self.start_tape.rb_mut())?;
        start.input_gradients(
            self.start_tape.rb(),
            Accum::Add,
            self.input_gradients.rb_mut(),
        );
        Ok(())
    }
}

impl<T: Float> PointLosses for Pass<'_, T> {
    fn evaluate(
        &mut self,
        points: MatRef<'_, f64>,
        losses: &mut [f64],
        gradients: Option<MatMut<'_, f64>>,
    ) -> Result<(), Error> {
        // The whole step is counted at its end. This is for a stop to be prompt.
        self.meter.spend(0.0)?;
        for t in 0..points.ncols() {
            self.set_point(t, column(points, t));
        }
        self.forward(1.0, |t, loss| losses[t] = loss)?;
        let Some(mut gradients) = gradients else {
            return Ok(());
        };
        self.find_input_gradients()?;
        for t in 0..points.ncols() {
            let found = column(self.input_gradients.rb(), t);
            for (entry, &value) in column_mut(gradients.rb_mut(), t).iter_mut().zip(found) {
                *entry = value.into();
            }
            if !f64::all_within(column(gradients.rb(), t), f64::MAX) {
                return Err(Error::Overflow);
            }
        }
        Ok(())
    }
}

fn flatten<T: Float>(matrix: MatRef<'_, T>) -> Vec<f64> {
    let entries = (0..matrix.ncols()).flat_map(|t| column(matrix, t));
    entries.map(|&entry| entry.into()).collect()
}
