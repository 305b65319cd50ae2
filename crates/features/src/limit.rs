//! A model at infinite width: f(z) = Σ_i α_i K(x_i, z), with K the limit of the kernel over p.

use std::sync::Arc;

use faer::{Mat, MatRef};
use rayon::prelude::*;
use sharplaw_activation::Order;
use sharplaw_core::{Cost, Error, Evaluation, Meter, Predictor, Pullback, Sizes};
use sharplaw_linalg::{add_scaled, column, dot, for_each_column, product};
use sharplaw_theory::{ClosedForms, Cross, DeepLimitKernel, DeepSpec, LimitKernel};

use crate::architecture::Architecture;
use crate::layer::Points;
use crate::response::{evaluate_in_pieces, points_at_once, pull_back_in_pieces};
use crate::whole::{BuiltKernel, KernelAtPoints, KernelInputs, WholeKernel};

/// The work of one entry of the kernel, for each layer.
const ENTRY_WORK: f64 = 4000.0;

/// Expanding φ at a new point's norm takes as long as this many entries.
const ENTRIES_A_POINT: f64 = 1000.0;

/// The limit of a model's kernel.
#[derive(Clone, Copy)]
pub(crate) enum Limit {
    /// One of the paper's.
    TwoLayer(ClosedForms),
    /// One with more layers, a weight scale or biases.
    Deep(DeepSpec),
}

impl Limit {
    /// That of the last layer's features, or of the `tangent` features.
    pub fn deep(architecture: Architecture, tangent: bool) -> Self {
        Self::Deep(DeepSpec {
            depth: architecture.depth,
            weight_scale: architecture.weight_scale,
            bias: architecture.bias,
            tangent,
        })
    }

    /// The expectations in one entry.
    fn integrals(self) -> f64 {
        match self {
            Self::TwoLayer(_) => 1.0,
            Self::Deep(spec) => spec.depth as f64 * (1.0 + f64::from(spec.tangent)),
        }
    }
}

impl WholeKernel for Limit {
    fn order(&self) -> Order {
        match self {
            Self::TwoLayer(ClosedForms::Rf) => Order::Value,
            Self::TwoLayer(ClosedForms::Ntk) => Order::First,
            Self::Deep(spec) if spec.tangent => Order::First,
            Self::Deep(_) => Order::Value,
        }
    }

    fn closed_forms(&self) -> Option<ClosedForms> {
        match *self {
            Self::TwoLayer(forms) => Some(forms),
            Self::Deep(_) => None,
        }
    }

    fn has_features(&self) -> bool {
        false
    }

    fn max_rank(&self, _d: f64, _k: f64) -> f64 {
        f64::INFINITY
    }

    fn cost(&self, Sizes { d, n, .. }: Sizes) -> Cost {
        let held = match *self {
            Self::TwoLayer(_) => LimitKernel::bytes(n as usize),
            Self::Deep(spec) => DeepLimitKernel::bytes(spec, n as usize),
        };
        Cost {
            bytes: 8.0 * n * n + held,
            work: n * n / 2.0 * (self.integrals() * ENTRY_WORK + 2.0 * d),
        }
    }

    fn points_cost(&self, sizes: Sizes) -> Cost {
        let Cost { bytes, work } = LimitPoints::cost(sizes);
        let work = self.integrals() * work;
        Cost { bytes, work }
    }

    fn evaluation_cost(&self, sizes: Sizes) -> Cost {
        let Sizes { d, n, outputs, .. } = sizes;
        let points = sizes.points.min(points_at_once(outputs as usize) as f64);
        let piece = self.points_cost(Sizes { points, ..sizes });
        let results = outputs * (2.0 * n + (sizes.points + 2.0 * points) * (d + 1.0));
        Cost {
            bytes: piece.bytes + 8.0 * results,
            work: self.points_cost(sizes).work,
        }
    }

