//! What a reader needs to know about a figure.

use sharplaw_core::Origin;

use super::layer::{self, Layer};
use super::looks::Tagged;
use super::roles::Roles;
use crate::draw::Shape;
use crate::grid::Grid;
use crate::number;

pub(super) fn sentences(
    grid: &Grid,
    roles: &Roles,
    layers: &[Layer],
    drawn: &[&Tagged],
) -> Vec<String> {
    let is_drawn = |metric: &usize| drawn.iter().any(|tagged| tagged.metric == Some(*metric));
    let (shown, absent): (Vec<usize>, Vec<usize>) = (0..layers.len()).partition(is_drawn);
    let mut sentences = vec![subject(grid, roles, layers)];
    sentences.extend(settings(grid));
    sentences.extend(statistics(grid, roles));
    if !roles.left_out.is_empty() {
        let sources = grid.source_dimensions();
        let name = |&cell: &usize| grid.describe(cell, &sources);
        let names: Vec<String> = roles.left_out.iter().map(name).collect();
        let x = grid.columns.symbol(&roles.x);
        sentences.push(format!(
            "Left out, as they have no {x}: {}.",
            names.join("; ")
        ));
    }
    if let (true, Some(along)) = (roles.x_is_metric, roles.along) {
        let along = grid.columns.title(&along.column);
        sentences.push(format!("Each curve joins its points in order of {along}."));
    }
    for (origin, text) in [
        (
            Origin::Prediction,
            "The prediction (dashed) is our heuristic for the root mean square of S, not a \
             result of the paper.",
        ),
        (
            Origin::Rate,
            "A rate (dashed) has no known constant and is drawn with the constant 1: compare \
             its slope, not its height.",
        ),
    ] {
        if shown
            .iter()
            .any(|&metric| layers[metric].column.origin == origin)
        {
            sentences.push(text.to_owned());
        }
    }
    for layer in shown.iter().map(|&metric| &layers[metric]) {
        if layer.column.theorem.is_some() && layer.credit().is_none() {
            let title = layer.title();
            sentences.push(format!(
                "Where {title} is named by its formula alone, the cells are not known to meet \
                 the conditions of the theorem that it comes from."
            ));
        }
    }
    if drawn
        .iter()
        .any(|tagged| matches!(tagged.series.shape, Shape::Level(_)))
    {
        let x = grid.columns.symbol(&roles.x);
        sentences.push(format!("A level line is a cell with no finite {x}."));
    }
    if drawn.iter().any(|tagged| tagged.metric.is_none()) {
        sentences.push("Rings are values read off the paper's figure.".to_owned());
    }
    for metric in absent {
        sentences.push(format!(
            "No cell here has a value of {}.",
            layers[metric].column.name
        ));
    }
    sentences
}

/// What the heading and the legend leave out.
fn settings(grid: &Grid) -> Vec<String> {
    let mut sentences = Vec::new();
    let details = grid.describe_details();
    if !details.is_empty() {
        sentences.push(format!("Throughout, {details}."));
    }
    let sources = grid.describe_sources();
    if !sources.is_empty() {
        sentences.push(format!("For {}.", sources.join("; ")));
    }
    sentences
}

fn subject(grid: &Grid, roles: &Roles, layers: &[Layer]) -> String {
    let titles: Vec<String> = layer::subjects(layers)
        .into_iter()
        .map(Layer::title)
        .collect();
    let mut subject = titles.join(" and ");
    if let Some(first) = subject.get_mut(..1) {
        first.make_ascii_uppercase();
    }
    let relation = if roles.rows.is_some() {
        "by"
    } else {
        "against"
    };
    let x = roles.x_title(grid);
    match grid.describe_common() {
        common if common.is_empty() => format!("{subject} {relation} {x}."),
        common => format!("{subject} {relation} {x} ({common})."),
    }
}

fn statistics(grid: &Grid, roles: &Roles) -> Vec<String> {
    let trials = || roles.cells.iter().map(|&cell| grid.cells[cell].trials());
    let (fewest, most) = (trials().filter(|&t| t > 0).min(), trials().max());
    let mut sentences = Vec::from_iter(fewest.zip(most).map(|range| match range {
        (_, 1) => "One trial, so no error can be shown.".to_owned(),
        (a, b) if a == b => format!("Means over {a} trials, ± 1 standard error."),
        (a, b) => format!("Means over {a} to {b} trials, ± 1 standard error."),
    }));
    let failed = trials().filter(|&trials| trials == 0).count();
    if failed > 0 {
        let cells = number::counted(failed, "cell");
        sentences.push(format!("Left out: {cells} that failed in every trial."));
    }
    sentences
}
