//! Trains every layer by SGD or Adam.

use std::sync::Arc;

use faer::MatRef;
use sharplaw_activation::Activation;
use sharplaw_core::{Cost, Error, Measurements, Meter, Predictor, Sizes};
use sharplaw_data::Key;
use sharplaw_train::Optimiser;

use super::predictor::{Design, Layers, Network};
use crate::architecture::Dense;
use crate::backprop::{
    self, Affine, Chain, Factors, Model, Shape, Snapshot, Snapshots, SquaredLoss,
};
use crate::family::Training;
use crate::float::Float;
use crate::learned::Learned;
use crate::mlp_ntk;
use crate::neurons::Neurons;
use crate::schedule::Recipe;
use crate::trainer::{Trainer, TrainingOptions, TrainingRun, TrainingSet, WEIGHT_MOVEMENT};
use crate::whole::KernelInputs;

/// Above this output scale s, training is in f64. Fitting labels of order one cancels log₁₀ s digits
/// of s·g, and f32 has only seven.
const LARGEST_SINGLE_SCALE: f64 = 100.0;

/// The work of taking one parameter into or out of a chain, which transposes it.
const COPY_WORK: f64 = 600.0;

pub(super) struct AllLayers {
    pub design: Design,
    /// Whether the optimiser moves √m·W and √m·V.
    pub ntk_parametrization: bool,
    pub recipe: Recipe,
}

impl AllLayers {
    fn is_single(&self, options: TrainingOptions) -> bool {
        options.allows_single && self.design.output_scale <= LARGEST_SINGLE_SCALE
    }

    fn shape(&self, sizes: Sizes) -> Shape {
        Shape {
            inputs: sizes.d as usize,
            width: sizes.k as usize,
            depth: self.design.architecture.depth,
            outputs: sizes.outputs as usize,
            batch: self.recipe.batch(sizes.n as usize),
            optimiser: self.recipe.optimiser,
            trains_hidden_layers: true,
            zero_start: self.design.zero_start,
            adversarial: self.recipe.adversary.is_some(),
        }
    }

    fn draw(&self, first: &Neurons, streams: Key, k: usize, outputs: usize) -> Layers {
        let hidden = self.design.architecture.hidden_layers(first, streams, k);
        Layers {
            hidden: hidden.into(),
            output: Arc::new(Dense::output(streams, k, outputs)),
        }
    }

    /// s·g at its start, which is frozen if it has no optimiser.
    fn chain<T: Float>(&self, drawn: &Drawn, optimiser: Option<Optimiser>) -> Chain<T> {
        let architecture = self.design.architecture;
        let affine = |(index, layer): (usize, &Dense)| {
            let is_output = index == architecture.depth;
            let scale = if is_output {
                self.design.output_scale
            } else {
                1.0
            };
            let root_of_inputs = (layer.weights.nrows() as f64).sqrt();
            let factors = Factors {
                weights: scale * architecture.weight_scale,
                biases: scale * architecture.bias,
                parametrization: if self.ntk_parametrization {
                    root_of_inputs
                } else {
                    1.0
                },
            };
            Affine::new(layer, factors, optimiser)
        };
        Chain {
            layers: drawn.layers.iter().enumerate().map(affine).collect(),
            width: drawn.layers.output.weights.nrows(),
            activation: drawn.activation.clone(),
        }
    }

    fn start_in<'a, T: Float>(
        &self,
        set: TrainingSet<'a>,
        meter: &'a dyn Meter,
    ) -> Result<Box<dyn TrainingRun + 'a>, Error> {
        let architecture = self.design.architecture;
        let layers = self.draw(set.neurons, set.streams, set.k, set.outputs());
        meter.spend(architecture.cost(set.sizes()).work)?;
        let drawn = Drawn {
            design: self.design,
            trained: layers.clone(),
            layers,
            activation: set.activation.clone(),
        };
        let model = Model::<T> {
            shape: self.shape(set.sizes()),
            chain: self.chain(&drawn, Some(self.recipe.optimiser)),
            start: self.design.zero_start.then(|| self.chain(&drawn, None)),
        };
        let objective = SquaredLoss::new(model, &set, self.recipe.adversary, meter)?;
        let schedule = self.recipe.schedule(set.points.n, 0.0);
        Ok(backprop::start(objective, schedule, drawn, set, meter))
    }
}

