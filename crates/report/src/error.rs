//! What can go wrong.

/// A plot that cannot be drawn as asked, or a file that could not be rendered.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// A plot names a column that the run does not have.
    #[error("this run has no column `{name}` to use as `{field}`")]
    UnknownColumn {
        /// The plot's key: `x`, `y`, `by` or `panels`.
        field: &'static str,
        /// The name as given.
        name: String,
        /// The columns that would serve there.
        choices: Vec<String>,
    },
    /// A plot names a column in a place where it makes no sense.
    #[error("`{name}` cannot be used as `{field}`: {reason}")]
    UnfitColumn {
        /// The plot's key: `x`, `y`, `by` or `panels`.
        field: &'static str,
        /// The column.
        name: String,
        /// Why not, and what would do.
        reason: &'static str,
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
