//! One model apart from its fit: its features, its kernel, and the way back from what it learned.

use std::sync::Arc;

use faer::{Mat, MatRef};
use sharplaw_activation::Order;
use sharplaw_core::{Error, KeyValues, Meter, Predictor, Sizes};
use sharplaw_data::Key;
use sharplaw_linalg::Storage;
use sharplaw_theory::Effort;

use crate::activation::NamedActivation;
use crate::architecture::Architecture;
use crate::deep::Stack;
use crate::family::{Family, Training};
use crate::hidden::Hidden;
use crate::keys::NORMALIZE;
use crate::layer::{Layer, Points};
use crate::learned::Learned;
use crate::limit;
use crate::neurons::Neurons;
use crate::ntk::{Explicit, NeuralTangent};
use crate::rf::{self, RandomFeatures};
use crate::whole::KernelInputs;

/// The least and the most points on each side of a tile of the kernel. A tile is a corner of the
/// Gram matrix of both sides together, so it wastes least when they are equal.
const TILE: [usize; 2] = [256, 1024];

/// All that defines a model before it sees any data.
#[derive(Clone)]
pub struct Blueprint {
    /// Its kind.
    pub family: &'static dyn Family,
    /// The values of its keys.
    pub keys: KeyValues,
    /// φ, before `normalize`.
    pub activation: NamedActivation,
    /// The input dimension.
    pub d: usize,
    /// The width, unless it is infinite.
    pub k: Option<usize>,
    /// What its layers are drawn from.
    pub streams: Key,
    /// The first layer, d×k, if it is not drawn.
    pub weights: Option<Arc<Mat<f64>>>,
}

impl Blueprint {
    /// The first layer, without σ_w and σ_b.
    pub fn neurons(&self) -> Neurons {
        Neurons::of_trial(self.d, self.streams, self.weights.clone())
    }

    /// The number of features that [`Blueprint::features`] gives, if the model has any to give.
    pub fn feature_count(&self) -> Option<usize> {
        self.k
            .filter(|_| self.family.name() == RandomFeatures.name())
    }

    /// Hands `each` the last hidden layer at the columns of `z`, a few of them at a time.
    pub fn features(
        &self,
        z: MatRef<'_, f64>,
        meter: &dyn Meter,
        mut each: impl FnMut(&Mat<f64>),
    ) -> Result<(), Error> {
        let neurons = self.neurons();
        let inputs = self.inputs(Mat::zeros(self.d, 0), &neurons, Effort::Usual);
        let stack = Stack::draw(Architecture::of(&self.keys), &inputs);
        let step = Stack::points_at_once(inputs.k, 1);
        for first in (0..z.ncols()).step_by(step) {
            let piece = z.subcols(first, step.min(z.ncols() - first));
            each(stack.forward(piece, meter)?.features());
        }
        Ok(())
    }

