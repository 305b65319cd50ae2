//! The tangent kernel of a finite network, from each layer's inputs and δ at the training points.

use std::sync::Arc;

use faer::{Mat, MatRef};
use sharplaw_activation::Order;
use sharplaw_core::{Cost, Error, Evaluation, Meter, Predictor, Sizes};
use sharplaw_linalg::{
    add_gram, add_weighted_gram, column, dot, for_each_column, product, transpose,
};
use sharplaw_solvers::Tiles;
use sharplaw_theory::ClosedForms;

use super::network::{Directions, Network, State};
use super::predictor::{Change, Model};
use crate::architecture::{Architecture, Dense};
use crate::deep::{Stack, transposed_product};
use crate::response::points_at_once;
use crate::whole::{BuiltKernel, KernelAtPoints, KernelInputs, WholeKernel};

/// Neurons added to K between two looks at the meter.
const BLOCK: usize = 512;

pub(super) struct Tangent(pub Architecture);

impl Tangent {
    /// The cost of a state, and of the passes of so many outputs through it, one after another.
    fn passes_cost(&self, sizes: Sizes, outputs: f64) -> Cost {
        let Sizes { d, k, points, .. } = sizes;
        let forward = Stack::forward_cost(self.0, sizes);
        let entries = points * ((4 * self.0.depth + 3) as f64 * k + 2.0 * outputs * d);
        let work = (2.0 + 8.0 * outputs) * self.0.hidden_weights(d, k) * points;
        forward.beside(Cost::of_entries(entries, work))
    }
}

impl WholeKernel for Tangent {
    fn order(&self) -> Order {
        Order::First
    }

    fn closed_forms(&self) -> Option<ClosedForms> {
        None
    }

    fn has_features(&self) -> bool {
        false
    }

    fn max_rank(&self, d: f64, k: f64) -> f64 {
        self.0.parameters(Sizes {
            d,
            k,
            outputs: 1.0,
            ..Sizes::default()
        })
    }

    fn cost(&self, sizes: Sizes) -> Cost {
        let Sizes { d, n, k, .. } = sizes;
        let passing = |points| self.passes_cost(Sizes { points, ..sizes }, 0.0);
        let factors = d + 2.0 * self.0.depth as f64 * k;
        let states = Cost {
            bytes: passing(Stack::points_held(Sizes { points: n, ..sizes }, 1.0)).bytes,
            work: passing(n).work,
        };
        let layer_terms = Cost::of_entries(n * (n + BLOCK as f64), 0.0);
        let kernel = Cost::of_entries(n * (n + factors), n * n * factors);
        let drawn = self.0.cost(sizes);
        drawn.beside(kernel).beside(states.then(layer_terms))
    }

    fn tiled_cost(&self, _: Sizes) -> Option<Cost> {
        None
    }

    fn points_cost(&self, sizes: Sizes) -> Cost {
        let outputs = 1.0;
        let mut cost = self.evaluation_cost(Sizes { outputs, ..sizes });
        cost.work += 2.0 * sizes.n * self.0.hidden_weights(sizes.d, sizes.k);
        cost.beside(self.passes_cost(sizes, 0.0))
    }

    fn evaluation_cost(&self, sizes: Sizes) -> Cost {
        let Sizes {
            d, n, k, outputs, ..
        } = sizes;
        let points =
            Stack::points_held(sizes, 1.0).min(2.0 * points_at_once(outputs as usize) as f64);
        let changes = outputs * self.max_rank(d, k) + n * k;
        Cost {
            bytes: self.passes_cost(Sizes { points, ..sizes }, outputs).bytes
                + 8.0 * (changes + outputs * sizes.points * (d + 1.0)),
            work: self.passes_cost(sizes, outputs).work,
        }
    }

