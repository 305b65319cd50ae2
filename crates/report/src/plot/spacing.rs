//! Chooses between a linear and a logarithmic axis.

use sharplaw_core::{Axis, Column, PlotSpec};

use crate::draw::{Estimate, Guide, Spacing};
use crate::names;
use crate::spec::maths;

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
    is_skewed(values) || ratio(values) >= 4.0 && is_in_ratios(values)
}

fn distinct(values: &[Estimate]) -> Vec<f64> {
    let mut sorted: Vec<f64> = values.iter().map(|v| v.value).collect();
    sorted.sort_by(f64::total_cmp);
    sorted.dedup();
    sorted
}

/// Whether values are positive, and a logarithmic axis would spread them clearly more evenly.
fn is_in_ratios(values: &[Estimate]) -> bool {
    let widest_gap = |places: &[f64]| {
        let gaps = places.windows(2).map(|pair| pair[1] - pair[0]);
        gaps.fold(0.0, f64::max) / (places[places.len() - 1] - places[0])
    };
    let sorted = distinct(values);
    let logarithms: Vec<f64> = sorted.iter().map(|x| x.ln()).collect();
    sorted[0] > 0.0 && widest_gap(&logarithms) < 0.8 * widest_gap(&sorted)
}

/// Whether most values would crowd the start of a linear axis.
fn is_skewed(values: &[Estimate]) -> bool {
    let sorted = distinct(values);
    ratio(values) >= 10.0 && sorted[(sorted.len() - 1) / 2] < 0.25 * sorted[sorted.len() - 1]
}

/// For a metric that is drawn against another.
pub(super) fn suits_cloud(column: Option<&Column>, values: &[Estimate]) -> bool {
    suits_metric(column, values, is_skewed(values))
}

pub(super) fn suits_metric(
    column: Option<&Column>,
    values: &[Estimate],
    is_against_log: bool,
) -> bool {
    let is_share = column.is_some_and(|column| column.is_accuracy());
    !is_share && ratio(values) >= if is_against_log { 3.0 } else { 20.0 }
}

/// An axis with the plot's own label and range, where it gives them. It is logarithmic if that is
/// asked for, or `suits` when nothing is asked, and the values allow it.
pub(super) fn guide(
    spec: &PlotSpec,
    axis: Axis,
    title: String,
    values: &[Estimate],
    suits: bool,
    remarks: &mut Vec<String>,
) -> Guide {
    let (label, range) = match axis {
        Axis::X => (spec.x_label.as_deref(), spec.x_range),
        Axis::Y => (spec.y_label.as_deref(), spec.y_range),
        Axis::Color => (None, None),
    };
    let asked = spec.log.as_ref().map(|log| log.contains(&axis));
    let any = |holds: fn(f64) -> bool| values.iter().any(|v| holds(v.value));
    let obstacle = match range {
        Some([low, _]) => (low <= 0.0).then_some("a range that reaches zero"),
        None if any(|x| x < 0.0) => Some("negative values"),
        None if !values.is_empty() && !any(|x| x > 0.0) => Some("only zeros"),
        None => (axis == Axis::Color && any(|x| x == 0.0)).then_some("zeros"),
    };
    let is_log = asked.unwrap_or(suits) && obstacle.is_none();
    let remark = match obstacle {
        Some(obstacle) if asked == Some(true) => Some(format!(
            "The axis of {title} is linear, since it has {obstacle}."
        )),
        _ if is_log && range.is_none() && any(|x| x == 0.0) => Some(format!(
            "A dotted line sets zero apart on the logarithmic axis of {title}."
        )),
        _ => None,
    };
    remarks.extend(remark.filter(|remark| !remarks.contains(remark)));
    Guide {
        title: label.map_or_else(|| maths::with_powers(&title), super::label),
        spacing: if is_log {
            Spacing::Log
        } else {
            Spacing::Linear
        },
        range,
    }
}
