//! The settings that a config can sweep, besides the sizes.

use crate::{Column, Value};

/// What changes with a key's value. This decides the work that cells share.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// The model, before it is fitted.
    Model,
    /// Only how a given model is fitted.
    Solver,
    /// Only how far one run of training has got.
    Checkpoint,
    /// The attack that a model is trained against, and so its fit.
    Threat,
    /// Only what is measured of a fitted model.
    Measure,
}

impl Role {
    /// The table of a config in which such a key is written.
    pub fn table(self) -> &'static str {
        match self {
            Self::Model => "model",
            Self::Solver | Self::Checkpoint => "solver",
            Self::Threat | Self::Measure => "measure",
        }
    }
}

/// The values that a key takes. Each is held as a number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Domain {
    /// Above zero.
    Positive,
    /// Zero or more.
    NonNegative,
    /// Whole numbers from `least` to `most`.
    Whole {
        /// The least.
        least: u32,
        /// The largest.
        most: u32,
    },
    /// False and true, as 0 and 1.
    Flag,
    /// One of these words, as its index. Salts hold that, so words are only ever added.
    Words(&'static [&'static str]),
    /// An end of an interval, which a config gives as a pair under another name.
    EndOf(&'static str),
}

impl Domain {
    /// Whole numbers from one.
    pub const COUNT: Self = Self::Whole {
        least: 1,
        most: 1_000_000_000,
    };

    /// Whether `x` is such a value.
    pub fn contains(self, x: f64) -> bool {
        let is_whole = |least: f64, most: f64| x.fract() == 0.0 && (least..=most).contains(&x);
        match self {
            Self::Positive => x.is_finite() && x > 0.0,
            Self::NonNegative => x.is_finite() && x >= 0.0,
            Self::Whole { least, most } => is_whole(least.into(), most.into()),
            Self::Flag => is_whole(0.0, 1.0),
            Self::Words(words) => is_whole(0.0, words.len() as f64 - 1.0),
            Self::EndOf(_) => x.is_finite(),
        }
    }
}

/// A setting that a config can sweep. The families and metrics that read one list it, and its
/// parsing, schema, column, stored name and share of work all follow from that.
///
/// Two keys can have one name, where families differ in its defaults or its conditions.
#[derive(Debug)]
pub struct Key {
    /// Its column, whose name is the key's own.
    pub column: Column,
    /// What it changes.
    pub role: Role,
    /// The values allowed.
    pub domain: Domain,
    /// The values swept if the config gives none that a cell takes. With none, the cell goes
    /// without the key, and it has a column only if the config gives it.
    pub defaults: &'static [f64],
    /// The values that mean the same as going without it. They are left out of stored names and
    /// salts, so that older run folders and draws stand.
    pub neutral: &'static [f64],
    /// Whether a cell takes this value, given the keys that come before this one in its list.
    pub takes: fn(&KeyValues, f64) -> bool,
    /// What comes before its value in a stored name.
    pub stored_as: &'static str,
    /// A sentence for the schema.
    pub help: &'static str,
    /// Why it is refused where no cell takes it: what follows the key's name.
    pub why_not: &'static str,
}

impl Key {
    /// A [`Key::takes`] without conditions.
    pub const ALWAYS: fn(&KeyValues, f64) -> bool = |_, _| true;

    /// Its name in configs and results.
    pub fn name(&self) -> &str {
        &self.column.name
    }

    /// A value of it, as tables show it.
    pub fn display(&self, value: f64) -> Value {
        match self.domain {
            Domain::Flag => (value != 0.0).to_string().into(),
            Domain::Words(words) => words[value as usize].into(),
            _ => value.into(),
        }
    }
}

impl PartialEq for Key {
    fn eq(&self, other: &Self) -> bool {
        self.name() == other.name()
    }
}

/// One cell's value for each key that applies to it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct KeyValues(Vec<(&'static Key, f64)>);

impl KeyValues {
    /// Every choice of values for `keys`, where `given` has those that a config asks for.
    pub fn choices<'a>(keys: &[&'static Key], given: impl Fn(&Key) -> &'a [f64]) -> Vec<Self> {
        let mut choices = vec![Self::default()];
        for &key in keys {
            let extend = |known: Self| known.choices_of(key, given(key));
            choices = choices.into_iter().flat_map(extend).collect();
        }
        choices
    }

    fn choices_of(self, key: &'static Key, given: &[f64]) -> Vec<Self> {
        if self.get(key).is_some() {
            return vec![self];
        }
        for values in [given, key.defaults] {
            let taken = values.iter().filter(|&&value| (key.takes)(&self, value));
            let extended: Vec<Self> = taken.map(|&value| self.clone().with(key, value)).collect();
            if !extended.is_empty() {
                return extended;
            }
        }
        vec![self]
    }

    /// These, and a value for one more key.
    pub fn with(mut self, key: &'static Key, value: f64) -> Self {
        // Adding zero turns −0 into 0.
        self.0.push((key, value + 0.0));
        self
    }

    /// The value of a key, if it applies.
    pub fn get(&self, key: &Key) -> Option<f64> {
        let found = self.0.iter().find(|(own, _)| *own == key);
        found.map(|&(_, value)| value)
    }

    /// The value of a key, or else its first default, or else its neutral value.
    ///
    /// # Panics
    /// If it has none of these.
    pub fn or_default(&self, key: &Key) -> f64 {
        let fallback = key.defaults.iter().chain(key.neutral).next().copied();
        self.get(key).or(fallback).expect("a key with a default")
    }

    /// Whether a key applies, and has a value that is not neutral.
    pub fn is_set(&self, key: &Key) -> bool {
        self.get(key)
            .is_some_and(|value| !key.neutral.contains(&value))
    }

    /// Each key and its value.
    pub fn iter(&self) -> impl Iterator<Item = (&'static Key, f64)> + Clone {
        self.0.iter().copied()
    }
}
