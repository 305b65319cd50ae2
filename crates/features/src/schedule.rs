//! The keys of training by stochastic gradient descent or Adam.

use sharplaw_attack::Threat;
use sharplaw_attack::keys::declare;
use sharplaw_core::{Column, Domain, Key, KeyValues, Role};
use sharplaw_train::{Adversary, Budget, Optimiser, Schedule};

/// The words of `method`. With the first two a kernel system is solved.
pub const METHODS: &[&str] = &["direct", "gd", "sgd", "adam"];
const SGD: f64 = 2.0;
const ADAM: f64 = 3.0;

const fn method(defaults: &'static [f64], takes: fn(&KeyValues, f64) -> bool) -> Key {
    Key {
        column: Column::setting("method", "method", "method").text(),
        role: Role::Solver,
        domain: Domain::Words(METHODS),
        defaults,
        neutral: &[0.0, 1.0],
        takes,
        stored_as: "method",
        help: "A direct solve, gradient descent on the kernel system, or training by sgd or adam",
        why_not: "names an optimiser",
    }
}

/// `method`, for a family that can be solved or trained.
pub static METHOD: Key = method(&[], Key::ALWAYS);

/// `method`, for a family that is always trained.
pub static OPTIMISER: Key = method(&[ADAM], |_, value| value >= SGD);

/// Whether a cell is trained by an optimiser.
pub fn is_trained(keys: &KeyValues) -> bool {
    keys.is_set(&METHOD)
}

const NOT_TRAINED: &str = "is for training by method = \"sgd\" or \"adam\"";

/// The step size.
pub static LEARNING_RATE: Key = Key {
    column: Column::setting("learning_rate", "learning rate", "rate"),
    role: Role::Solver,
    domain: Domain::Positive,
    defaults: &[1e-3],
    neutral: &[],
    takes: |keys, _| is_trained(keys),
    stored_as: "rate",
    help: "The step size of sgd or adam; 0.001 by default",
    why_not: NOT_TRAINED,
};

/// The samples in a step. Without it, all of them.
pub static BATCH: Key = Key {
    column: Column::setting("batch", "batch size", "batch"),
    role: Role::Solver,
    domain: Domain::COUNT,
    defaults: &[],
    neutral: &[],
    takes: |keys, _| is_trained(keys),
    stored_as: "batch",
    help: "The samples in each step of sgd or adam; n by default",
    why_not: NOT_TRAINED,
};

/// The passes over the samples.
pub static EPOCHS: Key = Key {
    column: Column::setting("epochs", "epochs", "epochs"),
    role: Role::Checkpoint,
    domain: Domain::Whole {
        least: 0,
        most: 1_000_000_000,
    },
    defaults: &[100.0],
    neutral: &[],
    takes: |keys, _| is_trained(keys),
    stored_as: "epochs",
    help: "Checkpoints along one run of sgd or adam; 100 by default",
    why_not: NOT_TRAINED,
};

/// The budget of adversarial training, as a share of ‖x‖.
pub static TRAIN_DELTA: Key = Key {
    column: Column::setting("train_delta", "training budget δ", "training δ"),
    role: Role::Solver,
    domain: Domain::NonNegative,
    defaults: &[],
    neutral: &[0.0],
    takes: |keys, _| is_trained(keys),
    stored_as: "traindelta",
    help: "The budget of adversarial training, as a share of ‖x‖; 0 by default",
    why_not: NOT_TRAINED,
};

/// The budget of adversarial training, as a radius.
pub static TRAIN_EPSILON: Key = Key {
    column: Column::setting("train_epsilon", "training budget ε", "training ε"),
    role: Role::Solver,
    domain: Domain::NonNegative,
    defaults: &[],
    neutral: &[0.0],
    takes: |keys, _| is_trained(keys),
    stored_as: "trainepsilon",
    help: "The budget of adversarial training, as a radius; 0 by default",
    why_not: NOT_TRAINED,
};

static THREAT: [Key; 3] = declare(Role::Threat, |keys, _| {
    keys.is_set(&TRAIN_DELTA) || keys.is_set(&TRAIN_EPSILON)
});

/// The keys that follow a family's `method`.
pub fn keys() -> impl Iterator<Item = &'static Key> {
    let own = [
        &LEARNING_RATE,
        &BATCH,
        &EPOCHS,
        &TRAIN_DELTA,
        &TRAIN_EPSILON,
    ];
    own.into_iter().chain(&THREAT)
}

/// The epochs after which a cell is measured; zero if it has none.
pub fn epochs(keys: &KeyValues) -> usize {
    keys.get(&EPOCHS).map_or(0, |epochs| epochs as usize)
}

/// What a cell's keys say of its training.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Recipe {
    pub optimiser: Optimiser,
    learning_rate: f64,
    batch: Option<usize>,
    pub adversary: Option<Adversary>,
}

impl Recipe {
    pub fn of(keys: &KeyValues) -> Self {
        let given = |key: &Key| keys.get(key).filter(|_| keys.is_set(key));
        let relative = given(&TRAIN_DELTA).map(Budget::Relative);
        let budget = given(&TRAIN_EPSILON).map(Budget::Absolute).or(relative);
        let threat = Threat::of(keys);
        Self {
            optimiser: match keys.get(&METHOD) == Some(SGD) {
                true => Optimiser::Sgd,
                false => Optimiser::Adam,
            },
            learning_rate: keys.or_default(&LEARNING_RATE),
            batch: keys.get(&BATCH).map(|batch| batch as usize),
            adversary: budget.map(|budget| Adversary { threat, budget }),
        }
    }

    /// The samples of a whole batch, out of `n`.
    pub fn batch(&self, n: usize) -> usize {
        self.batch.unwrap_or(n).min(n)
    }

    /// The schedule of a run on `n` samples, whose loss has a term `weight_decay`·‖θ‖²/2.
    pub fn schedule(&self, n: usize, weight_decay: f64) -> Schedule {
        Schedule {
            optimiser: self.optimiser,
            learning_rate: self.learning_rate,
            batch: self.batch(n),
            weight_decay,
        }
    }
}
