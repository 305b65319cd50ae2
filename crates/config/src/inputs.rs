//! Arrays and functions that a config can name.

use std::collections::BTreeMap;

use sharplaw_activation::Resolved;
use sharplaw_data::Files;

/// What a program hands over beside the text of a config.
#[derive(Clone, Debug, Default)]
pub struct Inputs {
    /// Datasets, by the name that `source` gives.
    pub datasets: BTreeMap<String, Files>,
    /// Activations, which `activation` names by their labels.
    pub activations: Vec<Resolved>,
}
