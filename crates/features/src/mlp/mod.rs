//! The ordinary network f = s·g, or s·(g − g at the start), with every layer trained.

mod predictor;
mod trainer;

use std::sync::Arc;

use sharplaw_core::{Column, Domain, Key, KeyValues, Role, Sizes};
use sharplaw_theory::ClosedForms;

use crate::architecture::Architecture;
use crate::family::{Family, Ridge, Training};
use crate::keys::{BIAS, DEPTH, NORMALIZE, OUTPUT_SCALE, WEIGHT_SCALE};
use crate::schedule::{self, OPTIMISER, Recipe};
use crate::trainer::WEIGHT_MOVEMENT;
use crate::whole::WholeKernel;
use predictor::Design;
use trainer::AllLayers;

static PARAMETRIZATION: Key = Key {
    column: Column::setting("parametrization", "parametrization", "parametrization").text(),
    role: Role::Model,
    domain: Domain::Words(&["standard", "ntk"]),
    defaults: &[],
    neutral: &[0.0],
    takes: Key::ALWAYS,
    stored_as: "param",
    help: "Whether the optimiser moves the weights as they stand, or scaled to unit variance; \
           standard by default",
    why_not: "says how an optimiser moves the weights of every layer",
};

static ZERO_START: Key = Key {
    column: Column::setting("zero_start", "zero start", "zero start").text(),
    role: Role::Model,
    domain: Domain::Flag,
    defaults: &[],
    neutral: &[0.0],
    takes: Key::ALWAYS,
    stored_as: "zerostart",
    help: "Subtract the network's output at the start of training; false by default",
    why_not: "would change nothing in a model that starts at zero",
};

/// The family `mlp`.
pub struct Mlp;

impl Family for Mlp {
    fn name(&self) -> &'static str {
        "mlp"
    }

    fn keys(&self) -> Vec<&'static Key> {
        let mut keys = vec![&OUTPUT_SCALE, &DEPTH, &WEIGHT_SCALE, &BIAS, &NORMALIZE];
        keys.extend([&PARAMETRIZATION, &ZERO_START, &OPTIMISER]);
        keys.extend(schedule::keys());
        keys
    }

    fn columns(&self) -> Vec<&'static Column> {
        vec![&WEIGHT_MOVEMENT]
    }

    fn ridge(&self) -> Ridge {
        Ridge::Absent
    }

    fn parameters(&self, sizes: Sizes, keys: &KeyValues) -> f64 {
        Architecture::of(keys).parameters(sizes)
    }

    fn rates(&self, _keys: &KeyValues) -> Option<ClosedForms> {
        None
    }

    fn arrays(&self, keys: &KeyValues) -> Vec<String> {
        let names = |suffix| Architecture::of(keys).array_names(true, suffix).concat();
        ["", "_trained"].map(names).concat()
    }

    fn training(&self, keys: &KeyValues) -> Training {
        Training::Descent(Arc::new(AllLayers {
            design: Design {
                architecture: Architecture::of(keys),
                output_scale: keys.or_default(&OUTPUT_SCALE),
                zero_start: keys.is_set(&ZERO_START),
            },
            ntk_parametrization: keys.is_set(&PARAMETRIZATION),
            recipe: Recipe::of(keys),
        }))
    }

    fn limit(&self, _keys: &KeyValues) -> Result<Arc<dyn WholeKernel>, &'static str> {
        Err("is really trained, so its width is finite; \
             kind = \"mlp_ntk\" takes \"inf\", and is the limit of a lazy mlp")
    }
}

#[cfg(test)]
mod tests;