    /// Writes K(a_i, b_j) into `out[i·m + j]`, for the m columns of `b`. The kernel of a trained
    /// network is the tangent kernel that it starts with. Its tiles shrink to keep within `memory`
    /// bytes.
    pub fn kernel(
        &self,
        [a, b]: [MatRef<'_, f64>; 2],
        out: &mut [f64],
        memory: u64,
        meter: &dyn Meter,
    ) -> Result<(), Error> {
        let mut side = a.ncols().min(b.ncols()).clamp(TILE[0], TILE[1]);
        if let Training::Whole(kernel) = self.solved() {
            while side > 1 && kernel.cost(self.sizes(2 * side)).bytes > memory as f64 {
                side /= 2;
            }
        }
        for top in (0..a.ncols()).step_by(side) {
            let rows = side.min(a.ncols() - top);
            for left in (0..b.ncols()).step_by(side) {
                let columns = side.min(b.ncols() - left);
                let mut both = Mat::zeros(self.d, columns + rows);
                both.subcols_mut(0, columns)
                    .copy_from(b.subcols(left, columns));
                both.subcols_mut(columns, rows)
                    .copy_from(a.subcols(top, rows));
                let lower = self.gram(both, meter)?;
                for (i, j) in (0..rows).flat_map(|i| (0..columns).map(move |j| (i, j))) {
                    out[(top + i) * b.ncols() + left + j] = lower[(columns + i, j)];
                }
            }
        }
        Ok(())
    }

    /// The model that was fitted to the columns of `x` in a form that is quicker to evaluate than
    /// the fit's own, if it has one within `memory` bytes.
    pub fn quicker(
        &self,
        x: MatRef<'_, f64>,
        learned: &Learned,
        memory: u64,
        meter: &dyn Meter,
    ) -> Result<Option<Arc<dyn Predictor>>, Error> {
        let is_ntk = self.family.name() == NeuralTangent.name();
        let Some(k) = self.k.filter(|_| is_ntk && self.d < x.ncols()) else {
            return Ok(None);
        };
        let alphas = learned.alphas()?;
        if 8.0 * (self.d * k) as f64 * (1.0 + alphas.len() as f64) > memory as f64 {
            return Ok(None);
        }
        let neurons = self.neurons();
        let inputs = self.inputs(x.to_owned(), &neurons, Effort::Usual);
        let layer = Arc::new(self.layer(Architecture::PLAIN, &inputs));
        let hidden = Hidden::new(&layer, &inputs.activation.function, Order::First);
        Ok(Some(Arc::new(Explicit::new(
            &hidden,
            k,
            &slices(&alphas),
            meter,
        )?)))
    }

    /// The model that was fitted to the columns of `x`. It holds its first layer, if that takes no
    /// more than `memory` bytes.
    pub fn restore(
        &self,
        x: Mat<f64>,
        learned: &Learned,
        memory: u64,
        meter: &dyn Meter,
    ) -> Result<Arc<dyn Predictor>, Error> {
        if let Some(quicker) = self.quicker(x.as_ref(), learned, memory, meter)? {
            return Ok(quicker);
        }
        let neurons = self.neurons();
        let inputs = self.inputs(x, &neurons, limit::effort_of(learned));
        let from_theta = |architecture: Architecture| -> Result<Arc<dyn Predictor>, Error> {
            let layer = architecture.first_layer(&neurons, self.streams);
            let fits = Neurons::cost(self.d as f64, inputs.k as f64).bytes <= memory as f64;
            Ok(Arc::new(rf::Model {
                neurons: if fits { layer.held(inputs.k) } else { layer },
                activation: inputs.activation.function.clone(),
                theta: learned.get("theta")?.clone(),
            }))
        };
        match self.training() {
            // θ = Hᵀα would cancel where most of the labels are not fitted.
            Training::Kernel(features) if features.is_hidden_layer() => {
                from_theta(features.architecture())
            }
            Training::Kernel(features) => {
                let mut layer = self.layer(features.architecture(), &inputs);
                let sizes = self.sizes(inputs.points.n);
                if Layer::<f64>::cost(sizes, true, 1.0).bytes <= memory as f64 {
                    layer.keep(inputs.k, meter)?;
                }
                let function = &inputs.activation.function;
                let hidden = Hidden::new(&Arc::new(layer), function, features.order());
                features.predictor(&hidden, inputs.k, &slices(&learned.alphas()?), meter)
            }
            Training::Whole(kernel) => {
                let built = kernel.build(inputs, meter)?;
                Ok(built.predictor(&slices(&learned.alphas()?)))
            }
            Training::Penalised(penalty) => from_theta(penalty.architecture),
            Training::Descent(trainer) => trainer.restore(&inputs, learned),
        }
    }

    fn training(&self) -> Training {
        let k = self.k.map_or(f64::INFINITY, |k| k as f64);
        self.family.training_at(k, &self.keys)
    }

    /// How the model would be fitted through its kernel.
    fn solved(&self) -> Training {
        match self.training() {
            Training::Penalised(penalty) => rf::solved(penalty.architecture),
            Training::Descent(trainer) => trainer.solved(),
            solved => solved,
        }
    }

    fn sizes(&self, n: usize) -> Sizes {
        Sizes {
            d: self.d as f64,
            n: n as f64,
            k: self.k.unwrap_or(0) as f64,
            ..Sizes::default()
        }
    }

    fn inputs<'a>(&'a self, x: Mat<f64>, neurons: &'a Neurons, effort: Effort) -> KernelInputs<'a> {
        KernelInputs {
            points: Points {
                n: x.ncols(),
                all: Arc::new(x),
            },
            neurons,
            streams: self.streams,
            k: self.k.unwrap_or(0),
            activation: match self.keys.is_set(&NORMALIZE) {
                true => self.activation.normalized(),
                false => &self.activation,
            },
            effort,
        }
    }

    fn layer(&self, architecture: Architecture, inputs: &KernelInputs<'_>) -> Layer<f64> {
        let neurons = architecture.first_layer(inputs.neurons, self.streams);
        Layer::new(inputs.points.clone(), neurons)
    }

    /// The lower triangle of K at the columns of `x`.
    fn gram(&self, x: Mat<f64>, meter: &dyn Meter) -> Result<Mat<f64>, Error> {
        let neurons = self.neurons();
        let inputs = self.inputs(x, &neurons, Effort::Usual);
        let features = match self.solved() {
            Training::Kernel(features) => features,
            Training::Whole(kernel) => return kernel.build(inputs, meter)?.gram(meter),
            Training::Penalised(_) | Training::Descent(_) => unreachable!("it has a kernel"),
        };
        let layer = Arc::new(self.layer(features.architecture(), &inputs));
        let hidden = Hidden::new(&layer, &inputs.activation.function, features.order());
        let of_points = features.point_kernel(&inputs.points);
        let mut sum = features.kernel(&inputs.points, of_points.as_ref().map(Storage::view));
        hidden.for_each_block(0..inputs.k, meter, |block| sum.add(block, meter))?;
        hidden.check(inputs.points.n, inputs.k)?;
        Ok(sum.lower().to_owned())
    }
}

fn slices(vectors: &[Vec<f64>]) -> Vec<&[f64]> {
    vectors.iter().map(Vec::as_slice).collect()
}
