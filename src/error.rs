//! The library's one error.

use std::fmt;

/// Why an experiment or a model could not be read, run or fitted.
///
/// It displays as the `sharplaw` command would put it: the cause, the place and what to do.
#[derive(Clone, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    kind: ErrorKind,
    message: String,
}

/// What an [`Error`] is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The config, an activation or a setting is wrong, in itself or for the data.
    Config,
    /// Points, labels or weights cannot be read or used.
    Data,
    /// The work does not fit in the memory or on the threads that it may use.
    Resources,
    /// The run folder cannot be read or written, or holds something else.
    Folder,
    /// A model could not be fitted or evaluated.
    Numerical,
    /// The caller cancelled the run.
    Cancelled,
}

impl Error {
    /// What it is about.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    pub(crate) fn new(kind: ErrorKind, cause: impl fmt::Display) -> Self {
        let message = cause.to_string();
        Self { kind, message }
    }

    pub(crate) fn config(cause: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Config, cause)
    }

    pub(crate) fn of_fit(error: sharplaw_sweep::Error) -> Self {
        match error {
            sharplaw_sweep::Error::CannotFit { .. } => Self::new(ErrorKind::Resources, error),
            sharplaw_sweep::Error::Failed(_) => Self::new(ErrorKind::Numerical, error),
        }
    }

    pub(crate) fn of_run(error: sharplaw_runner::Error) -> Self {
        use sharplaw_runner::Error as Run;
        let kind = match error {
            Run::Plan(error) => return Self::of_fit(error),
            Run::Invalid(_) | Run::Report(_) => ErrorKind::Config,
            Run::Data(_) | Run::Weights(_) => ErrorKind::Data,
            Run::Unfit(_) => ErrorKind::Resources,
            Run::Foreign { .. } | Run::Different { .. } | Run::Newer { .. } => ErrorKind::Folder,
            Run::Read { .. } | Run::Write { .. } => ErrorKind::Folder,
            Run::Stopped => ErrorKind::Cancelled,
        };
        Self::new(kind, error)
    }
}

// `main` and `unwrap` show the `Debug` form, in which a caret must still be under its place.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}
