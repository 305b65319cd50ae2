//! The labels of sampled points: y = g(u·x) + noise·ρ.

use std::f64::consts::SQRT_2;

use faer::Mat;
use sharplaw_formula::Formula;

use crate::columns;
use crate::error::Error;
use crate::spec::Teacher;
use crate::stream::{Key, Purpose, fill_normal};

pub(crate) struct Labeller {
    /// None for pure noise.
    target: Option<Box<dyn Fn(f64) -> f64 + Send + Sync>>,
    pub noise: f64,
}

impl Labeller {
    pub fn new(teacher: &Teacher, noise: f64) -> Result<Self, Error> {
        if !(noise.is_finite() && noise >= 0.0) {
            let problem =
                format!("is a deviation, so it must be finite and at least 0, not {noise}");
            return Err(Error::setting("noise", problem));
        }
        let labeller = Self {
            noise,
            target: match teacher {
                Teacher::None => None,
                Teacher::Linear => Some(Box::new(|t| t)),
                Teacher::Quadratic => Some(Box::new(|t| (t * t - 1.0) / SQRT_2)),
                Teacher::Formula(text) => {
                    let formula = Formula::parse(text, &["x"])
                        .map_err(|error| Error::setting("teacher", format!("{text:?}: {error}")))?;
                    Some(Box::new(move |t| formula.value(&[t])))
                }
            },
        };
        likely_projections().try_for_each(|t| labeller.target(t).map(drop))?;
        Ok(labeller)
    }

    fn target(&self, t: f64) -> Result<f64, Error> {
        match self.target.as_ref().map_or(0.0, |g| g(t)) {
            y if y.is_finite() => Ok(y),
            y => Err(Error::setting(
                "teacher",
                format!("gives {y} at x = {t:.4}; use a formula that is finite on the whole line"),
            )),
        }
    }

    pub fn is_pure_noise(&self) -> bool {
        self.target.is_none()
    }

    /// Whether every label is ±1, as with `sign(x)` and no noise.
    pub fn is_signed(&self) -> bool {
        self.noise == 0.0
            && likely_projections().all(|t| self.target(t).is_ok_and(|y| y.abs() == 1.0))
    }

    /// Labels the trial's training or test points, with the noise streams of `purpose`.
    pub fn label(&self, points: &Mat<f64>, key: Key, purpose: Purpose) -> Result<Vec<f64>, Error> {
        let mut direction = vec![0.0; points.nrows()];
        fill_normal(key, Purpose::Teacher, 0, &mut direction);
        columns::rescale(&mut direction, 1.0);
        let label = |(i, point): (usize, &[f64])| {
            let mut rho = [0.0];
            fill_normal(key, purpose, i as u64, &mut rho);
            let projection = sharplaw_linalg::dot(point, &direction);
            Ok(self.target(projection)? + self.noise * rho[0])
        };
        columns::iter(points).enumerate().map(label).collect()
    }
}

/// A grid over the values that u·x takes. It misses round numbers, as u·x does.
fn likely_projections() -> impl Iterator<Item = f64> {
    (-600..600).map(|step| (f64::from(step) + 1.0 / SQRT_2) / 100.0)
}
