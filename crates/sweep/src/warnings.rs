//! What a user should know about a cell that ran.

use faer::MatRef;
use sharplaw_activation::Order;
use sharplaw_linalg::frobenius_norm;

use crate::{Cell, Model, Settings, Subject, Width};

pub(crate) const SINGULAR: &str = "K is singular in some cells, so they may not fit their labels: \
    they hold the minimum-norm least-squares solution (see the solver and rank columns)";

pub(crate) const DIGITS_LOST: &str = "the condition number of K passes 1e10 in some cells, so digits \
    are lost and fewer than five may be right: a small ridge would restore them";

/// A warning if ‖x‖ is far from √d, the size at which w·x is of order one.
pub(crate) fn about_points(x: MatRef<'_, f64>) -> Option<&'static str> {
    match frobenius_norm(x) / ((x.nrows() * x.ncols()) as f64).sqrt() {
        size if size > 4.0 => Some(
            "‖x‖ is far from √d: more than 4 times it, which can saturate φ. \
             Rescale the data, or set data.preprocess = [\"center\", \"sphere\"]",
        ),
        size if size < 0.1 => Some(
            "‖x‖ is far from √d: under a tenth of it, where a smooth φ is nearly linear. \
             Rescale the data, or set data.preprocess = [\"center\", \"sphere\"]",
        ),
        _ => None,
    }
}

/// Warnings that follow from the model and the activation.
pub(crate) fn about_model(cell: &Cell, subject: &Subject, settings: &Settings) -> Vec<String> {
    let (label, model) = (&subject.label, cell.model.name());
    let mut warnings = Vec::new();
    if cell.model == Model::Network && (settings.spectrum || settings.interaction) {
        warnings.push("a trained network has no fixed kernel, so its spectrum and interaction columns are empty".into());
    }
    let Ok(traits) = subject.traits() else {
        return warnings;
    };
    let tangent = cell.model == Model::Ntk;
    let jumps = if tangent {
        traits.slope_jumps
    } else {
        traits.value_jumps
    };
    let which = if tangent { "φ′" } else { "φ" };
    if jumps && cell.k == Width::Infinite {
        warnings.push(format!(
            "{model} with {label} at k = inf: this is the gradient of the limit, which finite widths \
             do not approach, since their gradients miss the jumps of {which}"
        ));
    } else if jumps {
        warnings.push(format!("{model} with {label}: {which} jumps, so f has jumps that its gradient, and so S, does not see"));
    }
    let used = |order: Order| tangent || order == Order::First;
    if cell.k == Width::Infinite && traits.wrong_derivative.is_some_and(used) {
        warnings.push(format!(
            "{model} with {label} at k = inf: finite widths do not approach this limit, since the \
             derivatives given for {label} are not its own"
        ));
    }
    warnings
}
