//! A config, with the arrays that it reads.

use std::collections::BTreeMap;

use crate::common::draws::{Arrays, FILES};

/// A key that takes a list, so that a cell can be run alone.
#[derive(Clone)]
pub struct Axis {
    /// Dotted, as in `data.n`.
    pub key: &'static str,
    /// In TOML.
    pub values: Vec<String>,
}

pub struct Case {
    /// Dotted keys and their values in TOML.
    pub settings: Vec<(&'static str, String)>,
    pub axes: Vec<Axis>,
    /// `None` for a sampler.
    pub arrays: Option<Arrays>,
    /// The root mean square of the labels.
    pub label_size: f64,
    /// The size of the test points over that of the training points, if it is less than one.
    pub test_share: f64,
    /// The cells are held against the dense computation.
    pub has_reference: bool,
    /// One, or the number of classes.
    pub outputs: usize,
    pub weight_scale: f64,
    /// m, if it is not n.
    pub penalty_points: Option<usize>,
    /// Layers or training may leave the range of floating point, which fails a cell.
    pub may_overflow: bool,
    /// So many of the first samples are also given in reverse, which changes only the rounding.
    pub reversible: usize,
}

impl Default for Case {
    fn default() -> Self {
        Self {
            settings: Vec::new(),
            axes: Vec::new(),
            arrays: None,
            label_size: 1.0,
            test_share: 1.0,
            has_reference: false,
            outputs: 1,
            weight_scale: 1.0,
            penalty_points: None,
            may_overflow: false,
            reversible: 0,
        }
    }
}

impl Case {
    pub fn set(&mut self, key: &'static str, value: impl ToString) {
        self.settings.push((key, value.to_string()));
    }

    pub fn sweep<T: ToString>(&mut self, key: &'static str, values: impl IntoIterator<Item = T>) {
        let values = values.into_iter().map(|value| value.to_string()).collect();
        self.axes.push(Axis { key, values });
    }

    /// Whether each kernel is solved for several right-hand sides.
    pub fn has_label_sets(&self) -> bool {
        let sweeps_noise = |axis: &Axis| axis.key == "data.noise" && axis.values.len() > 1;
        self.axes.iter().any(sweeps_noise)
    }

    /// The config, with these axes.
    pub fn toml(&self, axes: &[Axis]) -> String {
        let lists = axes
            .iter()
            .map(|axis| (axis.key, format!("[{}]", axis.values.join(", "))));
        let mut tables: BTreeMap<&str, String> = BTreeMap::new();
        if self.arrays.is_some() {
            tables.insert("data", FILES.to_owned());
        }
        for (key, value) in self.settings.iter().cloned().chain(lists) {
            let (table, key) = key.split_once('.').unwrap_or(("", key));
            *tables.entry(table).or_default() += &format!("{key} = {value}\n");
        }
        let table = |(name, keys): (&str, String)| match name {
            "" => keys,
            name => format!("[{name}]\n{keys}"),
        };
        tables.into_iter().map(table).collect()
    }
}
