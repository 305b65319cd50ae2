//! What a reader needs to know about a figure.

use sharplaw_core::Origin;

use super::centre::Centre;
use super::layer::{self, Layer};
use super::looks::{Looks, Tagged};
use super::roles::Roles;
use crate::draw::{Panel, Shape};
use crate::grid::Grid;
use crate::view::View;
use crate::{caveats, number};

pub(super) fn of_lines(
    view: &View,
    roles: &Roles,
    looks: &Looks,
    drawn: &[&Tagged],
) -> Vec<String> {
    let grid = view.grid;
    let layers: Vec<&Layer> = looks.layers.iter().collect();
    let titles: Vec<String> = layer::subjects(&layers)
        .into_iter()
        .map(Layer::title)
        .collect();
    let relation = if roles.rows.is_some() {
        "by"
    } else {
        "against"
    };
    let subject = format!(
        "{} {relation} {}",
        titles.join(" and "),
        roles.x_title(grid)
    );
    let mut sentences = opening(view, roles, subject, looks.centre, true);
    let x = grid.columns.symbol(&roles.x);
    if !roles.left_out.is_empty() {
        let sources = grid.source_dimensions();
        let name = |&cell: &usize| grid.describe(cell, &sources);
        let names = Vec::from_iter(roles.left_out.iter().map(name)).join("; ");
        sentences.push(format!("Left out, as they have no {x}: {names}."));
    }
    if let (true, Some(along)) = (roles.x_is_metric, roles.along) {
        let along = grid.columns.title(&along.column);
        sentences.push(format!("Each curve joins its points in order of {along}."));
    }
    let is_drawn = |metric: &usize| drawn.iter().any(|tagged| tagged.metric == Some(*metric));
    let shown: Vec<&Layer> = (0..layers.len())
        .filter(is_drawn)
        .map(|metric| layers[metric])
        .collect();
    sentences.extend(theory(&shown));
    for layer in &shown {
        let metric = &layer.column.name;
        let exact = roles
            .cells
            .iter()
            .filter(|&&cell| grid.cells[cell].is_exact_zero(metric));
        if let count @ 1.. = exact.count() {
            let (cells, title) = (number::counted(count, "cell"), layer.title());
            sentences.push(format!(
                "In {cells}, the {title} is zero up to rounding, and is drawn as 0."
            ));
        }
    }
    if drawn
        .iter()
        .any(|tagged| matches!(tagged.series.shape, Shape::Level(_)))
    {
        sentences.push(format!("A level line is a cell with no finite {x}."));
    }
    if drawn.iter().any(|tagged| tagged.metric.is_none()) {
        sentences.push("Rings are values read off the paper's figure.".to_owned());
    }
    sentences
}

pub(super) fn of_front(
    view: &View,
    roles: &Roles,
    metrics: &[String; 2],
    centre: Centre,
) -> Vec<String> {
    let columns = view.grid.columns;
    let [x, y] = metrics.each_ref().map(|metric| columns.title(metric));
    let [better_x, better_y] = metrics
        .each_ref()
        .map(|metric| match view.is_maximised(metric) {
            true => "higher",
            false => "lower",
        });
    let mut sentences = opening(view, roles, format!("{y} against {x}"), centre, true);
    sentences.push(format!(
        "A cell is on the front if no other in its panel improves on it, with a {better_x} {x} or a \
         {better_y} {y}, at no cost in the other."
    ));
    if roles
        .cells
        .iter()
        .any(|&cell| view.grid.cells[cell].trials() > 1)
    {
        sentences.push("A pale cell within the bars of the front may be as good.".to_owned());
    }
    sentences
}

pub(super) fn of_heatmap(view: &View, roles: &Roles, metric: &str, centre: Centre) -> Vec<String> {
    let names = [metric, &roles.x, roles.y.as_deref().unwrap_or_default()];
    let [metric, x, y] = names.map(|name| view.grid.columns.title(name));
    opening(
        view,
        roles,
        format!("{metric} over {x} and {y}"),
        centre,
        false,
    )
}

