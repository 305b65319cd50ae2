//! Faults in the text of a formula.

use std::ops::Range;

/// Why a text is not a formula.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    /// The bytes at fault. Empty where something is missing at the end.
    pub span: Range<usize>,
    /// The cause, and what to write instead.
    pub message: String,
}

impl Error {
    pub(crate) fn new(span: Range<usize>, message: impl Into<String>) -> Self {
        let message = message.into();
        Self { span, message }
    }
}
