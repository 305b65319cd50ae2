//! The coordinates of one point of a sweep.

use std::fmt::{self, Write};

use sharplaw_core::{Column, Domain, Key, KeyValues, Role, Sizes, Value};
use sharplaw_features::{FAMILIES, Family};
use sharplaw_metrics::Metric;

/// The ridge, which every cell has.
pub static RIDGE: Key = Key {
    column: Column::setting("ridge", "ridge", "ridge").of_version_0_1(),
    role: Role::Solver,
    domain: Domain::NonNegative,
    defaults: &[0.0],
    neutral: &[0.0],
    takes: Key::ALWAYS,
    stored_as: "ridge",
    help: "The penalty for each parameter; 0 by default",
    why_not: "",
};

/// The keys that a salt always spells out, in this order.
const SALT_SLOTS: [&str; 2] = ["ridge", "output_scale"];

/// The keys that these families and metrics read, each once, without the ridge.
pub fn keys_of(families: &[&dyn Family], metrics: &[&dyn Metric]) -> Vec<&'static Key> {
    let of_families = families.iter().flat_map(|family| family.keys());
    let of_metrics = metrics.iter().flat_map(|metric| metric.keys());
    let mut keys: Vec<&'static Key> = Vec::new();
    for key in of_families.chain(of_metrics) {
        if !keys.contains(&key) {
            keys.push(key);
        }
    }
    keys
}

/// The number of neurons k.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Width {
    /// So many neurons.
    Finite(usize),
    /// The limit of infinitely many.
    Infinite,
}

impl Width {
    /// The number of neurons, unless it is infinite.
    pub fn finite(self) -> Option<usize> {
        match self {
            Self::Finite(k) => Some(k),
            Self::Infinite => None,
        }
    }

    /// The number of neurons as a float, which can be infinite.
    pub fn as_f64(self) -> f64 {
        self.finite().map_or(f64::INFINITY, |k| k as f64)
    }
}

impl fmt::Display for Width {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Finite(k) => k.fmt(f),
            Self::Infinite => f.pad("inf"),
        }
    }
}

/// One point of a sweep. The points, and so d, belong to its [`Job`](crate::Job).
#[derive(Clone, Debug, PartialEq)]
pub struct Cell {
    /// The kind of model.
    pub family: &'static dyn Family,
    /// An index into the job's activations.
    pub activation: usize,
    /// An index into the job's labelled sources.
    pub labels: usize,
    /// Training samples.
    pub n: usize,
    /// Neurons.
    pub k: Width,
    /// The ridge, per parameter.
    pub ridge: f64,
    /// The value of each key that its family and the metrics read.
    pub keys: KeyValues,
}

/// What cells have in common if one sum over neurons serves them all.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct KernelKey {
    family: Option<usize>,
    activation: usize,
    model_keys: Vec<u64>,
}

/// What cells have in common if one fit serves them all. Its order puts those that share work side
/// by side: a kernel, then a width of it, then a factor of that.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct FitKey {
    pub kernel: KernelKey,
    pub k: Width,
    pub solver_keys: Vec<u64>,
    pub n: usize,
    pub labels: usize,
    pub checkpoint: Vec<u64>,
}

impl Cell {
    /// The number of parameters with `d` inputs and so many outputs.
    pub fn p(&self, d: usize, outputs: usize) -> f64 {
        let sizes = Sizes {
            d: d as f64,
            k: self.k.as_f64(),
            outputs: outputs as f64,
            ..Sizes::default()
        };
        self.family.parameters(sizes, &self.keys)
    }

    /// Every key that applies, with its value. Table keys, stored names, salts and the sharing of
    /// work all come from this one list.
    pub fn coordinates(&self) -> impl Iterator<Item = (&'static Key, f64)> + Clone {
        std::iter::once((&RIDGE, self.ridge + 0.0)).chain(self.keys.iter())
    }

    /// The value of a key as tables show it, which is empty unless the key applies.
    pub fn coordinate(&self, name: &str) -> Value {
        let found = self.coordinates().find(|(key, _)| key.name() == name);
        found.map(|(key, value)| key.display(value)).into()
    }

    /// The coordinates that are not at their neutral value.
    fn distinguishing(&self) -> impl Iterator<Item = (&'static Key, f64)> {
        self.coordinates()
            .filter(|(key, value)| !key.neutral.contains(value))
    }

    /// The name under which the cell is stored, given its activation's. Run folders keep it for ever.
    pub fn stored_name(&self, activation: &str, d: usize) -> String {
        let Self { family, n, k, .. } = self;
        let mut name = format!("{}-{activation}-d{d}-n{n}-k{k}", family.name());
        for (key, value) in self.distinguishing() {
            name += &match key.display(value) {
                Value::Text(word) => format!("-{}_{word}", key.stored_as),
                _ => format!("-{}{value:e}", key.stored_as),
            };
        }
        name
    }

    /// What sets an independent cell's draws apart: the FNV-1a hash of its coordinates, which must
    /// never change. The data are left out, so a sweep over them draws what separate runs would.
    pub(crate) fn salt(&self, activation: &str, d: usize) -> u64 {
        let Self { family, n, k, .. } = self;
        let bits = |name| self.coordinate(name).number().map_or(0, f64::to_bits);
        let [ridge, scale] = SALT_SLOTS.map(bits);
        let mut text = format!("{} {d} {n} {k} {ridge} {scale} {activation}", family.name());
        for (key, value) in self.distinguishing() {
            if key.role != Role::Measure && !SALT_SLOTS.contains(&key.name()) {
                write!(text, " {}={}", key.name(), value.to_bits())
                    .expect("a string takes any text");
            }
        }
        let mix = |hash: u64, byte: u8| (hash ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3);
        text.bytes().fold(0xcbf2_9ce4_8422_2325, mix)
    }

    pub(crate) fn fit_key(&self) -> FitKey {
        // A key that does not apply keeps its place. The bits of values that are not negative have
        // their order.
        let keys = self.family.keys();
        let values_of = |roles: &[Role]| -> Vec<u64> {
            let own = keys.iter().filter(|key| roles.contains(&key.role));
            let bits = |key: &&Key| self.keys.get(key).map_or(u64::MAX, f64::to_bits);
            own.map(bits).collect()
        };
        let mut solver_keys = values_of(&[Role::Solver, Role::Threat]);
        solver_keys.insert(0, (self.ridge + 0.0).to_bits());
        FitKey {
            kernel: KernelKey {
                family: FAMILIES.iter().position(|&family| family == self.family),
                activation: self.activation,
                model_keys: values_of(&[Role::Model]),
            },
            k: self.k,
            solver_keys,
            n: self.n,
            labels: self.labels,
            checkpoint: values_of(&[Role::Checkpoint]),
        }
    }

    /// Puts cells that share work side by side.
    pub fn sharing_order(&self) -> impl Ord + use<> {
        self.fit_key()
    }
}
