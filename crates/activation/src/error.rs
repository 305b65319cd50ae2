//! Why an activation cannot be had.

use std::ops::Range;
use std::path::PathBuf;

use crate::{Origin, diagnostic};

/// Why an activation cannot be had. Each is the user's to mend, and is found before any work.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A name or formula that the caller passed is at fault.
    #[error("{}", diagnostic::render(message, None, text, span.clone()))]
    Text {
        /// The name or formula.
        text: String,
        /// The bytes of `text` at fault.
        span: Range<usize>,
        /// The cause, and what to do.
        message: String,
    },
    /// A parameter that the caller passed is at fault.
    #[error("{message}")]
    Parameter {
        /// The parameter.
        name: String,
        /// The cause, and what to do.
        message: String,
    },
    /// A manifest, or the library that it names, is at fault. The text names the file and place.
    #[error("{0}")]
    Manifest(String),
    /// Two of the user's manifests have one name.
    #[error("two manifests are named `{name}`: {first} and {second}; rename or remove one")]
    Duplicate {
        /// The name.
        name: String,
        /// The one found first.
        first: Origin,
        /// The other.
        second: Origin,
    },
    /// A manifest or a folder of them cannot be read.
    #[error("cannot read the manifest or folder of manifests {}: {reason}", path.display())]
    Unreadable {
        /// The file or folder.
        path: PathBuf,
        /// What the system said.
        reason: String,
    },
}
