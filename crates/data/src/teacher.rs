//! The noiseless labels of sampled points: g(u·x), for a random direction u.

use std::f64::consts::SQRT_2;
use std::sync::Arc;

use faer::Mat;
use sharplaw_linalg::{dot, map_columns};

use crate::columns;
use crate::error::Error;
use crate::spec::{Survey, Teacher};
use crate::stream::{Key, Purpose, fill_normal};

/// The function g.
pub(crate) struct Target(Arc<dyn Fn(f64) -> f64 + Send + Sync>);

impl Target {
    pub fn new(teacher: &Teacher) -> Result<Self, Error> {
        let target = Self(match teacher {
            Teacher::None => Arc::new(|_| 0.0),
            Teacher::Linear => Arc::new(|t| t),
            Teacher::Quadratic => Arc::new(|t| (t * t - 1.0) / SQRT_2),
            Teacher::Function(function) => function.function.clone(),
        });
        if let Some(t) = teacher.survey().fault {
            target.at(t)?;
        }
        Ok(target)
    }

    fn at(&self, t: f64) -> Result<f64, Error> {
        match self.0(t) {
            y if y.is_finite() => Ok(y),
            y => Err(Error::setting(
                "teacher",
                format!("gives {y} at x = {t:.4}; use a formula that is finite on the whole line"),
            )),
        }
    }

    /// g(u·x) at each point, with the trial's u.
    pub fn values(&self, points: &Mat<f64>, key: Key) -> Result<Vec<f64>, Error> {
        let mut direction = vec![0.0; points.nrows()];
        fill_normal(key, Purpose::Teacher, 0, &mut direction);
        columns::rescale(&mut direction, 1.0);
        let projections = map_columns(points.as_ref(), |point| dot(point, &direction));
        projections.into_iter().map(|t| self.at(t)).collect()
    }
}

impl Teacher {
    /// Whether it labels every point ±1.
    pub(crate) fn is_signed(&self) -> bool {
        self.survey().is_signed
    }

    fn survey(&self) -> Survey {
        let Self::Function(own) = self else {
            return Survey::default();
        };
        let g = &own.function;
        *own.survey.get_or_init(|| Survey {
            fault: likely_projections().find(|&t| !g(t).is_finite()),
            is_signed: likely_projections().all(|t| g(t).abs() == 1.0),
        })
    }
}

/// A grid over the values that u·x takes. It misses round numbers, as u·x does.
fn likely_projections() -> impl Iterator<Item = f64> {
    (-600..600).map(|step| (f64::from(step) + 1.0 / SQRT_2) / 100.0)
}
