//! The few columns that the report knows by name, and names cut to fit.

/// The key that names the source of the data.
pub(crate) const DATA: &str = "data";

/// The key that names the folder, in a joined table.
pub(crate) const RUN: &str = "run";

/// The metric that names the theorem whose conditions a cell meets.
pub(crate) const THEOREM: &str = "theorem";

/// S comes first, with the numbers that say whether the model has learnt anything.
pub(crate) const LEADING: [&str; 5] = [
    "sensitivity",
    "predicted",
    "test_mse",
    "test_accuracy",
    "output_rms",
];

/// The keys that describe a source's points and labels.
pub(crate) const OF_DATA: [&str; 9] = [
    "teacher",
    "noise",
    "flip",
    "classes",
    "preprocess",
    "covariance",
    "power_law",
    "latent",
    "generator_depth",
];

/// The sizes, each of which may be a formula in those before it.
pub(crate) const SIZES: [&str; 3] = ["d", "n", "k"];

/// One of [`SIZES`], or p, which follows from them.
pub(crate) fn is_size(column: &str) -> bool {
    SIZES.contains(&column) || column == "p"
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
