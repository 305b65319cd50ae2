//! The versions of the run folder.

/// The newest format that this version reads, and the one that it writes.
pub const FORMAT: i64 = 2;

/// The version of sharplaw.
pub(crate) const VERSION: &str = env!("CARGO_PKG_VERSION");
