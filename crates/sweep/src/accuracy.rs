//! Carries the error of a solution through to S and f.
//!
//! A small residual does not show that S is right: ∇f can be a small difference of large terms, so
//! that an error which is negligible in θ is not in S. First the error is bounded by ‖∇Φ(z)‖·‖δθ‖,
//! which costs nothing and settles most direct solves. Otherwise the solver's estimate δα is
//! evaluated as a model of its own, at the points where errors carry furthest, and that is what
//! the error does to f and ∇f. The rounding of the evaluation itself is added in both cases.

use faer::{Mat, MatRef};
use sharplaw_core::{Error, Evaluation, Meter, Predictor};
use sharplaw_features::{Evaluations, Fit, PointScale, Response, share_along_gradient};
use sharplaw_linalg::{add_scaled, dot, norm};
use sharplaw_metrics::{TestSet, mean, root_mean_square, sensitivities};
use sharplaw_solvers::ErrorEstimate;

use crate::settings::Precision;

/// The test points at which δα is evaluated.
const CHECK_POINTS: usize = 4;

/// How far Kα may lie from the same values found from the features, as a share of tr K·‖α‖.
pub(crate) const AGREEMENT: f64 = 1e-11;

pub(crate) const DISAGREES: &str = "the kernel disagrees with its features: a matrix product is wrong, or φ is not a pure function";

/// The largest estimated errors that a result may have.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Tolerance {
    /// Of S, relative.
    pub sensitivity: f64,
    /// Of f, as a share of the labels' size, or of its own if that is more.
    pub value: f64,
}

impl Tolerance {
    /// Past this a result carries a warning. Estimates are not bounds, so it is below the promise.
    pub const WARNING: Self = Self {
        sensitivity: 5e-6,
        value: 2e-5,
    };

    /// Past this a shortcut hands a problem on.
    pub fn of_shortcut(precision: Precision) -> Self {
        match precision {
            Precision::Auto => Self::WARNING,
            Precision::F64 => Self {
                sensitivity: 5e-10,
                value: 5e-10,
            },
        }
    }
}

/// The estimated errors of f and of ‖∇f‖ at each test point.
pub(crate) struct Uncertainty {
    pub values: Vec<f64>,
    pub gradients: Vec<f64>,
}

impl Uncertainty {
    /// The rounding of an evaluation, and what θ's error adds at these rates for each unit of
    /// ‖Φ(z)‖ and of ‖∇Φ(z)‖.
    fn at_rates(scales: &[PointScale], value_rate: f64, gradient_rate: f64) -> Self {
        let value = |at: &PointScale| at.value_error + value_rate * at.feature_norm;
        let gradient = |at: &PointScale| at.gradient_error + gradient_rate * at.jacobian_bound;
        Self {
            values: scales.iter().map(value).collect(),
            gradients: scales.iter().map(gradient).collect(),
        }
    }

    /// The rounding of an evaluation alone.
    pub fn of_rounding(response: &Response) -> Self {
        Self::at_rates(&response.scales, 0.0, 0.0)
    }

    /// Whether these errors are small enough, for a model that was fitted to `labels`.
    pub fn is_within(
        &self,
        tolerance: Tolerance,
        evaluation: &Evaluation,
        lengths: &[f64],
        labels: &[f64],
    ) -> bool {
        let sensitivities = sensitivities(evaluation, lengths);
        let typical = mean(&sensitivities);
        // A point where S is small counts for little in every column.
        let close = |t: usize| {
            let allowed = tolerance.sensitivity * sensitivities[t].max(typical);
            sensitivities[t].is_finite() && lengths[t] * self.gradients[t] <= allowed
        };
        let size = root_mean_square(labels).max(root_mean_square(&evaluation.values));
        (0..lengths.len()).all(close) && root_mean_square(&self.values) <= tolerance.value * size
    }
}

/// What an error vector does to a gradient's length, when it is only a sample of the true error.
pub(crate) fn change_of_length(gradient: &[f64], error: &[f64]) -> f64 {
    let error_norm = norm(error);
    let gradient_norm = norm(gradient);
    if gradient_norm == 0.0 {
        return error_norm;
    }
    let direction: Vec<f64> = gradient.iter().map(|entry| entry / gradient_norm).collect();
    dot(&direction, error).abs() + share_along_gradient(gradient.len()) * error_norm
}

