//! Which rows are twins, and how far apart they may be.

use crate::case::Case;
use crate::common::dense::{COLUMNS, Metrics};
use crate::common::stored::{StoredRow, StoredRows};

/// Of S, relative.
const S_TOLERANCE: f64 = 1e-5;
/// Of f, as a share of the labels' size or its own.
const F_TOLERANCE: f64 = 5e-5;
/// An S below this share of the labels' size is the rounding of an exact zero.
const ZERO: f64 = 1e-13;

/// The keys that are swept, besides the model, the activation and the teacher.
const NUMERIC_KEYS: [&str; 11] = [
    "n",
    "k",
    "ridge",
    "output_scale",
    "noise",
    "depth",
    "bias",
    "gradient_penalty",
    "epochs",
    "epsilon",
    "train_epsilon",
];

/// What a failure may say where layers or training leave the range of floating point.
const OVERFLOWS: [&str; 6] = [
    "diverged",
    "overflows",
    "is infinite",
    "too large",
    "explodes",
    "dies out",
];

/// A cell's stored name depends on which labels come first in its sweep, and its coordinates do not.
pub fn by_coordinates(rows: StoredRows) -> StoredRows {
    let rename = |((_, trial), row): ((String, u64), StoredRow)| {
        let [model, activation, teacher] =
            ["model", "activation", "teacher"].map(|key| row.text(key));
        let mut name = format!("{model} {activation} teacher={teacher}");
        for key in NUMERIC_KEYS {
            // A key that has its default in every cell may have no column.
            if row.number(key) > f64::from(key == "depth") {
                name += &format!(" {key}={:?}", row.number(key));
            }
        }
        ((name, trial), row)
    };
    let count = rows.len();
    let renamed: StoredRows = rows.into_iter().map(rename).collect();
    assert_eq!(renamed.len(), count, "a swept key is not in the name");
    renamed
}

/// Zero where the row has no such column.
pub fn noise(row: &StoredRow) -> f64 {
    row.number("noise").max(0.0)
}

pub fn overflows(row: &StoredRow) -> bool {
    let failure = row.failure.as_deref().unwrap_or("");
    OVERFLOWS.iter().any(|cause| failure.contains(cause))
}

/// How a row without a warning of lost digits misses the expected metrics, if it does.
pub fn violation(
    case: &Case,
    (name, row): (&str, &StoredRow),
    (other, expected): (&str, Metrics),
) -> Option<String> {
    let labels = case.label_size.hypot(noise(row));
    for (column, expected) in COLUMNS.into_iter().zip(expected) {
        let allowed = match column {
            "output_rms" => F_TOLERANCE * expected.max(labels),
            _ => S_TOLERANCE * expected + ZERO * labels * case.test_share,
        };
        let (found, solver) = (row.number(column), row.text("solver"));
        let error = (found - expected).abs();
        if error > allowed || !error.is_finite() {
            return Some(format!(
                "{column} is {found:e} ({name}, {solver}) and {expected:e} ({other}), {:.1e} apart",
                error / expected
            ));
        }
    }
    None
}

/// The same for an attack's shift, which is a difference of two values of f.
pub fn attack_violation(
    case: &Case,
    (name, row): (&str, &StoredRow),
    (other, twin): (&str, &StoredRow),
) -> Option<String> {
    let [found, expected] = [row, twin].map(|row| row.number("attack_shift"));
    let labels = case.label_size.hypot(noise(row));
    let is_close = (found - expected).abs() <= 2.0 * F_TOLERANCE * expected.max(labels);
    (!is_close).then(|| format!("attack_shift is {found:e} ({name}) and {expected:e} ({other})"))
}
