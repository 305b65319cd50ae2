//! What the numbers show, in sentences that claim no more than the error bars allow.

mod checks;
mod trend;

use crate::fit::CONFIDENCE;
use crate::grid::{Dimension, Grid};
use crate::interval::{Student, contrast};
use crate::{CellSummary, Published, Statistic, number};

/// More sentences of one kind than this go unread.
const SENTENCE_LIMIT: usize = 12;

/// One result.
#[derive(Debug)]
pub(crate) struct Finding {
    /// The cells that it is about.
    pub subject: String,
    pub text: String,
}

pub(crate) fn all(grid: &Grid, published: &[Published]) -> Vec<Finding> {
    let metric = grid.columns.metric("sensitivity");
    let Some(metric) = metric.filter(|_| grid.has("sensitivity")) else {
        let subject = "No results".to_owned();
        let text = "No cell gave a value of S.".to_owned();
        return vec![Finding { subject, text }];
    };
    let (mut cells, swept) = grid.relevant_to(&["sensitivity"]);
    cells.retain(|&cell| grid.cells[cell].statistics[metric].is_some());
    let along = grid.main_axis(&swept);
    let mut others = swept.clone();
    others.retain(|other| Some(*other) != along);
    let mut findings = Vec::from_iter(extremes(grid, &cells, &swept, metric));

    // Of many curves, those at the last level of each number stand for the rest.
    let all_curves = grid.group(&cells, &others);
    let mut curves: Vec<&Vec<usize>> = all_curves.iter().collect();
    for other in others.iter().rev().filter(|other| other.is_numeric) {
        if curves.len() > SENTENCE_LIMIT {
            let level = |curve: &&Vec<usize>| other.of_cell[curve[0]];
            let last = curves.iter().map(level).max();
            curves.retain(|c| Some(level(c)) == last || other.level(c[0]).is_empty());
        }
    }
    curves.truncate(SENTENCE_LIMIT);
    let named = with_model_and_activation(grid, &others);
    findings.extend(curves.iter().map(|curve| {
        let cells: Vec<&CellSummary> = curve.iter().map(|&cell| &grid.cells[cell]).collect();
        Finding {
            subject: grid.describe(curve[0], &named),
            text: trend::describe(&cells, along.map(|along| along.column.as_str()), metric),
        }
    }));
    if curves.len() < all_curves.len() {
        findings.push(Finding {
            subject: format!("{} more", all_curves.len() - curves.len()),
            text: "These are left to the figures and the table.".to_owned(),
        });
    }
    findings.extend(checks::prediction(grid, &cells, &swept));
    findings.extend(checks::publication(grid, published, &swept));
    findings.extend(checks::interpolation(grid));
    findings
}

/// These name a curve even where they do not vary.
fn with_model_and_activation<'g>(grid: &'g Grid, rest: &[&'g Dimension]) -> Vec<&'g Dimension> {
    let first = ["model", "activation"].map(|column| grid.dimension(column));
    let mut named: Vec<&Dimension> = first.into_iter().flatten().collect();
    let is_new = |dimension: &&&Dimension| !first.contains(&Some(**dimension));
    named.extend(rest.iter().filter(is_new));
    named
}

/// Compares the least and the most sensitive model or activation, at the largest sizes.
fn extremes(grid: &Grid, cells: &[usize], swept: &[&Dimension], metric: usize) -> Option<Finding> {
    let (numbers, words): (Vec<&Dimension>, Vec<_>) = swept.iter().partition(|d| d.is_numeric);
    let mut rivals = grid.group(cells, &numbers).into_iter();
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
        subject: match grid.describe(low, &numbers) {
            sizes if sizes.is_empty() => "Compared".to_owned(),
            sizes => format!("Compared at {sizes}"),
        },
        text: format!("S is lowest for {least} and highest for {most}. {verdict}"),
    })
}

/// How a metric differs between two cells, trial by trial.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Change {
    Rise,
    Fall,
    Unclear,
    /// Fewer than two trials have both cells.
    Untested,
}

impl Change {
    /// `comparisons` is how many this one was picked from (Bonferroni's correction).
    fn between(from: &CellSummary, to: &CellSummary, metric: usize, comparisons: usize) -> Self {
        let mut student = Student::new(1.0 - (1.0 - CONFIDENCE) / comparisons as f64);
        let difference = contrast(&[(-1.0, from), (1.0, to)], metric, |x| x);
        // Equal cells can differ steadily in their last digits.
        let rounding = 1e-5 * from.statistics[metric].map_or(0.0, |s| s.mean.abs());
        match difference.and_then(|difference| student.interval(difference)) {
            None => Self::Untested,
            Some((low, _)) if low > rounding => Self::Rise,
            Some((_, high)) if high < -rounding => Self::Fall,
            Some(_) => Self::Unclear,
        }
    }
}

fn estimate(statistic: Statistic) -> String {
    let text = number::with_error(statistic);
    let parts: Vec<String> = text.split(' ').map(number::typeset).collect();
    parts.join("\u{a0}")
}

/// The numbers without which a low S means little.
fn beside_s(cell: &CellSummary) -> Option<String> {
    let named = [
        ("a test error", "test_mse"),
        ("an output rms", "output_rms"),
    ];
    let part = |(name, metric)| Some(format!("{name} of {}", estimate(cell.statistic(metric)?)));
    let parts: Vec<String> = named.into_iter().filter_map(part).collect();
    (!parts.is_empty()).then(|| parts.join(" and "))
}
