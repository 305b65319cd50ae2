//! A fitted model, and what it says at some points.

use faer::{Mat, MatRef};
use sharplaw_core::{Error, Evaluation, Pullback};

/// The most points in one pass over the neurons, so that its buffers do not grow with the points.
pub const POINTS_AT_ONCE: usize = 1024;

/// The model on the first `alpha.len()` samples and the first `k` neurons.
#[derive(Clone, Copy, Debug)]
pub struct Fit<'a> {
    /// The width.
    pub k: usize,
    /// α.
    pub alpha: &'a [f64],
    /// The error of an entry of H, and of the sums that read it, as far as the caller knows.
    pub entry_error: f64,
}

/// How far errors carry at one point.
#[derive(Clone, Copy, Debug, Default)]
pub struct PointScale {
    /// ‖Φ(z)‖: f moves by at most this times the change of θ.
    pub feature_norm: f64,
    /// At least ‖∇Φ(z)‖_op: the same for ∇f.
    pub jacobian_bound: f64,
    /// What rounding in the evaluation did to f.
    pub value_error: f64,
    /// What it did to ‖∇f‖, cancellation included.
    pub gradient_error: f64,
}

/// f and its gradient at some points.
#[derive(Clone, Debug)]
pub struct Response {
    /// f and ∇f.
    pub evaluation: Evaluation,
    /// One for each point.
    pub scales: Vec<PointScale>,
    /// f at the training points, found without K, where the features give that for nothing.
    pub fitted: Option<Vec<f64>>,
    /// The error of an entry of H: [`Fit::entry_error`], or what was measured if that is more.
    pub entry_error: f64,
}

/// For each model its response, or the fault of the activation that spoils it.
pub type Responses = Vec<Result<Response, Error>>;

/// The same for f and ∇f alone.
pub type Evaluations = Vec<Result<Evaluation, Error>>;

pub(crate) fn evaluations_of(responses: Responses) -> Evaluations {
    responses
        .into_iter()
        .map(|response| Ok(response?.evaluation))
        .collect()
}

/// The share of an error vector's length that is taken to lie along the gradient, where it changes
/// S. Rounding errors point every way, so this is three standard deviations in so many dimensions.
/// It has a floor, since data can lie in far fewer dimensions than they have.
pub fn share_along_gradient(dimensions: usize) -> f64 {
    (3.0 / (dimensions as f64).sqrt()).clamp(0.25, 1.0)
}

/// Calls `respond` on pieces of the points `z`, and joins each model's responses.
pub(crate) fn respond_in_pieces(
    z: MatRef<'_, f64>,
    respond: impl Fn(MatRef<'_, f64>) -> Result<Responses, Error>,
) -> Result<Responses, Error> {
    let points = z.ncols();
    let mut whole = respond(z.subcols(0, POINTS_AT_ONCE.min(points)))?;
    for first in (POINTS_AT_ONCE..points).step_by(POINTS_AT_ONCE) {
        let pieces = respond(z.subcols(first, POINTS_AT_ONCE.min(points - first)))?;
        for (whole, piece) in whole.iter_mut().zip(pieces) {
            match (whole.as_mut(), piece) {
                (Ok(whole), Ok(piece)) => {
                    append(&mut whole.evaluation, piece.evaluation, points);
                    whole.scales.extend(piece.scales);
                    whole.entry_error = whole.entry_error.max(piece.entry_error);
                }
                (Ok(_), Err(fault)) => *whole = Err(fault),
                (Err(_), _) => {}
            }
        }
    }
    Ok(whole)
}

/// The most points in one pass for a model of so many outputs.
pub(crate) fn points_at_once(outputs: usize) -> usize {
    (POINTS_AT_ONCE / outputs).max(POINTS_AT_ONCE / 8)
}

/// The same for one model of so many outputs, `step` points at a time.
pub(crate) fn evaluate_in_pieces(
    z: MatRef<'_, f64>,
    outputs: usize,
    step: usize,
    evaluate: impl Fn(MatRef<'_, f64>) -> Result<Evaluation, Error>,
) -> Result<Evaluation, Error> {
    let (d, points) = z.shape();
    if (1..=step).contains(&points) {
        return evaluate(z);
    }
    let mut whole = Evaluation::new(outputs, Vec::new(), Mat::zeros(d, 0));
    for first in (0..points).step_by(step) {
        let piece = evaluate(z.subcols(first, step.min(points - first)))?;
        append(&mut whole, piece, points);
    }
    Ok(whole)
}

/// The same for a pullback with these weights.
pub(crate) fn pull_back_in_pieces(
    z: MatRef<'_, f64>,
    weights: MatRef<'_, f64>,
    step: usize,
    pull_back: impl Fn(MatRef<'_, f64>, MatRef<'_, f64>) -> Result<Pullback, Error>,
) -> Result<Pullback, Error> {
    let (d, points) = z.shape();
    if (1..=step).contains(&points) {
        return pull_back(z, weights);
    }
    let mut values = Vec::with_capacity(points * weights.nrows());
    let mut gradients = Mat::zeros(d, points);
    for first in (0..points).step_by(step) {
        let count = step.min(points - first);
        let piece = pull_back(z.subcols(first, count), weights.subcols(first, count))?;
        values.extend(piece.values);
        gradients
            .subcols_mut(first, count)
            .copy_from(piece.gradients);
    }
    Ok(Pullback { values, gradients })
}

fn append(whole: &mut Evaluation, piece: Evaluation, total_points: usize) {
    let (d, done) = whole.gradients.shape();
    let columns = done + piece.gradients.ncols();
    whole.gradients.reserve(d, total_points * piece.outputs());
    let entry = |i: usize, t: usize| piece.gradients[(i, t - done)];
    whole.gradients.resize_with(d, columns, entry);
    whole.values.extend(piece.values);
}
