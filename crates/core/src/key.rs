//! The numbers that a config can sweep, besides the sizes.

use crate::Column;

/// What changes with a key's value. This decides the work that cells share.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// The model, before it is fitted. The key is written in `[model]`.
    Model,
    /// Only how a given model is fitted. The key is written in `[solver]`.
    Solver,
    /// Only what is measured of a fitted model. The key is written in `[measure]`.
    Measure,
}

/// The values that a key takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Domain {
    /// Above zero.
    Positive,
    /// Zero or more.
    NonNegative,
}

/// A number that a config can sweep. The families and metrics that read one list it, and its
/// parsing, schema, column, stored name and share of work all follow from that.
#[derive(Debug, PartialEq)]
pub struct Key {
    /// Its column, whose name is the key's own.
    pub column: Column,
    /// What it changes.
    pub role: Role,
    /// The values allowed.
    pub domain: Domain,
    /// The values swept if the config gives none.
    pub defaults: &'static [f64],
    /// The value that a cell had before this key existed. It is left out of stored names and salts,
    /// so that older run folders and draws stand.
    pub neutral: Option<f64>,
    /// What comes before its value in a stored name.
    pub stored_as: &'static str,
    /// A sentence for the schema.
    pub help: &'static str,
    /// Why it is refused where nothing reads it: a clause for a family's key, and for a metric's what
    /// follows the key's name.
    pub why_not: &'static str,
}

impl Key {
    /// Its name in configs and results.
    pub fn name(&self) -> &str {
        &self.column.name
    }
}

/// One cell's value for each key that applies to it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct KeyValues(Vec<(&'static Key, f64)>);

impl KeyValues {
    /// These, and a value for one more key.
    pub fn with(mut self, key: &'static Key, value: f64) -> Self {
        // Adding zero turns −0 into 0.
        self.0.push((key, value + 0.0));
        self
    }

    /// The value of a key, if it applies.
    pub fn get(&self, key: &Key) -> Option<f64> {
        let found = self.0.iter().find(|(own, _)| own.name() == key.name());
        found.map(|&(_, value)| value)
    }

    /// The value of a key, or else its first default.
    pub fn or_default(&self, key: &Key) -> f64 {
        self.get(key).unwrap_or(key.defaults[0])
    }

    /// Each key and its value.
    pub fn iter(&self) -> impl Iterator<Item = (&'static Key, f64)> + Clone {
        self.0.iter().copied()
    }
}
