//! Random features whose θ is trained from zero by SGD or Adam.
//!
//! The loss is the mean of ½‖θᵀΦ(x) − y‖² plus ridge·p·‖θ‖²/(2n), so its minimiser is the direct
//! solution.

use std::sync::Arc;

use faer::{Mat, MatRef};
use sharplaw_activation::Activation;
use sharplaw_core::{Cost, Error, Measurements, Meter, Predictor, Sizes};
use sharplaw_linalg::Storage;

use crate::architecture::{Architecture, Dense};
use crate::backprop::{
    self, Affine, Chain, Factors, Model, Shape, Snapshot, Snapshots, SquaredLoss,
};
use crate::deep::{Readout, Stack};
use crate::family::Training;
use crate::float::Float;
use crate::learned::Learned;
use crate::schedule::Recipe;
use crate::trainer::{Trainer, TrainingOptions, TrainingRun, TrainingSet};
use crate::whole::KernelInputs;

/// θ enters f as it stands, and there is no offset.
const OF_THETA: Factors = Factors {
    weights: 1.0,
    biases: 0.0,
    parametrization: 1.0,
};

pub(super) struct LastLayer {
    pub architecture: Architecture,
    pub recipe: Recipe,
}

impl LastLayer {
    /// An adversary moves the points, and so their features.
    fn keeps_features(&self, options: TrainingOptions) -> bool {
        options.keep_features && self.recipe.adversary.is_none()
    }

    fn shape(&self, sizes: Sizes) -> Shape {
        Shape {
            inputs: sizes.d as usize,
            width: sizes.k as usize,
            depth: self.architecture.depth,
            outputs: sizes.outputs as usize,
            batch: self.recipe.batch(sizes.n as usize),
            optimiser: self.recipe.optimiser,
            trains_hidden_layers: false,
            zero_start: false,
            adversarial: self.recipe.adversary.is_some(),
        }
    }

    fn steps_cost<T: Float>(&self, sizes: Sizes, epochs: usize, options: TrainingOptions) -> Cost {
        let shape = self.shape(sizes);
        if !self.keeps_features(options) {
            return shape.cost::<T>(sizes.n, epochs as f64);
        }
        let features = Cost {
            bytes: Storage::<T>::bytes(sizes.k, sizes.n),
            work: shape.forward_work::<T>(sizes.n),
        };
        let one_pass = shape.with_batch(sizes.n as usize).cost::<T>(sizes.n, 0.0);
        let steps = shape.on_features().cost::<T>(sizes.n, epochs as f64);
        features.beside(one_pass).beside(steps)
    }

    fn start_in<'a, T: Float>(
        &self,
        set: TrainingSet<'a>,
        options: TrainingOptions,
        meter: &'a dyn Meter,
    ) -> Result<Box<dyn TrainingRun + 'a>, Error> {
        let architecture = self.architecture;
        let drawn = Drawn {
            architecture,
            layers: architecture
                .hidden_layers(set.neurons, set.streams, set.k)
                .into(),
            zero: Dense {
                weights: Mat::zeros(set.k, set.outputs()),
                biases: vec![0.0; set.outputs()],
            },
            activation: set.activation.clone(),
        };
        meter.spend(architecture.cost(set.sizes()).work)?;
        let model = Model::<T> {
            shape: self.shape(set.sizes()),
            chain: self.chain(&drawn),
            start: None,
        };
        let mut objective = SquaredLoss::new(model, &set, self.recipe.adversary, meter)?;
        if self.keeps_features(options) {
            objective = objective.on_features()?;
        }
        let weight_decay = set.ridge * set.k as f64 / set.points.n as f64;
        let schedule = self.recipe.schedule(set.points.n, weight_decay);
        Ok(backprop::start(objective, schedule, drawn, set, meter))
    }

    fn chain<T: Float>(&self, drawn: &Drawn) -> Chain<T> {
        let factors = Factors {
            weights: self.architecture.weight_scale,
            biases: self.architecture.bias,
            parametrization: 1.0,
        };
        let frozen = drawn
            .layers
            .iter()
            .map(|layer| Affine::new(layer, factors, None));
        let theta = Affine::new(&drawn.zero, OF_THETA, Some(self.recipe.optimiser));
        Chain {
            layers: frozen.chain([theta]).collect(),
            width: drawn.zero.weights.nrows(),
            activation: drawn.activation.clone(),
        }
    }
}

impl Trainer for LastLayer {
    fn training_cost(&self, sizes: Sizes, epochs: usize, options: TrainingOptions) -> Cost {
        let steps = match options.allows_single {
            true => self.steps_cost::<f32>(sizes, epochs, options),
            false => self.steps_cost::<f64>(sizes, epochs, options),
        };
        let theta = Cost::of_entries(2.0 * sizes.k * sizes.outputs, 0.0);
        steps.beside(self.architecture.cost(sizes)).beside(theta)
    }

    fn checkpoint_cost(&self, sizes: Sizes) -> Cost {
        backprop::fitted_cost(self.architecture, sizes)
    }

    fn evaluation_cost(&self, sizes: Sizes) -> Cost {
        Readout::cost(self.architecture, sizes)
    }

    fn start<'a>(
        &self,
        set: TrainingSet<'a>,
        options: TrainingOptions,
        meter: &'a dyn Meter,
    ) -> Result<Box<dyn TrainingRun + 'a>, Error> {
        match options.allows_single {
            true => self.start_in::<f32>(set, options, meter),
            false => self.start_in::<f64>(set, options, meter),
        }
    }

    fn solved(&self) -> Training {
        super::solved(self.architecture)
    }

    fn restore(
        &self,
        inputs: &KernelInputs<'_>,
        learned: &Learned,
    ) -> Result<Arc<dyn Predictor>, Error> {
        let theta = learned.get("theta")?.transpose().to_owned();
        let offsets = vec![0.0; theta.ncols()];
        let readout = Readout::of(Stack::draw(self.architecture, inputs), theta, offsets);
        Ok(Arc::new(super::deep::Model(readout)))
    }
}

/// The model at its start.
struct Drawn {
    architecture: Architecture,
    layers: Arc<[Dense]>,
    /// θ = 0, as a layer.
    zero: Dense,
    activation: Arc<dyn Activation>,
}

impl Snapshots for Drawn {
    fn take<T: Float>(
        &mut self,
        chain: &Chain<T>,
        x: MatRef<'_, f64>,
        meter: &dyn Meter,
    ) -> Result<Snapshot, Error> {
        let mut theta = self.zero.clone();
        chain.output_layer().write(&self.zero, &mut theta);
        let Dense { weights, biases } = theta;
        let layers = self.layers.clone();
        let readout = Readout::new(
            self.architecture,
            layers,
            self.activation.clone(),
            weights,
            biases,
        );
        Ok(Snapshot {
            fitted: backprop::fitted(&readout, x, meter)?,
            predictor: Arc::new(super::deep::Model(readout)),
            measurements: Measurements::default(),
        })
    }
}
