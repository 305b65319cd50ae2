//! What can go wrong.

use bytesize::ByteSize;

/// Why a sweep cannot start, or a single model was not fitted.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Error {
    /// Even the leanest plan passes the memory budget.
    #[error(
        "this sweep needs {} of memory and may use {}: raise --memory, or {advice}",
        rounded_up(*needed),
        ByteSize(*budget)
    )]
    CannotFit {
        /// The least bytes that would do.
        needed: u64,
        /// The bytes allowed.
        budget: u64,
        /// What takes the most.
        advice: String,
    },
    /// The fit failed, for the reason that a cell's `status` would give.
    #[error("{0}")]
    Failed(String),
}

/// A size that is no less than `bytes` as it is displayed, to a tenth of its unit.
pub fn rounded_up(bytes: u64) -> ByteSize {
    let unit = 1024_f64.powi(bytes.max(1).ilog(1024) as i32);
    let tenths = (10.0 * bytes as f64 / unit).floor() + 1.0;
    ByteSize((tenths * unit / 10.0) as u64)
}