    fn build(
        &self,
        inputs: KernelInputs<'_>,
        meter: &dyn Meter,
    ) -> Result<Box<dyn BuiltKernel>, Error> {
        let network = Network::new(Stack::draw(self.0, &inputs), inputs.streams);
        let x = inputs.points.x();
        let (d, n) = x.shape();
        let factors = |layer: usize| Factors {
            inputs: Mat::zeros(n, if layer == 0 { d } else { inputs.k }),
            deltas: Mat::zeros(n, if layer == self.0.depth { 1 } else { inputs.k }),
        };
        let mut layers: Vec<Factors> = (0..=self.0.depth).map(factors).collect();
        let mut rounding = 0.0_f64;
        let step = Stack::points_at_once(inputs.k, 1);
        for first in (0..n).step_by(step) {
            let count = step.min(n - first);
            let state = network.state(x.subcols(first, count), meter)?;
            rounding = rounding.max(state.forward.rounding(self.0.weight_scale));
            for (layer, Factors { inputs, deltas }) in layers.iter_mut().enumerate() {
                let own_deltas = state.deltas[layer].as_ref();
                transpose(inputs.subrows_mut(first, count), state.inputs(layer), |x| x);
                transpose(deltas.subrows_mut(first, count), own_deltas, |x| x);
            }
        }
        Ok(Box::new(Built {
            network,
            layers,
            // δ is rounded on the way back as the activations are on the way forward.
            rounding: 2.0 * rounding,
        }))
    }
}

/// What one layer's features are the outer products of, a training point a row.
struct Factors {
    inputs: Mat<f64>,
    deltas: Mat<f64>,
}

struct Built {
    network: Network,
    layers: Vec<Factors>,
    rounding: f64,
}

fn blocks(matrix: &Mat<f64>) -> impl Iterator<Item = MatRef<'_, f64>> {
    let block = |first: usize| matrix.subcols(first, BLOCK.min(matrix.ncols() - first));
    (0..matrix.ncols()).step_by(BLOCK).map(block)
}

impl Built {
    /// Φᵀα.
    fn change(&self, alpha: &[f64]) -> Change {
        let n = alpha.len();
        let of_layer = |Factors { inputs, deltas }: &Factors| {
            let (of_weights, of_biases) = self.network.variances(inputs.ncols());
            let weighted = Mat::from_fn(n, deltas.ncols(), |i, j| alpha[i] * deltas[(i, j)]);
            let bias = |j: usize| of_biases * dot(alpha, deltas.col_as_slice(j));
            Dense {
                weights: transposed_product(of_weights, inputs.subrows(0, n), weighted.as_ref()),
                biases: (0..deltas.ncols()).map(bias).collect(),
            }
        };
        Change(self.layers.iter().map(of_layer).collect())
    }

    fn model(&self, alphas: &[&[f64]]) -> Model {
        let changes = alphas.iter().map(|alpha| self.change(alpha));
        Model::new(self.network.clone(), changes.collect())
    }

    /// ‖Φ(z)‖ at point `t`.
    fn feature_norm(&self, state: &State<'_>, t: usize) -> f64 {
        let term = |(layer, deltas): (usize, &Mat<f64>)| {
            let (inputs, delta) = (column(state.inputs(layer), t), deltas.col_as_slice(t));
            let (of_weights, of_biases) = self.network.variances(inputs.len());
            (of_weights * dot(inputs, inputs) + of_biases) * dot(delta, delta)
        };
        let terms = state.deltas.iter().enumerate().map(term);
        terms.sum::<f64>().sqrt()
    }
}

impl BuiltKernel for Built {
    fn gram(&self, meter: &dyn Meter) -> Result<Mat<f64>, Error> {
        let n = self.layers[0].inputs.nrows();
        let mut lower = Mat::zeros(n, n);
        let mut of_inputs = Mat::zeros(n, n);
        for Factors { inputs, deltas } in &self.layers {
            let (of_weights, of_biases) = self.network.variances(inputs.ncols());
            of_inputs.fill(of_biases);
            for block in blocks(inputs) {
                add_gram(of_inputs.as_mut(), of_weights, block);
                meter.spend((n * n * block.ncols()) as f64)?;
            }
            for block in blocks(deltas) {
                add_weighted_gram(lower.as_mut(), 1.0, of_inputs.as_ref(), block);
                meter.spend((n * n * block.ncols()) as f64)?;
            }
        }
        Ok(lower)
    }

