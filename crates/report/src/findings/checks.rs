//! Findings about the run as a whole.

use sharplaw_core::Column;

use super::finding::{Finding, Metric, with_model_and_activation};
use crate::grid::{Dimension, Grid};
use crate::view::View;
use crate::{CellSummary, Published, names, number};

/// The normal quantile of a 95% interval.
const Z: f64 = 1.96;

/// Outputs below this share of the root test error amount to f ≈ 0.
const SMALL_OUTPUT: f64 = 0.25;

/// A model that has learnt nothing is insensitive too.
pub(super) fn small_outputs(grid: &Grid, cells: &[usize]) -> Option<Finding> {
    let is_small = |&cell: &usize| {
        let mean = |metric| grid.cells[cell].statistic(metric).map(|s| s.mean);
        let means = mean("output_rms").zip(mean("test_mse"));
        means.is_some_and(|(output, error)| output < SMALL_OUTPUT * error.sqrt())
    };
    let small: Vec<usize> = cells.iter().copied().filter(is_small).collect();
    let named = with_model_and_activation(grid, &grid.source_dimensions());
    let groups = grid.group(&small, &named);
    let names: Vec<String> = groups
        .iter()
        .map(|group| grid.describe(group[0], &named))
        .collect();
    (!small.is_empty()).then(|| Finding {
        subject: "Small outputs".to_owned(),
        text: format!(
            "In {} ({}) the outputs are small beside the test error, so a low S there may only \
             mean that f is near zero.",
            number::counted(small.len(), "cell"),
            names::abridged(&names.join("; "), 200),
        ),
    })
}

/// Each prediction against what it predicts.
pub(super) fn predictions(grid: &Grid, cells: &[usize], swept: &[&Dimension]) -> Vec<Finding> {
    let finding = |prediction: &Column| {
        let target = prediction.beside.filter(|_| prediction.predicts)?;
        let gap = |&index: &usize| {
            let cell = &grid.cells[index];
            let predicted = pooled(cell, &prediction.name, target)?;
            Some((index, predicted / pooled(cell, target, target)? - 1.0))
        };
        let gaps = describe_gaps(grid, cells.iter().filter_map(gap), swept)?;
        let title = grid.columns.title(target);
        let text = format!(
            "Our prediction, which is no theorem, differs from the measured {title} by {gaps}."
        );
        Some(Finding::new("Prediction", text))
    };
    grid.columns.metrics.iter().filter_map(finding).collect()
}

/// A metric over all trials, pooled as `target` is over test points: a root mean square, or a mean.
fn pooled(cell: &CellSummary, metric: &str, target: &str) -> Option<f64> {
    let statistic = cell
        .statistic(metric)
        .filter(|_| !cell.is_rounding(target))?;
    if !target.ends_with("_rms") {
        return Some(statistic.mean);
    }
    let samples = cell.samples(cell.columns.metric(metric)?);
    let norm = samples.fold(0.0, |sum, (_, value)| value.hypot(sum));
    Some(norm / (statistic.count as f64).sqrt())
}

pub(super) fn publication(
    grid: &Grid,
    published: &[Published],
    swept: &[&Dimension],
) -> Option<Finding> {
    let gap = |(index, cell): (usize, &CellSummary)| {
        let published = Published::at(published, cell)?;
        Some((index, cell.statistic("sensitivity")?.mean / published - 1.0))
    };
    let gaps = describe_gaps(grid, grid.cells.iter().enumerate().filter_map(gap), swept)?;
    Some(Finding {
        subject: "Published values".to_owned(),
        text: format!(
            "The measured S differs from the paper's by {gaps}. The paper's values were read off \
             its figures, and have sampling error of their own."
        ),
    })
}

fn describe_gaps(
    grid: &Grid,
    gaps: impl Iterator<Item = (usize, f64)>,
    swept: &[&Dimension],
) -> Option<String> {
    let gaps = gaps.filter(|(_, gap)| gap.is_finite());
    let mut gaps: Vec<(usize, f64)> = gaps.map(|(cell, gap)| (cell, 100.0 * gap.abs())).collect();
    gaps.sort_by(|a, b| a.1.total_cmp(&b.1));
    let (count, &(worst_cell, worst)) = (gaps.len(), gaps.last()?);
    if count == 1 {
        return Some(format!("{worst:.1}%"));
    }
    let median = (gaps[(count - 1) / 2].1 + gaps[count / 2].1) / 2.0;
    let place = grid.describe(worst_cell, swept);
    Some(format!(
        "a median of {median:.1}% over {count} cells, and by {worst:.1}% at most ({place})"
    ))
}

