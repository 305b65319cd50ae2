//! The tangent features of a deep network, which are never formed.
//!
//! With δˡ = ∂g/∂uˡ for the network's first output g, and δᴸ⁺¹ = 1,
//! K(x, z) = Σ_l (σ_w²·aˡ⁻¹(x)·aˡ⁻¹(z)/m_l + σ_b²)·δˡ(x)·δˡ(z), where m_l counts layer l's inputs.

mod kernel;
mod network;
mod predictor;

use std::sync::Arc;

use sharplaw_core::{Column, Key, KeyValues, Sizes};
use sharplaw_theory::ClosedForms;

use crate::architecture::Architecture;
use crate::family::{Family, Ridge, Training};
use crate::keys::{BIAS, DEPTH, NORMALIZE, WEIGHT_SCALE};
use crate::limit::Limit;
use crate::whole::WholeKernel;

/// The family `mlp_ntk`.
pub struct MlpTangent;

impl Family for MlpTangent {
    fn name(&self) -> &'static str {
        "mlp_ntk"
    }

    fn keys(&self) -> Vec<&'static Key> {
        vec![&DEPTH, &WEIGHT_SCALE, &BIAS, &NORMALIZE]
    }

    fn columns(&self) -> Vec<&'static Column> {
        Vec::new()
    }

    fn ridge(&self) -> Ridge {
        Ridge::Swept
    }

    fn parameters(&self, sizes: Sizes, keys: &KeyValues) -> f64 {
        let outputs = 1.0;
        Architecture::of(keys).parameters(Sizes { outputs, ..sizes })
    }

    fn rates(&self, _keys: &KeyValues) -> Option<ClosedForms> {
        None
    }

    fn arrays(&self, keys: &KeyValues) -> Vec<String> {
        Architecture::of(keys).array_names(true, "").concat()
    }

    fn training(&self, keys: &KeyValues) -> Training {
        solved(Architecture::of(keys))
    }

    fn limit(&self, keys: &KeyValues) -> Result<Arc<dyn WholeKernel>, &'static str> {
        Ok(Arc::new(Limit::deep(Architecture::of(keys), true)))
    }
}

/// How the tangent features of such a network are fitted through their kernel.
pub(crate) fn solved(architecture: Architecture) -> Training {
    Training::Whole(Arc::new(kernel::Tangent(architecture)))
}
