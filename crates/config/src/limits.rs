//! Sizes past which a config is refused at once. Each is far above real use.

/// Bytes in a config.
pub const CONFIG_BYTES: usize = 1 << 20;
/// Cells in a sweep, and so values in any one list.
pub const CELLS: usize = sharplaw_runner::MAX_CELLS;
/// Trials.
pub const TRIALS: usize = 1_000_000;
/// Rows of results, which are cells times trials.
pub const ROWS: usize = sharplaw_runner::MAX_ROWS;
/// Activations, counting each choice of parameters, since each is compiled and checked.
pub const ACTIVATIONS: usize = 10_000;
/// Candidates in a search.
pub const EVALUATIONS: usize = 100_000;
/// Any one of d, n, k and the other sizes.
pub const SIZE: usize = 1_000_000_000;

/// A count for a message, with its thousands marked.
pub fn grouped(count: f64) -> String {
    if count >= 1e15 {
        return format!("{count:.1e}");
    }
    let mut digits = format!("{count:.0}");
    for place in (1..digits.len()).rev().skip(2).step_by(3) {
        digits.insert(place, ',');
    }
    digits
}

#[cfg(test)]
mod tests {
    #[test]
    fn thousands_are_marked() {
        let shown = [0.0, 999.0, 1e3, 123_456.0, 1e9, 2e20].map(super::grouped);
        assert_eq!(
            shown,
            ["0", "999", "1,000", "123,456", "1,000,000,000", "2.0e20"]
        );
    }
}