    fn build(
        &self,
        inputs: KernelInputs<'_>,
        _: &dyn Meter,
    ) -> Result<Box<dyn BuiltKernel>, Error> {
        let KernelInputs { points, effort, .. } = inputs;
        let function = inputs.activation.function.clone();
        let properties = inputs.activation.properties()?.clone();
        let (x, n) = (points.all.clone(), points.n);
        let entries = match *self {
            Self::TwoLayer(forms) => {
                Entries::TwoLayer(LimitKernel::new(function, properties, forms, x, n, effort)?)
            }
            Self::Deep(spec) => Entries::Deep(DeepLimitKernel::new(
                function, properties, spec, x, n, effort,
            )?),
        };
        Ok(Box::new(Built {
            limit: *self,
            entries: Arc::new(entries),
            points,
        }))
    }
}

enum Entries {
    TwoLayer(LimitKernel),
    Deep(DeepLimitKernel),
}

#[derive(Clone)]
struct Built {
    limit: Limit,
    entries: Arc<Entries>,
    points: Points,
}

impl Built {
    fn points_at<'a>(
        &'a self,
        z: MatRef<'a, f64>,
        meter: &dyn Meter,
    ) -> Result<LimitPoints<'a>, Error> {
        let entries = &*self.entries;
        let cross = |z: &[f64]| match entries {
            Entries::TwoLayer(kernel) => kernel.cross(z),
            Entries::Deep(kernel) => kernel.cross(z),
        };
        LimitPoints::of(&cross, self.limit.integrals(), self.points.x(), z, meter)
    }
}

impl BuiltKernel for Built {
    fn gram(&self, meter: &dyn Meter) -> Result<Mat<f64>, Error> {
        let (d, n) = self.points.x().shape();
        let sizes = Sizes {
            d: d as f64,
            n: n as f64,
            ..Sizes::default()
        };
        meter.spend(self.limit.cost(sizes).work)?;
        match &*self.entries {
            Entries::TwoLayer(kernel) => Ok(kernel.gram()?),
            Entries::Deep(kernel) => kernel.gram(meter),
        }
    }

    fn features(&self) -> Option<MatRef<'_, f64>> {
        None
    }

    fn entry_error(&self) -> f64 {
        match &*self.entries {
            Entries::TwoLayer(kernel) => kernel.relative_error(),
            Entries::Deep(kernel) => kernel.relative_error(),
        }
    }

    fn at<'a>(
        &'a self,
        z: MatRef<'a, f64>,
        meter: &'a dyn Meter,
    ) -> Result<Box<dyn KernelAtPoints + 'a>, Error> {
        Ok(Box::new(self.points_at(z, meter)?))
    }

    fn predictor(&self, alphas: &[&[f64]]) -> Arc<dyn Predictor> {
        Arc::new(Model {
            kernel: self.clone(),
            alphas: alphas.iter().map(|alpha| alpha.to_vec()).collect(),
        })
    }
}

type CrossAt<'a> = dyn Fn(&[f64]) -> Result<Cross, sharplaw_theory::Error> + Sync + 'a;

/// The kernel between some points and the training points, with its gradient.
pub struct LimitPoints<'a> {
    x: MatRef<'a, f64>,
    z: MatRef<'a, f64>,
    crosses: Vec<Cross>,
}

impl<'a> LimitPoints<'a> {
    /// For the kernel on the training points `x`, at the points `z`.
    pub fn new(
        kernel: &LimitKernel,
        x: MatRef<'a, f64>,
        z: MatRef<'a, f64>,
        meter: &dyn Meter,
    ) -> Result<Self, Error> {
        Self::of(&|z| kernel.cross(z), 1.0, x, z, meter)
    }

    fn of(
        cross_at: &CrossAt<'_>,
        integrals: f64,
        x: MatRef<'a, f64>,
        z: MatRef<'a, f64>,
        meter: &dyn Meter,
    ) -> Result<Self, Error> {
        let cross = |t: usize| {
            meter.spend(integrals * ENTRY_WORK * x.ncols() as f64)?;
            Ok(cross_at(column(z, t))?)
        };
        let crosses = (0..z.ncols()).into_par_iter().map(cross);
        let crosses = crosses.collect::<Result<_, Error>>()?;
        Ok(Self { x, z, crosses })
    }

