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

/// One of [`SIZES`], or p, which follows from them.
pub(crate) fn is_size(column: &str) -> bool {
    SIZES.contains(&column) || column == "p"
}

/// Any column that is not here goes by its own name.
fn known_title(column: &str) -> Option<&'static str> {
    Some(match column {
        "d" => "input dimension d",
        "n" => "training samples n",
        "k" => "width k",
        "p" => "parameters p",
        "output_scale" => "output scale s",
        "delta" => "attack budget δ",
        "sensitivity" => "sensitivity S",
        "sensitivity_max" => "largest S",
        "sensitivity_rms" => "root mean square of S",
        "lipschitz_lower" => "largest S found on the sphere",
        "train_mse" => "training error (MSE)",
        "test_mse" => "test error (MSE)",
        "attack_accuracy" => "accuracy under attack",
        "output_rms" => "root mean square of f",
        "attack_shift" => "change in f under attack",
        "lambda_min" => "smallest eigenvalue of K",
        "lambda_max" => "largest eigenvalue of K",
        "centered_lambda_min" => "smallest eigenvalue of centred K",
        "centered_lambda_max" => "largest eigenvalue of centred K",
        "a_fro" => "Frobenius norm of A",
        "a_op" => "operator norm of A",
        "centered_a_fro" => "Frobenius norm of centred A",
        "interaction_fro" => "Frobenius norm of the interaction",
        "interaction_op" => "operator norm of the interaction",
        "interaction_ratio" => "interaction norm / (k√(n/d))",
        "predicted" => "predicted rms of S (heuristic)",
        "universal_rate" => "universal law, √(nd/p)",
        "rf_lower_rate" => "Theorem 4.5, n^(1/6)",
        "ntk_upper_rate" => "Theorem 5.4",
        "noise_bound" => "lower bound of Theorem 4.6",
        "a_lower_bound" => "lower bound of Theorem 4.7",
        "a_upper_bound" => "upper bound of Theorem 4.7",
        "centering_rate" => "effect of centring, √(n+d)/d",
        "interaction_limit" => "limit of Theorem 4.8, (E φ′)²",
        "interaction_op_rate" => "Lemma D.3",
        "lambda_min_rate" => "k for rf, kd for ntk",
        "centered_lambda_max_rate" => "Lemma C.8, k(n+d)/d",
        "n_over_k" => "n/k",
        "d_over_k" => "d/k",
        "n_over_d1_5" => "n/d^1.5",
        "n_over_kd" => "n/(kd)",
        _ => return None,
    })
}

/// The quantity that a metric has in common with others, which can name their axis.
fn quantity(metric: &str) -> Option<&'static str> {
    let by_part = [
        ("sensitivity", "sensitivity S"),
        ("lipschitz", "sensitivity S"),
        ("_mse", "mean squared error"),
        ("_accuracy", "accuracy"),
        ("_shift", "change in f"),
        ("_stability", "change in f"),
        ("lambda_", "eigenvalue"),
        ("_fro", "norm"),
        ("_op", "norm"),
    ];
    let found = by_part.into_iter().find(|(part, _)| metric.contains(part));
    found.map(|(_, quantity)| quantity)
}

/// A column's name on an axis or in a legend.
pub(crate) fn title(column: &str) -> String {
    match (known_title(column), column.strip_prefix("param_")) {
        (Some(title), _) => title.to_owned(),
        (None, Some(parameter)) => format!("activation parameter {parameter}"),
        (None, None) => column.replace('_', " "),
    }
}

/// A key column's name in "t = 0.1".
pub(crate) fn symbol(column: &str) -> &str {
    match column {
        "output_scale" => "s",
        "delta" => "δ",
        // These would pass for sizes.
        "param_d" | "param_n" | "param_k" | "param_p" => column,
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
    if let [only] = named[..] {
        return title(only);
    }
    let quantities = named.iter().map(|metric| quantity(metric));
    let common = quantities.reduce(|a, b| a.filter(|_| a == b)).flatten();
    common.unwrap_or("value (see legend)").to_owned()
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
