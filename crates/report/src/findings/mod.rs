//! What the numbers show, in sentences that claim no more than the error bars allow.

mod checks;
mod finding;
mod trend;

use std::collections::HashMap;

use sharplaw_core::{Origin, PlotSpec};

use crate::Published;
use crate::grid::{Dimension, Grid};
use crate::interval::Change;
use crate::plot::Roles;
use finding::{CONTENDERS, Finding, beside_s, estimate, with_model_and_activation};

// More sentences of one kind than these go unread.
const MOST_CURVES_OF_S: usize = 9;
const MOST_OTHER_CURVES: usize = 4;
const MOST_COMPARISONS: usize = 4;

/// S over the test points: a figure of any of these is a figure of S.
const FORMS_OF_S: [&str; 3] = ["sensitivity", "sensitivity_max", "sensitivity_rms"];

pub(crate) fn all(grid: &Grid, plots: &[PlotSpec], published: &[Published]) -> Vec<Finding> {
    let metric = grid.columns.metric("sensitivity");
    let Some(metric) = metric.filter(|_| grid.has("sensitivity")) else {
        let subject = "No results".to_owned();
        let text = "No cell gave a value of S.".to_owned();
        return vec![Finding { subject, text }];
    };
    let (mut cells, swept) = grid.relevant_to(&["sensitivity"], &[]);
    cells.retain(|&cell| grid.cells[cell].statistics[metric].is_some());
    let mut findings = comparisons(grid, &cells, &swept, metric);

    // S is described along the axis that it is drawn against, and then what else is drawn.
    let is_of_s = |plot: &&PlotSpec| FORMS_OF_S.contains(&plot.metrics()[0].as_str());
    let main_plot = plots.iter().find(is_of_s).cloned().unwrap_or_default();
    findings.extend(trends(grid, &main_plot, "sensitivity", MOST_CURVES_OF_S));
    // Sources can sweep different things, and each figure then has curves of its own.
    let has_sources = grid.sources.len() > 1;
    for plot in plots.iter().filter(is_of_s).skip(1).filter(|_| has_sources) {
        let mut more = trends(grid, plot, "sensitivity", MOST_OTHER_CURVES);
        more.retain(|finding| !findings.contains(finding));
        findings.extend(more);
    }
    let mut described = Vec::new();
    for plot in plots.iter().filter(|plot| !is_of_s(plot)) {
        let metric = &plot.y[0];
        let origin = grid.columns.get(metric).map(|column| column.origin);
        if origin == Some(Origin::Measured) && !described.contains(&metric) {
            described.push(metric);
            findings.extend(trends(grid, plot, metric, MOST_OTHER_CURVES));
        }
    }
    findings.extend(checks::small_outputs(grid, &cells));
    findings.extend(checks::prediction(grid, &cells, &swept));
    findings.extend(checks::publication(grid, published, &swept));
    findings.extend(checks::interpolation(grid));
    findings
}

