//! How much a figure will hold, from the cells' keys alone.

use sharplaw_core::{Origin, PlotKind};

use super::roles::{MOST_PANELS, Roles};
use super::{layer, pareto};
use crate::draw::{LOOKS, Outline};
use crate::view::View;

/// The shapes that a plot can take: its metrics may or may not depend on a measurement's settings.
pub(crate) fn outlines(view: &View) -> [Outline; 2] {
    let named: Vec<&str> = view.spec.arranged_by().collect();
    [true, false].map(|agree| {
        let (cells, free) = view.grid.without_repeats(&named, |_, _| agree);
        outline(view, &Roles::among(view.grid, view.spec, cells, free))
    })
}

fn outline(view: &View, roles: &Roles) -> Outline {
    let View { grid, spec, .. } = *view;
    let is_lines = spec.kind == PlotKind::Lines;
    let quantities = layer::quantities(view);
    let mut curves = grid.group(&roles.cells, &roles.by).len().min(LOOKS);
    let mut panels = roles.panel_cells(grid);
    panels.truncate((MOST_PANELS / quantities).max(1));
    let mut lines = Vec::new();
    for cells in &panels {
        let own = grid.group(cells, &roles.by).into_iter();
        lines.extend(
            own.take(if is_lines { LOOKS } else { usize::MAX })
                .map(|line| line.len()),
        );
    }
    let (mut measurements, mut theories) = (0, view.references.len());
    for metric in spec.metrics().iter().filter_map(|y| grid.columns.get(y)) {
        match (metric.origin, metric.theorem) {
            // A point that stands alone, or a tile with its number, takes twice as much.
            _ if !is_lines => measurements += 2,
            (Origin::Measured, _) => measurements += 1,
            (_, None) => theories += 1,
            // One layer where the theorem holds, and one where it does not.
            (_, Some(_)) => theories += 2,
        }
    }
    if spec.kind == PlotKind::Pareto {
        curves += pareto::MOST_NAMED;
    }
    let names = roles
        .rows
        .or_else(|| grid.dimension(roles.y.as_ref()?).filter(|y| !y.is_numeric));
    Outline {
        panels: panels.len() * quantities,
        columns: roles.columns(panels.len(), quantities),
        curves,
        rows: names.map(|rows| rows.levels.len()),
        has_bars: roles.x_is_metric || roles.rows.is_some() || !is_lines,
        lines,
        measurements,
        theories,
        width: spec.width,
        height: spec.height,
    }
}
