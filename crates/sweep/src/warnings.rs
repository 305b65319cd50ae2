//! What a user should know about a cell that ran.

use sharplaw_activation::Order;
use sharplaw_features::NamedActivation;

use crate::pre_activation::PreActivationSize;
use crate::problem::Problem;
use crate::settings::Settings;

pub(crate) const SINGULAR: &str = "K is singular in some cells, so they may not fit their labels: \
    they hold the minimum-norm least-squares solution (see the solver and rank columns)";

pub(crate) const ILL_CONDITIONED: &str = "the condition number of K passes 1e10 in some cells, so digits \
    are lost and fewer than five may be right: a larger ridge would restore them";

pub(crate) const ROUNDING: &str = "digits are lost to rounding in some cells, even in f64, so S or f \
    may be off by more than 1e-5 there: they are sums of far larger terms that cancel, which centred \
    data, a rescaled φ or a larger ridge can mend";

pub(crate) const LIMIT_KERNEL: &str = "digits are lost at k = inf in some cells, so S or f may be off by \
    more than 1e-5 there: the solve amplifies the error of the kernel's own integrals, which a larger \
    ridge can mend";

pub(crate) const DESCENT: &str = "gradient descent met its tolerance in some cells while S or f was \
    still more than 1e-5 from where it would end, so digits are lost there: lower solver.tolerance";

pub(crate) const PENALTY: &str = "digits are lost under the gradient penalty in some cells, so S or f may \
    be off by more than 1e-5 there: its system is too ill conditioned, which a ridge or more penalty_points \
    can mend";

pub(crate) const CHAOTIC: &str = "a trained model amplifies rounding in some cells, so digits are lost and \
    S may be off by more than 1e-5 there: it is chaotic, or a small difference of large terms, which a \
    lower weight_scale, depth or output_scale can mend";

pub(crate) const UNDERFLOW: &str = "K is zero in some cells, or so small that digits are lost to \
    underflow: rescale φ or the data";

/// A warning if ‖x‖ is far from √d, the size at which w·x is of order one.
pub(crate) fn about_points(pre_activation: PreActivationSize) -> Option<&'static str> {
    match pre_activation.typical {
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
pub(crate) fn about_model(
    problem: &Problem,
    activation: &NamedActivation,
    settings: &Settings,
) -> Vec<String> {
    let label = &activation.label;
    let model = problem.cell.family.name();
    let mut warnings = Vec::new();
    if !problem.training.has_kernel() && settings.needs().kernel {
        warnings.push(format!(
            "{model} is not fitted through a kernel in some cells, so their spectrum and interaction columns are empty"
        ));
    }
    let Ok(properties) = activation.properties() else {
        return warnings;
    };
    let tangent = problem.training.order() == Order::First;
    let (jumps, which) = match tangent {
        true => (properties.slope_jumps, "φ′"),
        false => (properties.value_jumps, "φ"),
    };
    if jumps && problem.is_limit() {
        warnings.push(format!(
            "{model} with {label} at k = inf: this is the gradient of the limit, which finite widths \
             do not approach, since their gradients miss the jumps of {which}"
        ));
    } else if jumps {
        warnings.push(format!(
            "{model} with {label}: {which} jumps, so f has jumps that its gradient, and so S, does not see"
        ));
    }
    let used = |order: Order| tangent || order == Order::First;
    if problem.is_limit() && properties.wrong_derivative.is_some_and(used) {
        warnings.push(format!(
            "{model} with {label} at k = inf: finite widths do not approach this limit, since the \
             derivatives given for {label} are not its own"
        ));
    }
    warnings
}
