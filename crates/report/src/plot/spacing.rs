//! Chooses between a linear and a logarithmic axis.

use sharplaw_core::Column;

use crate::draw::{Estimate, Spacing};
use crate::names;

/// An axis's spacing, and what the reader should know of it.
pub(super) struct Choice {
    pub spacing: Spacing,
    pub remark: Option<String>,
}

/// The ratio of the largest value to the smallest, among the positive ones.
fn ratio(values: &[Estimate]) -> f64 {
    let positive = || values.iter().map(|v| v.value).filter(|&x| x > 0.0);
    positive().fold(0.0, f64::max) / positive().fold(f64::INFINITY, f64::min)
}

/// Power laws in a size are straight on logarithmic axes. Any other setting is drawn as it was
/// swept: in equal steps, or in equal ratios.
pub(super) fn suits_setting(column: &str, values: &[Estimate]) -> bool {
    if names::is_size(column) {
        return ratio(values) >= 4.0;
    }
    let mut sorted: Vec<f64> = values.iter().map(|v| v.value).collect();
    sorted.sort_by(f64::total_cmp);
    sorted.dedup();
    ratio(values) >= 10.0 && sorted[(sorted.len() - 1) / 2] < 0.25 * sorted[sorted.len() - 1]
}

pub(super) fn suits_metric(
    column: Option<&Column>,
    values: &[Estimate],
    is_against_log: bool,
) -> bool {
    let is_share = column.is_some_and(|column| column.quantity == Some("accuracy"));
    !is_share && ratio(values) >= if is_against_log { 3.0 } else { 20.0 }
}

/// Logarithmic if that is asked for, or suits when nothing is asked, and the values allow it.
pub(super) fn choose(title: &str, values: &[Estimate], asked: Option<bool>, suits: bool) -> Choice {
    let any = |holds: fn(f64) -> bool| values.iter().any(|v| holds(v.value));
    let obstacle = if any(|x| x < 0.0) {
        Some("negative values")
    } else if !values.is_empty() && !any(|x| x > 0.0) {
        Some("only zeros")
    } else {
        None
    };
    let is_log = asked.unwrap_or(suits) && obstacle.is_none();
    let remark = match obstacle {
        Some(obstacle) if asked == Some(true) => Some(format!(
            "The axis of {title} is linear, since it has {obstacle}."
        )),
        _ if is_log && any(|x| x == 0.0) => Some(format!(
            "A dotted line sets zero apart on the logarithmic axis of {title}."
        )),
        _ => None,
    };
    let spacing = if is_log {
        Spacing::Log
    } else {
        Spacing::Linear
    };
    Choice { spacing, remark }
}
