//! The limit kernel of one layer, by the fastest method that covers the layer.

use faer::Mat;
use sharplaw_core::{Error, Meter};

use super::limit::EquivalentInputs;
use crate::{ClosedForms, Cross, DeepLimitKernel, DeepSpec, Effort, LimitKernel};

pub(super) enum Kernel {
    Plain(LimitKernel),
    /// It takes a weight scale and biases, and has a closed form for relu and its like.
    General(DeepLimitKernel),
}

impl Kernel {
    pub fn new(inputs: &EquivalentInputs<'_>) -> Result<Self, crate::Error> {
        let (phi, properties) = (inputs.activation.clone(), inputs.properties.clone());
        let (x, n, effort) = (inputs.x.clone(), inputs.n, Effort::Usual);
        let is_plain = inputs.weight_scale == 1.0 && inputs.bias == 0.0;
        if is_plain && !properties.piecewise_linear {
            let kernel = LimitKernel::new(phi, properties, ClosedForms::Rf, x, n, effort);
            return kernel.map(Self::Plain);
        }
        let spec = layer(inputs.weight_scale, inputs.bias);
        DeepLimitKernel::new(phi, properties, spec, x, n, effort).map(Self::General)
    }

    /// The most memory that either holds for `n` points.
    pub fn bytes(n: usize) -> f64 {
        LimitKernel::bytes(n).max(DeepLimitKernel::bytes(layer(1.0, 0.0), n))
    }

    pub fn gram(&self, meter: &dyn Meter) -> Result<Mat<f64>, Error> {
        match self {
            Self::Plain(kernel) => Ok(kernel.gram()?),
            Self::General(kernel) => kernel.gram(meter),
        }
    }

    pub fn cross(&self, z: &[f64]) -> Result<Cross, crate::Error> {
        match self {
            Self::Plain(kernel) => kernel.cross(z),
            Self::General(kernel) => kernel.cross(z),
        }
    }

    pub fn relative_error(&self) -> f64 {
        match self {
            Self::Plain(kernel) => kernel.relative_error(),
            Self::General(kernel) => kernel.relative_error(),
        }
    }
}

fn layer(weight_scale: f64, bias: f64) -> DeepSpec {
    DeepSpec {
        depth: 1,
        weight_scale,
        bias,
        tangent: false,
    }
}
