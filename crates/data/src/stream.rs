//! Seeded random streams. What they draw is part of the public interface.

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;

/// What a stream is for. The numbers enter the cipher's key, so they never change.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u64)]
pub enum Purpose {
    /// A neuron's weights.
    Neuron = 1,
    /// A training point.
    Train = 2,
    /// A test point.
    Test = 3,
    /// The noise in a training label.
    TrainNoise = 4,
    /// The noise in a test label.
    TestNoise = 5,
    /// The teacher's direction.
    Teacher = 6,
    /// The order in which a trial takes a dataset's rows.
    Shuffle = 7,
    /// The rows held out of a dataset that has no test files.
    Holdout = 8,
    /// A point of a sampler's reference sample.
    Population = 9,
    /// The weights of a generator.
    Generator = 10,
    /// A random vector of a numerical method.
    Probe = 11,
    /// A starting point of an attack.
    Attack = 12,
    /// The choice of the training labels that are flipped.
    Flip = 13,
    /// A point or a step of the search for the largest S.
    Lipschitz = 14,
    /// A neuron of a hidden layer after the first.
    Layer = 15,
    /// A neuron's bias.
    Bias = 16,
    /// A neuron of the output layer.
    Output = 17,
    /// The order of an epoch's batches.
    Batches = 18,
    /// The class that a flipped label gets, among three or more.
    FlippedTo = 20,
    /// A direction that samples the leverage of a neuron, for the prediction.
    Leverage = 21,
    /// A point of the search for an activation.
    Search = 22,
}

/// Names the randomness of one trial.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Key {
    /// The experiment's seed.
    pub seed: u64,
    /// The trial, from 0.
    pub trial: u64,
    /// Zero for nested draws; otherwise it tells apart cells that are drawn afresh.
    pub salt: u64,
}

impl Key {
    /// For what all trials share.
    pub(crate) fn of_seed(seed: u64) -> Self {
        Self {
            seed,
            trial: 0,
            salt: 0,
        }
    }

    /// ChaCha8 keyed by seed, trial, salt and purpose as little-endian words, on stream `index`.
    pub fn stream(&self, purpose: Purpose, index: u64) -> ChaCha8Rng {
        let words = [self.seed, self.trial, self.salt, purpose as u64].map(u64::to_le_bytes);
        let mut key = [0; 32];
        key.copy_from_slice(words.as_flattened());
        let mut stream = ChaCha8Rng::from_seed(key);
        stream.set_stream(index);
        stream
    }

    /// The numbers below `total`, the first `count` of them drawn without replacement. A larger
    /// count keeps the earlier draws, which `rand`'s own shuffles do not promise.
    pub(crate) fn shuffled(&self, purpose: Purpose, total: usize, count: usize) -> Vec<usize> {
        let mut stream = self.stream(purpose, 0);
        let mut order: Vec<usize> = (0..total).collect();
        for i in 0..count {
            order.swap(i, stream.random_range(i as u64..total as u64) as usize);
        }
        order
    }
}

/// Fills `out` with standard normal numbers from the start of one stream.
pub fn fill_normal(key: Key, purpose: Purpose, index: u64, out: &mut [f64]) {
    fill_scaled_normal(key.stream(purpose, index), 1.0, out);
}

/// Fills `out` with neuron `j`, whose entries are N(0, 1/d) for d the length of `out`.
pub fn draw_neuron(key: Key, j: usize, out: &mut [f64]) {
    let deviation = (out.len() as f64).sqrt().recip();
    fill_scaled_normal(key.stream(Purpose::Neuron, j as u64), deviation, out);
}

pub(crate) fn fill_scaled_normal(mut stream: ChaCha8Rng, deviation: f64, out: &mut [f64]) {
    for entry in out {
        *entry = deviation * stream.sample::<f64, _>(StandardNormal);
    }
}
