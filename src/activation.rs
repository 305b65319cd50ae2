//! Activations by name, by formula or by closure.

use std::fmt;
use std::sync::Arc;

use sharplaw_activation::{EvalError, Order, Registry, Resolved};
use sharplaw_features::NamedActivation;

use crate::embedded;
use crate::error::Error;

/// The function φ of a model's neurons. It is cheap to clone.
#[derive(Clone)]
pub struct Activation {
    pub(crate) resolved: Resolved,
    /// The same, with what has been found out about it.
    pub(crate) named: NamedActivation,
}

impl Activation {
    /// The activation of this name, or else this formula in `x`. The names are the standard ones
    /// and those found through `SHARPLAW_PLUGINS`.
    ///
    /// ```
    /// # use sharplaw::Activation;
    /// assert_eq!(Activation::new("x * tanh(x)")?.label(), "x * tanh(x)");
    /// assert!(Activation::new("tahn").unwrap_err().to_string().contains("`tanh`"));
    /// # Ok::<(), sharplaw::Error>(())
    /// ```
    pub fn new(name_or_formula: &str) -> Result<Self, Error> {
        Self::with_parameters(name_or_formula, &[])
    }

    /// The activation of this name, with values for some of its parameters.
    pub fn with_parameters(name: &str, parameters: &[(&str, f64)]) -> Result<Self, Error> {
        let parameters = parameters
            .iter()
            .map(|&(name, value)| (name.to_owned(), value));
        let resolved = registry()?
            .resolve(name, &parameters.collect())
            .map_err(Error::config)?;
        Ok(Self::of(resolved))
    }

    /// Your own activation. `function` gives φ, φ′ and φ″ at x; it must be pure, and is called from
    /// many threads. A derivative that is not the slope of the one before it is refused.
    ///
    /// ```
    /// # use sharplaw::Activation;
    /// Activation::from_fn("sine", |x| [x.sin(), x.cos(), -x.sin()])?;
    /// assert!(Activation::from_fn("sine", |x| [x.sin(), x.cos(), x.sin()]).is_err());
    /// # Ok::<(), sharplaw::Error>(())
    /// ```
    pub fn from_fn(
        label: &str,
        function: impl Fn(f64) -> [f64; 3] + Send + Sync + 'static,
    ) -> Result<Self, Error> {
        let function = Closure(function);
        sharplaw_activation::verify(&function, label).map_err(Error::config)?;
        Ok(Self::of(Resolved::of_function(label, Arc::new(function))))
    }

    fn of(resolved: Resolved) -> Self {
        let named = NamedActivation::new(resolved.label.clone(), resolved.function.clone());
        Self { resolved, named }
    }

    /// What results and messages call it.
    pub fn label(&self) -> &str {
        &self.resolved.label
    }
}

impl fmt::Debug for Activation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Activation").field(&self.label()).finish()
    }
}

struct Closure<F>(F);

impl<F: Fn(f64) -> [f64; 3] + Send + Sync> sharplaw_activation::Activation for Closure<F> {
    fn eval(&self, order: Order, x: &[f64], y: &mut [f64]) -> Result<(), EvalError> {
        for (y, &x) in y.iter_mut().zip(x) {
            *y = self.0(x)[order as usize];
        }
        Ok(())
    }
}

/// The standard activations, and those of `SHARPLAW_PLUGINS`.
pub(crate) fn registry() -> Result<Registry, Error> {
    let standard = embedded::PLUGINS.iter().map(|(_, text)| *text);
    let mut registry = Registry::new(standard).map_err(Error::config)?;
    registry.add_environment().map_err(Error::config)?;
    Ok(registry)
}
