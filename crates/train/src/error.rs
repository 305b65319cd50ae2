//! Why training ended early.

/// Why a step could not be taken, or a run could not go on.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Error {
    /// The model could not be evaluated, or the caller asked to stop.
    #[error(transparent)]
    Model(#[from] sharplaw_core::Error),
    /// A loss, a weight or a moment of Adam left the range of its precision.
    #[error("the loss or its gradient overflows")]
    Overflow,
    /// The loss grew by this factor, which no healthy run does.
    #[error("the loss has grown {0:.0e} times")]
    Growth(f64),
    /// One of the above, at the first step, so the run's course is not to blame.
    #[error(
        "training fails at the first step of epoch 1: {0}; rescale the data, the labels or the \
         weights, lower solver.learning_rate, or set solver.precision = \"f64\""
    )]
    AtStart(Box<Error>),
    /// One of the above, after some steps.
    #[error("training diverged in epoch {epoch}: {cause}; lower solver.learning_rate")]
    Diverged {
        /// The epoch, from 1.
        epoch: usize,
        /// What showed it.
        cause: Box<Error>,
    },
    /// No allowed point may be near this one.
    #[error("training point {0} lies outside measure.bounds, which adversarial training keeps to")]
    OutOfBounds(usize),
}

impl From<Error> for sharplaw_core::Error {
    fn from(error: Error) -> Self {
        match error {
            Error::Model(error) => error,
            error => Self::Numerical(error.to_string()),
        }
    }
}
