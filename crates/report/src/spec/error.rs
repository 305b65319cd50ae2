//! A mistake in a plot, with its place.

use std::fmt;
use std::ops::Range;

/// Why a figure cannot be drawn from a table's columns.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PlotError {
    /// The key of the plot that is wrong, such as `x`.
    pub field: &'static str,
    /// Its text; empty if the key is wrong as a whole.
    pub text: String,
    /// The bytes of `text` at fault.
    pub span: Range<usize>,
    /// What is wrong with them.
    pub fault: PlotFault,
}

/// What is wrong with a key of a plot.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum PlotFault {
    /// It names no column. These could serve there.
    UnknownColumn(Vec<String>),
    /// The cause, as a sentence.
    Invalid(String),
}

/// A fault at some bytes of a text.
pub(crate) type Located = (Range<usize>, PlotFault);

pub(super) fn invalid(span: Range<usize>, message: impl Into<String>) -> Located {
    (span, PlotFault::Invalid(message.into()))
}

impl PlotError {
    pub(super) fn new(field: &'static str, text: &str, (span, fault): Located) -> Self {
        Self {
            field,
            text: text.to_owned(),
            span,
            fault,
        }
    }

    /// The part of the text that is at fault.
    pub fn culprit(&self) -> &str {
        &self.text[self.span.clone()]
    }
}

impl fmt::Display for PlotError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.fault {
            PlotFault::Invalid(message) => f.write_str(message),
            PlotFault::UnknownColumn(_) => {
                let (name, field) = (self.culprit(), self.field);
                write!(f, "this run has no column `{name}` to use as `{field}`")
            }
        }
    }
}

impl std::error::Error for PlotError {}
