//! The spellings of numbers.

use crate::file_spec::DecimalMark as Mark;
use crate::spec::Class;

const MISSING: [&str; 10] = [
    "nan", "-nan", "na", "n/a", "#n/a", "<na>", "null", "?", "-", ".",
];
// As pandas, R and Excel in its commonest languages write them.
const TRUE: [&str; 7] = [
    "true",
    "wahr",
    "vrai",
    "verdadero",
    "vero",
    "waar",
    "verdadeiro",
];
const FALSE: [&str; 5] = ["false", "falsch", "faux", "falso", "onwaar"];

fn is_among(cell: &str, words: &[&str]) -> bool {
    words.iter().any(|word| cell.eq_ignore_ascii_case(word))
}

/// Drops the padding, visible or not.
pub(super) fn trim(text: &str) -> &str {
    text.trim_matches(|c: char| c.is_whitespace() || matches!(c, '\u{feff}' | '\u{200b}' | '\x1a'))
}

/// Drops the padding, and the quotes that padding hid from the CSV reader.
pub(super) fn clean(cell: &str) -> &str {
    let cell = trim(cell);
    cell.strip_prefix('"')
        .and_then(|rest| rest.strip_suffix('"'))
        .map_or(cell, str::trim)
}

/// A finite number, or a truth value as 1 or 0.
pub(super) fn number(cell: &str, mark: Mark) -> Option<f64> {
    let plain = if mark == Mark::Comma && cell.contains('.') {
        None
    } else {
        cell.parse().ok()
    };
    let value: f64 = match plain {
        Some(value) => value,
        None if is_among(cell, &TRUE) => 1.0,
        None if is_among(cell, &FALSE) => 0.0,
        None => respell(cell, mark)?.parse().ok()?,
    };
    value.is_finite().then_some(value)
}

/// The cell as a number, with whichever mark makes it one.
pub(super) fn any_number(cell: &str) -> Option<f64> {
    number(cell, Mark::Point).or_else(|| number(cell, Mark::Comma))
}

pub(super) fn is_number(cell: &str) -> bool {
    any_number(cell).is_some()
}

/// A number that is not written as a whole one.
pub(super) fn is_measurement(cell: &str) -> bool {
    cell.contains(['.', ',']) && is_number(cell)
}

/// Text that can name a class.
pub(super) fn is_word(cell: &str) -> bool {
    !(cell.is_empty() || is_missing(cell) || is_number(cell) || cell.contains(['\n', '\r']))
}

/// What Excel and pandas call the row that sums up the others.
pub(super) fn is_total(cell: &str) -> bool {
    is_among(cell, &["total", "totals", "grand total", "sum"]) || cell == "All"
}

pub(super) fn label(cell: &str, mark: Mark) -> Class {
    number(cell, mark).map_or_else(|| Class::Text(cell.to_owned()), Class::Number)
}

/// Whether the cell stands in for a number that is missing or not finite.
pub(super) fn is_missing(cell: &str) -> bool {
    let is_sodium = cell == "Na";
    (is_among(cell, &MISSING) && !is_sodium)
        || cell.parse().is_ok_and(|value: f64| !value.is_finite())
}

/// Rewrites a localised number as Rust reads it.
fn respell(cell: &str, mark: Mark) -> Option<String> {
    let (decimal, thousands) = if mark == Mark::Point {
        ('.', ',')
    } else {
        (',', '.')
    };
    // Excel's accounting formats put negative numbers in brackets.
    let cell = match cell
        .strip_prefix('(')
        .and_then(|rest| rest.strip_suffix(')'))
    {
        Some(size) => format!("-{size}"),
        None => cell.replace('−', "-"),
    };
    let (cell, exponent) = match cell.strip_suffix('%') {
        Some(share) => (share.trim_end(), "e-2"),
        None => (cell.as_str(), ""),
    };
    let (sign, cell) = cell.split_at(usize::from(cell.starts_with(['-', '+'])));
    let (whole, fraction) = match cell.split_once(decimal) {
        // "1," is a list that was split at its spaces.
        Some((_, "")) => return None,
        Some((whole, fraction)) => (whole, fraction),
        None => (cell, ""),
    };
    let separates = |c: char| {
        c == thousands || matches!(c, ' ' | '\u{a0}' | '\u{202f}' | '\u{2009}' | '\'' | '’')
    };
    let whole = if whole.contains(separates) {
        let mut groups = whole.split(separates);
        let is_digits = |group: &str| group.bytes().all(|byte| byte.is_ascii_digit());
        let first = groups.next()?;
        let leads = (1..=3).contains(&first.len()) && is_digits(first) && !first.starts_with('0');
        (leads && groups.all(|group| group.len() == 3 && is_digits(group)))
            .then(|| whole.replace(separates, ""))?
    } else {
        whole.to_owned()
    };
    let point = if fraction.is_empty() { "" } else { "." };
    Some(format!("{sign}{whole}{point}{fraction}{exponent}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_spelling_has_its_value_under_each_mark() {
        let cases = [
            ("12", Some(12.0), Some(12.0)),
            ("-1.5e-3", Some(-0.0015), None),
            ("−1,5E−03", None, Some(-0.0015)),
            ("1,234", Some(1234.0), Some(1.234)),
            ("1.234", Some(1.234), Some(1234.0)),
            ("0.234", Some(0.234), None),
            ("1,234.5", Some(1234.5), None),
            ("1.234.567,5", None, Some(1_234_567.5)),
            ("1\u{202f}234,5", None, Some(1234.5)),
            ("1'234.5", Some(1234.5), None),
            ("12,3 %", None, Some(0.123)),
            ("(2.5)", Some(-2.5), None),
            ("TRUE", Some(1.0), Some(1.0)),
        ];
        for (cell, point, comma) in cases {
            assert_eq!(
                (number(cell, Mark::Point), number(cell, Mark::Comma)),
                (point, comma),
                "{cell}"
            );
        }
    }

    #[test]
    fn near_numbers_are_not_numbers() {
        for cell in [
            "",
            "-",
            "%",
            "1,",
            "1 2",
            "1,2,3",
            "1.2.3",
            "--1",
            "NaN",
            "inf",
            "1e999",
            "3 kg",
            "2024-01-02",
        ] {
            assert!(!is_number(cell), "{cell}");
        }
    }
}
