//! The metrics of a figure, and what they may be called.

use sharplaw_core::{Column, Origin};

use crate::CellSummary;
use crate::grid::Grid;
use crate::names::THEOREM;
use crate::view::View;

/// One metric, in one style and under one name.
///
/// A theorem's rate has values in cells that the theorem does not cover. Those make a layer of
/// their own, which goes by its formula alone.
pub(super) struct Layer {
    pub column: Column,
    /// Which of the figure's vertical axes it is on.
    pub quantity: usize,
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
            quantity: 0,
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

/// The layers of a plot's metrics and reference curves.
pub(super) fn of_plot(view: &View, cells: &[usize], is_asked: bool) -> Vec<Layer> {
    let metrics = view.spec.metrics().into_iter().zip(axes(view));
    let references = view.references.iter().map(|name| (name.clone(), 0));
    let layers = metrics.chain(references).flat_map(|(metric, quantity)| {
        let layers = Layer::all(view.grid, &metric, cells, is_asked).into_iter();
        layers.map(move |layer| Layer { quantity, ..layer })
    });
    layers.collect()
}

/// How many vertical axes a plot has.
pub(super) fn quantities(view: &View) -> usize {
    axes(view).into_iter().max().map_or(1, |last| last + 1)
}

/// The axis of each of a plot's metrics. Each measured quantity has its own, unless the plot gives
/// one label or range. Theory joins what it is declared beside, or else the measurement before it.
fn axes(view: &View) -> Vec<usize> {
    let View { grid, spec, .. } = *view;
    let metrics = spec.metrics();
    if spec.y_label.is_some() || spec.y_range.is_some() {
        return vec![0; metrics.len()];
    }
    let own = |column: &Column| column.quantity.unwrap_or(&column.name).to_owned();
    let quantity = |metric: &str| match view.measured_in(metric) {
        Some(measured) => Some(format!("of {:?}", Vec::from_iter(measured.iter().map(own)))),
        None => grid.columns.get(metric).map(own),
    };
    let column = |metric: &str| grid.columns.get(metric);
    let is_measured = |metric: &str| column(metric).is_some_and(|c| c.origin == Origin::Measured);
    let mut measured = Vec::new();
    for quantity in metrics
        .iter()
        .filter(|m| is_measured(m))
        .map(|m| quantity(m))
    {
        if !measured.contains(&quantity) {
            measured.push(quantity);
        }
    }
    let mut previous = 0;
    let axis = |metric: &String| {
        let beside = column(metric).and_then(|column| column.beside);
        let wanted = quantity(beside.unwrap_or(metric));
        let axis = measured.iter().position(|known| *known == wanted);
        previous = axis.unwrap_or(if beside.is_some() { 0 } else { previous });
        previous
    };
    metrics.iter().map(axis).collect()
}

/// The layers that a figure is about: theory takes the name of the measurements beside it.
pub(super) fn subjects<'a>(layers: &[&'a Layer]) -> Vec<&'a Layer> {
    let has_measured = layers.iter().any(|layer| layer.is_measured());
    let subjects = layers
        .iter()
        .copied()
        .filter(|layer| layer.is_measured() == has_measured);
    // Of a metric's two layers, the last has the name that is true of both.
    let mut subjects: Vec<&Layer> = subjects.rev().collect();
    subjects.dedup_by_key(|layer| layer.column.name.clone());
    subjects.reverse();
    subjects
}

/// The title of an axis that carries these layers.
pub(super) fn axis_title(layers: &[&Layer]) -> String {
    let subjects = subjects(layers);
    if let [only] = subjects[..] {
        return only.title();
    }
    let quantities = subjects.iter().map(|layer| layer.column.quantity);
    let common = quantities.reduce(|a, b| a.filter(|_| a == b)).flatten();
    let titles = || Vec::from_iter(subjects.iter().map(|layer| layer.title())).join("; ");
    common.map_or_else(titles, String::from)
}
