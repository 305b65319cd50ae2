//! What the columns are called in figures and sentences.

/// Where a column's numbers come from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Origin {
    Measured,
    /// The heuristic for the root mean square of S.
    Prediction,
    /// A theorem's scaling, whose constant is not known.
    Rate,
    /// A theorem's bound or limit, constant included.
    Theorem,
}

impl Origin {
    pub fn of(column: &str) -> Self {
        match column.rsplit_once('_') {
            _ if column == "predicted" => Self::Prediction,
            Some((_, "rate")) => Self::Rate,
            Some((_, "bound" | "limit")) => Self::Theorem,
            _ => Self::Measured,
        }
    }
}

/// The sizes, each of which may be a formula in those before it.
pub(crate) const SIZES: [&str; 3] = ["d", "n", "k"];

/// A column, its title, and the quantity that it shares an axis with.
const TITLES: &[(&str, &str, &str)] = &[
    ("d", "input dimension d", ""),
    ("n", "training samples n", ""),
    ("k", "width k", ""),
    ("p", "parameters p", ""),
    ("output_scale", "output scale s", ""),
    ("delta", "attack budget δ", ""),
    ("sensitivity", "sensitivity S", "sensitivity S"),
    ("sensitivity_max", "largest S", "sensitivity S"),
    ("sensitivity_rms", "root mean square of S", "sensitivity S"),
    (
        "tangent_sensitivity",
        "tangent sensitivity",
        "sensitivity S",
    ),
    (
        "lipschitz_lower",
        "largest S found on the sphere",
        "sensitivity S",
    ),
    (
        "predicted",
        "predicted rms of S (heuristic)",
        "sensitivity S",
    ),
    ("train_mse", "training error (MSE)", "mean squared error"),
    ("test_mse", "test error (MSE)", "mean squared error"),
    ("test_accuracy", "test accuracy", "accuracy"),
    ("attack_accuracy", "accuracy under attack", "accuracy"),
    ("output_rms", "root mean square of f", ""),
    ("attack_shift", "change in f under attack", "change in f"),
    ("average_stability", "average stability", "change in f"),
    ("lambda_min", "smallest eigenvalue of K", "eigenvalue"),
    ("lambda_max", "largest eigenvalue of K", "eigenvalue"),
    (
        "centered_lambda_min",
        "smallest eigenvalue of centred K",
        "eigenvalue",
    ),
    (
        "centered_lambda_max",
        "largest eigenvalue of centred K",
        "eigenvalue",
    ),
    ("a_fro", "Frobenius norm of A", "norm"),
    ("a_op", "operator norm of A", "norm"),
    ("centered_a_fro", "Frobenius norm of centred A", "norm"),
    (
        "interaction_fro",
        "Frobenius norm of the interaction",
        "norm",
    ),
    ("interaction_op", "operator norm of the interaction", "norm"),
];

fn entry(column: &str) -> Option<&'static (&'static str, &'static str, &'static str)> {
    TITLES.iter().find(|(name, ..)| *name == column)
}

/// A column's name on an axis or in a legend.
pub(crate) fn title(column: &str) -> String {
    match (entry(column), column.strip_prefix("param_")) {
        (Some((_, title, _)), _) => title.to_string(),
        (None, Some(parameter)) => format!("activation parameter {parameter}"),
        (None, None) => column.replace('_', " "),
    }
}

/// A key column's name in "t = 0.1".
pub(crate) fn symbol(column: &str) -> &str {
    match column {
        "output_scale" => "s",
        "delta" => "δ",
        _ => column.strip_prefix("param_").unwrap_or(column),
    }
}

/// The title of an axis that carries several columns. Theory takes the name of what it is about.
pub(crate) fn shared_title(columns: &[String]) -> String {
    let is_measured = |column: &&String| Origin::of(column) == Origin::Measured;
    let mut named: Vec<&String> = columns.iter().filter(is_measured).collect();
    if named.is_empty() {
        named.extend(columns);
    }
    let quantity = |column: &&String| entry(column).map_or("", |entry| entry.2);
    match named.as_slice() {
        [only] => title(only),
        [first, rest @ ..]
            if !quantity(first).is_empty()
                && rest.iter().all(|other| quantity(other) == quantity(first)) =>
        {
            quantity(first).to_owned()
        }
        _ => "value (see legend)".to_owned(),
    }
}

/// A user's text on one line and in at most so many characters. The middle goes, since labels
/// that start alike tend to differ at the end.
pub(crate) fn abridged(text: &str, limit: usize) -> String {
    // XML has no way to write control characters, nor these two.
    let printable = |c: char| match c {
        '\u{fffe}' | '\u{ffff}' => char::REPLACEMENT_CHARACTER,
        _ if c.is_control() => ' ',
        _ => c,
    };
    let mut characters: Vec<char> = text.chars().map(printable).collect();
    if characters.len() > limit {
        let tail = limit / 3;
        let head = limit.saturating_sub(tail + 1);
        characters.splice(head..characters.len() - tail, ['…']);
    }
    characters.into_iter().collect()
}
