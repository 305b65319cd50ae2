//! The tangent features of the two-layer network: H = φ′(XᵀW), K = 2(XᵀX)∘(HHᵀ) and p = 2kd.

mod explicit;
mod interaction;
mod kernel;
mod respond;

use std::sync::Arc;

use faer::MatRef;
use sharplaw_activation::Order;
use sharplaw_core::{Column, Cost, Error, Evaluation, Key, KeyValues, Meter, Predictor, Sizes};
use sharplaw_linalg::Storage;
use sharplaw_theory::ClosedForms;

use crate::architecture::Architecture;
use crate::family::{Family, Ridge, Training};
use crate::feature_map::{FeatureMap, Gradients, InteractionSum, KernelSum, ResponseSizes};
use crate::hidden::Hidden;
use crate::keys::NORMALIZE;
use crate::layer::Points;
use crate::limit::Limit;
use crate::response::{Evaluations, Fit, Responses, evaluations_of};
use crate::whole::WholeKernel;
pub(crate) use explicit::Explicit;
use respond::respond;

/// The family `ntk`.
pub struct NeuralTangent;

impl Family for NeuralTangent {
    fn name(&self) -> &'static str {
        "ntk"
    }

    fn keys(&self) -> Vec<&'static Key> {
        vec![&NORMALIZE]
    }

    fn columns(&self) -> Vec<&'static Column> {
        Vec::new()
    }

    fn ridge(&self) -> Ridge {
        Ridge::Swept
    }

    fn parameters(&self, Sizes { d, k, .. }: Sizes, _keys: &KeyValues) -> f64 {
        2.0 * k * d
    }

    fn rates(&self, _keys: &KeyValues) -> Option<ClosedForms> {
        Some(ClosedForms::Ntk)
    }

    fn arrays(&self, _keys: &KeyValues) -> Vec<String> {
        Vec::new()
    }

    fn training(&self, _keys: &KeyValues) -> Training {
        Training::Kernel(Arc::new(Self))
    }

    fn limit(&self, _keys: &KeyValues) -> Result<Arc<dyn WholeKernel>, &'static str> {
        Ok(Arc::new(Limit::TwoLayer(ClosedForms::Ntk)))
    }
}

impl FeatureMap for NeuralTangent {
    fn architecture(&self) -> Architecture {
        Architecture::PLAIN
    }

    fn order(&self) -> Order {
        Order::First
    }

    fn is_hidden_layer(&self) -> bool {
        false
    }

    fn closed_forms(&self) -> Option<ClosedForms> {
        Some(ClosedForms::Ntk)
    }

    fn max_rank(&self, d: f64, k: f64) -> f64 {
        k * d
    }

    fn point_kernel(&self, points: &Points) -> Option<Storage<f64>> {
        Some(points.gram(1.0))
    }

    fn point_kernel_cost(&self, Sizes { d, n, .. }: Sizes) -> Cost {
        Cost::of_entries(n * n, n * n * d)
    }

    fn kernel<'a>(
        &self,
        points: &Points,
        gram: Option<MatRef<'a, f64>>,
    ) -> Box<dyn KernelSum + 'a> {
        let gram = gram.expect("`point_kernel` gives XᵀX");
        Box::new(kernel::Kernel::new(points.x(), gram))
    }

    fn kernel_cost(&self, Sizes { n, k, .. }: Sizes) -> Cost {
        Cost::of_entries(n * (n + 8.0), n * n * k)
    }

    fn interaction<'a>(
        &self,
        hidden: &'a Hidden<f64>,
        z: MatRef<'a, f64>,
    ) -> Box<dyn InteractionSum + 'a> {
        Box::new(interaction::Interaction::new(hidden, z))
    }

    fn interaction_cost(&self, sizes: Sizes, block: f64) -> Cost {
        interaction::cost(sizes, block)
    }

    fn respond(
        &self,
        hidden: &Hidden<f64>,
        fits: &[Fit<'_>],
        z: MatRef<'_, f64>,
        gradients: Gradients,
        meter: &dyn Meter,
    ) -> Result<Responses, Error> {
        match gradients {
            Gradients::Single => respond::<f32>(hidden, fits, z, meter),
            Gradients::Double => respond::<f64>(hidden, fits, z, meter),
        }
    }

    fn evaluate(
        &self,
        hidden: &Hidden<f64>,
        fits: &[Fit<'_>],
        z: MatRef<'_, f64>,
        gradients: Gradients,
        meter: &dyn Meter,
    ) -> Result<Evaluations, Error> {
        self.respond(hidden, fits, z, gradients, meter)
            .map(evaluations_of)
    }

    fn response_cost(&self, sizes: ResponseSizes) -> Cost {
        respond::cost(sizes)
    }

    fn predictor(
        &self,
        hidden: &Hidden<f64>,
        k: usize,
        alphas: &[&[f64]],
        _meter: &dyn Meter,
    ) -> Result<Arc<dyn Predictor>, Error> {
        Ok(Arc::new(Model {
            hidden: Hidden::new(&hidden.layer, &hidden.activation, self.order()),
            k,
            alphas: alphas.iter().map(|alpha| alpha.to_vec()).collect(),
        }))
    }

    fn predictor_reads_hidden_layer(&self) -> bool {
        true
    }
}

/// One fitted model, held as α, since θ has 2kd entries.
struct Model {
    hidden: Hidden<f64>,
    k: usize,
    alphas: Vec<Vec<f64>>,
}

impl Predictor for Model {
    fn outputs(&self) -> usize {
        self.alphas.len()
    }

    fn evaluate(&self, z: MatRef<'_, f64>, meter: &dyn Meter) -> Result<Evaluation, Error> {
        let fit = |alpha| Fit {
            k: self.k,
            alpha,
            entry_error: 0.0,
        };
        let fits: Vec<Fit<'_>> = self.alphas.iter().map(Vec::as_slice).map(fit).collect();
        let outputs = evaluations_of(respond::<f64>(&self.hidden, &fits, z, meter)?);
        let outputs: Result<_, _> = outputs.into_iter().collect();
        Ok(Evaluation::stack(outputs?))
    }
}
