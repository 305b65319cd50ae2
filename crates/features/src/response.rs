//! A fitted model, and what it says at some points.

use faer::{Mat, MatRef};

use crate::{Error, Fault, Features, Hidden, respond_ntk, respond_rf};

/// The model on the first `alpha.len()` samples and the first `k` neurons.
#[derive(Clone, Copy, Debug)]
pub struct Fit<'a> {
    /// The width.
    pub k: usize,
    /// α.
    pub alpha: &'a [f64],
}

/// f and its gradient at some points.
#[derive(Clone, Debug)]
pub struct Response {
    /// f(z), one a point.
    pub values: Vec<f64>,
    /// ∇f(z), d×T.
    pub gradients: Mat<f64>,
    /// For random features, Hθ: f at the training points, found without K.
    pub fitted: Option<Vec<f64>>,
    /// For random features, ‖∇Φ(z)‖_F² at each point: how far noise in θ moves the gradient.
    pub feature_slopes: Vec<f64>,
}

impl Response {
    /// f and ∇f alone.
    pub fn into_values_and_gradients(self) -> (Vec<f64>, Mat<f64>) {
        (self.values, self.gradients)
    }

    /// A response that holds values and gradients alone.
    pub fn new(values: Vec<f64>, gradients: Mat<f64>) -> Self {
        Self {
            values,
            gradients,
            fitted: None,
            feature_slopes: Vec::new(),
        }
    }
}

impl Hidden<'_, f64> {
    /// Every model's response at the points `z`, in one pass over the neurons.
    pub fn respond(
        &self,
        fits: &[Fit<'_>],
        z: MatRef<'_, f64>,
    ) -> Result<Vec<Result<Response, Fault>>, Error> {
        match self.features {
            Features::Random => respond_rf(self, fits, z),
            Features::Tangent => respond_ntk::<f64>(self, fits, z),
        }
    }
}