/// The theorems are about models that fit their data exactly.
pub(super) fn interpolation(grid: &Grid) -> Option<Finding> {
    let error = |cell: &CellSummary| cell.statistic("train_mse").map_or(0.0, |s| s.mean);
    let is_inexact = |cell: &&CellSummary| error(cell) > 0.0 && !cell.is_rounding("train_mse");
    let inexact: Vec<&CellSummary> = grid.cells.iter().filter(is_inexact).collect();
    let worst = inexact.iter().map(|cell| error(cell)).reduce(f64::max)?;
    let has_ridge = |cell: &&&CellSummary| cell.key("ridge").number() > Some(0.0);
    let ridges = match inexact.iter().filter(has_ridge).count() {
        0 => String::new(),
        count if count == inexact.len() => " Each has a ridge.".to_owned(),
        1 => " One of those has a ridge.".to_owned(),
        count => format!(" Of those, {count} have a ridge."),
    };
    Some(Finding {
        subject: "Training error".to_owned(),
        text: format!(
            "In {} of {} the model does not fit its training data exactly (mean squared error up \
             to {}).{ridges}",
            inexact.len(),
            number::counted(grid.cells.len(), "cell"),
            number::typeset(&number::rounded(worst, 2)),
        ),
    })
}

/// Says so if a metric, or all that its formula measures, is only rounding error in every cell.
pub(super) fn only_rounding(view: &View, metric: &Metric, cells: &[usize]) -> Option<Finding> {
    let measured = view.measured_in(&metric.column.name);
    let measured = measured.unwrap_or(std::slice::from_ref(metric.column));
    let is_rounding = |column: &Column| {
        cells
            .iter()
            .all(|&cell| view.grid.cells[cell].is_rounding(&column.name))
    };
    (!cells.is_empty() && measured.iter().all(is_rounding)).then(|| {
        let title = &measured[0].title;
        let text = format!("The {title} is zero up to rounding in every cell.");
        Finding::new("Rounding", text)
    })
}

/// Where ± says less than it seems to.
pub(crate) fn error_bars(grid: &Grid) -> Vec<Finding> {
    heavy_tails(grid)
        .into_iter()
        .chain(fixed_test_points(grid))
        .collect()
}

fn heavy_tails(grid: &Grid) -> Option<Finding> {
    let mut heavy = grid.all_cells();
    heavy.retain(|&cell| grid.cells[cell].is_heavy_tailed);
    let example = grid.describe_cell(*heavy.first()?, &grid.swept());
    let text = format!(
        "In {} ({}{example}), S is heavy-tailed over the trials, as happens near k = n without a \
         ridge. There, mean ± standard error is no confidence interval: use the median and the \
         quartiles in summary.csv, as the figures and findings do.",
        number::counted(heavy.len(), "cell"),
        if heavy.len() > 1 { "such as " } else { "" },
    );
    Some(Finding::new("Heavy tails", text))
}

/// The fewest test points that trials share, and what they leave open of an accuracy.
fn fixed_test_points(grid: &Grid) -> Option<Finding> {
    let count = |cell: &CellSummary| cell.key("test_points").number().unwrap_or(0.0);
    let fixed = grid
        .cells
        .iter()
        .filter(|cell| cell.has_same_test_points() == Some(true) && cell.trials() > 1);
    let cell = fixed.min_by(|a, b| count(a).total_cmp(&count(b)))?;
    let mut text = format!(
        "Every trial on {} is measured on the same {}, so ± leaves out their sampling.",
        cell.key(names::DATA),
        number::counted(count(cell) as usize, "test point"),
    );
    if let Some(accuracy) = cell.statistic("test_accuracy") {
        let (low, high) = wilson(accuracy.mean, count(cell));
        text += &format!(
            " On that many, an accuracy of {:.3} has the 95% interval {low:.3} to {high:.3}.",
            accuracy.mean
        );
    }
    Some(Finding::new("Test points", text))
}

/// Wilson's interval for a share among so many points.
fn wilson(share: f64, points: f64) -> (f64, f64) {
    let prior = Z * Z / points;
    let centre = share + prior / 2.0;
    let half = (prior * share * (1.0 - share) + prior * prior / 4.0).sqrt();
    (
        (centre - half) / (1.0 + prior),
        (centre + half) / (1.0 + prior),
    )
}
