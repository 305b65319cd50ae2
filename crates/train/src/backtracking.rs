//! Full-batch gradient descent on ½‖f − y‖², until the labels are fitted.
//!
//! The step starts at 1/λ_max of the tangent kernel, as in a linear model. Outside the lazy regime
//! the loss grows sharper as the weights move, so a step that would raise it is halved.

use sharplaw_core::Error;
use sharplaw_linalg::norm;
use sharplaw_solvers::{DescentLimits, Stop, largest_eigenvalue};

/// Descent has stalled once its step is this share of the first.
const LEAST_RATE: f64 = 1e-12;

/// A model's outputs at its training points, as a function of its weights.
pub trait LeastSquares {
    /// A value of the weights.
    type Weights;
    /// A change of them.
    type Direction;

    /// f at the training points.
    fn outputs<'w>(&self, weights: &'w Self::Weights) -> &'w [f64];

    /// The direction of steepest descent, given y − f.
    fn direction(
        &self,
        weights: &Self::Weights,
        residual: &[f64],
    ) -> Result<Self::Direction, Error>;

    /// The weights after a step of the given rate.
    fn step(
        &self,
        weights: &Self::Weights,
        direction: &Self::Direction,
        rate: f64,
    ) -> Result<Self::Weights, Error>;

    /// The tangent kernel at `weights` times a vector.
    fn tangent_times(&self, weights: &Self::Weights, vector: &[f64]) -> Result<Vec<f64>, Error>;
}

fn residual(f: &[f64], y: &[f64]) -> Vec<f64> {
    y.iter().zip(f).map(|(y, f)| y - f).collect()
}

/// ‖f − y‖/‖y‖.
pub fn relative_residual(f: &[f64], y: &[f64]) -> f64 {
    norm(&residual(f, y)) / norm(y).max(f64::MIN_POSITIVE)
}

/// The weights that fit the labels, from these, and the steps taken.
pub fn descend<P: LeastSquares>(
    problem: &P,
    mut weights: P::Weights,
    y: &[f64],
    limits: DescentLimits,
) -> Result<(P::Weights, usize), Error> {
    // An error here comes again at the first step.
    let tangent_times = |v: &[f64]| problem.tangent_times(&weights, v).unwrap_or_default();
    let sharpness = largest_eigenvalue(y.len(), 20, tangent_times);
    let misfit_of = |weights: &P::Weights| relative_residual(problem.outputs(weights), y);
    let mut rate = 1.0;
    let mut steps = 0;
    loop {
        let misfit = misfit_of(&weights);
        let failure = |stop| {
            let residual = misfit;
            Error::from(sharplaw_solvers::Error::Descent {
                stop,
                steps,
                residual,
            })
        };
        if misfit <= limits.tolerance {
            return Ok((weights, steps));
        }
        if steps == limits.max_steps {
            return Err(failure(Stop::OutOfSteps));
        }
        let direction = problem.direction(&weights, &residual(problem.outputs(&weights), y))?;
        weights = loop {
            match problem.step(&weights, &direction, rate / sharpness) {
                Ok(tried) if misfit_of(&tried) < misfit => break tried,
                _ if rate > LEAST_RATE => rate /= 2.0,
                Err(_) if sharpness > 0.0 => return Err(failure(Stop::Diverged)),
                _ => return Err(failure(Stop::Stalled)),
            }
        };
        rate = f64::min(1.0, 1.05 * rate);
        steps += 1;
    }
}
