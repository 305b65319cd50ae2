//! Whether a plot makes sense for a table's columns.

use sharplaw_core::{Axis, Columns, PlotKind, PlotSpec};

use super::error::{Located, PlotError, PlotFault, invalid};
use super::{Condition, Expression, maths};

/// What a key of a plot can name.
#[derive(Clone, Copy, PartialEq)]
enum Takes {
    /// A setting, by name.
    Key,
    /// A setting, or a formula in settings.
    Setting,
    /// A metric, or any formula.
    Metric,
    Either,
}

/// Checks that a table with these columns can be drawn as asked.
pub fn check_plot(plot: &PlotSpec, columns: &Columns) -> Result<(), PlotError> {
    check_columns(plot, columns)?;
    let labels = [
        ("title", &plot.title),
        ("x_label", &plot.x_label),
        ("y_label", &plot.y_label),
    ];
    for (field, label) in labels {
        let label = label.as_deref().unwrap_or_default();
        maths::typeset(label).map_err(|fault| PlotError::new(field, label, fault))?;
    }
    Ok(())
}

/// The same without the labels, which a folder of version 0.1 may hold as any text.
pub(crate) fn check_columns(plot: &PlotSpec, columns: &Columns) -> Result<(), PlotError> {
    check_keys(plot)?;
    let (x, y) = match plot.kind {
        PlotKind::Lines => (Takes::Either, Takes::Metric),
        PlotKind::Pareto => (Takes::Metric, Takes::Metric),
        PlotKind::Heatmap => (Takes::Setting, Takes::Setting),
    };
    let fields = [
        ("x", plot.x.as_slice(), x),
        ("y", &plot.y, y),
        ("color", plot.color.as_slice(), Takes::Metric),
        ("by", &plot.by, Takes::Key),
        ("panels", &plot.panels, Takes::Key),
    ];
    let mut used = Vec::new();
    for (field, texts, takes) in fields {
        for text in texts {
            let checked = match used.contains(&text) {
                true => Err(misuse(field, text, "this plot uses it already")),
                false => check_text(field, text, takes, columns),
            };
            checked.map_err(|fault| PlotError::new(field, text, fault))?;
            used.push(text);
        }
    }
    for text in &plot.reference {
        Expression::parse(text, columns).map_err(|at| PlotError::new("reference", text, at))?;
    }
    if let Some(text) = &plot.condition {
        Condition::parse(text, columns).map_err(|at| PlotError::new("where", text, at))?;
    }
    if plot.kind == PlotKind::Pareto && plot.x.is_none() && columns.metric("test_mse").is_none() {
        return Err(refusal("x", "a Pareto front needs a metric as `x`"));
    }
    check_ranges(plot, columns)
}

fn refusal(field: &'static str, message: impl Into<String>) -> PlotError {
    PlotError::new(field, "", invalid(0..0, message))
}

fn misuse(field: &str, text: &str, reason: &str) -> Located {
    let message = format!("`{text}` cannot be used as `{field}`: {reason}");
    invalid(0..text.len(), message)
}

/// Refuses the keys that the plot's kind has no use for.
fn check_keys(plot: &PlotSpec) -> Result<(), PlotError> {
    let is_lines = plot.kind == PlotKind::Lines;
    let is_heatmap = plot.kind == PlotKind::Heatmap;
    let has_color_axis = plot.log.iter().flatten().any(|axis| *axis == Axis::Color);
    let has_other_axis = plot.log.iter().flatten().any(|axis| *axis != Axis::Color);
    #[rustfmt::skip]
    let rules = [
        ("y", !is_lines && plot.y.len() > 1, "only `kind = \"lines\"` takes several `y`"),
        ("reference", !is_lines && !plot.reference.is_empty(), "only `kind = \"lines\"` draws a `reference`"),
        ("color", !is_heatmap && plot.color.is_some(), "`color` names the metric of `kind = \"heatmap\"`; `by` gives curves their colours"),
        ("log", !is_heatmap && has_color_axis, "only `kind = \"heatmap\"` has a scale of colour"),
        ("log", is_heatmap && has_other_axis, "a heat map has a tile for each value of `x` and `y`; only \"color\" can be logarithmic"),
        ("by", is_heatmap && !plot.by.is_empty(), "a heat map has no curves; use `panels`"),
        ("x_range", is_heatmap && plot.x_range.is_some(), "a heat map takes no range; choose its cells with `where`"),
        ("y_range", is_heatmap && plot.y_range.is_some(), "a heat map takes no range; choose its cells with `where`"),
    ];
    match rules.into_iter().find(|(_, is_broken, _)| *is_broken) {
        Some((field, _, message)) => Err(refusal(field, message)),
        None => Ok(()),
    }
}

fn check_text(field: &str, text: &str, takes: Takes, columns: &Columns) -> Result<(), Located> {
    let is_key = columns.key(text).is_some();
    let metric = columns.metric(text).map(|place| &columns.metrics[place]);
    let reason = match (metric, takes) {
        _ if metric.is_some_and(|metric| metric.text) || text == "status" => {
            "it holds words that can differ between trials".to_owned()
        }
        _ if text == "trial" => "a figure shows means over the trials".to_owned(),
        (None, Takes::Metric) if is_key => {
            format!("it is a setting, and `{field}` takes a metric, such as `sensitivity`")
        }
        (Some(_), Takes::Key | Takes::Setting) => {
            "it is a metric, and only a setting, such as `n`, can group cells".to_owned()
        }
        _ if is_key || metric.is_some() => return Ok(()),
        _ => return check_formula(field, text, takes, columns),
    };
    Err(misuse(field, text, &reason))
}

fn check_formula(field: &str, text: &str, takes: Takes, columns: &Columns) -> Result<(), Located> {
    let parsed = Expression::parse(text, columns);
    let is_name = text.chars().all(|c| c.is_alphanumeric() || c == '_');
    if is_name && (parsed.is_err() || takes == Takes::Key) {
        let keys = columns.keys.iter().filter(|_| takes != Takes::Metric);
        let metrics = columns.numeric_metrics().map(|(_, metric)| metric);
        let metrics = metrics.filter(|_| matches!(takes, Takes::Metric | Takes::Either));
        let choices = keys.chain(metrics).map(|column| column.name.to_string());
        return Err((0..text.len(), PlotFault::UnknownColumn(choices.collect())));
    }
    if takes == Takes::Key {
        return Err(misuse(field, text, "it takes the name of a setting"));
    }
    if parsed?.reads_metrics() && takes == Takes::Setting {
        return Err(misuse(field, text, "a heat map's axes are settings"));
    }
    Ok(())
}

fn check_ranges(plot: &PlotSpec, columns: &Columns) -> Result<(), PlotError> {
    let x = plot.x.as_deref().and_then(|x| columns.get(x));
    if plot.x_range.is_some() && x.is_some_and(|x| x.text) {
        return Err(refusal("x_range", "`x` holds words, and so has no range"));
    }
    let ranges = [
        ("x_range", plot.x_range, Axis::X),
        ("y_range", plot.y_range, Axis::Y),
    ];
    for (field, range, axis) in ranges {
        let Some([low, high]) = range else { continue };
        let size = low.abs().max(high.abs());
        if !(size < 1e300 && high - low > 1e-9 * size.max(1e-290)) {
            let message = format!("`{field}` takes a lower end and a clearly higher one");
            return Err(refusal(field, message));
        }
        if low <= 0.0 && plot.log.iter().flatten().any(|log| *log == axis) {
            let message = format!("`{field}` must start above 0 on a logarithmic axis");
            return Err(refusal(field, message));
        }
    }
    Ok(())
}
