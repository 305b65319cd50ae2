//! The two-layer network f(z) = s·Σ_j [φ(w¹_j·z) − φ(w²_j·z)], whose halves both start at W.
//!
//! It is trained by full-batch gradient descent. The step starts at 1/λ_max of the tangent kernel,
//! as in the linear model. Outside the lazy regime the loss grows sharper as the weights move, so a
//! step that would raise it is halved.

mod predictor;
pub(crate) mod weights;

use std::sync::Arc;

use sharplaw_core::{Column, Cost, Error, Key, KeyValues, Measurements, Meter, Sizes};
use sharplaw_linalg::norm;
use sharplaw_solvers::{DescentLimits, Stop, largest_eigenvalue};
use sharplaw_theory::ClosedForms;

use crate::family::{Family, Ridge, Training};
use crate::fault::ACTIVATION_WORK;
use crate::keys::{NORMALIZE, OUTPUT_SCALE};
use crate::response::POINTS_AT_ONCE;
use crate::trainer::{Trained, Trainer, TrainingSet};
use crate::whole::WholeKernel;
use weights::{Objective, Weights};

static WEIGHT_MOVEMENT: Column =
    Column::measured("weight_movement", "weight movement").of_version_0_1();

/// Descent has stalled once its step is this share of the first.
const LEAST_RATE: f64 = 1e-12;

/// The family `network`.
pub struct Network;

impl Family for Network {
    fn name(&self) -> &'static str {
        "network"
    }

    fn keys(&self) -> Vec<&'static Key> {
        vec![&OUTPUT_SCALE, &NORMALIZE]
    }

    fn columns(&self) -> Vec<&'static Column> {
        vec![&WEIGHT_MOVEMENT]
    }

    fn ridge(&self) -> Ridge {
        Ridge::Refused
    }

    fn parameters(&self, Sizes { d, k, .. }: Sizes, _keys: &KeyValues) -> f64 {
        2.0 * k * d
    }

    fn rates(&self, _keys: &KeyValues) -> Option<ClosedForms> {
        Some(ClosedForms::Ntk)
    }

    fn arrays(&self, _keys: &KeyValues) -> Vec<String> {
        vec!["W_trained".into()]
    }

    fn training(&self, keys: &KeyValues) -> Training {
        let output_scale = keys.or_default(&OUTPUT_SCALE);
        Training::Descent(Arc::new(FullBatch { output_scale }))
    }

    fn limit(&self, _keys: &KeyValues) -> Result<Arc<dyn WholeKernel>, &'static str> {
        Err("is really trained, so its width is finite; \
             kind = \"ntk\" takes \"inf\", and is the limit of a lazy network")
    }
}

struct FullBatch {
    output_scale: f64,
}

impl Trainer for FullBatch {
    fn training_cost(&self, Sizes { d, n, k, .. }: Sizes, limits: DescentLimits) -> Cost {
        let entries = 2.0 * k * (8.0 * n + 3.0 * d) + n * n.min(2.0 * d);
        let step = 2.0 * k * n * (2.0 * n.min(2.0 * d) + 4.0 * ACTIVATION_WORK);
        Cost::of_entries(entries, limits.expected_steps() * step)
    }

    fn evaluation_cost(&self, Sizes { d, k, points, .. }: Sizes) -> Cost {
        let piece = points.min(POINTS_AT_ONCE as f64);
        let entries = piece * (6.0 * k + d) + points * (d + 1.0);
        Cost::of_entries(
            entries,
            2.0 * k * points * (4.0 * d + 2.0 * ACTIVATION_WORK),
        )
    }

    fn train(
        &self,
        set: TrainingSet<'_>,
        limits: DescentLimits,
        meter: &dyn Meter,
    ) -> Result<Trained, Error> {
        let objective = Objective::new(&set, self.output_scale, meter);
        let (weights, steps) = descend(&objective, set.labels, limits)?;
        let (model, movement) = objective.model(&weights);
        let mut measurements = Measurements::default();
        measurements.set(&WEIGHT_MOVEMENT, movement);
        Ok(Trained {
            predictor: Arc::new(model),
            residual: relative_residual(&weights, set.labels),
            fitted: weights.outputs,
            steps,
            measurements,
        })
    }
}

fn residual(weights: &Weights, y: &[f64]) -> Vec<f64> {
    y.iter().zip(&weights.outputs).map(|(y, f)| y - f).collect()
}

fn relative_residual(weights: &Weights, y: &[f64]) -> f64 {
    norm(&residual(weights, y)) / norm(y).max(f64::MIN_POSITIVE)
}

/// The weights that fit the labels, and the steps taken.
fn descend(
    objective: &Objective<'_>,
    y: &[f64],
    limits: DescentLimits,
) -> Result<(Weights, usize), Error> {
    let mut weights = objective.untrained()?;
    // An error here comes again at the first step.
    let tangent_times = |v: &[f64]| objective.tangent_times(&weights, v).unwrap_or_default();
    let sharpness = largest_eigenvalue(y.len(), 20, tangent_times);
    let mut rate = 1.0;
    let mut steps = 0;
    loop {
        let misfit = relative_residual(&weights, y);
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
        let direction = objective.direction(&weights, &residual(&weights, y))?;
        weights = loop {
            match objective.step(&weights, &direction, rate / sharpness) {
                Ok(tried) if relative_residual(&tried, y) < misfit => break tried,
                _ if rate > LEAST_RATE => rate /= 2.0,
                Err(_) if sharpness > 0.0 => return Err(failure(Stop::Diverged)),
                _ => return Err(failure(Stop::Stalled)),
            }
        };
        rate = f64::min(1.0, 1.05 * rate);
        steps += 1;
    }
}
