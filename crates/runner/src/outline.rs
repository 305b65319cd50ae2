//! The rows that a sweep asks for, apart from any config, data or plugin.

use std::collections::HashSet;
use std::fmt::Write;

use sharplaw_activation::Resolved;
use sharplaw_report::{Columns, Value};
use sharplaw_sweep::Cell;

use crate::hash::sha256;

/// The shape of a sweep's table.
#[derive(Clone, Debug)]
pub(crate) struct Outline {
    pub trials: usize,
    pub columns: Columns,
    pub cells: Vec<NamedCell>,
}

#[derive(Clone, Debug)]
pub(crate) struct NamedCell {
    /// See [`cell_name`].
    pub name: String,
    /// A value for each key column.
    pub key: Vec<Value>,
}

impl Outline {
    pub fn rows(&self) -> u64 {
        self.cells.len() as u64 * self.trials as u64
    }

    /// A cell in words.
    pub fn describe(&self, key: &[Value]) -> String {
        let given = self
            .coordinates()
            .filter(|(place, _)| key[*place] != Value::Empty);
        let pairs: Vec<_> = given
            .map(|(place, name)| format!("{name}={}", key[place]))
            .collect();
        pairs.join(" ")
    }

    /// Each coordinate and the values that it takes, abridged if they are many.
    pub fn axes(&self) -> impl Iterator<Item = (&str, String)> {
        self.coordinates().map(|(place, name)| {
            let mut seen = HashSet::from([&Value::Empty]);
            let values = self.cells.iter().map(|cell| &cell.key[place]);
            let values = values.filter(|value| seen.insert(value));
            let values: Vec<_> = values.map(Value::to_string).collect();
            match &values[..] {
                [.., last] if values.len() > 16 => {
                    let (first, count) = (values[..4].join(", "), values.len());
                    (name, format!("{first}, …, {last} ({count} values)"))
                }
                _ => (name, values.join(", ")),
            }
        })
    }

    /// The key columns, without those that follow from the others or from the experiment.
    fn coordinates(&self) -> impl Iterator<Item = (usize, &str)> {
        let follows =
            |name: &str| ["data", "p", "scale"].contains(&name) || name.starts_with("param_");
        let keys = self.columns.keys.iter().map(String::as_str).enumerate();
        keys.filter(move |(_, name)| !follows(name))
    }
}

/// An activation's part of a cell's name: the plain characters of its label, then a hash of its
/// label and its meaning.
pub(crate) fn activation_name(activation: &Resolved) -> String {
    let plain = |c: char| {
        if c.is_ascii_alphanumeric() || c == '.' {
            c
        } else {
            '_'
        }
    };
    let label: String = activation.label.chars().take(40).map(plain).collect();
    let hash = sha256(
        format!("{}\n{}", activation.label, activation.fingerprint),
        12,
    );
    format!("{}-{hash}", label.trim_matches('_'))
}

/// The name under which a cell is stored, safe as a file's name. Run folders keep it for ever, so
/// a new coordinate may join it only where it differs from its default.
pub(crate) fn cell_name(activation: &str, d: usize, cell: &Cell) -> String {
    let model = cell.model.name();
    let mut name = format!("{model}-{activation}-d{d}-n{}-k{}", cell.n, cell.k);
    let ridge = Some(cell.ridge).filter(|&ridge| ridge != 0.0);
    for (key, value) in [
        ("ridge", ridge),
        ("scale", cell.output_scale),
        ("delta", cell.delta),
    ] {
        if let Some(value) = value {
            write!(name, "-{key}{value:e}").expect("a string takes any text");
        }
    }
    name
}
