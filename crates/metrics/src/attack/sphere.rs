//! Ascent on the norm of the Jacobian over the sphere through each point.
//!
//! That norm is the largest ‖Jᵀw‖ over unit w, so the ascent moves z and w in turn.

use faer::{Mat, MatRef};
use sharplaw_core::{Cost, Error, Sizes};
use sharplaw_linalg::{add_scaled, column, norm};

use crate::jacobian::{self, top_output_direction};
use crate::metric::MetricCost;
use crate::model::Model;
use crate::sensitivity::{project_onto_tangent, sensitivities};

const STEPS: usize = 30;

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

/// The points that ascend together, and stop together. With one output that is all of them, as the
/// released results have it; they take four times the memory of the test points.
fn points_at_once(outputs: usize, points: usize) -> usize {
    if outputs == 1 {
        points
    } else {
        points.min(128)
    }
}

/// The most that [`ascend`] takes.
pub(crate) fn cost(sizes: Sizes) -> MetricCost {
    let Sizes { d, outputs, .. } = sizes;
    let held = points_at_once(outputs as usize, sizes.points as usize) as f64;
    let tries = 2.0 * STEPS as f64;
    let vectors = Cost::of_entries(d * held * (3.0 + outputs), 100.0 * d * tries * sizes.points);
    MetricCost {
        own: vectors.beside(jacobian::cost(sizes, 2.0 * sizes.points)),
        calls: (2.0 + tries * Model::pull_back_share(outputs)) * sizes.points / held,
        points_a_call: held,
    }
}

/// S at the point that the ascent reaches from each column of `z`, given each one's factor in S.
pub(crate) fn ascend(
    model: Model<'_>,
    z: MatRef<'_, f64>,
    lengths: &[f64],
) -> Result<Vec<f64>, Error> {
    let batch = points_at_once(model.outputs(), z.ncols());
    let mut reached = Vec::with_capacity(z.ncols());
    for lengths in lengths.chunks(batch) {
        let points = climb(model, z.subcols(reached.len(), lengths.len()))?;
        reached.extend(sensitivities(&model.evaluate(points.as_ref())?, lengths));
    }
    Ok(reached)
}

fn climb(model: Model<'_>, z: MatRef<'_, f64>) -> Result<Mat<f64>, Error> {
    let (count, outputs) = (z.ncols(), model.outputs());
    let mut points = z.to_owned();
    let start = model.evaluate(z)?;
    let mut weights = Mat::zeros(outputs, count);
    for t in 0..count {
        let top = top_output_direction(start.jacobian(t));
        weights.col_as_slice_mut(t).copy_from_slice(&top);
    }
    let mut best = start.pull_back(weights.as_ref());
    let mut steps = vec![0.25; count];
    for _ in 0..STEPS {
        // The gradient of ½‖g‖², for g = Jᵀw, is the derivative of g along itself.
        let mut tried = points.clone();
        for t in 0..count {
            let gradient = best.gradients.col_as_slice(t);
            move_along(tried.col_as_slice_mut(t), gradient, NUDGE);
        }
        let mut nudged = model.pull_back(tried.as_ref(), weights.as_ref())?;
        tried.copy_from(&points);
        let mut tried_weights = weights.clone();
        for (t, &step) in steps.iter().enumerate() {
            let direction = nudged.gradients.col_as_slice_mut(t);
            add_scaled(direction, -1.0, best.gradients.col_as_slice(t));
            project_onto_tangent(direction, points.col_as_slice(t));
            move_along(tried.col_as_slice_mut(t), direction, step);
            rescale(tried.col_as_slice_mut(t), norm(column(z, t)));

            // The nudge changed f along JJᵀw, which is a step of the power method.
            let own = t * outputs..(t + 1) * outputs;
            let change = &mut nudged.values[own.clone()];
            add_scaled(change, -1.0, &best.values[own]);
            if outputs > 1 && norm(change).is_normal() {
                rescale(change, 1.0);
                tried_weights.col_as_slice_mut(t).copy_from_slice(change);
            }
        }
        drop(nudged);

        let found = model.pull_back(tried.as_ref(), tried_weights.as_ref())?;
        for (t, step) in steps.iter_mut().enumerate() {
            if norm(found.gradients.col_as_slice(t)) > norm(best.gradients.col_as_slice(t)) {
                let own = t * outputs..(t + 1) * outputs;
                points.col_mut(t).copy_from(tried.col(t));
                weights.col_mut(t).copy_from(tried_weights.col(t));
                best.gradients.col_mut(t).copy_from(found.gradients.col(t));
                best.values[own.clone()].copy_from_slice(&found.values[own]);
                *step = f64::min(1.5 * *step, 1.0);
            } else {
                *step /= 3.0;
            }
        }
        if steps.iter().all(|&step| step < 1e-3) {
            break;
        }
    }
    Ok(points)
}