/// A finding for each of a plot's curves, up to a limit.
fn trends(grid: &Grid, plot: &PlotSpec, metric: &str, limit: usize) -> Vec<Finding> {
    let Some(place) = grid.columns.metric(metric) else {
        return Vec::new();
    };
    let grid = &*grid.for_plot(plot);
    let mut roles = Roles::assign(grid, plot, &[metric.to_owned()]);
    roles
        .cells
        .retain(|&cell| grid.cells[cell].statistics[place].is_some());
    let along = roles.along.filter(|_| roles.rows.is_none());
    let along = along.map(|along| {
        if roles.x_is_metric {
            &along.column
        } else {
            &roles.x
        }
    });
    let mut others = [roles.by, roles.panels, Vec::from_iter(roles.rows)].concat();
    others.sort_by_key(|other| grid.columns.key(&other.column));

    // Of many curves, those at a source's last level of each number stand for the rest.
    let mut curves = grid.group(&roles.cells, &others);
    let count = curves.len();
    let sources = grid.source_dimensions();
    let source = |curve: &[usize]| grid.describe(curve[0], &sources);
    for other in others.iter().rev().filter(|other| other.is_numeric) {
        if curves.len() > limit {
            let mut last = HashMap::new();
            for curve in &curves {
                let level = last.entry(source(curve)).or_insert(0);
                *level = other.of_cell[curve[0]].max(*level);
            }
            curves.retain(|c| {
                other.of_cell[c[0]] == last[&source(c)] || other.level(c[0]).is_empty()
            });
        }
    }
    curves.truncate(limit);
    let named = with_model_and_activation(grid, &others);
    let finding = |curve: &Vec<usize>| {
        let cells = curve.iter().map(|&cell| &grid.cells[cell]).collect();
        Finding {
            subject: grid.describe(curve[0], &named),
            text: trend::describe(
                grid.columns,
                cells,
                along.map(String::as_str),
                place,
                metric,
            ),
        }
    };
    let rest = (curves.len() < count).then(|| Finding {
        subject: format!("{} more", count - curves.len()),
        text: "These are left to the figures and the table.".to_owned(),
    });
    curves.iter().map(finding).chain(rest).collect()
}

/// Compares models and activations on each source. If there is only one, compares the data.
fn comparisons(grid: &Grid, cells: &[usize], swept: &[&Dimension], metric: usize) -> Vec<Finding> {
    let is_contender = |dimension: &Dimension| CONTENDERS.contains(&dimension.column.as_str());
    if !swept.iter().any(|dimension| is_contender(dimension)) {
        return Vec::from_iter(extremes(grid, cells, swept, |d| !d.is_numeric, metric));
    }
    let sources = grid.group(cells, &grid.source_dimensions());
    let compare = |cells: &Vec<usize>| extremes(grid, cells, swept, is_contender, metric);
    sources
        .iter()
        .filter_map(compare)
        .take(MOST_COMPARISONS)
        .collect()
}

/// The least and the most sensitive of the cells that differ only in what `is_compared`, at the
/// largest sizes.
fn extremes(
    grid: &Grid,
    cells: &[usize],
    swept: &[&Dimension],
    is_compared: impl Fn(&Dimension) -> bool,
    metric: usize,
) -> Option<Finding> {
    let (words, fixed): (Vec<&Dimension>, Vec<_>) = swept.iter().partition(|d| is_compared(d));
    let mut rivals = grid.group(cells, &fixed).into_iter();
    let rivals = rivals.rfind(|rivals| rivals.len() >= 2)?;
    let mean = |cell: &usize| grid.cells[*cell].statistics[metric].map_or(0.0, |s| s.mean);
    let low = *rivals.iter().min_by(|a, b| mean(a).total_cmp(&mean(b)))?;
    let high = *rivals.iter().max_by(|a, b| mean(a).total_cmp(&mean(b)))?;
    // Any pair could have been the extreme one, so the confidence is shared among all pairs.
    let pairs = rivals.len() * (rivals.len() - 1) / 2;
    let verdict = match Change::between(&grid.cells[low], &grid.cells[high], metric, pairs) {
        Change::Rise => "The gap is larger than the trials' scatter explains.",
        Change::Untested => "One trial cannot show whether they differ.",
        _ => "The trials cannot tell them apart.",
    };
    let describe = |cell: usize| {
        let (name, cell) = (grid.describe(cell, &words), &grid.cells[cell]);
        let s = cell.statistics[metric].map(estimate).unwrap_or_default();
        let beside = beside_s(cell).map(|text| format!(", with {text}"));
        format!("{name} (S = {s}{})", beside.unwrap_or_default())
    };
    let (least, most) = (describe(low), describe(high));
    Some(Finding {
        subject: match grid.describe(low, &fixed) {
            sizes if sizes.is_empty() => "Compared".to_owned(),
            sizes => format!("Compared at {sizes}"),
        },
        text: format!("S is lowest for {least} and highest for {most}. {verdict}"),
    })
}
