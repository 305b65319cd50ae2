//! A finding, and the phrases that findings share.

use crate::grid::{Dimension, Grid};
use crate::{CellSummary, Statistic, number};

/// The keys that say what is fitted, and not to which data.
pub(super) const CONTENDERS: [&str; 2] = ["model", "activation"];

/// One result.
#[derive(Debug, PartialEq)]
pub(crate) struct Finding {
    /// The cells that it is about.
    pub subject: String,
    pub text: String,
}

/// These name a curve even where they do not vary.
pub(super) fn with_model_and_activation<'g>(
    grid: &'g Grid,
    rest: &[&'g Dimension],
) -> Vec<&'g Dimension> {
    let first = CONTENDERS.map(|column| grid.dimension(column));
    let mut named: Vec<&Dimension> = first.into_iter().flatten().collect();
    let is_new = |dimension: &&&Dimension| !first.contains(&Some(**dimension));
    named.extend(rest.iter().filter(is_new));
    named
}

pub(super) fn estimate(statistic: Statistic) -> String {
    let text = number::with_error(statistic);
    let parts: Vec<String> = text.split(' ').map(number::typeset).collect();
    parts.join("\u{a0}")
}

/// The numbers without which a low S means little.
pub(super) fn beside_s(cell: &CellSummary) -> Option<String> {
    let named = [
        ("a test error", "test_mse"),
        ("an output rms", "output_rms"),
    ];
    let part = |(name, metric)| Some(format!("{name} of {}", estimate(cell.statistic(metric)?)));
    let parts: Vec<String> = named.into_iter().filter_map(part).collect();
    (!parts.is_empty()).then(|| parts.join(" and "))
}
