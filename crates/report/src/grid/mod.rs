//! Recovers the shape of a sweep from its cells.
//!
//! Key columns do not vary freely: p follows from k and d, sizes can be formulas of each other,
//! and an activation's label repeats its parameters. A [`Grid`] restates them as dimensions that
//! do. A curve is then a set of cells that differ in one dimension alone, and fits, figures and
//! findings all walk the same curves. Cells go by their index in the summary.

mod dimension;
mod ties;

use std::collections::{BTreeMap, HashMap, HashSet};

pub(crate) use dimension::Dimension;

use crate::names::{self, SIZES};
use crate::{CellSummary, Columns, Summary, Value};

/// The longest that one label may be in a legend or a sentence.
const LABEL_LIMIT: usize = 72;

pub(crate) struct Grid<'a> {
    pub columns: &'a Columns,
    pub cells: &'a [CellSummary<'a>],
    dimensions: Vec<Dimension>,
}

impl<'a> Grid<'a> {
    pub fn of(summary: &'a Summary<'a>) -> Self {
        let (columns, cells) = (summary.columns, summary.cells());
        let is_swept = |column: &&String| column.starts_with("param_") && is_swept(column, cells);
        let swept: Vec<&String> = columns.keys.iter().filter(is_swept).collect();
        let dimension = |column: &String| {
            if let Some(place) = SIZES.iter().position(|size| size == column) {
                return Some(Dimension::of_size(place, cells));
            }
            let values: Vec<Value> = match column.as_str() {
                "p" => return None,
                _ if column.starts_with("param_") && !swept.contains(&column) => return None,
                "activation" => cells.iter().map(|cell| family(cell, &swept)).collect(),
                _ => cells.iter().map(|cell| cell.key(column).clone()).collect(),
            };
            Some(Dimension::of_values(column, &values))
        };
        Self {
            columns,
            cells,
            dimensions: columns.keys.iter().filter_map(dimension).collect(),
        }
    }

    pub fn dimension(&self, column: &str) -> Option<&Dimension> {
        self.dimensions.iter().find(|d| d.column == column)
    }

    /// The dimensions that were swept, in the order of their columns.
    pub fn swept(&self) -> Vec<&Dimension> {
        self.dimensions.iter().filter(|d| d.varies()).collect()
    }

    pub fn all_cells(&self) -> Vec<usize> {
        (0..self.cells.len()).collect()
    }

    /// Splits cells by their levels in some dimensions, in the order of those levels.
    pub fn group(&self, cells: &[usize], by: &[&Dimension]) -> Vec<Vec<usize>> {
        let mut groups: BTreeMap<Vec<usize>, Vec<usize>> = BTreeMap::new();
        for &cell in cells {
            let levels = by.iter().map(|dimension| dimension.of_cell[cell]);
            groups.entry(levels.collect()).or_default().push(cell);
        }
        groups.into_values().collect()
    }

    /// The sets of cells that differ in one dimension alone.
    pub fn curves(&self, along: &Dimension) -> Vec<Vec<usize>> {
        let mut others = self.swept();
        others.retain(|other| *other != along);
        let mut curves = self.group(&self.all_cells(), &others);
        for curve in &mut curves {
            curve.sort_by_key(|&cell| along.of_cell[cell]);
        }
        curves
    }

    /// The most finite values that a key column takes on one curve along a dimension.
    pub fn reach(&self, column: &str, along: &Dimension) -> usize {
        let distinct = |curve: &Vec<usize>| {
            let values = curve.iter().map(|&cell| self.cells[cell].key(column));
            let finite = values.filter(|value| value.finite().is_some());
            finite.collect::<HashSet<_>>().len()
        };
        self.curves(along).iter().map(distinct).max().unwrap_or(0)
    }

