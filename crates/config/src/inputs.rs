//! Arrays and functions that a config can name.

use std::collections::BTreeMap;
use std::sync::Arc;

use faer::Mat;
use sharplaw_activation::Resolved;
use sharplaw_data::{Files, MemoryPair};

use crate::section::Section;

/// What a program hands over beside the text of a config.
#[derive(Clone, Debug, Default)]
pub struct Inputs {
    /// Datasets, by the name that `source` gives.
    pub datasets: BTreeMap<String, Files>,
    /// Arrays that stand in for the files of these paths, as the config writes them. Each has a row
    /// of its file in a column, so labels are 1×n.
    pub arrays: BTreeMap<String, Arc<Mat<f64>>>,
    /// Activations, which `activation` names by their labels.
    pub activations: Vec<Resolved>,
}

impl Inputs {
    /// The array that stands in for the path under `key`. That path stays as it is written.
    pub(crate) fn array(&self, section: &Section, key: &str) -> Option<Arc<Mat<f64>>> {
        self.arrays.get(section.get(key)?.text().ok()?).cloned()
    }

    /// Those of the points and the labels, if it has both.
    pub(crate) fn pair(&self, data: &Section, points: &str, labels: &str) -> Option<MemoryPair> {
        Some(MemoryPair {
            x: self.array(data, points)?,
            y: self.array(data, labels)?.row(0).iter().copied().collect(),
        })
    }
}
