//! A fitted model.

use faer::{Mat, MatRef};

use crate::{Array, Error, Meter};

/// A fitted model f from d inputs to C outputs. It owns all that it needs.
pub trait Predictor: Send + Sync {
    /// C.
    fn outputs(&self) -> usize;

    /// f and its input gradients at the columns of `z`, which is d×T.
    fn evaluate(&self, z: MatRef<'_, f64>, meter: &dyn Meter) -> Result<Evaluation, Error>;

    /// f alone, point by point. A model can give that for less than its gradients.
    fn values(&self, z: MatRef<'_, f64>, meter: &dyn Meter) -> Result<Vec<f64>, Error> {
        Ok(self.evaluate(z, meter)?.values)
    }

    /// f, and at each point the gradient of Σ_c w_c·f_c, for the columns w of `weights`, which is C×T.
    /// A model can give that for the price of one output's gradient.
    fn pull_back(
        &self,
        z: MatRef<'_, f64>,
        weights: MatRef<'_, f64>,
        meter: &dyn Meter,
    ) -> Result<Pullback, Error> {
        Ok(self.evaluate(z, meter)?.pull_back(weights))
    }

    /// The same model in f32, if it has that form and a search from so many points would gain much by it.
    fn in_single(&self, _points: usize) -> Option<Box<dyn Predictor + '_>> {
        None
    }

    /// Its parameters, for `save`.
    fn arrays(&self) -> Vec<Array<'_>> {
        Vec::new()
    }

    /// What it takes to make it again without fitting, besides α and what its seed draws.
    fn learned(&self) -> Vec<Array<'_>> {
        let mut arrays = self.arrays();
        arrays.retain(|array| array.name == "theta" || array.name.ends_with("_trained"));
        arrays
    }
}

/// f at T points, and the gradient of one weighted sum of its outputs at each.
#[derive(Clone, Debug, PartialEq)]
pub struct Pullback {
    /// f_c(z_t), at t·C + c.
    pub values: Vec<f64>,
    /// d×T.
    pub gradients: Mat<f64>,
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

    /// The model whose outputs are these models of one output.
    pub fn stack(mut scalars: Vec<Self>) -> Self {
        let outputs = scalars.len();
        if outputs == 1 {
            return scalars.swap_remove(0);
        }
        let (d, points) = scalars[0].gradients.shape();
        let value = |index: usize| scalars[index % outputs].values[index / outputs];
        let entry = |i, index: usize| scalars[index % outputs].gradients[(i, index / outputs)];
        let values = (0..points * outputs).map(value).collect();
        Self::new(outputs, values, Mat::from_fn(d, points * outputs, entry))
    }

    /// The gradients summed with the columns of `weights`, which is C×T.
    pub fn pull_back(self, weights: MatRef<'_, f64>) -> Pullback {
        let entry = |i: usize, t: usize| {
            let jacobian = self.jacobian(t);
            let terms = (0..self.outputs).map(|c| weights[(c, t)] * jacobian[(i, c)]);
            terms.sum()
        };
        Pullback {
            gradients: Mat::from_fn(self.gradients.nrows(), self.points(), entry),
            values: self.values,
        }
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
