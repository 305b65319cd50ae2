//! How much a figure will hold, from the cells' keys alone.

use sharplaw_core::{Origin, PlotSpec};

use super::roles::{MOST_PANELS, Roles};
use crate::draw::{LOOKS, Outline};
use crate::grid::Grid;

/// The shapes that a plot can take: its metrics may or may not depend on a measurement's settings.
pub(crate) fn outlines(grid: &Grid, spec: &PlotSpec) -> [Outline; 2] {
    let grid = &*grid.for_plot(spec);
    let named: Vec<&str> = spec.arranged_by().collect();
    [true, false].map(|agree| {
        let (cells, free) = grid.without_repeats(&named, |_, _| agree);
        outline(grid, spec, &Roles::among(grid, spec, cells, free))
    })
}

fn outline(grid: &Grid, spec: &PlotSpec, roles: &Roles) -> Outline {
    let curves = grid.group(&roles.cells, &roles.by).len().min(LOOKS);
    let mut panels = grid.group(&roles.cells, &roles.panels);
    panels.truncate(MOST_PANELS);
    let mut lines = Vec::new();
    for cells in &panels {
        let own = grid.group(cells, &roles.by).into_iter().take(LOOKS);
        lines.extend(own.map(|line| line.len()));
    }
    let (mut measurements, mut theories) = (0, 0);
    for metric in spec.metrics().iter().filter_map(|y| grid.columns.get(y)) {
        match (metric.origin, metric.theorem) {
            (Origin::Measured, _) => measurements += 1,
            (_, None) => theories += 1,
            // One layer where the theorem holds, and one where it does not.
            (_, Some(_)) => theories += 2,
        }
    }
    Outline {
        panels: panels.len().max(1),
        columns: roles.columns(panels.len().max(1)),
        curves,
        rows: roles.rows.map(|rows| rows.levels.len()),
        has_bars: roles.x_is_metric || roles.rows.is_some(),
        lines,
        measurements,
        theories,
    }
}
