//! Random features: Φ is the last hidden layer, and p = k.

mod at_points;
mod audit;
mod by_sample;
mod deep;
mod interaction;
mod penalty_system;
mod predictor;
mod respond;
mod shallow;
mod trained;

use std::sync::Arc;

use sharplaw_core::{Column, Key, KeyValues, Sizes};
use sharplaw_theory::ClosedForms;

use crate::architecture::Architecture;
use crate::family::{Family, Ridge, Training};
use crate::keys::{BIAS, DEPTH, NORMALIZE, WEIGHT_SCALE};
use crate::limit::Limit;
use crate::penalty::{GRADIENT_PENALTY, GradientPenalty, PENALTY_POINTS};
use crate::schedule::{self, METHOD, Recipe, is_trained};
use crate::whole::WholeKernel;
pub use by_sample::SampleFeatures;
pub use penalty_system::{PenaltyInputs, PenaltySystem};
pub(crate) use predictor::Model;
pub use predictor::single_pays;
pub use respond::{evaluate, respond};

/// The family `rf`.
pub struct RandomFeatures;

impl Family for RandomFeatures {
    fn name(&self) -> &'static str {
        "rf"
    }

    fn keys(&self) -> Vec<&'static Key> {
        let mut keys = vec![&DEPTH, &WEIGHT_SCALE, &BIAS, &NORMALIZE, &METHOD];
        keys.extend(schedule::keys());
        // The penalty's conditions read the keys of training, so it comes last.
        keys.extend([&GRADIENT_PENALTY, &PENALTY_POINTS]);
        keys
    }

    fn columns(&self) -> Vec<&'static Column> {
        Vec::new()
    }

    fn ridge(&self) -> Ridge {
        Ridge::Swept
    }

    fn parameters(&self, sizes: Sizes, _keys: &KeyValues) -> f64 {
        sizes.k
    }

    fn rates(&self, keys: &KeyValues) -> Option<ClosedForms> {
        self.training(keys).closed_forms()
    }

    fn arrays(&self, keys: &KeyValues) -> Vec<String> {
        let architecture = Architecture::of(keys);
        let mut names = vec!["theta".to_owned()];
        if architecture.has_more_than_weights() {
            names.extend(architecture.array_names(false, "").concat());
        }
        names
    }

    fn training(&self, keys: &KeyValues) -> Training {
        if let Some(penalty) = GradientPenalty::of(keys) {
            return Training::Penalised(penalty);
        }
        let architecture = Architecture::of(keys);
        if is_trained(keys) {
            let recipe = Recipe::of(keys);
            return Training::Descent(Arc::new(trained::LastLayer {
                architecture,
                recipe,
            }));
        }
        solved(architecture)
    }

    fn limit(&self, keys: &KeyValues) -> Result<Arc<dyn WholeKernel>, &'static str> {
        if is_trained(keys) {
            return Err("has a finite width when it is trained by sgd or adam");
        }
        if keys.is_set(&GRADIENT_PENALTY) {
            return Err(
                "with a `gradient_penalty` is solved for each of its neurons, so its width is finite",
            );
        }
        Ok(Arc::new(match Architecture::of(keys) {
            Architecture::PLAIN => Limit::TwoLayer(ClosedForms::Rf),
            architecture => Limit::deep(architecture, false),
        }))
    }
}

/// How these features are fitted through their kernel.
pub(crate) fn solved(architecture: Architecture) -> Training {
    match architecture.depth {
        1 => Training::Kernel(Arc::new(shallow::Shallow(architecture))),
        _ => Training::Whole(Arc::new(deep::Deep(architecture))),
    }
}
