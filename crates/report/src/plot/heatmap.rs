//! A tile for each cell over two settings, coloured by a metric.

use std::collections::HashMap;

use sharplaw_core::{Axis, Value};

use super::centre::Centre;
use super::roles::Roles;
use super::{Drawing, caption, naming, omit_excess, spacing};
use crate::draw::{Estimate, Figure, Guide, Panel, Patch, Spacing};
use crate::grid::Grid;
use crate::spec::maths;
use crate::view::View;

pub(super) fn drawing(view: &View, roles: &Roles) -> Drawing {
    let View { grid, spec, .. } = *view;
    let metrics = spec.metrics();
    let y = roles.y.as_deref().unwrap_or_default();
    let centre = Centre::of(grid, &roles.cells, &metrics);
    let mut groups = grid.group(&roles.cells, &roles.panels);
    groups.resize(groups.len().max(1), Vec::new());
    let omission = omit_excess(&mut Vec::new(), &mut groups, 1);
    let (x_guide, columns) = side(grid, &roles.cells, &roles.x, &spec.x_label);
    let (y_guide, rows) = side(grid, &roles.cells, y, &spec.y_label);
    let patch = |cell: &usize| {
        Some(Patch {
            column: columns[cell],
            row: rows[cell],
            value: centre.estimate(&grid.cells[*cell], &metrics[0])?,
        })
    };
    let panel = |cells: &Vec<usize>| Panel {
        x: x_guide.clone(),
        y: y_guide.clone(),
        patches: cells.iter().filter_map(patch).collect(),
        ..super::panel(grid, roles, cells)
    };
    let panels: Vec<Panel> = groups.iter().map(panel).collect();
    let mut caption = caption::of_heatmap(view, roles, &metrics[0], centre);
    let colour_bar = colour_bar(view, &metrics[0], &panels, &mut caption);
    let warnings = caption::absent(grid, &roles.cells, &metrics);
    caption.extend(warnings.iter().map(|clause| caption::sentence(clause)));
    Drawing {
        name: naming::file_stem(&metrics[0], &format!("{} and {y}", roles.x)),
        figure: Figure {
            columns: roles.columns(panels.len(), 1),
            panels,
            colour_bar: Some(colour_bar),
            ..Figure::default()
        },
        caption,
        table: None,
        warnings,
        omission,
    }
}

/// An axis with a place for each level of a key, and each cell's place on it.
fn side(
    grid: &Grid,
    cells: &[usize],
    key: &str,
    label: &Option<String>,
) -> (Guide, HashMap<usize, usize>) {
    let dimension = grid.levels_of(key);
    let levels = grid.group(cells, &[&dimension]);
    let prefix = format!("{} = ", grid.columns.symbol(key));
    let name = |cells: &Vec<usize>| match dimension.level(cells[0]) {
        "" => "none".to_owned(),
        level => level.strip_prefix(&prefix).unwrap_or(level).to_owned(),
    };
    // A level such as k = 4n has no one value.
    let value = |cells: &Vec<usize>| {
        let first = grid.cells[cells[0]].key(key);
        match cells.iter().all(|&cell| grid.cells[cell].key(key) == first) {
            true => first.clone(),
            false => Value::Text(name(cells)),
        }
    };
    let spacing = match dimension.is_numeric {
        true => Spacing::Levels(
            levels
                .iter()
                .map(|cells| (value(cells), name(cells)))
                .collect(),
        ),
        false => Spacing::Names(levels.iter().map(name).collect()),
    };
    let places = levels.iter().enumerate();
    let places = places.flat_map(|(place, cells)| cells.iter().map(move |&cell| (cell, place)));
    let title = label.as_deref().map(super::label);
    let guide = Guide {
        title: title.unwrap_or_else(|| maths::with_powers(grid.columns.title(key))),
        spacing,
        range: None,
    };
    (guide, places.collect())
}

/// The colours run from the least value to the largest.
fn colour_bar(view: &View, metric: &str, panels: &[Panel], remarks: &mut Vec<String>) -> Guide {
    let columns = view.grid.columns;
    let patches = panels.iter().flat_map(|panel| &panel.patches);
    let values: Vec<Estimate> = patches.map(|patch| patch.value).collect();
    let suits = spacing::suits_metric(columns.get(metric), &values, false);
    let title = columns.title(metric).to_owned();
    let guide = spacing::guide(view.spec, Axis::Color, title, &values, suits, remarks);
    let least = values.iter().map(|v| v.value).fold(f64::INFINITY, f64::min);
    let largest = values
        .iter()
        .map(|v| v.value)
        .fold(f64::NEG_INFINITY, f64::max);
    // Values that agree to three digits get one colour, and are not magnified into a pattern.
    let differ = largest - least > 1e-3 * largest.abs().max(least.abs()).max(1e-290);
    Guide {
        range: differ.then_some([least, largest]),
        ..guide
    }
}
