//! Fits one model to the caller's own points.

use std::fmt;

use faer::MatRef;
use sharplaw_core::Unmetered;
use sharplaw_features::{Family, NeuralTangent, RandomFeatures};
use sharplaw_linalg::{column, norm};
use sharplaw_runner::Resources;
use sharplaw_sweep::ModelSpec;

use crate::activation::Activation;
use crate::error::{Error, ErrorKind};
use crate::points;

/// A model that has not been fitted yet.
///
/// It is f(z) = Φ(z)ᵀθ for features Φ of k neurons drawn from N(0, I/d), so points should have a
/// length of about √d. Without a ridge, θ is the shortest vector that fits the labels exactly, or
/// as closely as the features allow.
///
/// ```
/// use sharplaw::{Activation, Model};
///
/// // A linear activation can only give a linear f, here f(z) = 3·z₀ + 4·z₁.
/// let model = Model::random_features(Activation::new("x")?, 20);
/// let fitted = model.fit(&[[1.0, 0.0], [0.0, 1.0]], &[3.0, 4.0])?;
/// assert!((fitted.predict(&[1.0, 1.0])? - 7.0).abs() < 1e-9);
/// assert!((fitted.sensitivity(&[0.0, 2.0])? - 2.0 * 5.0).abs() < 1e-9);
/// # Ok::<(), sharplaw::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Model {
    family: &'static dyn Family,
    activation: Activation,
    k: usize,
    ridge: f64,
    seed: u64,
}

impl Model {
    /// The p = k features φ(Wz).
    pub fn random_features(activation: Activation, k: usize) -> Self {
        Self::new(&RandomFeatures, activation, k)
    }

    /// The p = 2kd tangent features of a two-layer network, z ⊗ φ′(Wz) and their negatives.
    ///
    /// Where φ′ jumps, as relu's does, f has jumps that its gradient, and so S, does not see.
    pub fn neural_tangent(activation: Activation, k: usize) -> Self {
        Self::new(&NeuralTangent, activation, k)
    }

    fn new(family: &'static dyn Family, activation: Activation, k: usize) -> Self {
        Self {
            family,
            activation,
            k,
            ridge: 0.0,
            seed: 0,
        }
    }

    /// Adds ridge·p·‖θ‖² to the sum of squared errors. The default is 0.
    pub fn ridge(self, ridge: f64) -> Self {
        Self { ridge, ..self }
    }

    /// Draws the neurons of an experiment's first trial with this seed. The default is 0.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Fits points of one dimension to one label each, as an experiment would. See
    /// [`Fitted::warnings`].
    pub fn fit(&self, points: &[impl AsRef<[f64]>], labels: &[f64]) -> Result<Fitted, Error> {
        let Self {
            family,
            k,
            ridge,
            seed,
            ..
        } = *self;
        if k == 0 {
            return Err(Error::config(points::NOTHING_TO_FIT));
        }
        if !(ridge.is_finite() && ridge >= 0.0) {
            let problem = format!("the ridge must be finite and 0 or more, not {ridge}");
            return Err(Error::config(problem));
        }
        let x = points::labelled(points, labels)?;
        let activation = self.activation.named.clone();
        let spec = ModelSpec {
            family,
            activation,
            k,
            ridge,
            seed,
        };
        let fitted = sharplaw_sweep::fit(&spec, x.as_ref(), labels, Resources::default_memory());
        let inner = fitted.map_err(Error::of_fit)?;
        Ok(Fitted {
            rank: inner.diagnostics.rank.filter(|_| ridge == 0.0),
            inner,
            d: x.nrows(),
        })
    }
}

/// A fitted [`Model`]. Asking about a point fails if it has another dimension than the training
/// points, or if it or the activation's values there are not finite.
///
/// It holds its neurons, unless they would not fit in memory: then each call draws them again.
pub struct Fitted {
    inner: sharplaw_sweep::Fitted,
    d: usize,
    rank: Option<usize>,
}

/// What a [`Fitted`] model gives at one point.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Evaluation {
    /// f(z).
    pub value: f64,
    /// ∇f(z), with respect to z.
    pub gradient: Vec<f64>,
    /// S = ‖z‖·‖∇f(z)‖.
    pub sensitivity: f64,
}

impl Fitted {
    /// f(z).
    pub fn predict(&self, z: &[f64]) -> Result<f64, Error> {
        Ok(self.at(z)?.value)
    }

    /// ∇f(z), with respect to z.
    pub fn gradient(&self, z: &[f64]) -> Result<Vec<f64>, Error> {
        Ok(self.at(z)?.gradient)
    }

    /// S = ‖z‖·‖∇f(z)‖.
    pub fn sensitivity(&self, z: &[f64]) -> Result<f64, Error> {
        Ok(self.at(z)?.sensitivity)
    }

    /// All three at each of a batch of points, which is far faster than one point at a time.
    pub fn evaluate(&self, points: &[impl AsRef<[f64]>]) -> Result<Vec<Evaluation>, Error> {
        self.at_columns(points::as_columns(points, self.d)?.as_ref())
    }

    /// The numerical rank of the training features, which a fit with a ridge may not find. Below
    /// the number of points, the fit is the minimum-norm least-squares one.
    pub fn rank(&self) -> Option<usize> {
        self.rank
    }

    /// What an experiment would warn of for this fit, such as that digits are lost. Its accuracy is
    /// checked at points between the training points.
    pub fn warnings(&self) -> &[String] {
        &self.inner.warnings
    }

    fn at(&self, z: &[f64]) -> Result<Evaluation, Error> {
        points::check("the point", z, self.d)?;
        Ok(self
            .at_columns(MatRef::from_column_major_slice(z, self.d, 1))?
            .swap_remove(0))
    }

    fn at_columns(&self, z: MatRef<'_, f64>) -> Result<Vec<Evaluation>, Error> {
        let found = self.inner.predictor.evaluate(z, &Unmetered);
        let found = found.map_err(|error| Error::new(ErrorKind::Numerical, error))?;
        let at = |t: usize| {
            let gradient = found.gradients.col_as_slice(t);
            Evaluation {
                value: found.values[t],
                gradient: gradient.to_vec(),
                sensitivity: norm(column(z, t)) * norm(gradient),
            }
        };
        Ok((0..z.ncols()).map(at).collect())
    }
}

impl fmt::Debug for Fitted {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fitted = f.debug_struct("Fitted");
        fitted
            .field("d", &self.d)
            .field("rank", &self.rank())
            .finish_non_exhaustive()
    }
}
