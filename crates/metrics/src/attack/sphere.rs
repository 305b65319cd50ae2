//! Ascent on ‖∇f‖ over the sphere through each point, for one output.

use faer::{Mat, MatRef};
use sharplaw_core::{Error, Evaluation};
use sharplaw_linalg::{add_scaled, column, norm};

use crate::sensitivity::project_onto_tangent;
use crate::views::Evaluate;

pub(crate) const STEPS: usize = 30;

/// The step of the difference that gives the Hessian times the gradient, as a share of ‖z‖.
const NUDGE: f64 = 1e-3;

/// Moves `point` along `direction` by `share` of its own length.
pub(crate) fn move_along(point: &mut [f64], direction: &[f64], share: f64) {
    let length = norm(direction);
    if length > 0.0 {
        add_scaled(point, share * norm(point) / length, direction);
    }
}

/// Scales `point` to a length of `radius`.
pub(crate) fn rescale(point: &mut [f64], radius: f64) {
    let factor = radius / norm(point).max(f64::MIN_POSITIVE);
    point.iter_mut().for_each(|entry| *entry *= factor);
}

/// The point that the ascent reaches from each column of `z`, and f and ∇f there.
pub(crate) fn ascend(
    evaluate: &Evaluate<'_>,
    z: MatRef<'_, f64>,
) -> Result<(Mat<f64>, Evaluation), Error> {
    let count = z.ncols();
    let mut points = z.to_owned();
    let mut best = evaluate(z)?;
    if best.outputs() != 1 {
        return Err(Error::Numerical(
            "the ascent needs a model of one output".into(),
        ));
    }
    let mut steps = vec![0.25; count];
    for _ in 0..STEPS {
        // The gradient of ½‖∇f‖² is the derivative of ∇f along itself.
        let mut tried = points.clone();
        for t in 0..count {
            move_along(
                tried.col_as_slice_mut(t),
                best.gradients.col_as_slice(t),
                NUDGE,
            );
        }
        let mut directions = evaluate(tried.as_ref())?.gradients;
        tried.copy_from(&points);
        for (t, &step) in steps.iter().enumerate() {
            let direction = directions.col_as_slice_mut(t);
            add_scaled(direction, -1.0, best.gradients.col_as_slice(t));
            project_onto_tangent(direction, points.col_as_slice(t));
            move_along(tried.col_as_slice_mut(t), direction, step);
            rescale(tried.col_as_slice_mut(t), norm(column(z, t)));
        }
        drop(directions);

        let found = evaluate(tried.as_ref())?;
        for (t, step) in steps.iter_mut().enumerate() {
            if norm(found.gradients.col_as_slice(t)) > norm(best.gradients.col_as_slice(t)) {
                points.col_mut(t).copy_from(tried.col(t));
                best.gradients.col_mut(t).copy_from(found.gradients.col(t));
                best.values[t] = found.values[t];
                *step = f64::min(1.5 * *step, 1.0);
            } else {
                *step /= 3.0;
            }
        }
        if steps.iter().all(|&step| step < 1e-3) {
            break;
        }
    }
    Ok((points, best))
}