    /// Of these dimensions, the one most worth a horizontal axis: the most finely swept number.
    pub fn main_axis<'d>(&self, among: &[&'d Dimension]) -> Option<&'d Dimension> {
        let score = |dimension: &&'d Dimension| {
            let precedence = ["delta", "ridge", "d", "n", "k"];
            let precedence = precedence.iter().position(|c| *c == dimension.column);
            let reach = self.reach(&dimension.column, dimension);
            (reach, precedence.unwrap_or(usize::MAX), *dimension)
        };
        let scores = among.iter().filter(|d| d.is_numeric).map(score);
        let best = scores.max_by_key(|&(reach, precedence, _)| (reach, precedence));
        best.filter(|best| best.0 >= 2).map(|best| best.2)
    }

    /// The cells and swept dimensions that matter to some metrics. An attack budget leaves all but
    /// the attack's own metrics as they are, and would only repeat their curves.
    pub fn relevant_to(&self, metrics: &[&str]) -> (Vec<usize>, Vec<&Dimension>) {
        let mut swept = self.swept();
        let Some(delta) = self.dimension("delta").filter(|delta| delta.varies()) else {
            return (self.all_cells(), swept);
        };
        let is_flat = |curve: &Vec<usize>| {
            let mean = |cell: usize, metric| Some(self.cells[cell].statistic(metric)?.mean);
            let agrees = |cell, metric| match (mean(curve[0], metric), mean(cell, metric)) {
                (Some(a), Some(b)) => a == b || (a - b).abs() <= 1e-5 * a.abs() + 1e-12,
                (a, b) => a == b,
            };
            let mut cells = curve.iter();
            cells.all(|&cell| metrics.iter().all(|metric| agrees(cell, *metric)))
        };
        let curves = self.curves(delta);
        if !curves.iter().all(is_flat) {
            return (self.all_cells(), swept);
        }
        swept.retain(|dimension| *dimension != delta);
        (curves.iter().map(|curve| curve[0]).collect(), swept)
    }

    /// "tanh, n = 400": a cell's levels in some dimensions.
    pub fn describe(&self, cell: usize, dimensions: &[&Dimension]) -> String {
        let labels = dimensions.iter().map(|d| d.level(cell));
        let labels = labels.filter(|label| !label.is_empty());
        let labels: Vec<String> = labels.map(|l| names::abridged(l, LABEL_LIMIT)).collect();
        labels.join(", ")
    }

    /// "rf model, gaussian data, d = 1000": what all cells have in common, without the defaults.
    pub fn describe_common(&self) -> String {
        let describe = |dimension: &Dimension| {
            let label = names::abridged(dimension.levels.last()?, LABEL_LIMIT);
            match (dimension.column.as_str(), label.as_str()) {
                (_, "") | ("ridge", "ridge = 0") | ("scale", "norm") => None,
                ("scale", "sqrt_d") => Some("√d in place of ‖z‖".to_owned()),
                (column @ ("model" | "data"), _) => Some(format!("{label} {column}")),
                _ => Some(label),
            }
        };
        let common = self.dimensions.iter().filter(|d| !d.varies());
        common.filter_map(describe).collect::<Vec<_>>().join(", ")
    }

    /// Whether any cell has a value of a metric.
    pub fn has(&self, metric: &str) -> bool {
        self.cells.iter().any(|c| c.statistic(metric).is_some())
    }
}

/// The name and the `a=2` parts of a label such as `blend(a=2,t=0.1)`.
fn split_label<'a>(cell: &CellSummary<'a>) -> Option<(&'a str, &'a str)> {
    let label = cell.key("activation").text()?;
    label.strip_suffix(')')?.split_once('(')
}

/// Whether a parameter takes several values within one activation.
fn is_swept(column: &str, cells: &[CellSummary]) -> bool {
    let mut first_values = HashMap::new();
    cells.iter().any(|cell| {
        let (Some(value), Some((name, _))) = (cell.key(column).number(), split_label(cell)) else {
            return false;
        };
        *first_values.entry(name).or_insert(value) != value
    })
}

/// A cell's activation without its swept parameters, which are dimensions of their own.
fn family(cell: &CellSummary, swept: &[&String]) -> Value {
    let own = swept.iter().filter(|c| cell.key(c).number().is_some());
    let prefixes: Vec<String> = own.map(|c| c.replacen("param_", "", 1) + "=").collect();
    let Some((name, parts)) = split_label(cell).filter(|_| !prefixes.is_empty()) else {
        return cell.key("activation").clone();
    };
    let is_kept = |part: &&str| !prefixes.iter().any(|prefix| part.starts_with(prefix));
    match parts.split(',').filter(is_kept).collect::<Vec<_>>()[..] {
        [] => name.into(),
        ref kept => format!("{name}({})", kept.join(",")).into(),
    }
}