impl Trainer for AllLayers {
    fn training_cost(&self, sizes: Sizes, epochs: usize, options: TrainingOptions) -> Cost {
        let shape = self.shape(sizes);
        let steps = match self.is_single(options) {
            true => shape.cost::<f32>(sizes.n, epochs as f64),
            false => shape.cost::<f64>(sizes.n, epochs as f64),
        };
        let layers = self.design.architecture.cost(sizes);
        let drawn = layers.beside(Neurons::cost(sizes.k + 1.0, sizes.outputs));
        // The trained layers, and the coefficients of two readouts.
        let returned = Cost {
            bytes: drawn.bytes + 16.0 * sizes.k * sizes.outputs,
            work: COPY_WORK * self.design.architecture.parameters(sizes),
        };
        steps.beside(drawn).beside(returned)
    }

    fn checkpoint_cost(&self, sizes: Sizes) -> Cost {
        let architecture = self.design.architecture;
        let values = backprop::fitted_cost(architecture, sizes);
        let passes = 1.0 + f64::from(self.design.zero_start);
        Cost {
            bytes: values.bytes,
            work: passes * values.work + COPY_WORK * architecture.parameters(sizes),
        }
    }

    fn evaluation_cost(&self, sizes: Sizes) -> Cost {
        self.design.evaluation_cost(sizes)
    }

    fn start<'a>(
        &self,
        set: TrainingSet<'a>,
        options: TrainingOptions,
        meter: &'a dyn Meter,
    ) -> Result<Box<dyn TrainingRun + 'a>, Error> {
        match self.is_single(options) {
            true => self.start_in::<f32>(set, meter),
            false => self.start_in::<f64>(set, meter),
        }
    }

    fn solved(&self) -> Training {
        mlp_ntk::solved(self.design.architecture)
    }

    fn restore(
        &self,
        inputs: &KernelInputs<'_>,
        learned: &Learned,
    ) -> Result<Arc<dyn Predictor>, Error> {
        let architecture = self.design.architecture;
        let layer = |[weights, biases]: &[String; 2]| {
            Ok(Dense {
                weights: learned.get(weights)?.clone(),
                biases: learned.get(biases)?.row(0).iter().copied().collect(),
            })
        };
        let names = architecture.array_names(true, "_trained");
        let hidden = names[..architecture.depth].iter().map(layer);
        let trained = Layers {
            hidden: hidden.collect::<Result<_, Error>>()?,
            output: Arc::new(layer(&names[architecture.depth])?),
        };
        let outputs = trained.output.biases.len();
        let drawn = self.draw(inputs.neurons, inputs.streams, inputs.k, outputs);
        let function = &inputs.activation.function;
        Ok(Arc::new(Network::new(
            self.design,
            drawn,
            trained,
            function,
        )))
    }
}

/// The network at its start.
struct Drawn {
    design: Design,
    layers: Layers,
    /// The last checkpoint's layers. Their memory is used again, unless its model has been kept.
    trained: Layers,
    activation: Arc<dyn Activation>,
}

impl Snapshots for Drawn {
    fn take<T: Float>(
        &mut self,
        chain: &Chain<T>,
        x: MatRef<'_, f64>,
        meter: &dyn Meter,
    ) -> Result<Snapshot, Error> {
        let hidden = Arc::make_mut(&mut self.trained.hidden).iter_mut();
        let targets = hidden.chain([Arc::make_mut(&mut self.trained.output)]);
        for ((layer, start), target) in chain.layers.iter().zip(self.layers.iter()).zip(targets) {
            layer.write(start, target);
        }
        let trained = self.trained.clone();
        let mut measurements = Measurements::default();
        measurements.set(&WEIGHT_MOVEMENT, trained.movement_from(&self.layers));
        let network = Network::new(self.design, self.layers.clone(), trained, &self.activation);
        Ok(Snapshot {
            fitted: network.values(x, meter)?,
            predictor: Arc::new(network),
            measurements,
        })
    }
}
