//! The keys of `[model]` that several families read.

use sharplaw_core::{Column, Domain, Key, Role};

/// The number of hidden layers.
pub static DEPTH: Key = Key {
    column: Column::setting("depth", "hidden layers L", "L"),
    role: Role::Model,
    domain: Domain::Whole {
        least: 1,
        most: 1000,
    },
    defaults: &[],
    neutral: &[1.0],
    takes: Key::ALWAYS,
    stored_as: "depth",
    help: "The number of hidden layers; 1 by default",
    why_not: "would change the paper's two-layer models",
};

/// σ_w.
pub static WEIGHT_SCALE: Key = Key {
    column: Column::setting("weight_scale", "weight scale", "weight scale"),
    role: Role::Model,
    domain: Domain::Positive,
    defaults: &[],
    neutral: &[1.0],
    takes: Key::ALWAYS,
    stored_as: "sw",
    help: "The factor on every layer's weights; 1 by default",
    why_not: "would change the paper's two-layer models",
};

/// σ_b.
pub static BIAS: Key = Key {
    column: Column::setting("bias", "bias scale", "bias"),
    role: Role::Model,
    domain: Domain::NonNegative,
    defaults: &[],
    neutral: &[0.0],
    takes: Key::ALWAYS,
    stored_as: "sb",
    help: "The standard deviation of every neuron's bias; 0 by default",
    why_not: "would change the paper's two-layer models",
};

/// Whether φ is divided by its root mean square.
pub static NORMALIZE: Key = Key {
    column: Column::setting("normalize", "normalized φ", "normalize").text(),
    role: Role::Model,
    domain: Domain::Flag,
    defaults: &[],
    neutral: &[0.0],
    takes: Key::ALWAYS,
    stored_as: "normalize",
    help: "Divide φ by its root mean square on a standard normal input; false by default",
    why_not: "rescales φ",
};

/// s.
pub static OUTPUT_SCALE: Key = Key {
    column: Column::setting("output_scale", "output scale s", "s").of_version_0_1(),
    role: Role::Model,
    domain: Domain::Positive,
    defaults: &[1.0],
    neutral: &[],
    takes: Key::ALWAYS,
    stored_as: "scale",
    help: "The factor on a trained network's output; 1 by default",
    why_not: "would not change the function that fits fixed features",
};
