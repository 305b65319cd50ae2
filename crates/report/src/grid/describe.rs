//! Cells in words.

use super::{Dimension, Grid, Variation};
use crate::names::{self, DATA};

/// The longest that one label may be in a legend or a sentence.
const LABEL_LIMIT: usize = 72;

/// More descriptions of sources than these go unread.
const MOST_SOURCES: usize = 12;

/// More values of a setting than these are only counted.
const MOST_LEVELS: usize = 5;

/// Settings that leave the plain experiment as it is.
const UNREMARKABLE: [&str; 4] = [
    "ridge = 0",
    "flip = 0",
    "preprocess = none",
    "covariance = identity",
];

impl Grid<'_> {
    /// "tanh, n = 400": a cell's levels in some dimensions.
    pub fn describe(&self, cell: usize, dimensions: &[&Dimension]) -> String {
        let labels = dimensions.iter().map(|d| d.level(cell));
        let labels = labels.filter(|label| !label.is_empty());
        let mut labels: Vec<String> = labels.map(|l| names::abridged(l, LABEL_LIMIT)).collect();
        labels.dedup();
        labels.join(", ")
    }

    /// The same for a cell that stands alone, and so needs a name even if nothing was swept.
    pub fn describe_cell(&self, cell: usize, dimensions: &[&Dimension]) -> String {
        match self.describe(cell, dimensions) {
            name if name.is_empty() => {
                names::abridged(&self.cells[cell].key("activation").to_string(), LABEL_LIMIT)
            }
            name => name,
        }
    }

    /// "rf model, gaussian data, d = 1000, teacher = linear": the model, the sizes and the data, as
    /// far as all cells have them in common.
    pub fn describe_common(&self) -> String {
        let fixed = self.fixed().filter(|dimension| self.is_headline(dimension));
        phrases(fixed, &self.all_cells())
    }

    /// "epochs = 10": the rest that is fixed, for which a figure's heading has no room.
    pub fn describe_details(&self) -> String {
        let rest = || {
            self.fixed()
                .filter(|dimension| !self.is_headline(dimension))
        };
        let all = phrases(rest().filter(|d| d.levels.len() == 1), &self.all_cells());
        match phrases(rest().filter(|d| d.levels.len() > 1), &self.all_cells()) {
            some if some.is_empty() => all,
            some if all.is_empty() => format!("where they apply, {some}"),
            some => format!("{all}; where they apply, {some}"),
        }
    }

    /// Test points are left to a sentence of their own.
    fn fixed(&self) -> impl Iterator<Item = &Dimension> {
        let fixed = self
            .dimensions
            .iter()
            .filter(|d| d.variation == Variation::Fixed);
        fixed.filter(|dimension| dimension.column != "test_points")
    }

    fn is_headline(&self, dimension: &Dimension) -> bool {
        let is_released = self
            .columns
            .get(&dimension.column)
            .is_some_and(|column| !column.appended);
        dimension.levels.len() == 1 && (is_released || dimension.is_of_data())
    }

    /// "activation (tanh, square); k (5 values, 100 to 1600)": what was swept.
    pub fn describe_swept(&self) -> String {
        let describe = |dimension: &&Dimension| {
            let symbol = self.columns.symbol(&dimension.column);
            let prefix = format!("{symbol} = ");
            let levels = dimension.levels.iter().filter(|level| !level.is_empty());
            let bare = |level: &String| {
                names::abridged(level.strip_prefix(&prefix).unwrap_or(level), LABEL_LIMIT)
            };
            let levels: Vec<String> = levels.map(bare).collect();
            let values = match &levels[..] {
                [first, .., last] if levels.len() > MOST_LEVELS && dimension.is_numeric => {
                    format!("{} values, {first} to {last}", levels.len())
                }
                _ if levels.len() > MOST_LEVELS => format!("{} values", levels.len()),
                _ => levels.join(", "),
            };
            format!("{} ({values})", self.columns.title(&dimension.column))
        };
        Vec::from_iter(self.swept().iter().map(describe)).join("; ")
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
            (_, label) if UNREMARKABLE.contains(&label) => None,
            ("scale", "norm") | ("output_scale", "s = 1") => None,
            ("output_scale", _) => Some(format!("output scale {label}")),
            ("scale", "sqrt_d") => Some("√d in place of ‖z‖".to_owned()),
            (column @ ("model" | DATA), _) => Some(format!("{label} {column}")),
            _ => Some(label),
        }
    };
    dimensions.filter_map(phrase).collect::<Vec<_>>().join(", ")
}
