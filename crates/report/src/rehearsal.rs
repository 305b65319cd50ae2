//! Tries plots on the cells of a sweep, before any of them is computed.

use sharplaw_core::{Column, Columns, Origin, PlotSpec, Row, Table, Value};

use crate::grid::Grid;
use crate::{Error, Summary, illustrate};

/// Refuses a `where` that leaves no cell, and a size too small for the labels, as far as the cells'
/// keys decide them. Each of `keys` is a cell's value for each key column, and the plots must have
/// passed [`check_plot`](crate::check_plot).
pub fn rehearse(
    plots: &[PlotSpec],
    columns: &Columns,
    keys: impl IntoIterator<Item = Vec<Value>>,
) -> Result<(), Error> {
    let can_fail =
        |plot: &PlotSpec| plot.condition.is_some() || plot.width.or(plot.height).is_some();
    if !plots.iter().any(can_fail) {
        return Ok(());
    }
    // Whatever is refused must be refused for any results. So these take the least room there is:
    // short ticks, no errors and no theory.
    let placeholder = |metric: &Column| {
        Value::from((metric.origin == Origin::Measured && !metric.text).then_some(1.0))
    };
    let metrics: Vec<Value> = columns.metrics.iter().map(placeholder).collect();
    let mut table = Table::new(columns.clone());
    for key in keys {
        table.push(Row {
            key,
            trial: 0,
            metrics: Ok(metrics.clone()),
        });
    }
    let summary = Summary::of(&table);
    let grid = Grid::of(&summary);
    for (number, plot) in (1..).zip(plots).filter(|(_, plot)| can_fail(plot)) {
        if let Some(reason) = illustrate::obstacle(plot, &grid) {
            return Err(Error::Undrawable { number, reason });
        }
    }
    Ok(())
}
