//! Which cell is best.

use super::finding::{Finding, Metric};
use crate::grid::{Dimension, Grid};
use crate::interval::ALPHA;

const MOST_SOURCES: usize = 4;

/// The best cell of each source, under the strongest attack that parts them. A metric of which neither more nor
/// less is better gets its lowest.
pub(super) fn cells(
    grid: &Grid,
    cells: &[usize],
    swept: &[&Dimension],
    metric: &Metric,
) -> Vec<Finding> {
    let is_measure = |dimension: &Dimension| {
        let column = grid.columns.get(&dimension.column);
        column.is_some_and(|column| column.measure_only)
    };
    let measures: Vec<&Dimension> = swept.iter().copied().filter(|d| is_measure(d)).collect();
    let (mut held, mut free): (Vec<&Dimension>, Vec<&Dimension>) =
        swept.iter().partition(|d| d.is_source() || is_measure(d));
    let mut sources = grid.group(cells, &grid.source_dimensions());
    // With nothing else to compare, the sources are compared.
    if free.is_empty() {
        sources = vec![cells.to_vec()];
        free = held
            .extract_if(.., |dimension| dimension.is_source())
            .collect();
    }
    let of_source = |cells: &Vec<usize>| {
        let value = |cell: usize| metric.value(&grid.cells[cell]);
        let differ =
            |rivals: &Vec<usize>| rivals.iter().any(|&cell| value(cell) != value(rivals[0]));
        let rivals = grid.group(cells, &measures).into_iter().rfind(differ)?;
        best(grid, rivals, &held, &free, metric)
    };
    sources
        .iter()
        .filter_map(of_source)
        .take(MOST_SOURCES)
        .collect()
}

fn best(
    grid: &Grid,
    mut rivals: Vec<usize>,
    held: &[&Dimension],
    free: &[&Dimension],
    metric: &Metric,
) -> Option<Finding> {
    let is_maximised = metric.is_maximised;
    let cost = |cell: &usize| {
        let value = metric.value(&grid.cells[*cell]).unwrap_or(0.0);
        if is_maximised { -value } else { value }
    };
    rivals.sort_by(|a, b| cost(a).total_cmp(&cost(b)));
    let [first, second, ..] = rivals[..] else {
        return None;
    };
    let pair = [&grid.cells[first], &grid.cells[second]];
    let (high, low) = if is_maximised { (0, 1) } else { (1, 0) };
    // A two-sided test against the runner-up needs no correction for the cells behind it.
    let is_clear = metric
        .paired(&pair)
        .and_then(|paired| paired.is_above(high, low, ALPHA));
    let verdict = match is_clear {
        Some(true) => "trial by trial, the gap is larger than scatter explains",
        Some(false) => "the trials cannot tell the two apart",
        None => "one trial cannot show whether they differ",
    };
    let extreme = if is_maximised { "highest" } else { "lowest" };
    let context = metric.context(pair[0]).map(|text| format!(", with {text}"));
    let text = format!(
        "{} is {extreme} for {}: {}{}. Next is {}, at {}; {verdict}.",
        metric.subject(),
        grid.describe(first, free),
        metric.estimate(pair[0]),
        context.unwrap_or_default(),
        grid.describe(second, free),
        metric.estimate(pair[1]),
    );
    let has_best = matches!(metric.column.quantity, Some(quantity) if quantity != "eigenvalue" && quantity != "norm");
    let subject = match (has_best, is_maximised) {
        (true, _) => "Best cell",
        (false, true) => "Highest cell",
        (false, false) => "Lowest cell",
    };
    Some(match grid.describe(first, held) {
        held if held.is_empty() => Finding::new(subject, text),
        held => Finding::new(format!("{subject} at {held}"), text),
    })
}
