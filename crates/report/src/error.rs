//! What can go wrong.

use crate::PlotError;

/// A plot that cannot be drawn as asked, or a file that could not be rendered.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// A plot names a column that the run does not have, or one that makes no sense there.
    #[error(transparent)]
    Plot(#[from] PlotError),
    /// A plot leaves no cell, or no room for its labels.
    #[error("[[plot]] number {number} cannot be drawn: {reason}")]
    Undrawable {
        /// Its place among the plots, from 1.
        number: usize,
        /// The cause.
        reason: String,
    },
    /// A library refused what it was given.
    #[error("could not render {name}: {reason}")]
    Render {
        /// The file.
        name: String,
        /// The library's words.
        reason: String,
    },
}

impl Error {
    pub(crate) fn render(name: &str, reason: impl ToString) -> Self {
        Self::Render {
            name: name.to_owned(),
            reason: reason.to_string(),
        }
    }
}
