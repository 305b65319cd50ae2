//! An activation under study.

use std::sync::{Arc, OnceLock};

use sharplaw_activation::{Activation, EvalError, Order};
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
    normalized: Arc<OnceLock<Self>>,
}

impl NamedActivation {
    /// An activation and its label.
    pub fn new(label: String, function: Arc<dyn Activation>) -> Self {
        Self {
            label,
            function,
            properties: Arc::default(),
            normalized: Arc::default(),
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

    /// φ/√E φ(ρ)², under the same label. Where there is no such function, every value of it fails.
    pub fn normalized(&self) -> &Self {
        self.normalized.get_or_init(|| {
            let factor = match self.properties().map(|found| found.moments.mean_square) {
                Ok(mean_square) if mean_square > 0.0 => Ok(mean_square.sqrt().recip()),
                Ok(_) => Err("E φ² is zero".to_owned()),
                Err(error) => Err(error.to_string()),
            };
            let scaled = Scaled {
                function: self.function.clone(),
                factor: factor.map_err(|cause| EvalError(format!("cannot normalize: {cause}"))),
            };
            Self::new(self.label.clone(), Arc::new(scaled))
        })
    }
}

struct Scaled {
    function: Arc<dyn Activation>,
    factor: Result<f64, EvalError>,
}

impl Activation for Scaled {
    fn eval(&self, order: Order, x: &[f64], y: &mut [f64]) -> Result<(), EvalError> {
        let factor = self.factor.clone()?;
        self.function.eval(order, x, y)?;
        y.iter_mut().for_each(|y| *y *= factor);
        Ok(())
    }

    fn eval_f32(&self, order: Order, x: &[f32], y: &mut [f32]) -> Result<(), EvalError> {
        let factor = self.factor.clone()?;
        self.function.eval_f32(order, x, y)?;
        for y in y {
            *y = (f64::from(*y) * factor) as f32;
        }
        Ok(())
    }

    fn block_len(&self) -> usize {
        self.function.block_len()
    }
}
