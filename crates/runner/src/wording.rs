//! Numbers as messages show them.

use bytesize::ByteSize;
pub use sharplaw_report::counted as count;

/// Four significant digits, with an exponent only where zeros would pile up.
pub fn number(value: f64) -> String {
    sharplaw_report::rounded(value, 4)
}

/// A size in binary units.
pub fn bytes(bytes: u64) -> String {
    ByteSize(bytes).display().iec().to_string()
}

/// A length of time in the largest unit that keeps two digits.
pub fn duration(seconds: f64) -> String {
    match seconds {
        ..1.0 => format!("{seconds:.2} s"),
        ..10.0 if seconds.fract() > 0.0 => format!("{seconds:.1} s"),
        ..120.0 => format!("{seconds:.0} s"),
        ..7200.0 => format!("{:.1} min", seconds / 60.0),
        ..172_800.0 => format!("{:.1} h", seconds / 3600.0),
        _ => format!("{:.1} days", seconds / 86_400.0),
    }
}

/// Ascending numbers as runs, such as `0-3` and `7`.
pub(crate) fn ranges(numbers: impl IntoIterator<Item = u64>) -> Vec<String> {
    let numbers: Vec<u64> = numbers.into_iter().collect();
    let run = |run: &[u64]| match run {
        [first, .., last] => format!("{first}-{last}"),
        _ => run[0].to_string(),
    };
    numbers.chunk_by(|a, b| a + 1 == *b).map(run).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_keep_four_digits() {
        let shown = [0.0, 0.012345, -1.23456, 12345.6, 1.5e-9, 0.99999].map(number);
        assert_eq!(
            shown,
            ["0", "0.01235", "-1.235", "12346", "1.500e-9", "1.000"]
        );
    }

    #[test]
    fn consecutive_numbers_make_one_range() {
        assert_eq!(ranges([0, 1, 2, 4, 6, 7]), ["0-2", "4", "6-7"]);
    }
}
