//! Curves of some metrics against x, with a set of panels for each quantity.

use std::collections::HashMap;

use sharplaw_core::Axis;

use super::centre::Centre;
use super::layer::{self, Layer};
use super::looks::{Looks, Tagged};
use super::roles::Roles;
use super::series::Tracer;
use super::{Drawing, caption, naming, omit_excess, palette, spacing};
use crate::Published;
use crate::draw::{Estimate, Figure, Guide, Panel, Spacing};
use crate::view::View;

pub(super) fn drawing(
    view: &View,
    mut roles: Roles,
    is_asked: bool,
    published: &[Published],
) -> Drawing {
    let grid = view.grid;
    let ys = view.spec.metrics();
    let layers = layer::of_plot(view, &roles.cells, is_asked);
    let quantities = layer::quantities(view);
    if let Some(along) = roles.along {
        roles.cells.sort_by_key(|&cell| along.of_cell[cell]);
    }
    let mut curves = grid.group(&roles.cells, &roles.by);
    let mut groups = roles.panel_cells(grid);
    let omission = omit_excess(&mut curves, &mut groups, quantities);
    let name = |cells: &Vec<usize>| naming::name(grid, cells, &roles.by);
    let looks = Looks {
        layers: &layers,
        names: curves.iter().map(name).collect(),
        pens: palette::pens(grid, &curves, &roles.by),
        is_joined: roles.rows.is_none() && roles.along.is_some(),
        centre: Centre::of(
            grid,
            &roles.cells,
            &[&ys[..], roles.x_metric().as_slice()].concat(),
        ),
    };
    let tracer = Tracer {
        grid,
        roles: &roles,
        looks: &looks,
        published,
    };
    let members = curves.iter().enumerate();
    let members = members.flat_map(|(curve, cells)| cells.iter().map(move |&cell| (cell, curve)));
    let curve_of: HashMap<usize, usize> = members.collect();
    let mut traced: Vec<Vec<Tagged>> = Vec::new();
    for quantity in 0..quantities {
        for cells in &groups {
            let mut by_curve = vec![Vec::new(); curves.len()];
            for cell in cells.iter().filter(|cell| curve_of.contains_key(cell)) {
                by_curve[curve_of[cell]].push(*cell);
            }
            traced.push(tracer.panel(&by_curve, quantity));
        }
    }

    let is_limit = |&cell: &usize| grid.cells[cell].key(&roles.x).number() == Some(f64::INFINITY);
    let has_limit = roles.cells.iter().any(is_limit);
    let level = has_limit.then(|| format!("{} = ∞", grid.columns.symbol(&roles.x)));
    let drawn: Vec<&Tagged> = traced.iter().flatten().collect();
    let legend = looks.legend(&drawn, level);
    let mut caption = caption::of_lines(view, &roles, &looks, &drawn);

    let panel = |(cells, tagged): (&Vec<usize>, Vec<Tagged>)| Panel {
        series: tagged.into_iter().map(|tagged| tagged.series).collect(),
        ..super::panel(grid, &roles, cells)
    };
    let mut panels: Vec<Panel> = groups.iter().cycle().zip(traced).map(panel).collect();
    for (quantity, panels) in panels.chunks_mut(groups.len()).enumerate() {
        let own: Vec<&Layer> = layers.iter().filter(|l| l.quantity == quantity).collect();
        set_guides(view, &roles, &own, panels, &mut caption);
    }
    let asked = [&ys[..], &view.references, roles.x_metric().as_slice()].concat();
    let absent = caption::absent(grid, &roles.cells, if is_asked { &asked } else { &[] });
    caption.extend(absent.iter().map(|clause| caption::sentence(clause)));
    Drawing {
        name: naming::file_stem(&ys[0], &roles.x),
        figure: Figure {
            columns: roles.columns(groups.len(), quantities),
            panels,
            legend,
            ..Figure::default()
        },
        caption,
        table: None,
        warnings: absent,
        omission,
    }
}

/// The axes of the panels of one quantity. Named rows run down the page, where long names fit, so
/// the metric then runs across it.
fn set_guides(
    view: &View,
    roles: &Roles,
    layers: &[&Layer],
    panels: &mut [Panel],
    remarks: &mut Vec<String>,
) {
    let View { grid, spec, .. } = *view;
    let mut guide = |axis: Axis, title: String, values: &[Estimate], suits: bool| {
        spacing::guide(spec, axis, title, values, suits, remarks)
    };
    let across: Vec<Estimate> = panels.iter().flat_map(Panel::xs).collect();
    let y_title = layer::axis_title(layers);
    let metric = layers.first().map(|layer| &layer.column);
    let (x, y);
    if let Some(rows) = roles.rows {
        let row_name = |level: &String| match level.is_empty() {
            true => format!("no {}", grid.columns.symbol(&rows.column)),
            false => level.clone(),
        };
        let suits = spacing::suits_metric(metric, &across, false);
        x = guide(Axis::Y, y_title, &across, suits);
        y = Guide {
            title: spec
                .x_label
                .as_deref()
                .map(super::label)
                .unwrap_or_default(),
            spacing: Spacing::Names(rows.levels.iter().map(row_name).collect()),
            range: None,
        };
    } else {
        let suits = match roles.x_is_metric {
            true => spacing::suits_cloud(grid.columns.get(&roles.x), &across),
            false => spacing::suits_setting(&roles.x, &across),
        };
        x = guide(Axis::X, roles.x_title(grid), &across, suits);
        panels.iter_mut().for_each(|panel| panel.x = x.clone());
        let upright: Vec<Estimate> = panels.iter().flat_map(Panel::ys).collect();
        let suits = spacing::suits_metric(metric, &upright, x.spacing == Spacing::Log);
        y = guide(Axis::Y, y_title, &upright, suits);
    }
    for panel in panels {
        (panel.x, panel.y) = (x.clone(), y.clone());
    }
}