/// Whether S stays as it is when the last digits of the first few test points change, which rounds
/// every step of the evaluation anew.
pub(crate) fn survives_rounding(
    predictor: &dyn Predictor,
    evaluation: &Evaluation,
    test: TestSet<'_>,
    meter: &dyn Meter,
) -> Result<bool, Error> {
    const NUDGE: f64 = 1.0 + 4.0 * f64::EPSILON;
    let lengths = &test.lengths[..CHECK_POINTS.min(test.lengths.len())];
    let z = Mat::from_fn(test.z.nrows(), lengths.len(), |i, t| NUDGE * test.z[(i, t)]);
    let before = sensitivities(evaluation, lengths);
    let mut changes = sensitivities(&predictor.evaluate(z.as_ref(), meter)?, lengths);
    add_scaled(&mut changes, -1.0, &before);
    Ok(norm(&changes) <= Tolerance::WARNING.sensitivity * norm(&before))
}

/// A model whose accuracy is to be shown.
pub(crate) struct Claim<'a> {
    pub k: usize,
    pub labels: &'a [f64],
    pub error: &'a ErrorEstimate,
    pub response: &'a Response,
    pub tolerance: Tolerance,
}

/// Every model's values and gradients at some points.
pub(crate) type Evaluate<'a> =
    dyn Fn(&[Fit<'_>], MatRef<'_, f64>) -> Result<Evaluations, Error> + 'a;

/// Whether each model is within its tolerance. This takes at most one more pass over the neurons.
pub(crate) fn verify(
    claims: &[Claim<'_>],
    test: TestSet<'_>,
    evaluate: &Evaluate<'_>,
) -> Result<Vec<bool>, Error> {
    let bounded = |claim: &Claim<'_>| claim.holds(claim.error.theta, claim.error.theta, test);
    let mut verdicts: Vec<bool> = claims.iter().map(bounded).collect();
    let open: Vec<usize> = (0..claims.len()).filter(|&c| !verdicts[c]).collect();
    let Some(&widest) = open.iter().max_by_key(|&&c| claims[c].k) else {
        return Ok(verdicts);
    };
    let points = check_points(claims[widest].response, test);
    let z = Mat::from_fn(test.z.nrows(), points.len(), |i, t| test.z[(i, points[t])]);
    let error_model = |&c: &usize| Fit {
        k: claims[c].k,
        alpha: &claims[c].error.alpha,
        entry_error: 0.0,
    };
    let fits: Vec<Fit<'_>> = open.iter().map(error_model).collect();
    for (&c, effect) in open.iter().zip(evaluate(&fits, z.as_ref())?) {
        verdicts[c] = effect.is_ok_and(|effect| claims[c].holds_with(&effect, &points, test));
    }
    Ok(verdicts)
}

fn check_points(response: &Response, test: TestSet<'_>) -> Vec<usize> {
    let reach = |t: usize| test.lengths[t] * response.scales[t].jacobian_bound;
    let mut points: Vec<usize> = (0..test.lengths.len()).collect();
    points.sort_by(|&a, &b| reach(b).total_cmp(&reach(a)));
    points.truncate(CHECK_POINTS);
    points
}

impl Claim<'_> {
    fn holds(&self, value_rate: f64, gradient_rate: f64, test: TestSet<'_>) -> bool {
        let Response {
            evaluation, scales, ..
        } = self.response;
        let uncertainty = Uncertainty::at_rates(scales, value_rate, gradient_rate);
        uncertainty.is_within(self.tolerance, evaluation, test.lengths, self.labels)
    }

    /// Takes the worst rates at the check points for every point. Where the features vanish at all
    /// of them they show nothing, and the bound stands.
    fn holds_with(&self, effect: &Evaluation, points: &[usize], test: TestSet<'_>) -> bool {
        let Response {
            evaluation, scales, ..
        } = self.response;
        let worst = |rate: &dyn Fn(usize, usize) -> f64| {
            let rates = points.iter().enumerate().map(|(c, &t)| rate(c, t));
            let known = rates.filter(|rate| !rate.is_nan());
            known.reduce(f64::max).unwrap_or(self.error.theta)
        };
        let value_rate = worst(&|c, t| effect.values[c].abs() / scales[t].feature_norm);
        let gradient_rate = worst(&|c, t| {
            let gradient = evaluation.gradients.col_as_slice(t);
            change_of_length(gradient, effect.gradients.col_as_slice(c)) / scales[t].jacobian_bound
        });
        self.holds(value_rate, gradient_rate, test)
    }
}
