//! How a command can end, and the exit status of each way.

use std::fmt::Display;

/// The result of a command.
pub type Result<T = ()> = std::result::Result<T, Error>;

/// Why a command did not finish well.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// Bad input, found before any work started.
    #[error("{0}")]
    Input(String),
    /// Work started, and some of it failed or did not hold.
    #[error("{0}")]
    Failed(String),
    /// Whoever read stdout has gone, as `head` does. This is not a failure.
    #[error("stdout was closed")]
    ClosedPipe,
}

impl Error {
    /// Bad input, for `map_err`.
    pub fn input(cause: impl Display) -> Self {
        Self::Input(cause.to_string())
    }

    /// Failed work, for `map_err`.
    pub fn failed(cause: impl Display) -> Self {
        Self::Failed(cause.to_string())
    }

    /// The process's exit status.
    pub fn status(&self) -> u8 {
        match self {
            Self::ClosedPipe => 0,
            Self::Failed(_) => 1,
            Self::Input(_) => 2,
        }
    }
}
