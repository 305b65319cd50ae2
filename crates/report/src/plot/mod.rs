//! Turns a [`PlotSpec`] and a sweep's cells into a figure.

mod caption;
mod defaults;
mod layer;
mod looks;
mod outline;
mod roles;
mod series;
mod spacing;

use std::collections::HashMap;

use sharplaw_core::{Axis, PlotSpec};

pub(crate) use defaults::defaults;
use layer::Layer;
use looks::{Looks, Tagged};
pub(crate) use outline::outlines;
use roles::MOST_PANELS;
pub(crate) use roles::Roles;

use crate::Published;
use crate::draw::{Estimate, Figure, Guide, LOOKS, Panel, Spacing};
use crate::grid::{Dimension, Grid};

/// The figure of a plot, which either `is_asked` for or is one of the [`defaults()`].
pub(crate) fn figure(
    grid: &Grid,
    spec: &PlotSpec,
    is_asked: bool,
    published: &[Published],
) -> Figure {
    let grid = &*grid.for_plot(spec);
    let ys = spec.metrics();
    let mut roles = Roles::assign(grid, spec, &ys);
    let layers_of = |y: &String| Layer::all(grid, y, &roles.cells, is_asked);
    let layers: Vec<Layer> = ys.iter().flat_map(layers_of).collect();
    if let Some(along) = roles.along {
        roles.cells.sort_by_key(|&cell| along.of_cell[cell]);
    }
    let mut curves = grid.group(&roles.cells, &roles.by);
    let mut groups = grid.group(&roles.cells, &roles.panels);
    let omission = omit_excess(&mut curves, &mut groups);
    let looks = Looks {
        layers: &layers,
        curves: curves.len(),
        is_joined: roles.rows.is_none() && roles.along.is_some(),
    };
    let tracer = series::Tracer {
        grid,
        roles: &roles,
        looks: &looks,
        published,
    };
    let members = curves.iter().enumerate();
    let members = members.flat_map(|(curve, cells)| cells.iter().map(move |&cell| (cell, curve)));
    let curve_of: HashMap<usize, usize> = members.collect();
    let trace = |cells: &Vec<usize>| {
        let mut by_curve = vec![Vec::new(); curves.len()];
        for cell in cells.iter().filter(|cell| curve_of.contains_key(cell)) {
            by_curve[curve_of[cell]].push(*cell);
        }
        tracer.panel(&by_curve)
    };
    let traced: Vec<Vec<Tagged>> = groups.iter().map(trace).collect();

    let curve_name = |cells: &Vec<usize>| match name(grid, cells, &roles.by) {
        // These cells lack the column that tells the curves apart.
        name if name.is_empty() => "others".to_owned(),
        name => name,
    };
    let curve_names: Vec<String> = curves.iter().map(curve_name).collect();
    let has_limit = grid
        .cells
        .iter()
        .any(|c| c.key(&roles.x).number() == Some(f64::INFINITY));
    let level = has_limit.then(|| format!("{} = ∞", roles.x));
    let drawn: Vec<&Tagged> = traced.iter().flatten().collect();
    let legend = looks.legend(&drawn, &curve_names, level);
    let mut sentences = caption::sentences(grid, &roles, &layers, &drawn);

    let panel = |(cells, tagged): (&Vec<usize>, Vec<Tagged>)| {
        let apology = match cells.iter().all(|&cell| grid.cells[cell].trials() == 0) {
            true => "every trial failed",
            false => "no values for these cells",
        };
        looks::panel(name(grid, cells, &roles.panels), tagged, apology)
    };
    let mut panels: Vec<Panel> = groups.iter().zip(traced).map(panel).collect();
    if panels.is_empty() {
        panels.push(looks::panel(
            String::new(),
            Vec::new(),
            "no cell has finished",
        ));
    }
    let (x, y) = guides(grid, spec, &roles, &layers, &panels, &mut sentences);
    let heading = spec.title.clone().unwrap_or_else(|| grid.describe_common());
    sentences.extend(
        omission
            .iter()
            .map(|omission| format!("Only {omission} are drawn. The tables hold the rest.")),
    );
    Figure {
        name: file_stem(&ys[0], &roles.x),
        heading: omission
            .iter()
            .fold(heading, |h, omission| format!("{h} ({omission})")),
        caption: sentences.join(" "),
        x,
        y,
        columns: roles.columns(panels.len()),
        panels,
        legend,
        is_inset: false,
    }
}

/// The name of a curve or a panel. Cells that lack its columns go by their source, if they share one.
fn name(grid: &Grid, cells: &[usize], dimensions: &[&Dimension]) -> String {
    let name = grid.describe(cells[0], dimensions);
    let sources = grid.source_dimensions();
    if name.is_empty() && !dimensions.is_empty() && grid.group(cells, &sources).len() == 1 {
        return grid.describe(cells[0], &sources);
    }
    name
}

/// Drops what no reader could tell apart, and says what is left.
fn omit_excess(curves: &mut Vec<Vec<usize>>, panels: &mut Vec<Vec<usize>>) -> Option<String> {
    let mut kept = Vec::new();
    for (groups, limit, noun) in [(curves, LOOKS, "curves"), (panels, MOST_PANELS, "panels")] {
        if groups.len() > limit {
            kept.push(format!("the first {limit} of {} {noun}", groups.len()));
            groups.truncate(limit);
        }
    }
    (!kept.is_empty()).then(|| kept.join(" and "))
}

/// The horizontal and the vertical axis. Named rows run down the page, where long names fit, so
/// the metric then runs across it.
fn guides(
    grid: &Grid,
    spec: &PlotSpec,
    roles: &Roles,
    layers: &[Layer],
    panels: &[Panel],
    sentences: &mut Vec<String>,
) -> (Guide, Guide) {
    let across: Vec<Estimate> = panels.iter().flat_map(Panel::xs).collect();
    let mut guide = |axis: Axis, title: String, values: &[Estimate], suits: bool| {
        let asked = spec.log.as_ref().map(|log| log.contains(&axis));
        let spacing::Choice { spacing, remark } = spacing::choose(&title, values, asked, suits);
        sentences.extend(remark);
        Guide { title, spacing }
    };
    let y_title = layer::axis_title(layers);
    let y = layers.first().map(|layer| &layer.column);
    if let Some(rows) = roles.rows {
        let suits = spacing::suits_metric(y, &across, false);
        let row_name = |level: &String| match level.is_empty() {
            true => format!("no {}", grid.columns.symbol(&rows.column)),
            false => level.clone(),
        };
        let rows = Guide {
            title: String::new(),
            spacing: Spacing::Rows(rows.levels.iter().map(row_name).collect()),
        };
        return (guide(Axis::Y, y_title, &across, suits), rows);
    }
    let suits = match roles.x_is_metric {
        true => spacing::suits_metric(grid.columns.get(&roles.x), &across, false),
        false => spacing::suits_setting(&roles.x, &across),
    };
    let x = guide(Axis::X, roles.x_title(grid), &across, suits);
    let upright: Vec<Estimate> = panels.iter().flat_map(Panel::ys).collect();
    let suits = spacing::suits_metric(y, &upright, x.spacing == Spacing::Log);
    (x, guide(Axis::Y, y_title, &upright, suits))
}

/// A parameter's name is the user's, and some file systems ignore case.
fn file_stem(y: &str, x: &str) -> String {
    let safe = |c: char| {
        if c.is_ascii_alphanumeric() {
            c.to_ascii_lowercase()
        } else {
            '_'
        }
    };
    format!("{y}_vs_{x}").chars().map(safe).take(100).collect()
}