    fn tiles(&self) -> Option<&dyn Tiles> {
        None
    }

    fn features(&self) -> Option<MatRef<'_, f64>> {
        None
    }

    fn entry_error(&self) -> f64 {
        self.rounding
    }

    fn at<'a>(
        &'a self,
        z: MatRef<'a, f64>,
        meter: &'a dyn Meter,
    ) -> Result<Box<dyn KernelAtPoints + 'a>, Error> {
        let state = self.network.state(z, meter)?;
        let feature_norms = (0..z.ncols()).map(|t| self.feature_norm(&state, t));
        Ok(Box::new(AtPoints {
            kernel: self,
            z,
            feature_norms: feature_norms.collect(),
            meter,
        }))
    }

    fn predictor(&self, alphas: &[&[f64]]) -> Arc<dyn Predictor> {
        Arc::new(self.model(alphas))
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
        self.kernel.model(&[alpha]).evaluate(self.z, self.meter)
    }

    fn interaction(&self, t: usize, n: usize) -> Result<Mat<f64>, Error> {
        let network = &self.kernel.network;
        let state = network.state(self.z.subcols(t, 1), self.meter)?;
        let curvatures = network.curvatures(&state)?;
        let mut interaction = Mat::zeros(self.z.nrows(), n);
        for first in (0..n).step_by(SAMPLES_AT_ONCE) {
            let count = SAMPLES_AT_ONCE.min(n - first);
            let samples = Samples {
                kernel: self.kernel,
                first,
                count,
            };
            let found = network.differentiate(&state, &curvatures, &samples, self.meter)?;
            let mut columns = interaction.subcols_mut(first, count);
            columns.copy_from(found.gradients);
        }
        Ok(interaction)
    }

    fn feature_norm(&self, t: usize) -> f64 {
        self.feature_norms[t]
    }
}

/// Columns of E(z) that are found together.
const SAMPLES_AT_ONCE: usize = 64;

/// The features of some training points, as directions at one point.
struct Samples<'a> {
    kernel: &'a Built,
    first: usize,
    count: usize,
}

impl Samples<'_> {
    /// For each sample, its row of `outer` times (scale·its row of `inner`·vector + shift).
    fn rank_one(
        &self,
        (inner, outer): (&Mat<f64>, &Mat<f64>),
        vector: MatRef<'_, f64>,
        (scale, shift): (f64, f64),
    ) -> Mat<f64> {
        let overlaps = product(inner.subrows(self.first, self.count), vector);
        let mut columns = outer.subrows(self.first, self.count).transpose().to_owned();
        for_each_column(columns.as_mut(), |i, entries| {
            let factor = scale * overlaps[(i, 0)] + shift;
            entries.iter_mut().for_each(|entry| *entry *= factor);
        });
        columns
    }
}

impl Directions for Samples<'_> {
    fn push(&self, layer: usize, at_point: MatRef<'_, f64>) -> Mat<f64> {
        let Factors { inputs, deltas } = &self.kernel.layers[layer];
        let variances = self.kernel.network.variances(inputs.ncols());
        self.rank_one((inputs, deltas), at_point, variances)
    }

    fn pull(&self, layer: usize, delta: MatRef<'_, f64>) -> Mat<f64> {
        let Factors { inputs, deltas } = &self.kernel.layers[layer];
        let (of_weights, _) = self.kernel.network.variances(inputs.ncols());
        self.rank_one((deltas, inputs), delta, (of_weights, 0.0))
    }
}
