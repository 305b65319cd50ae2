//! Activations for sharplaw: the trait, TOML manifests and native plugins.

mod function;

pub use function::{Activation, EvalError, Order};
