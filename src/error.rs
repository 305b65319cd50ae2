//! The library's one error.

use std::fmt;

/// Why an experiment or a model could not be read, run or fitted.
///
/// It displays as the `sharplaw` command would put it: the cause, the place and what to do.
#[derive(Clone, thiserror::Error)]
#[error("{0}")]
pub struct Error(String);

impl Error {
    pub(crate) fn new(cause: impl fmt::Display) -> Self {
        Self(cause.to_string())
    }
}

// `main` and `unwrap` show the `Debug` form, in which a caret must still be under its place.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}
