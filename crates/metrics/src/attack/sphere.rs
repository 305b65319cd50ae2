//! Ascent on the norm of the Jacobian over the sphere through each point.
//!
//! That norm is the largest ‖Jᵀw‖ over unit w, so the ascent moves z and w in turn.

use faer::{Mat, MatRef};
use sharplaw_core::{Cost, Error, Sizes};
use sharplaw_linalg::{add_scaled, for_each_column, map_columns, norm};

use super::rounded::Rounded;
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
/// released results have it; they take six times the memory of the test points.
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
    let vectors = Cost::of_entries(
        d * held * (4.0 + 2.0 * outputs),
        100.0 * d * tries * sizes.points,
    );
    MetricCost {
        own: vectors.beside(jacobian::cost(sizes, 2.0 * sizes.points)),
        calls: (2.0 + tries * Model::pull_back_share(outputs)) * sizes.points / held,
        points_a_call: held,
    }
}

/// S at the point that the ascent reaches from each column of `z`, given each one's factor in S.
pub(crate) fn ascend(
    model: Model<'_>,
    rounded: Option<Rounded<'_>>,
    z: MatRef<'_, f64>,
    lengths: &[f64],
) -> Result<Vec<f64>, Error> {
    let batch = points_at_once(model.outputs(), z.ncols());
    let mut reached = Vec::with_capacity(z.ncols());
    for lengths in lengths.chunks(batch) {
        let starts = z.subcols(reached.len(), lengths.len());
        let in_single = rounded.map(|rounded| rounded.ascent(|on| climb(on, starts)));
        let there = match in_single.transpose()?.flatten() {
            Some(there) => there,
            None => model.evaluate(climb(model, starts)?.as_ref())?,
        };
        reached.extend(sensitivities(&there, lengths));
    }
    Ok(reached)
}

/// Copies the columns with these indices, which ascend.
fn copy_columns(dst: &mut Mat<f64>, source: &Mat<f64>, indices: &[usize]) {
    for_each_column(dst.as_mut(), |t, column| {
        if indices.binary_search(&t).is_ok() {
            column.copy_from_slice(source.col_as_slice(t));
        }
    });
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
    // The differences at each point. They stand until it moves.
    let mut bends = best.clone();
    let mut moved: Vec<usize> = (0..count).collect();
    let radii = map_columns(z, norm);
    let mut heights = map_columns(best.gradients.as_ref(), norm);
    let mut tried = Mat::zeros(z.nrows(), count);
    for _ in 0..STEPS {
        // The gradient of ½‖g‖², for g = Jᵀw, is the derivative of g along itself.
        let mut nudged = tried.subcols_mut(0, moved.len());
        for_each_column(nudged.as_mut(), |c, point| {
            point.copy_from_slice(points.col_as_slice(moved[c]));
            move_along(point, best.gradients.col_as_slice(moved[c]), NUDGE);
        });
        let own_weights = Mat::from_fn(outputs, moved.len(), |i, c| weights[(i, moved[c])]);
        let nudged = model.pull_back(nudged.as_ref(), own_weights.as_ref())?;
        for_each_column(bends.gradients.as_mut(), |t, direction| {
            if let Ok(c) = moved.binary_search(&t) {
                direction.copy_from_slice(nudged.gradients.col_as_slice(c));
                add_scaled(direction, -1.0, best.gradients.col_as_slice(t));
                project_onto_tangent(direction, points.col_as_slice(t));
            }
        });
        for (c, t) in moved.drain(..).enumerate() {
            for output in 0..outputs {
                bends.values[t * outputs + output] =
                    nudged.values[c * outputs + output] - best.values[t * outputs + output];
            }
        }
        drop(nudged);
        for_each_column(tried.as_mut(), |t, point| {
            point.copy_from_slice(points.col_as_slice(t));
            move_along(point, bends.gradients.col_as_slice(t), steps[t]);
            rescale(point, radii[t]);
        });
        let mut tried_weights = weights.clone();
        // The nudge changed f along JJᵀw, which is a step of the power method.
        for (t, change) in bends.values.chunks(outputs).enumerate() {
            if outputs > 1 && norm(change).is_normal() {
                tried_weights.col_as_slice_mut(t).copy_from_slice(change);
                rescale(tried_weights.col_as_slice_mut(t), 1.0);
            }
        }
        let found = model.pull_back(tried.as_ref(), tried_weights.as_ref())?;
        let found_heights = map_columns(found.gradients.as_ref(), norm);
        for (t, step) in steps.iter_mut().enumerate() {
            if found_heights[t] > heights[t] {
                let own = t * outputs..(t + 1) * outputs;
                heights[t] = found_heights[t];
                weights.col_mut(t).copy_from(tried_weights.col(t));
                best.values[own.clone()].copy_from_slice(&found.values[own]);
                *step = f64::min(1.5 * *step, 1.0);
                moved.push(t);
            } else {
                *step /= 3.0;
            }
        }
        copy_columns(&mut points, &tried, &moved);
        copy_columns(&mut best.gradients, &found.gradients, &moved);
        if steps.iter().all(|&step| step < 1e-3) {
            break;
        }
    }
    Ok(points)
}
