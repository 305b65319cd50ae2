//! What can go wrong with data.

use std::fmt::Display;
use std::path::Path;

/// Why data could not be found, read or drawn. Each message is complete by itself.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A value of the [`Spec`](crate::Spec), or a size, is unusable.
    #[error("`{key}`: {problem}")]
    Setting {
        /// Its key in a config's `[data]` table.
        key: &'static str,
        /// What is wrong, and what to do.
        problem: String,
    },
    /// A file cannot be read or written, or does not hold what it should.
    #[error("{file}: {problem}")]
    File {
        /// The file, and the entry within it if it is an archive.
        file: String,
        /// The place, what is wrong there, and what to do.
        problem: String,
    },
    /// A standard dataset is not on this machine.
    #[error("{name} is missing: {advice}")]
    Missing {
        /// The dataset.
        name: &'static str,
        /// Which files belong in which folder.
        advice: String,
    },
    /// A download failed.
    #[error("cannot download {url}: {problem}")]
    Download {
        /// The address.
        url: String,
        /// Why, and what to do instead.
        problem: String,
    },
}

impl Error {
    pub(crate) fn setting(key: &'static str, problem: impl Into<String>) -> Self {
        Self::Setting {
            key,
            problem: problem.into(),
        }
    }

    pub(crate) fn file(file: impl Display, problem: impl Display) -> Self {
        Self::File {
            file: file.to_string(),
            problem: problem.to_string(),
        }
    }

    pub(crate) fn at(path: &Path, problem: impl Display) -> Self {
        Self::file(path.display(), problem)
    }
}