/// What is shown, of which experiment, and what its numbers are.
fn opening(
    view: &View,
    roles: &Roles,
    subject: String,
    centre: Centre,
    has_errors: bool,
) -> Vec<String> {
    let grid = view.grid;
    let mut sentences = vec![match grid.describe_common() {
        common if common.is_empty() => sentence(&subject),
        common => sentence(&format!("{subject} ({common})")),
    }];
    let condition = view.spec.condition.iter();
    sentences.extend(condition.map(|condition| format!("Only the cells where {condition}.")));
    let details = grid.describe_details();
    if !details.is_empty() {
        sentences.push(format!("Also fixed: {details}."));
    }
    let sources = grid.describe_sources();
    if !sources.is_empty() {
        sentences.push(format!("For {}.", sources.join("; ")));
    }
    match view.basis {
        Some(basis) => sentences.push(sentence(basis)),
        None => sentences.extend(statistics(grid, roles, centre, has_errors)),
    }
    sentences
}

/// A clause with a capital and a full stop.
pub(super) fn sentence(clause: &str) -> String {
    let mut sentence = format!("{clause}.");
    if let Some(first) = sentence.get_mut(..1) {
        first.make_ascii_uppercase();
    }
    sentence
}

fn theory(shown: &[&Layer]) -> Vec<String> {
    let remarks = [
        (
            Origin::Prediction,
            "The prediction (dashed) is our own, not a result of the paper.",
        ),
        (
            Origin::Rate,
            "A rate (dashed) has no known constant and is drawn with the constant 1: compare its \
             slope, not its height.",
        ),
    ];
    let applies = |(origin, _): &(Origin, _)| shown.iter().any(|l| l.column.origin == *origin);
    let remarks = remarks
        .into_iter()
        .filter(applies)
        .map(|(_, remark)| remark.to_owned());
    let uncredited = shown
        .iter()
        .filter(|l| l.column.theorem.is_some() && l.credit().is_none());
    let uncredited = uncredited.map(|layer| {
        format!(
            "Where {} is named by its formula alone, the cells are not known to meet the conditions \
             of the theorem that it comes from.",
            layer.title()
        )
    });
    remarks.chain(uncredited).collect()
}

fn statistics(grid: &Grid, roles: &Roles, centre: Centre, has_errors: bool) -> Vec<String> {
    let cells = || roles.cells.iter().map(|&cell| &grid.cells[cell]);
    let trials = || cells().map(|cell| cell.trials());
    let (fewest, most) = (trials().filter(|&t| t > 0).min(), trials().max());
    let mut sentences = Vec::new();
    if let Some((fewest, most)) = fewest.zip(most) {
        let count = if fewest == most {
            most.to_string()
        } else {
            format!("{fewest} to {most}")
        };
        let heavy = number::counted(cells().filter(|cell| cell.is_heavy_tailed).count(), "cell");
        let with_errors = |errors| if has_errors { errors } else { "" };
        sentences.push(match centre {
            _ if most == 1 => "One trial, so no error can be shown.".to_owned(),
            Centre::Mean => format!(
                "Means over {count} trials{}.",
                with_errors(", ± 1 standard error")
            ),
            Centre::Median => format!(
                "Medians{} over {count} trials, since S is heavy-tailed in {heavy}.",
                with_errors(" and quartiles")
            ),
        });
    }
    sentences.extend(caveats::test_points(cells()).map(|clause| sentence(&clause)));
    let failed = trials().filter(|&trials| trials == 0).count();
    if failed > 0 {
        let cells = number::counted(failed, "cell");
        sentences.push(format!("Left out: {cells} that failed in every trial."));
    }
    sentences
}

/// A clause for each of some metrics that no cell has, though some cell succeeded.
pub(super) fn absent(grid: &Grid, cells: &[usize], metrics: &[String]) -> Vec<String> {
    let cells = || cells.iter().map(|&cell| &grid.cells[cell]);
    let has_results = cells().any(|cell| cell.trials() > 0);
    let is_absent =
        |metric: &&String| has_results && cells().all(|c| c.statistic(metric).is_none());
    let clause = |metric: &String| {
        let hint = grid
            .columns
            .get(metric)
            .and_then(|column| column.when_empty);
        let hint = hint.map(|hint| format!(": {hint}")).unwrap_or_default();
        format!("no cell here has a value of {metric}{hint}")
    };
    metrics.iter().filter(is_absent).map(clause).collect()
}

pub(super) fn out_of_range(panels: &[Panel]) -> Option<String> {
    let count: usize = panels.iter().map(Panel::points_out_of_range).sum();
    (count > 0).then(|| {
        format!(
            "Beyond the axes' ranges: {}.",
            number::counted(count, "point")
        )
    })
}
