//! Searches that find their way on the model in f32. What they report is of the model itself, at the
//! points where they end. Each gives nothing if rounding may have misled it.

use faer::{Mat, MatRef};
use sharplaw_core::{Error, Evaluation};
use sharplaw_linalg::{add_scaled, column, norm};

use super::found::Found;
use crate::model::Model;
use crate::views::ModelView;

/// The most that rounding may be of the shifts, in root mean square. A climb can end too early by
/// about as much.
const SHIFT_TOLERANCE: f64 = 1e-4;

/// The same for the median gradient of an ascent, whose differences amplify it a thousand times.
const GRADIENT_TOLERANCE: f64 = 3e-5;

/// A model, and the same in f32.
#[derive(Clone, Copy)]
pub(crate) struct Rounded<'a> {
    pub exact: Model<'a>,
    pub single: Model<'a>,
}

/// f32 can overflow where f64 does not, so its failures are not the model's.
fn unless_failed<T>(result: Result<T, Error>) -> Result<Option<T>, Error> {
    match result {
        Err(Error::Stopped) => Err(Error::Stopped),
        other => Ok(other.ok()),
    }
}

impl<'a> Rounded<'a> {
    pub fn of(view: &ModelView<'a>) -> Option<Self> {
        let exact = Model::of(view);
        let single = Model {
            predictor: view.in_single?,
            ..exact
        };
        Some(Self { exact, single })
    }

    /// What `search` finds in f32.
    pub(super) fn attack<'t>(
        self,
        search: impl Fn(Model<'a>) -> Result<Found<'t>, Error>,
    ) -> Result<Option<Found<'t>>, Error> {
        let Some(rough) = unless_failed(search(self.single))? else {
            return Ok(None);
        };
        let target = rough.target;
        let values = |z: MatRef<'_, f64>| self.exact.predictor.values(z, self.exact.meter);
        let centres = values(target.z)?;
        let mut found = Found::new(target);
        for points in rough.ends() {
            let mut changes = values(points)?;
            add_scaled(&mut changes, -1.0, &centres);
            for t in 0..points.ncols() {
                found.record(t, column(points, t), target.at(&changes, t));
            }
        }
        let mut errors = rough.shifts;
        add_scaled(&mut errors, -1.0, &found.shifts);
        // A search that found nothing may have been blind.
        Ok((norm(&errors) < SHIFT_TOLERANCE * norm(&found.shifts)).then_some(found))
    }

    /// The model at the points to which `ascend` leads in f32.
    pub fn ascent(
        self,
        ascend: impl Fn(Model<'a>) -> Result<Mat<f64>, Error>,
    ) -> Result<Option<Evaluation>, Error> {
        let Some(points) = unless_failed(ascend(self.single))? else {
            return Ok(None);
        };
        let Some(mut rough) = unless_failed(self.single.evaluate(points.as_ref()))? else {
            return Ok(None);
        };
        let exact = self.exact.evaluate(points.as_ref())?;
        let is_close = |&index: &usize| {
            let (error, gradient) = (
                rough.gradients.col_as_slice_mut(index),
                exact.gradients.col_as_slice(index),
            );
            add_scaled(error, -1.0, gradient);
            norm(error) <= GRADIENT_TOLERANCE * norm(gradient)
        };
        // A few may differ by a whole kink.
        let close = (0..exact.gradients.ncols()).filter(is_close).count();
        Ok((2 * close > exact.gradients.ncols()).then_some(exact))
    }
}
