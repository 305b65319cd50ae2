//! The figures of a run that asks for none.

use std::collections::HashSet;

use sharplaw_core::{Column, PlotKind, PlotSpec, Value};

use super::roles::Roles;
use crate::grid::Grid;

/// S with its predictions, then each other metric that has one, then each figure that the metrics
/// with values name.
pub(crate) fn defaults(grid: &Grid, has_values: impl Fn(&str) -> bool) -> Vec<PlotSpec> {
    let metrics = grid.columns.numeric_metrics().map(|(_, metric)| metric);
    let metrics: Vec<&Column> = metrics.filter(|metric| has_values(&metric.name)).collect();
    let mut predicted = with_predictions(grid, &metrics).into_iter();
    let main = predicted.next().unwrap_or_default();
    let against = |x| PlotSpec {
        x: Some(x),
        ..main.clone()
    };
    let mut plots = vec![main.clone()];
    plots.extend(further_axes(grid, &main).into_iter().map(against));

    plots.extend(predicted);

    let mut figures = Vec::new();
    for figure in metrics.iter().filter_map(|metric| metric.figure) {
        if figures.contains(&figure) {
            continue;
        }
        figures.push(figure);
        let mut own = metrics.clone();
        own.retain(|metric| metric.figure == Some(figure));
        if own.iter().any(|metric| metric.preferred) {
            own.retain(|metric| metric.preferred);
        }
        plots.push(of_metrics(own.iter().map(|metric| &*metric.name)));
    }
    plots
}

/// Some plots, and the front of the first that draws S against a test error or an accuracy, unless
/// they have a front already.
pub(crate) fn with_front(grid: &Grid, plots: &[PlotSpec]) -> Vec<PlotSpec> {
    let is_trade_off = |plot: &PlotSpec| {
        let x = plot.x.as_deref().and_then(|x| grid.columns.get(x));
        x.is_some_and(|x| x.name == "test_mse" || x.is_accuracy())
            && plot.metrics() == ["sensitivity"]
    };
    let has_front = plots.iter().any(|plot| plot.kind == PlotKind::Pareto);
    let mut plots = plots.to_vec();
    if let Some(place) = plots.iter().position(is_trade_off).filter(|_| !has_front) {
        let curves = &plots[place];
        let front = PlotSpec {
            kind: PlotKind::Pareto,
            x: curves.x.clone(),
            by: curves.by.clone(),
            panels: curves.panels.clone(),
            condition: curves.condition.clone(),
            ..PlotSpec::default()
        };
        plots.insert(place + 1, front);
    }
    plots
}

fn of_metrics<'a>(names: impl IntoIterator<Item = &'a str>) -> PlotSpec {
    PlotSpec {
        y: names.into_iter().map(String::from).collect(),
        ..PlotSpec::default()
    }
}

/// A plot of S and one of each other predicted quantity, with the theory that is declared beside it.
fn with_predictions(grid: &Grid, metrics: &[&Column]) -> Vec<PlotSpec> {
    let quantity = |metric: &str| grid.columns.get(metric).and_then(|column| column.quantity);
    let mut plots = vec![vec!["sensitivity"]];
    for theory in metrics {
        let Some(beside) = theory.beside else {
            continue;
        };
        // A table can have a prediction without the form of S that it is of.
        let is_alike = |plot: &&mut Vec<&str>| {
            beside.starts_with(plot[0])
                || quantity(beside).is_some() && quantity(beside) == quantity(plot[0])
        };
        match plots.iter_mut().find(is_alike) {
            Some(plot) => plot.push(&theory.name),
            None => plots.push(vec![beside, &theory.name]),
        }
    }
    plots.retain(|plot| plot[0] == "sensitivity" || grid.columns.metric(plot[0]).is_some());
    plots.into_iter().map(of_metrics).collect()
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
