//! What the binary carries, and the activations that every command knows.

use sharplaw_activation::Registry;

use crate::error::{Error, Result};

/// The files that the binary carries, as (path, text). They are passed in because a packaged
/// crate cannot include files above its own folder.
#[derive(Clone, Copy, Debug)]
pub struct Context {
    /// The standard manifests, such as `tanh.toml`.
    pub plugins: &'static [(&'static str, &'static str)],
    /// The shipped configs, by their path under `configs/`.
    pub configs: &'static [(&'static str, &'static str)],
}

impl Context {
    /// The standard manifests, then those under `SHARPLAW_PLUGINS`.
    pub(crate) fn registry(&self) -> Result<Registry> {
        let standard = self.plugins.iter().map(|&(_, text)| text);
        let mut registry = Registry::new(standard).map_err(Error::input)?;
        registry.add_environment().map_err(Error::input)?;
        Ok(registry)
    }
}
