//! Models with known answers.

use faer::{Mat, MatRef};
use sharplaw_core::{Error, Evaluation, Meter, Predictor, Unmetered};
use sharplaw_data::{Key, Purpose, fill_normal};
use sharplaw_linalg::{column, dot};

use crate::model::Model;

pub const STREAMS: Key = Key {
    seed: 1,
    trial: 0,
    salt: 0,
};

pub fn normal(index: usize, out: &mut [f64]) {
    fill_normal(STREAMS, Purpose::Attack, index as u64, out);
}

/// Standard normal columns, from stream `first` on.
pub fn gaussian(rows: usize, columns: usize, first: u64) -> Mat<f64> {
    let mut matrix = Mat::zeros(rows, columns);
    for j in 0..columns {
        let out = matrix.col_as_slice_mut(j);
        fill_normal(STREAMS, Purpose::Probe, first + j as u64, out);
    }
    matrix
}

/// A model given by its values and its transposed Jacobian at one point.
pub struct Function<F> {
    outputs: usize,
    at: F,
}

impl<F: Fn(&[f64]) -> (Vec<f64>, Mat<f64>)> Function<F> {
    pub fn new(outputs: usize, at: F) -> Self {
        Self { outputs, at }
    }
}

impl<F: Fn(&[f64]) -> (Vec<f64>, Mat<f64>) + Send + Sync> Predictor for Function<F> {
    fn outputs(&self) -> usize {
        self.outputs
    }

    fn evaluate(&self, z: MatRef<'_, f64>, _: &dyn Meter) -> Result<Evaluation, Error> {
        let mut values = Vec::new();
        let mut gradients = Mat::zeros(z.nrows(), z.ncols() * self.outputs);
        for t in 0..z.ncols() {
            let (own, jacobian) = (self.at)(column(z, t));
            let mut place = gradients.subcols_mut(values.len(), self.outputs);
            place.copy_from(jacobian);
            values.extend(own);
        }
        Ok(Evaluation::new(self.outputs, values, gradients))
    }
}

/// The model whose gradients are these columns.
pub fn linear(gradients: &Mat<f64>) -> impl Predictor {
    Function::new(gradients.ncols(), |z: &[f64]| {
        let values = (0..gradients.ncols()).map(|c| dot(gradients.col_as_slice(c), z));
        (values.collect(), gradients.clone())
    })
}

pub fn model(predictor: &dyn Predictor) -> Model<'_> {
    let meter = &Unmetered;
    Model { predictor, meter }
}

pub fn evaluate(predictor: &dyn Predictor, z: MatRef<'_, f64>) -> Evaluation {
    model(predictor).evaluate(z).unwrap()
}
