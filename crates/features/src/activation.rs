//! An activation under study.

use std::sync::{Arc, OnceLock};

use sharplaw_activation::Activation;
use sharplaw_core::Error;
use sharplaw_theory::ActivationProperties;

/// An activation, its label, and what the theory has found out about it. It is cheap to clone.
#[derive(Clone)]
pub struct NamedActivation {
    /// Its name in results.
    pub label: String,
    /// φ and its derivatives.
    pub function: Arc<dyn Activation>,
    properties: Arc<OnceLock<Result<Arc<ActivationProperties>, Error>>>,
}

impl NamedActivation {
    /// An activation and its label.
    pub fn new(label: String, function: Arc<dyn Activation>) -> Self {
        Self {
            label,
            function,
            properties: Arc::default(),
        }
    }

    /// Its moments and kinks, found once.
    pub fn properties(&self) -> Result<&Arc<ActivationProperties>, Error> {
        let find = || Ok(Arc::new(ActivationProperties::of(&*self.function)?));
        self.properties
            .get_or_init(find)
            .as_ref()
            .map_err(Error::clone)
    }
}
