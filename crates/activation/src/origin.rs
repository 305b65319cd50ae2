//! Where a manifest comes from.

use std::fmt;
use std::path::PathBuf;

/// Where a manifest comes from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Origin {
    /// Built into the program.
    Standard,
    /// A file of its own.
    File(PathBuf),
    /// A table inside this config.
    Inline(PathBuf),
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Standard => f.write_str("built in"),
            Self::File(path) | Self::Inline(path) => path.display().fmt(f),
        }
    }
}
