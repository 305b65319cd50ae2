//! Ascent on ‖∇f‖ over the sphere through each test point.

use faer::MatRef;
use sharplaw_linalg::{add_scaled, column, norm};

use crate::sensitivity::tangent_part;
use crate::{Model, mean, sensitivities, side_by_side};

const STEPS: usize = 30;

/// The step of the difference that gives the Hessian times the gradient, as a share of ‖z‖.
const NUDGE: f64 = 1e-3;

/// `from` moved along `direction` by `share` of its own length.
fn moved(from: &[f64], direction: &[f64], share: f64) -> Vec<f64> {
    let (mut to, length) = (from.to_vec(), norm(direction));
    if length > 0.0 {
        add_scaled(&mut to, share * norm(from) / length, direction);
    }
    to
}

/// The mean over points of the largest S found on each one's sphere.
pub fn lipschitz_lower<E>(
    model: &Model<'_, E>,
    z: MatRef<'_, f64>,
    lengths: &[f64],
) -> Result<f64, E> {
    let count = z.ncols();
    let mut points: Vec<Vec<f64>> = (0..count).map(|t| column(z, t).to_vec()).collect();
    let (_, mut gradients) = model(z)?;
    let mut steps = vec![0.25; count];
    for _ in 0..STEPS {
        // The gradient of ½‖∇f‖² is the derivative of ∇f along itself.
        let nudged: Vec<_> = (0..count)
            .map(|t| moved(&points[t], gradients.col_as_slice(t), NUDGE))
            .collect();
        let (_, mut changes) = model(side_by_side(&nudged).as_ref())?;
        let step_on_sphere = |t: usize| {
            add_scaled(changes.col_as_slice_mut(t), -1.0, gradients.col_as_slice(t));
            let mut to = moved(
                &points[t],
                &tangent_part(changes.col_as_slice(t), &points[t]),
                steps[t],
            );
            let shrink = norm(column(z, t)) / norm(&to).max(f64::MIN_POSITIVE);
            to.iter_mut().for_each(|entry| *entry *= shrink);
            to
        };
        let tried: Vec<_> = (0..count).map(step_on_sphere).collect();
        let (_, found) = model(side_by_side(&tried).as_ref())?;
        for (t, point) in tried.into_iter().enumerate() {
            if norm(found.col_as_slice(t)) > norm(gradients.col_as_slice(t)) {
                gradients
                    .col_as_slice_mut(t)
                    .copy_from_slice(found.col_as_slice(t));
                (points[t], steps[t]) = (point, (1.5 * steps[t]).min(1.0));
            } else {
                steps[t] /= 3.0;
            }
        }
        if steps.iter().all(|&step| step < 1e-3) {
            break;
        }
    }
    Ok(mean(&sensitivities(gradients.as_ref(), lengths)))
}
