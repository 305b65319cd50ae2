//! The activations that every command knows.

use sharplaw_activation::Registry;

use crate::Context;
use crate::error::{Error, Result};

impl Context {
    /// The standard manifests, then those under `SHARPLAW_PLUGINS`.
    pub(crate) fn registry(&self) -> Result<Registry> {
        let standard = self.plugins.iter().map(|&(_, text)| text);
        let mut registry = Registry::new(standard).map_err(Error::input)?;
        registry.add_environment().map_err(Error::input)?;
        Ok(registry)
    }
}
