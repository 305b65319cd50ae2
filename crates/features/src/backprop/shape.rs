//! The sizes of a model in training: how its work is cut up, and what it costs.

use sharplaw_core::Cost;
use sharplaw_linalg::Aligned;
use sharplaw_train::{Adversary, Optimiser, Parameters};

use crate::fault::ACTIVATION_WORK;
use crate::float::Float;

/// The fewest points of a chunk. Each reads all the weights, which fewer would not repay.
const CHUNK: usize = 64;

/// The most points of a block.
const BLOCK: usize = 1024;

/// A block has fewer points, if it can, than would take so many numbers.
const BLOCK_ENTRIES: usize = 1 << 22;

/// The work of reading a weight for a chunk, which is most of a step on few points.
const READ_WORK: f64 = 16.0;

/// The work of a call on one column, and of starting a layer's tasks.
const COLUMN_WORK: f64 = 2e3;
const LAYER_WORK: f64 = 1e5;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Shape {
    pub inputs: usize,
    /// The neurons of each hidden layer; zero if there is none.
    pub width: usize,
    pub depth: usize,
    pub outputs: usize,
    /// The samples of a whole batch.
    pub batch: usize,
    pub optimiser: Optimiser,
    pub trains_hidden_layers: bool,
    /// Whether a frozen copy of the model at its start is subtracted.
    pub zero_start: bool,
    pub adversarial: bool,
}

impl Shape {
    /// The same model as a linear one on its last hidden layer.
    pub fn on_features(self) -> Self {
        Self {
            inputs: self.width,
            width: 0,
            depth: 0,
            ..self
        }
    }

    /// The same model on batches of another size.
    pub fn with_batch(self, batch: usize) -> Self {
        Self { batch, ..self }
    }

    /// The rows of a chain's tape.
    pub fn tape_rows(self) -> usize {
        (1 + 2 * self.depth) * self.width + self.outputs
    }

    /// The rows of the workspace: a point, a tape for each chain, and the adversary's gradient.
    pub fn rows(self) -> usize {
        self.inputs * (1 + usize::from(self.adversarial)) + self.chains() * self.tape_rows()
    }

    /// The points that the workspace holds.
    pub fn block(self) -> usize {
        let fitting = BLOCK_ENTRIES / self.rows() / (2 * CHUNK) * (2 * CHUNK);
        fitting.clamp(2 * CHUNK, BLOCK).min(self.batch)
    }

    /// The points of one task.
    pub fn chunk(self) -> usize {
        if self.block() >= 8 * CHUNK {
            2 * CHUNK
        } else {
            CHUNK
        }
    }

    fn chains(self) -> usize {
        1 + usize::from(self.zero_start)
    }

    /// Each layer's neurons and inputs, and its optimiser.
    fn layers(self) -> impl Iterator<Item = (f64, f64, Option<Optimiser>)> {
        (0..=self.depth).map(move |layer| {
            let is_last = layer == self.depth;
            let inputs = if layer == 0 { self.inputs } else { self.width };
            let neurons = if is_last { self.outputs } else { self.width };
            let optimiser = (is_last || self.trains_hidden_layers).then_some(self.optimiser);
            (neurons as f64, inputs as f64, optimiser)
        })
    }

    /// The work of a product with each layer that is `counted`, and of φ, on so many points.
    fn pass_work<T: Float>(self, points: f64, counted: impl Fn(usize) -> bool) -> f64 {
        let chunks = (points / self.chunk() as f64).ceil();
        let layers = self
            .layers()
            .enumerate()
            .filter(|(layer, _)| counted(*layer));
        let work = layers.map(|(_, (neurons, inputs, _))| {
            let product = neurons * inputs * (2.0 * points + READ_WORK * chunks);
            let activation = neurons * points * ACTIVATION_WORK / 2.0;
            T::COST * (product + activation) + COLUMN_WORK * points + LAYER_WORK * chunks
        });
        work.sum()
    }

    /// The work of one chain's forward pass.
    pub fn forward_work<T: Float>(self, points: f64) -> f64 {
        self.pass_work::<T>(points, |_| true)
    }

    /// The work of the gradient on so many points, with the adversary's.
    pub fn gradient_work<T: Float>(self, points: f64) -> f64 {
        let forward = self.chains() as f64 * self.forward_work::<T>(points);
        let gathering = READ_WORK * self.inputs as f64 * points;
        let backward = match self.trains_hidden_layers {
            true => self.forward_work::<T>(points) + self.pass_work::<T>(points, |layer| layer > 0),
            false => self.pass_work::<T>(points, |layer| layer == self.depth),
        };
        let passes = (2 * Adversary::STEPS + 1) as f64;
        let attack = passes * forward + Adversary::cost(self.inputs as f64, points).work;
        gathering + forward + backward + f64::from(self.adversarial) * attack
    }

    /// The memory of the parameters, and the work of one update.
    pub fn parameter_cost<T: Float>(self) -> Cost {
        let costs = self.layers().map(|(neurons, inputs, optimiser)| {
            let of = |optimiser| Parameters::<T>::cost(neurons, inputs + 1.0, optimiser);
            let start = if self.zero_start {
                of(None)
            } else {
                Cost::default()
            };
            of(optimiser).beside(start)
        });
        costs.fold(Cost::default(), Cost::beside)
    }

    /// The cost of so many epochs on n samples.
    pub fn cost<T: Float>(self, n: f64, epochs: f64) -> Cost {
        let parameters = self.parameter_cost::<T>();
        let block = self.block() as f64;
        let workspace = Aligned::<T>::bytes(self.rows() as f64, block);
        let attack =
            Adversary::cost(self.inputs as f64, block).bytes + 8.0 * self.inputs as f64 * block;
        let order = 8.0 * n;
        let step = self.gradient_work::<T>(self.batch as f64) + parameters.work;
        Cost {
            bytes: parameters.bytes + workspace + order + f64::from(self.adversarial) * attack,
            work: epochs * n / self.batch as f64 * step,
        }
    }
}
