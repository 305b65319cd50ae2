//! The two-layer network f(z) = s·Σ_j [φ(w¹_j·z) − φ(w²_j·z)], whose halves both start at W.
//!
//! It is trained by full-batch gradient descent, until it fits its labels.

mod predictor;
pub(crate) mod weights;

use std::sync::Arc;

use sharplaw_core::{Column, Cost, Error, Key, KeyValues, Measurements, Meter, Predictor, Sizes};
use sharplaw_solvers::{Algorithm, DescentLimits, Stop};
use sharplaw_theory::ClosedForms;
use sharplaw_train::{descend, relative_residual};

use crate::family::{Family, Ridge, Training};
use crate::fault::ACTIVATION_WORK;
use crate::keys::{NORMALIZE, OUTPUT_SCALE};
use crate::learned::Learned;
use crate::ntk::NeuralTangent;
use crate::response::POINTS_AT_ONCE;
use crate::trainer::{
    Trained, Trainer, TrainingOptions, TrainingRun, TrainingSet, WEIGHT_MOVEMENT,
};
use crate::whole::{KernelInputs, WholeKernel};
use weights::Objective;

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
    fn training_cost(
        &self,
        Sizes { d, n, k, .. }: Sizes,
        _epochs: usize,
        options: TrainingOptions,
    ) -> Cost {
        let entries = 2.0 * k * (8.0 * n + 3.0 * d) + n * n.min(2.0 * d);
        let step = 2.0 * k * n * (2.0 * n.min(2.0 * d) + 4.0 * ACTIVATION_WORK);
        // With kd far above n, its kernel is better conditioned than most.
        Cost::of_entries(entries, options.limits.expected_steps().min(150.0) * step)
    }

    fn checkpoint_cost(&self, _: Sizes) -> Cost {
        Cost::default()
    }

    fn evaluation_cost(&self, Sizes { d, k, points, .. }: Sizes) -> Cost {
        let piece = points.min(POINTS_AT_ONCE as f64);
        let entries = piece * (6.0 * k + d) + points * (d + 1.0);
        Cost::of_entries(
            entries,
            2.0 * k * points * (4.0 * d + 2.0 * ACTIVATION_WORK),
        )
    }

    fn start<'a>(
        &self,
        set: TrainingSet<'a>,
        options: TrainingOptions,
        meter: &'a dyn Meter,
    ) -> Result<Box<dyn TrainingRun + 'a>, Error> {
        Ok(Box::new(Descent {
            set,
            output_scale: self.output_scale,
            limits: options.limits,
            meter,
        }))
    }

    fn solved(&self) -> Training {
        Training::Kernel(Arc::new(NeuralTangent))
    }

    fn restore(
        &self,
        inputs: &KernelInputs<'_>,
        learned: &Learned,
    ) -> Result<Arc<dyn Predictor>, Error> {
        Ok(Arc::new(predictor::Model {
            neurons: Arc::new(learned.get("W_trained")?.clone()),
            activation: inputs.activation.function.clone(),
            output_scale: self.output_scale,
        }))
    }
}

struct Descent<'a> {
    set: TrainingSet<'a>,
    output_scale: f64,
    limits: DescentLimits,
    meter: &'a dyn Meter,
}

impl TrainingRun for Descent<'_> {
    fn checkpoint(&mut self, _epochs: usize) -> Result<Trained, Error> {
        let labels = self.set.labels;
        let objective = Objective::new(&self.set, self.output_scale, self.meter);
        let (weights, steps) = descend(&objective, objective.untrained()?, labels, self.limits)?;
        let (model, movement) = objective.model(&weights);
        let mut measurements = Measurements::default();
        measurements.set(&WEIGHT_MOVEMENT, movement);
        Ok(Trained {
            predictor: Arc::new(model),
            residual: relative_residual(&weights.outputs, labels),
            fitted: weights.outputs,
            algorithm: Algorithm::Descent {
                steps,
                stop: Stop::Converged,
            },
            lost_digits: false,
            measurements,
        })
    }
}
