//! A model that is linear in its parameters: f(z) = Φ(z)ᵀθ, with θ = Φᵀα and K = ΦΦᵀ.

use std::sync::Arc;

use faer::{Mat, MatRef};
use sharplaw_activation::Order;
use sharplaw_core::{Cost, Error, Meter, Predictor, Sizes};
use sharplaw_linalg::Storage;
use sharplaw_theory::ClosedForms;

use crate::architecture::Architecture;
use crate::hidden::{Block, Hidden};
use crate::layer::Points;
use crate::response::{Evaluations, Fit, Responses};

/// The precision of the large products in a gradient.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Gradients {
    /// f32, where the features gain by it.
    Single,
    /// f64.
    Double,
}

/// The sizes of one pass that evaluates several models.
#[derive(Clone, Copy, Debug)]
pub struct ResponseSizes {
    /// Those of the largest model.
    pub sizes: Sizes,
    /// The models.
    pub fits: f64,
    /// The neurons in a block.
    pub block: f64,
}

/// Features that are built from a hidden layer H, and so are sums over its neurons.
pub trait FeatureMap: Send + Sync {
    /// The weight scale and the biases of its layer.
    fn architecture(&self) -> Architecture;

    /// The derivative of φ that makes H.
    fn order(&self) -> Order;

    /// Whether Φ is H itself. Then K can be applied without being formed, a narrow model has a
    /// k×k system, and the features can be centred.
    fn is_hidden_layer(&self) -> bool;

    /// Whose closed form and theorem apply, if any.
    fn closed_forms(&self) -> Option<ClosedForms>;

    /// The most that K's rank can be.
    fn max_rank(&self, d: f64, k: f64) -> f64;

    /// The factor of K that depends on the points alone, and so serves every activation.
    fn point_kernel(&self, points: &Points) -> Option<Storage<f64>>;

    /// The cost of [`FeatureMap::point_kernel`].
    fn point_kernel_cost(&self, sizes: Sizes) -> Cost;

    /// K over no neurons, given the lower triangle of [`FeatureMap::point_kernel`].
    fn kernel<'a>(
        &self,
        points: &Points,
        point_kernel: Option<MatRef<'a, f64>>,
    ) -> Box<dyn KernelSum + 'a>;

    /// The cost of summing K over all the neurons, given H.
    fn kernel_cost(&self, sizes: Sizes) -> Cost;

    /// E(z) over no neurons, at each test point.
    fn interaction<'a>(
        &self,
        hidden: &'a Hidden<f64>,
        z: MatRef<'a, f64>,
    ) -> Box<dyn InteractionSum + 'a>;

    /// The cost of summing E(z) over all the neurons, in blocks of `block`.
    fn interaction_cost(&self, sizes: Sizes, block: f64) -> Cost;

    /// Every model's response at the points `z`.
    fn respond(
        &self,
        hidden: &Hidden<f64>,
        fits: &[Fit<'_>],
        z: MatRef<'_, f64>,
        gradients: Gradients,
        meter: &dyn Meter,
    ) -> Result<Responses, Error>;

    /// The same for f and ∇f alone.
    fn evaluate(
        &self,
        hidden: &Hidden<f64>,
        fits: &[Fit<'_>],
        z: MatRef<'_, f64>,
        gradients: Gradients,
        meter: &dyn Meter,
    ) -> Result<Evaluations, Error>;

    /// The memory of [`FeatureMap::respond`], and its work for each model, given H.
    fn response_cost(&self, sizes: ResponseSizes) -> Cost;

    /// One fitted model of width `k`, with an output for each α. It shares the layer's neurons.
    fn predictor(
        &self,
        hidden: &Hidden<f64>,
        k: usize,
        alphas: &[&[f64]],
        meter: &dyn Meter,
    ) -> Result<Arc<dyn Predictor>, Error>;

    /// Whether that predictor needs H at each call, and not the neurons alone.
    fn predictor_reads_hidden_layer(&self) -> bool;
}

/// K, grown a block of neurons at a time.
pub trait KernelSum: Sync {
    /// Adds the next neurons.
    fn add(&mut self, block: Block<'_, f64>, meter: &dyn Meter) -> Result<(), Error>;

    /// The lower triangle.
    fn lower(&self) -> MatRef<'_, f64>;

    /// Entries of Kα by row, found without K, unless [`Response::fitted`] gives them all.
    ///
    /// [`Response::fitted`]: crate::Response::fitted
    fn witnessed(&self, alpha: &[f64]) -> Vec<(usize, f64)>;
}

/// E(z) = ∇Φ(z)ᵀΦᵀ at every test point, grown a block of neurons at a time.
pub trait InteractionSum: Sync {
    /// Adds the next neurons. `means` holds their population means, if the features are centred.
    fn add(&mut self, block: Block<'_, f64>, means: &[f64], meter: &dyn Meter)
    -> Result<(), Error>;

    /// Whether the activation is usable at the test points, over the first `k` neurons.
    fn check(&self, k: usize) -> Result<(), Error>;

    /// E(z) at test point `t` for the first `n` samples, d×n.
    fn matrix(&self, t: usize, n: usize) -> Mat<f64>;

    /// What centring the features takes from each column of E(z) at test point `t`.
    fn offset(&self, t: usize) -> &[f64];
}
