//! Why a model gave no value.

/// Why a model could not be evaluated or measured.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// The activation gave no usable value; the text says where.
    #[error("{0}")]
    Activation(String),
    /// A computation failed; the text says how.
    #[error("{0}")]
    Numerical(String),
    /// The caller asked to stop.
    #[error("stopped")]
    Stopped,
}
