//! One layer: Φ = H = φ(XᵀW), so K = HHᵀ.

use std::sync::Arc;

use faer::MatRef;
use sharplaw_activation::Order;
use sharplaw_core::{Cost, Error, Meter, Predictor, Sizes};
use sharplaw_linalg::{Storage, add_gram};
use sharplaw_theory::ClosedForms;

use super::respond::{self, evaluate, respond};
use super::{interaction, predictor};
use crate::architecture::Architecture;
use crate::feature_map::{FeatureMap, Gradients, InteractionSum, KernelSum, ResponseSizes};
use crate::hidden::{Block, Hidden};
use crate::layer::Points;
use crate::response::{Evaluations, Fit, Responses};

pub(super) struct Shallow(pub Architecture);

impl FeatureMap for Shallow {
    fn architecture(&self) -> Architecture {
        self.0
    }

    fn order(&self) -> Order {
        Order::Value
    }

    fn is_hidden_layer(&self) -> bool {
        true
    }

    fn closed_forms(&self) -> Option<ClosedForms> {
        (self.0 == Architecture::PLAIN).then_some(ClosedForms::Rf)
    }

    fn max_rank(&self, _d: f64, k: f64) -> f64 {
        k
    }

    fn point_kernel(&self, _points: &Points) -> Option<Storage<f64>> {
        None
    }

    fn point_kernel_cost(&self, _sizes: Sizes) -> Cost {
        Cost::default()
    }

    fn kernel<'a>(&self, points: &Points, _: Option<MatRef<'a, f64>>) -> Box<dyn KernelSum + 'a> {
        Box::new(Kernel(Storage::zeros(points.n, points.n)))
    }

    fn kernel_cost(&self, Sizes { n, k, .. }: Sizes) -> Cost {
        Cost::of_entries(n * n, n * n * k)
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
            Gradients::Single => respond::<f64, f32>(hidden, fits, z, meter),
            Gradients::Double => respond::<f64, f64>(hidden, fits, z, meter),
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
        match gradients {
            Gradients::Single => evaluate::<f64, f32>(hidden, fits, z, meter),
            Gradients::Double => evaluate::<f64, f64>(hidden, fits, z, meter),
        }
    }

    fn response_cost(&self, sizes: ResponseSizes) -> Cost {
        respond::cost(sizes)
    }

    fn predictor(
        &self,
        hidden: &Hidden<f64>,
        k: usize,
        alphas: &[&[f64]],
        meter: &dyn Meter,
    ) -> Result<Arc<dyn Predictor>, Error> {
        Ok(Arc::new(predictor::Model::new(hidden, k, alphas, meter)?))
    }

    fn predictor_reads_hidden_layer(&self) -> bool {
        false
    }
}

struct Kernel(Storage<f64>);

impl KernelSum for Kernel {
    fn add(&mut self, block: Block<'_, f64>, meter: &dyn Meter) -> Result<(), Error> {
        add_gram(self.0.view_mut(), 1.0, block.h);
        meter.spend((block.h.nrows().pow(2) * block.h.ncols()) as f64)
    }

    fn lower(&self) -> MatRef<'_, f64> {
        self.0.view()
    }

    fn witnessed(&self, _alpha: &[f64]) -> Vec<(usize, f64)> {
        Vec::new()
    }
}
