//! A fitted model.

use faer::{Mat, MatRef};

use crate::{Error, Meter};

/// A fitted model f from d inputs to C outputs. It owns all that it needs.
pub trait Predictor: Send + Sync {
    /// f and its input gradients at the columns of `z`, which is d×T.
    fn evaluate(&self, z: MatRef<'_, f64>, meter: &dyn Meter) -> Result<Evaluation, Error>;
}

/// What a model of C outputs gives at T points.
#[derive(Clone, Debug, PartialEq)]
pub struct Evaluation {
    outputs: usize,
    /// f_c(z_t), at t·C + c.
    pub values: Vec<f64>,
    /// ∇f_c(z_t), in column t·C + c.
    pub gradients: Mat<f64>,
}

impl Evaluation {
    /// The evaluation of a model of so many outputs.
    ///
    /// # Panics
    /// Unless there are a value and a gradient for each output at each point.
    pub fn new(outputs: usize, values: Vec<f64>, gradients: Mat<f64>) -> Self {
        assert_eq!(values.len(), gradients.ncols());
        assert_eq!(values.len() % outputs, 0);
        Self {
            outputs,
            values,
            gradients,
        }
    }

    /// The evaluation of a model of one output.
    pub fn scalar(values: Vec<f64>, gradients: Mat<f64>) -> Self {
        Self::new(1, values, gradients)
    }

    /// C.
    pub fn outputs(&self) -> usize {
        self.outputs
    }

    /// T.
    pub fn points(&self) -> usize {
        self.values.len() / self.outputs
    }

    /// The transposed Jacobian at point `t`, d×C.
    pub fn jacobian(&self, t: usize) -> MatRef<'_, f64> {
        self.gradients.subcols(t * self.outputs, self.outputs)
    }
}
