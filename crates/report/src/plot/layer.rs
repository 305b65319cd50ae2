//! The metrics of a figure, and what they may be called.

use sharplaw_core::{Column, Origin};

use crate::CellSummary;
use crate::grid::Grid;
use crate::names::THEOREM;

/// One metric, in one style and under one name.
///
/// A theorem's rate has values in cells that the theorem does not cover. Those make a layer of
/// their own, which goes by its formula alone.
pub(super) struct Layer {
    pub column: Column,
    /// Whether its cells are those that its column's theorem covers, or the others.
    is_covered: bool,
}

impl Layer {
    /// The layers of a metric at some cells. Unless it `is_asked` for, a theorem's rate is drawn
    /// only where the theorem holds.
    pub fn all(grid: &Grid, metric: &str, cells: &[usize], is_asked: bool) -> Vec<Self> {
        let column = grid.columns.get(metric).cloned();
        let column = column.unwrap_or_else(|| Column::undeclared(metric, Origin::Measured));
        let layer = |is_covered| Self {
            column: column.clone(),
            is_covered,
        };
        let has_values = |layer: &Self| {
            let mut cells = cells.iter().map(|&cell| &grid.cells[cell]);
            cells.any(|cell| layer.includes(cell) && cell.statistic(metric).is_some())
        };
        let (covered, other) = (layer(true), layer(false));
        let shows_other = is_asked || column.theorem.is_none();
        match has_values(&covered) {
            true if shows_other && has_values(&other) => vec![covered, other],
            true => vec![covered],
            false => Vec::from_iter(shows_other.then_some(other)),
        }
    }

    pub fn includes(&self, cell: &CellSummary) -> bool {
        let theorem = self.column.theorem;
        self.is_covered == (theorem.is_some() && cell.word(THEOREM) == theorem)
    }

    pub fn is_measured(&self) -> bool {
        self.column.origin == Origin::Measured
    }

    /// The theorem that it is credited to.
    pub fn credit(&self) -> Option<&'static str> {
        self.column.theorem.filter(|_| self.is_covered)
    }

    pub fn title(&self) -> String {
        match self.credit() {
            Some(theorem) => format!("Theorem {theorem}, {}", self.column.title),
            None => self.column.title.to_string(),
        }
    }
}

/// The layers that a figure is about: theory takes the name of the measurements beside it.
pub(super) fn subjects(layers: &[Layer]) -> Vec<&Layer> {
    let has_measured = layers.iter().any(Layer::is_measured);
    let subjects = layers
        .iter()
        .filter(|layer| layer.is_measured() == has_measured);
    // Of a metric's two layers, the last has the name that is true of both.
    let mut subjects: Vec<&Layer> = subjects.rev().collect();
    subjects.dedup_by_key(|layer| layer.column.name.clone());
    subjects.reverse();
    subjects
}

/// The title of an axis that carries these layers.
pub(super) fn axis_title(layers: &[Layer]) -> String {
    let subjects = subjects(layers);
    if let [only] = subjects[..] {
        return only.title();
    }
    let quantities = subjects.iter().map(|layer| layer.column.quantity);
    let common = quantities.reduce(|a, b| a.filter(|_| a == b)).flatten();
    common.unwrap_or("value (see legend)").to_owned()
}
