//! Turns a plot's view of a sweep into a figure: curves, a Pareto front or a heat map.

mod caption;
mod centre;
mod defaults;
mod heatmap;
mod layer;
mod lines;
mod looks;
mod naming;
mod outline;
mod palette;
mod pareto;
mod roles;
mod series;
mod spacing;

use sharplaw_core::PlotKind;

pub(crate) use defaults::{defaults, with_front};
pub(crate) use outline::outlines;
use roles::MOST_PANELS;
pub(crate) use roles::Roles;

use crate::draw::{Figure, LOOKS, Panel};
use crate::grid::Grid;
use crate::spec::maths;
use crate::view::View;
use crate::{Published, TextTable, names};

/// A figure, and what the page says of it.
#[derive(Default)]
pub(crate) struct Drawing {
    /// The stem of its files.
    pub name: String,
    pub figure: Figure,
    pub caption: Vec<String>,
    pub table: Option<TextTable>,
    /// How it falls short of what was asked.
    pub warnings: Vec<String>,
    /// What is left of its curves and panels, where there were too many.
    omission: Option<String>,
}

/// The figure of a plot, which either `is_asked` for or is one of the [`defaults()`].
pub(crate) fn drawing(view: &View, is_asked: bool, published: &[Published]) -> Drawing {
    let View { grid, spec, .. } = *view;
    let roles = Roles::assign(grid, spec, &spec.metrics());
    let mut drawing = match spec.kind {
        PlotKind::Lines => lines::drawing(view, roles, is_asked, published),
        PlotKind::Pareto => pareto::drawing(view, &roles),
        PlotKind::Heatmap => heatmap::drawing(view, &roles),
    };
    drawing.warnings.splice(0..0, view.warnings.clone());
    if grid.cells.is_empty() {
        drawing.figure.panels[0].apology = match view.is_emptied {
            true => "no cell meets the condition",
            false => "no cell has finished",
        };
    }
    drawing.figure.width = spec.width;
    drawing.figure.height = spec.height;
    drawing.figure.heading = match &spec.title {
        Some(title) => label(title),
        // A figure of a chosen size is for a paper, which has a caption instead.
        None if spec.width.or(spec.height).is_some() => String::new(),
        None => maths::with_powers(&grid.describe_common()),
    };
    for (name, _) in drawing.figure.legend.iter_mut().flatten() {
        *name = maths::with_powers(name);
    }
    if let Some(omission) = &drawing.omission {
        drawing.figure.heading += &format!(" ({omission})");
        let sentence = format!("Only {omission} are drawn. The tables hold the rest.");
        drawing.caption.push(sentence);
    }
    drawing
        .caption
        .extend(caption::out_of_range(&drawing.figure.panels));
    let panels = || drawing.figure.panels.iter();
    let points: usize = panels().map(|panel| panel.points().count()).sum();
    if points > 0 && points == panels().map(Panel::points_out_of_range).sum() {
        let warning = "every point lies outside `x_range` or `y_range`";
        drawing.warnings.push(warning.to_owned());
    }
    drawing
}

impl Drawing {
    pub fn is_lone_point(&self) -> bool {
        self.figure
            .panels
            .iter()
            .all(|panel| panel.series.iter().all(|s| s.shape.len() == 1))
    }
}

/// A user's label. One from a folder of version 0.1 may be no valid maths, and stays as it is.
fn label(text: &str) -> String {
    let set = maths::typeset(text).unwrap_or_else(|_| text.to_owned());
    names::abridged(&set, 1000)
}

/// An empty panel for some cells.
fn panel(grid: &Grid, roles: &Roles, cells: &[usize]) -> Panel {
    let apology = match cells.iter().all(|&cell| grid.cells[cell].trials() == 0) {
        true => "every trial failed",
        false => "no values for these cells",
    };
    Panel {
        title: naming::name(grid, cells, &roles.panels),
        apology,
        ..Panel::default()
    }
}

/// Drops what no reader could tell apart, and says what is left. Each panel has so many `copies`.
fn omit_excess(
    curves: &mut Vec<Vec<usize>>,
    panels: &mut Vec<Vec<usize>>,
    copies: usize,
) -> Option<String> {
    let most_panels = (MOST_PANELS / copies).max(1);
    let mut kept = Vec::new();
    for (groups, limit, noun) in [(curves, LOOKS, "curves"), (panels, most_panels, "panels")] {
        if groups.len() > limit {
            kept.push(format!("the first {limit} of {} {noun}", groups.len()));
            groups.truncate(limit);
        }
    }
    (!kept.is_empty()).then(|| kept.join(" and "))
}
