//! Cells in words.

use super::{Dimension, Grid, Variation};
use crate::names::{self, DATA};

/// The longest that one label may be in a legend or a sentence.
const LABEL_LIMIT: usize = 72;

/// More descriptions of sources than these go unread.
const MOST_SOURCES: usize = 12;

impl Grid<'_> {
    /// "tanh, n = 400": a cell's levels in some dimensions.
    pub fn describe(&self, cell: usize, dimensions: &[&Dimension]) -> String {
        let labels = dimensions.iter().map(|d| d.level(cell));
        let labels = labels.filter(|label| !label.is_empty());
        let labels: Vec<String> = labels.map(|l| names::abridged(l, LABEL_LIMIT)).collect();
        labels.join(", ")
    }

    /// "rf model, gaussian data, d = 1000": the main things that all cells have in common.
    pub fn describe_common(&self) -> String {
        self.describe_fixed(false)
    }

    /// "teacher = linear, noise = 0.1": the rest that they have in common, for which a heading
    /// has no room.
    pub fn describe_details(&self) -> String {
        self.describe_fixed(true)
    }

    fn describe_fixed(&self, appended: bool) -> String {
        let is_wanted = |dimension: &&Dimension| {
            let column = self.columns.get(&dimension.column);
            dimension.variation == Variation::Fixed
                && column.is_some_and(|column| column.appended == appended)
        };
        let fixed = self.dimensions.iter().filter(is_wanted);
        phrases(fixed, &self.all_cells())
    }

    /// "mnist: d = 784, classes = 4 9": what sets each source apart.
    pub fn describe_sources(&self) -> Vec<String> {
        let named = self.source_dimensions();
        let describe = |cells: &Vec<usize>| {
            let dimensions = self.dimensions.iter();
            let own = phrases(
                dimensions.filter(|d| d.variation == Variation::WithSource),
                cells,
            );
            (!own.is_empty()).then(|| format!("{}: {own}", self.describe(cells[0], &named)))
        };
        let mut sources: Vec<String> = self.sources.iter().filter_map(describe).collect();
        if sources.len() > MOST_SOURCES {
            let rest = sources.split_off(MOST_SOURCES);
            sources.push(format!("and {} more", rest.len()));
        }
        sources
    }
}

/// The one label that some cells have in each dimension, without the defaults.
fn phrases<'d>(dimensions: impl Iterator<Item = &'d Dimension>, cells: &[usize]) -> String {
    let phrase = |dimension: &Dimension| {
        let mut labels = cells.iter().map(|&cell| dimension.level(cell));
        let label = names::abridged(labels.find(|label| !label.is_empty())?, LABEL_LIMIT);
        match (dimension.column.as_str(), label.as_str()) {
            ("ridge", "ridge = 0") | ("scale", "norm") => None,
            ("scale", "sqrt_d") => Some("√d in place of ‖z‖".to_owned()),
            (column @ ("model" | DATA), _) => Some(format!("{label} {column}")),
            _ => Some(label),
        }
    };
    dimensions.filter_map(phrase).collect::<Vec<_>>().join(", ")
}