    /// The cost of making these and of evaluating one model there.
    pub fn cost(Sizes { d, n, points, .. }: Sizes) -> Cost {
        let work = points * (n + ENTRIES_A_POINT) * (ENTRY_WORK + 4.0 * d);
        Cost::of_entries(points * (4.0 * n + d + 20.0), work)
    }

    /// K(x_i, z) for each i, at point `t`.
    pub fn values(&self, t: usize) -> &[f64] {
        &self.crosses[t].values
    }

    /// f and ∇f of the model on the first `alpha.len()` samples.
    pub fn model(&self, alpha: &[f64]) -> Evaluation {
        let values = self.crosses.iter().map(|cross| dot(alpha, &cross.values));
        let gradients = self.gradients(alpha.len(), |_, out| out.copy_from_slice(alpha));
        Evaluation::scalar(values.collect(), gradients)
    }

    /// ∇f at each point t, for the α of `n` entries that `alpha_at` writes for it.
    fn gradients(&self, n: usize, alpha_at: impl Fn(usize, &mut [f64]) + Sync) -> Mat<f64> {
        let mut weights = Mat::zeros(n, self.z.ncols());
        for_each_column(weights.as_mut(), alpha_at);
        let along_z = |t: usize| dot(weights.col_as_slice(t), &self.crosses[t].along_z);
        let along_z: Vec<f64> = (0..self.z.ncols()).map(along_z).collect();
        for_each_column(weights.as_mut(), |t, alpha| {
            for (alpha, along_x) in alpha.iter_mut().zip(&self.crosses[t].along_x) {
                *alpha *= along_x;
            }
        });
        let mut gradients = product(self.x.subcols(0, n), weights.as_ref());
        for (t, along_z) in along_z.into_iter().enumerate() {
            add_scaled(gradients.col_as_slice_mut(t), along_z, column(self.z, t));
        }
        gradients
    }
}

impl KernelAtPoints for LimitPoints<'_> {
    fn evaluate(&self, alpha: &[f64]) -> Result<Evaluation, Error> {
        Ok(self.model(alpha))
    }

    fn interaction(&self, t: usize, n: usize) -> Result<Mat<f64>, Error> {
        let Cross {
            along_x, along_z, ..
        } = &self.crosses[t];
        Ok(Mat::from_fn(self.x.nrows(), n, |l, i| {
            along_x[i] * self.x[(l, i)] + along_z[i] * self.z[(l, t)]
        }))
    }

    fn feature_norm(&self, t: usize) -> f64 {
        self.crosses[t].diagonal.sqrt()
    }
}

/// One fitted model.
struct Model {
    kernel: Built,
    alphas: Vec<Vec<f64>>,
}

impl Predictor for Model {
    fn outputs(&self) -> usize {
        self.alphas.len()
    }

    fn evaluate(&self, z: MatRef<'_, f64>, meter: &dyn Meter) -> Result<Evaluation, Error> {
        let step = points_at_once(self.outputs());
        evaluate_in_pieces(z, self.outputs(), step, |z| {
            let at_points = self.kernel.points_at(z, meter)?;
            let outputs = self.alphas.iter().map(|alpha| at_points.model(alpha));
            Ok(Evaluation::stack(outputs.collect()))
        })
    }

    fn pull_back(
        &self,
        z: MatRef<'_, f64>,
        weights: MatRef<'_, f64>,
        meter: &dyn Meter,
    ) -> Result<Pullback, Error> {
        let step = points_at_once(self.outputs());
        pull_back_in_pieces(z, weights, step, |z, weights| {
            let at_points = self.kernel.points_at(z, meter)?;
            let values_at = |cross: &Cross| -> Vec<f64> {
                let outputs = self.alphas.iter();
                outputs.map(|alpha| dot(alpha, &cross.values)).collect()
            };
            let combine = |t: usize, sum: &mut [f64]| {
                for (c, alpha) in self.alphas.iter().enumerate() {
                    add_scaled(sum, weights[(c, t)], alpha);
                }
            };
            Ok(Pullback {
                values: at_points.crosses.iter().flat_map(values_at).collect(),
                gradients: at_points.gradients(self.alphas[0].len(), combine),
            })
        })
    }
}
