//! Fits one model to the caller's own points.

use std::fmt;

use faer::{Mat, MatRef};

use crate::{Activation, Error};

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
    kind: sharplaw_sweep::Model,
    activation: Activation,
    k: usize,
    ridge: f64,
    seed: u64,
}

impl Model {
    /// The p = k features φ(Wz).
    pub fn random_features(activation: Activation, k: usize) -> Self {
        Self::new(sharplaw_sweep::Model::Rf, activation, k)
    }

    /// The p = 2kd tangent features of a two-layer network, z ⊗ φ′(Wz) and their negatives.
    ///
    /// Where φ′ jumps, as relu's does, f has jumps that its gradient, and so S, does not see.
    pub fn neural_tangent(activation: Activation, k: usize) -> Self {
        Self::new(sharplaw_sweep::Model::Ntk, activation, k)
    }

    fn new(kind: sharplaw_sweep::Model, activation: Activation, k: usize) -> Self {
        Self {
            kind,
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

    /// Fits points of one dimension to one label each.
    pub fn fit(&self, points: &[impl AsRef<[f64]>], labels: &[f64]) -> Result<Fitted, Error> {
        let (n, d) = (
            points.len(),
            points.first().map_or(0, |point| point.as_ref().len()),
        );
        if d == 0 || self.k == 0 {
            return Err(Error::new(
                "a fit needs at least one point, one coordinate and one neuron",
            ));
        }
        if !(self.ridge.is_finite() && self.ridge >= 0.0) {
            let ridge = self.ridge;
            return Err(Error::new(format_args!(
                "the ridge must be finite and 0 or more, not {ridge}"
            )));
        }
        for (index, point) in points.iter().enumerate() {
            check(format_args!("point {index}"), point.as_ref(), d)?;
        }
        check("the list of labels", labels, n)?;
        let x = Mat::from_fn(d, n, |coordinate, index| points[index].as_ref()[coordinate]);
        let Self {
            kind,
            k,
            ridge,
            seed,
            ..
        } = *self;
        let fitted = sharplaw_sweep::fit(kind, &self.activation.0, x, labels, k, ridge, seed);
        Ok(Fitted {
            inner: fitted.map_err(Error::new)?,
            d,
        })
    }
}

/// A fitted [`Model`]. Asking about a point fails if it has another dimension than the training
/// points, or if it or the activation's values there are not finite.
pub struct Fitted {
    inner: sharplaw_sweep::Fitted,
    d: usize,
}

impl Fitted {
    /// f(z).
    pub fn predict(&self, z: &[f64]) -> Result<f64, Error> {
        Ok(self.evaluate(z)?.0)
    }

    /// ∇f(z), with respect to z.
    pub fn gradient(&self, z: &[f64]) -> Result<Vec<f64>, Error> {
        Ok(self.evaluate(z)?.1)
    }

    /// S = ‖z‖·‖∇f(z)‖.
    pub fn sensitivity(&self, z: &[f64]) -> Result<f64, Error> {
        let length = |vector: &[f64]| vector.iter().fold(0.0, |sum, x| x.hypot(sum));
        Ok(length(z) * length(&self.gradient(z)?))
    }

    /// The numerical rank of the training features, which a fit with a ridge may not find. Below
    /// the number of points, the fit is the minimum-norm least-squares one.
    pub fn rank(&self) -> Option<usize> {
        self.inner.rank()
    }

    fn evaluate(&self, z: &[f64]) -> Result<(f64, Vec<f64>), Error> {
        check("the point", z, self.d)?;
        let z = MatRef::from_column_major_slice(z, self.d, 1);
        let (outputs, gradients) = self.inner.evaluate(z).map_err(Error::new)?;
        Ok((outputs[0], gradients.col_as_slice(0).to_vec()))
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

fn check(what: impl fmt::Display, values: &[f64], length: usize) -> Result<(), Error> {
    if values.len() != length {
        let found = values.len();
        return Err(Error::new(format_args!(
            "{what} has length {found}, where {length} is needed"
        )));
    }
    match values.iter().position(|x| !x.is_finite()) {
        Some(index) => Err(Error::new(format_args!(
            "{what} has {} at index {index}, and every value must be finite",
            values[index]
        ))),
        None => Ok(()),
    }
}
