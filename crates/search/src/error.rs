//! Why a search has no winner.

/// Why a search did not start, or found no winner.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The experiment or its folder failed, or the caller asked to stop.
    #[error(transparent)]
    Run(#[from] sharplaw_runner::Error),
    /// What was asked for makes no sense for the data or the folder.
    #[error("{0}")]
    Invalid(String),
    /// No candidate met the constraints, or had a score at all.
    #[error("{0}")]
    NoWinner(String),
}
