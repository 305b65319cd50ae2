//! What can go wrong, and the exception that each cause becomes.

use std::fmt::Display;

use pyo3::exceptions::{PyArithmeticError, PyMemoryError, PyOSError, PyRuntimeError};
use pyo3::{PyErr, import_exception};

import_exception!(sharplaw, ConfigError);
import_exception!(sharplaw, DataError);

/// The command's flags that messages name, each with the argument that stands for it.
const FLAGS: [(&str, &str); 6] = [
    ("--set measure.extra=prediction", "`extra = \"prediction\"`"),
    ("--memory", "`memory`"),
    ("--threads", "`threads`"),
    ("--out.", "`out`."),
    ("--offline", "`offline`"),
    ("--data-dir", "`data_dir`"),
];

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{0}")]
    Config(String),
    #[error("{0}")]
    Data(String),
    #[error("{0}")]
    Memory(String),
    #[error("{0}")]
    Write(String),
    #[error("{0}")]
    Numerical(String),
    #[error("sharplaw has a bug, and stopped at it: {0}")]
    Panic(String),
}

impl Error {
    pub fn config(cause: impl Display) -> Self {
        Self::Config(cause.to_string())
    }
}

/// A message for the command's users, reworded for those of the package.
pub fn without_flags(message: &str) -> String {
    let replace = |text: String, (flag, argument): &(&str, &str)| text.replace(flag, argument);
    FLAGS.iter().fold(message.to_owned(), replace)
}

impl From<sharplaw_runner::Error> for Error {
    fn from(error: sharplaw_runner::Error) -> Self {
        use sharplaw_runner::Error as Run;
        let kind = match &error {
            // These quote the config.
            Run::Invalid(_) | Run::Report(_) => return Self::config(error),
            Run::Foreign { .. } | Run::Different { .. } => Self::Config,
            Run::Data(_) | Run::Weights(_) | Run::Read { .. } | Run::Newer { .. } => Self::Data,
            Run::Unfit(_) | Run::Plan(sharplaw_sweep::Error::CannotFit { .. }) => Self::Memory,
            Run::Write { .. } => Self::Write,
            Run::Plan(sharplaw_sweep::Error::Failed(_)) | Run::Stopped => Self::Numerical,
        };
        kind(without_flags(&error.to_string()))
    }
}

impl From<sharplaw_search::Error> for Error {
    fn from(error: sharplaw_search::Error) -> Self {
        match error {
            sharplaw_search::Error::Run(error) => error.into(),
            _ => Self::Config(without_flags(&error.to_string())),
        }
    }
}

impl From<sharplaw_core::Error> for Error {
    fn from(error: sharplaw_core::Error) -> Self {
        Self::Numerical(error.to_string())
    }
}

impl From<Error> for PyErr {
    fn from(error: Error) -> Self {
        let message = error.to_string();
        match error {
            Error::Config(_) => ConfigError::new_err(message),
            Error::Data(_) => DataError::new_err(message),
            Error::Memory(_) => PyMemoryError::new_err(message),
            Error::Write(_) => PyOSError::new_err(message),
            Error::Numerical(_) => PyArithmeticError::new_err(message),
            Error::Panic(_) => PyRuntimeError::new_err(message),
        }
    }
}
