//! The figures of a run that asks for none.

use std::collections::HashSet;

use sharplaw_core::{PlotSpec, Value};

use super::roles::Roles;
use crate::grid::Grid;

/// S with its prediction, then each figure that the metrics with values name.
pub(crate) fn defaults(grid: &Grid, has_values: impl Fn(&str) -> bool) -> Vec<PlotSpec> {
    let mut main = PlotSpec {
        y: vec!["sensitivity".to_owned()],
        ..PlotSpec::default()
    };
    if grid.columns.metric("predicted").is_some() && has_values("predicted") {
        main.y.push("predicted".to_owned());
    }
    let against = |x| PlotSpec {
        x: Some(x),
        ..main.clone()
    };
    let mut plots = vec![main.clone()];
    plots.extend(further_axes(grid, &main).into_iter().map(against));

    let mut figures: Vec<(&str, PlotSpec)> = Vec::new();
    for (_, metric) in grid.columns.numeric_metrics() {
        let Some(figure) = metric.figure.filter(|_| has_values(&metric.name)) else {
            continue;
        };
        let place = figures.iter().position(|(name, _)| *name == figure);
        let place = place.unwrap_or_else(|| {
            figures.push((figure, PlotSpec::default()));
            figures.len() - 1
        });
        figures[place].1.y.push(metric.name.to_string());
    }
    plots.extend(figures.into_iter().map(|(_, plot)| plot));
    plots
}

/// An axis for each source that stands still along the main figure's, but sweeps another number.
/// If a source is then in no figure, the last has the sources as its rows.
fn further_axes(grid: &Grid, main: &PlotSpec) -> Vec<String> {
    if grid.sources.len() < 2 {
        return Vec::new();
    }
    let (cells, free) = grid.without_repeats(&[], |_, _| true);
    let mut axes = vec![Roles::among(grid, main, cells, free.clone()).x];
    for source in &grid.sources {
        let moves = |column: &str| {
            let values = source.iter().map(|&cell| grid.cells[cell].key(column));
            let finite: HashSet<_> = values.filter(|value| value.finite().is_some()).collect();
            finite.len() >= 2
        };
        if axes.iter().any(|axis| moves(axis)) {
            continue;
        }
        let mut own = free.clone();
        own.retain(|dimension| moves(&dimension.column));
        axes.extend(grid.main_axis(&own).map(|axis| axis.column.clone()));
    }
    let is_drawn = |source: &Vec<usize>| {
        let has = |axis: &String| {
            source
                .iter()
                .any(|&cell| *grid.cells[cell].key(axis) != Value::Empty)
        };
        axes.iter().any(has)
    };
    if !grid.sources.iter().all(is_drawn) {
        let sources = grid.source_dimensions();
        axes.extend(sources.first().map(|source| source.column.clone()));
    }
    axes.split_off(1)
}
