//! The rows that a sweep asks for, apart from any config, data or plugin.

use std::collections::{HashMap, HashSet};

use sharplaw_activation::Resolved;
use sharplaw_core::{Columns, Origin, Value};

use crate::hash::sha256;

/// The shape of a sweep's table.
#[derive(Clone, Debug, Default)]
pub(crate) struct Outline {
    pub trials: usize,
    pub columns: Columns,
    pub cells: Vec<NamedCell>,
}

#[derive(Clone, Debug)]
pub(crate) struct NamedCell {
    /// Its stored name, [`with_data`].
    pub name: String,
    /// A value for each key column.
    pub key: Vec<Value>,
    /// The metrics that follow from the cell alone, by their place.
    pub derived: Vec<(usize, Value)>,
}

impl Outline {
    pub fn rows(&self) -> u64 {
        self.cells.len() as u64 * self.trials as u64
    }

    /// The cells, in groups that have the same raw points.
    pub fn cells_by_points(&self) -> Vec<Vec<&NamedCell>> {
        let columns = ["data", "classes"].map(|name| self.columns.key(name));
        let mut places = HashMap::new();
        let mut groups: Vec<Vec<&NamedCell>> = Vec::new();
        for cell in &self.cells {
            let points = columns.map(|column| column.map(|column| &cell.key[column]));
            let place = *places.entry(points).or_insert(groups.len());
            groups.resize_with(places.len(), Vec::new);
            groups[place].push(cell);
        }
        groups
    }

    /// A hash of its cells' names, and of the fingerprint of their `weights`.
    pub fn fingerprint(&self, weights: Option<&str>) -> String {
        let mut names: Vec<&str> = self.cells.iter().map(|cell| &*cell.name).collect();
        names.sort_unstable();
        names.extend(weights);
        sha256(names.join("\n"), 32)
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

    /// The key columns, without those that follow from the others. Those of the data count only
    /// where they vary.
    fn coordinates(&self) -> impl Iterator<Item = (usize, &str)> {
        let varies = |place: usize| {
            self.cells
                .iter()
                .any(|cell| cell.key[place] != self.cells[0].key[place])
        };
        let keys = self.columns.keys.iter().enumerate();
        let shown = keys.filter(move |&(place, column)| {
            let is_of_data = column.appended || ["data", "scale"].contains(&&*column.name);
            if is_of_data {
                varies(place)
            } else {
                column.origin == Origin::Setting
            }
        });
        shown.map(|(place, column)| (place, &*column.name))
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

/// What a row depends on that the rest of its name does not say.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct DataIdentity {
    pub source: String,
    pub fingerprint: String,
    pub test_points: String,
    pub scale: String,
}

const TAG_DIGITS: usize = 12;

impl DataIdentity {
    /// A hash of all of it. Run folders keep it for ever.
    pub fn tag(&self) -> String {
        let Self {
            source,
            fingerprint,
            test_points,
            scale,
        } = self;
        sha256(
            format!("{source}\n{fingerprint}\n{test_points}\n{scale}"),
            TAG_DIGITS,
        )
    }
}

/// A cell's name on the data of this tag.
pub(crate) fn with_data(name: &str, tag: &str) -> String {
    format!("{name}-data{tag}")
}

/// Whether a name says which data it is on.
pub(crate) fn names_data(name: &str) -> bool {
    let is_tag =
        |tag: &str| tag.len() == TAG_DIGITS && tag.bytes().all(|byte| byte.is_ascii_hexdigit());
    name.rsplit_once("-data")
        .is_some_and(|(_, tag)| is_tag(tag))
}
