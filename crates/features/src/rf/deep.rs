//! Several layers: Φ = aᴸ.

use std::sync::Arc;

use faer::{Mat, MatRef};
use sharplaw_activation::Order;
use sharplaw_core::{Array, Cost, Error, Evaluation, Meter, Predictor, Pullback, Sizes};
use sharplaw_linalg::{add_gram, norm, product, transpose};
use sharplaw_solvers::Tiles;
use sharplaw_theory::ClosedForms;

use crate::architecture::Architecture;
use crate::backprop;
use crate::deep::{Readout, Stack, columns_of};
use crate::whole::{BuiltKernel, KernelAtPoints, KernelInputs, WholeKernel};

/// Neurons added to K between two looks at the meter.
const BLOCK: usize = 512;

pub(super) struct Deep(pub Architecture);

impl WholeKernel for Deep {
    fn order(&self) -> Order {
        Order::Value
    }

    fn closed_forms(&self) -> Option<ClosedForms> {
        None
    }

    fn has_features(&self) -> bool {
        true
    }

    fn max_rank(&self, _d: f64, k: f64) -> f64 {
        k
    }

    fn cost(&self, sizes: Sizes) -> Cost {
        let Sizes { n, k, .. } = sizes;
        let passing = |points| Stack::forward_cost(self.0, Sizes { points, ..sizes });
        let features = Cost {
            bytes: passing(Stack::points_held(Sizes { points: n, ..sizes }, 1.0)).bytes,
            work: passing(n).work,
        };
        let kernel = Cost::of_entries(n * (n + k + BLOCK as f64), n * n * k);
        self.0.cost(sizes).beside(features).beside(kernel)
    }

    fn tiled_cost(&self, _: Sizes) -> Option<Cost> {
        None
    }

    fn points_cost(&self, sizes: Sizes) -> Cost {
        let outputs = 1.0;
        let held = Stack::forward_cost(self.0, sizes);
        held.beside(self.evaluation_cost(Sizes { outputs, ..sizes }))
    }

    fn evaluation_cost(&self, sizes: Sizes) -> Cost {
        let Sizes { n, k, outputs, .. } = sizes;
        Readout::cost(self.0, sizes).beside(Cost::of_entries(outputs * (n + k), 0.0))
    }

    fn build(
        &self,
        inputs: KernelInputs<'_>,
        meter: &dyn Meter,
    ) -> Result<Box<dyn BuiltKernel>, Error> {
        let stack = Stack::draw(self.0, &inputs);
        let x = inputs.points.x();
        let mut features = Mat::zeros(x.ncols(), inputs.k);
        let mut rounding = 0.0_f64;
        let step = Stack::points_at_once(inputs.k, 1);
        for first in (0..x.ncols()).step_by(step) {
            let count = step.min(x.ncols() - first);
            let forward = stack.forward(x.subcols(first, count), meter)?;
            rounding = rounding.max(forward.rounding(self.0.weight_scale));
            let rows = features.subrows_mut(first, count);
            transpose(rows, forward.features().as_ref(), |entry| entry);
        }
        Ok(Box::new(Built {
            stack,
            features,
            rounding,
        }))
    }
}

struct Built {
    stack: Stack,
    /// n×k.
    features: Mat<f64>,
    rounding: f64,
}

impl Built {
    fn readout(&self, alphas: &[&[f64]]) -> Readout {
        let features = self.features.subrows(0, alphas[0].len());
        let theta = product(features.transpose(), columns_of(alphas).as_ref());
        Readout::of(self.stack.clone(), theta, vec![0.0; alphas.len()])
    }
}

impl BuiltKernel for Built {
    fn gram(&self, meter: &dyn Meter) -> Result<Mat<f64>, Error> {
        let (n, k) = self.features.shape();
        let mut lower = Mat::zeros(n, n);
        for first in (0..k).step_by(BLOCK) {
            let block = self.features.subcols(first, BLOCK.min(k - first));
            add_gram(lower.as_mut(), 1.0, block);
            meter.spend((n * n * block.ncols()) as f64)?;
        }
        Ok(lower)
    }

    fn tiles(&self) -> Option<&dyn Tiles> {
        None
    }

    fn features(&self) -> Option<MatRef<'_, f64>> {
        Some(self.features.as_ref())
    }

    fn entry_error(&self) -> f64 {
        self.rounding
    }

    fn at<'a>(
        &'a self,
        z: MatRef<'a, f64>,
        meter: &'a dyn Meter,
    ) -> Result<Box<dyn KernelAtPoints + 'a>, Error> {
        let forward = self.stack.forward(z, meter)?;
        let feature_norm = |t: usize| norm(forward.features().col_as_slice(t));
        Ok(Box::new(AtPoints {
            kernel: self,
            z,
            feature_norms: (0..z.ncols()).map(feature_norm).collect(),
            meter,
        }))
    }

    fn predictor(&self, alphas: &[&[f64]]) -> Arc<dyn Predictor> {
        Arc::new(Model(self.readout(alphas)))
    }
}

struct AtPoints<'a> {
    kernel: &'a Built,
    z: MatRef<'a, f64>,
    feature_norms: Vec<f64>,
    meter: &'a dyn Meter,
}

impl KernelAtPoints for AtPoints<'_> {
    fn evaluate(&self, alpha: &[f64]) -> Result<Evaluation, Error> {
        self.kernel.readout(&[alpha]).evaluate(self.z, self.meter)
    }

    fn interaction(&self, t: usize, n: usize) -> Result<Mat<f64>, Error> {
        let Built {
            stack, features, ..
        } = self.kernel;
        let forward = stack.forward(self.z.subcols(t, 1), self.meter)?;
        let seeds = features.subrows(0, n).transpose().to_owned();
        stack.backward(&forward, seeds, self.meter)
    }

    fn feature_norm(&self, t: usize) -> f64 {
        self.feature_norms[t]
    }
}

/// A readout that saves its θ and its layers.
pub(super) struct Model(pub Readout);

impl Predictor for Model {
    fn outputs(&self) -> usize {
        self.0.outputs()
    }

    fn evaluate(&self, z: MatRef<'_, f64>, meter: &dyn Meter) -> Result<Evaluation, Error> {
        self.0.evaluate(z, meter)
    }

    fn values(&self, z: MatRef<'_, f64>, meter: &dyn Meter) -> Result<Vec<f64>, Error> {
        backprop::fitted(&self.0, z, meter)
    }

    fn pull_back(
        &self,
        z: MatRef<'_, f64>,
        weights: MatRef<'_, f64>,
        meter: &dyn Meter,
    ) -> Result<Pullback, Error> {
        self.0.pull_back(z, weights, meter)
    }

    fn arrays(&self) -> Vec<Array<'_>> {
        let Readout { stack, theta, .. } = &self.0;
        let mut arrays = vec![Array::of_columns("theta", theta.transpose()).squeezed()];
        if stack.architecture.has_more_than_weights() {
            arrays.extend(stack.architecture.arrays(&stack.layers, None, ""));
        }
        arrays
    }
}
