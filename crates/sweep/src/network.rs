//! The route that trains the two-layer network by full-batch gradient descent.
//!
//! The step starts at 1/λ_max of the tangent kernel, as in the linear model. Outside the lazy
//! regime the loss grows sharper as the weights move, so a step that would raise it is halved.

use faer::MatRef;
use sharplaw_features::{Network, Weights};
use sharplaw_linalg::norm;
use sharplaw_solvers::{Algorithm, Solution, Stop, largest_eigenvalue};

use crate::measure::{self, Extras, Solved};
use crate::problem::Problem;
use crate::trial::Trial;
use crate::{Descent, Error, Outcome};

/// Descent has stalled once its step is this share of the first.
const LEAST_RATE: f64 = 1e-12;

pub(crate) fn run(trial: &Trial<'_>, problem: &Problem) {
    if !trial.observer.should_stop() {
        trial.emit([(problem, answer(trial, problem))]);
    }
}

fn answer(trial: &Trial<'_>, problem: &Problem) -> Result<Vec<Outcome>, Error> {
    let (n, scale) = (problem.cell.n, problem.cell.output_scale.unwrap_or(1.0));
    let network = Network::new(
        trial.inputs(n, 1),
        &*trial.subject(problem).function,
        problem.k(),
        scale,
    );
    let (weights, solution) = train(&network, &trial.sample.y[..n], trial.job.settings.descent)?;
    let (neurons, movement) = network.neurons(&weights);
    let extras = Extras {
        numbers: vec![("weight_movement", movement)],
        ..Extras::default()
    };
    let (solved, response) = (
        Solved {
            problem,
            solution,
            extras,
        },
        network.respond(neurons.as_ref(), trial.z())?,
    );
    measure::save(trial, &solved, &response, Some(neurons.as_ref()));
    let model = |z: MatRef<'_, f64>| {
        trial.spend(4.0 * (neurons.nrows() * neurons.ncols() * z.ncols()) as f64)?;
        Ok(network
            .respond(neurons.as_ref(), z)?
            .into_values_and_gradients())
    };
    measure::outcomes(trial, &solved, &response, &model)
}

fn train(network: &Network<'_>, y: &[f64], limits: Descent) -> Result<(Weights, Solution), Error> {
    let gap = |weights: &Weights| {
        y.iter()
            .zip(&weights.outputs)
            .map(|(y, f)| y - f)
            .collect::<Vec<_>>()
    };
    let misfit = |weights: &Weights| norm(&gap(weights)) / norm(y).max(f64::MIN_POSITIVE);
    let mut weights = network.untrained()?;
    // An error here comes again at the first step.
    let sharpness = largest_eigenvalue(y.len(), 20, |vector| {
        network.tangent_times(&weights, vector).unwrap_or_default()
    });
    let (mut share, mut steps) = (1.0, 0);
    loop {
        let residual = misfit(&weights);
        let failure = |stop| {
            Err(sharplaw_solvers::Error::Descent {
                stop,
                steps,
                residual,
            }
            .into())
        };
        if residual <= limits.tolerance {
            let (algorithm, fitted) = (
                Algorithm::Descent {
                    steps,
                    stop: Stop::Converged,
                },
                weights.outputs.clone(),
            );
            return Ok((
                weights,
                Solution {
                    alpha: Vec::new(),
                    fitted,
                    residual,
                    rank: y.len(),
                    digits_lost: false,
                    algorithm,
                },
            ));
        }
        if steps == limits.max_steps {
            return failure(Stop::OutOfSteps);
        }
        let direction = network.direction(&weights, &gap(&weights))?;
        weights = loop {
            let tried = network.step(&weights, &direction, share / sharpness);
            match tried {
                Ok(tried) if misfit(&tried) < residual => break tried,
                _ if share > LEAST_RATE => share /= 2.0,
                Err(_) if sharpness > 0.0 => return failure(Stop::Diverged),
                _ => return failure(Stop::Stalled),
            }
        };
        (share, steps) = (f64::min(1.0, 1.05 * share), steps + 1);
    }
}
