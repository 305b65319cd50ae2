//! Findings about the run as a whole.

use super::finding::{Finding, with_model_and_activation};
use crate::fit::EXACT_FIT;
use crate::grid::{Dimension, Grid};
use crate::{CellSummary, Published, names, number};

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

/// The heuristic against the root mean square of S, over test points and trials.
pub(super) fn prediction(grid: &Grid, cells: &[usize], swept: &[&Dimension]) -> Option<Finding> {
    let metric = grid.columns.metric("sensitivity_rms")?;
    let gap = |&index: &usize| {
        let cell = &grid.cells[index];
        let predicted = cell.statistic("predicted")?.mean;
        let norm = cell.samples(metric).fold(0.0, |sum, (_, s)| s.hypot(sum));
        let measured = norm / (cell.statistics[metric]?.count as f64).sqrt();
        Some((index, predicted / measured - 1.0))
    };
    let gaps = describe_gaps(grid, cells.iter().filter_map(gap), swept)?;
    Some(Finding {
        subject: "Prediction".to_owned(),
        text: format!(
            "Our closed form, a heuristic and not a theorem, differs from the measured root mean \
             square of S by {gaps}."
        ),
    })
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
    let errors = grid.cells.iter().filter_map(|c| c.statistic("train_mse"));
    let inexact: Vec<f64> = errors.map(|s| s.mean).filter(|&e| e >= EXACT_FIT).collect();
    let worst = inexact.iter().copied().reduce(f64::max)?;
    Some(Finding {
        subject: "Training error".to_owned(),
        text: format!(
            "In {} of {} the model does not fit its training data exactly (mean squared error up \
             to {}).",
            inexact.len(),
            number::counted(grid.cells.len(), "cell"),
            number::typeset(&number::rounded(worst, 2)),
        ),
    })
}
