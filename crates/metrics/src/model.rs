//! A fitted model, as the searches call it.

use faer::MatRef;
use sharplaw_core::{Error, Evaluation, Meter, Predictor, Pullback};

use crate::views::ModelView;

#[derive(Clone, Copy)]
pub(crate) struct Model<'a> {
    pub predictor: &'a dyn Predictor,
    pub meter: &'a dyn Meter,
}

impl<'a> Model<'a> {
    /// # Panics
    /// If the metric did not say that it needs the predictor.
    pub fn of(view: &ModelView<'a>) -> Self {
        Self {
            predictor: view.predictor.expect("the metric needs the predictor"),
            meter: view.meter,
        }
    }

    /// The work of [`Model::pull_back`] over that of [`Model::evaluate`]: one pass forward and one
    /// back, instead of one back for each output.
    pub fn pull_back_share(outputs: f64) -> f64 {
        2.0 / (1.0 + outputs)
    }

    pub fn outputs(self) -> usize {
        self.predictor.outputs()
    }

    pub fn evaluate(self, z: MatRef<'_, f64>) -> Result<Evaluation, Error> {
        self.predictor.evaluate(z, self.meter)
    }

    /// Refuses a value that is not finite, which a search would silently pass over.
    pub fn pull_back(
        self,
        z: MatRef<'_, f64>,
        weights: MatRef<'_, f64>,
    ) -> Result<Pullback, Error> {
        let there = self.predictor.pull_back(z, weights, self.meter)?;
        match there.values.iter().all(|value| value.is_finite()) {
            true => Ok(there),
            false => Err(Error::Numerical(
                "f overflows at a point that a search tried: the labels, the budget or the \
                 activation are too large"
                    .into(),
            )),
        }
    }
}
