//! Why a run did not start or did not finish.

use std::io;
use std::path::{Path, PathBuf};

use crate::format::FORMAT;

/// Why a run did not start or did not finish. A failed cell is a result, not an error.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// What was asked for makes no sense, in itself or for the data.
    #[error("{0}")]
    Invalid(String),
    /// The data or the weights cannot be read, or are too few.
    #[error(transparent)]
    Data(#[from] sharplaw_data::Error),
    /// The given weights do not suit the sweep.
    #[error("{0}")]
    Weights(String),
    /// The sweep cannot fit, or cannot be measured as asked.
    #[error(transparent)]
    Plan(#[from] sharplaw_sweep::Error),
    /// The figures cannot be drawn.
    #[error(transparent)]
    Report(#[from] sharplaw_report::Error),
    /// The experiment cannot run here as it stands.
    #[error("{0}")]
    Unfit(String),
    /// The output folder belongs to something else.
    #[error(
        "{} is not empty and is not a run folder (it holds {found}), so nothing was written\n\
         Choose a new or empty folder with --out.",
        .folder.display()
    )]
    Foreign {
        /// The folder.
        folder: PathBuf,
        /// One of the things in it.
        found: String,
    },
    /// The folder holds results that the new ones must not join.
    #[error(
        "{} holds a different experiment, so nothing was written:\n  {}\n\
         Undo the change to go on with it, or choose another folder with --out.",
        .folder.display(),
        .differences.join("\n  ")
    )]
    Different {
        /// The folder.
        folder: PathBuf,
        /// What has changed, one sentence each.
        differences: Vec<String>,
    },
    /// A later version wrote the folder.
    #[error(
        "{} has format {format}, and this sharplaw reads up to format {FORMAT}\n\
         Install a newer sharplaw to open it.",
        .file.display()
    )]
    Newer {
        /// Its `run.toml`.
        file: PathBuf,
        /// The format that it states.
        format: i64,
    },
    /// A file that describes the run is absent or damaged.
    #[error("cannot read {}: {cause}\n{advice}", .path.display())]
    Read {
        /// The file or folder.
        path: PathBuf,
        /// What is wrong with it.
        cause: String,
        /// What to do.
        advice: &'static str,
    },
    /// The disk refused a file.
    #[error(
        "cannot write {}: {cause}\n\
         Work stored so far is kept. Make room or fix the permissions, then run the same command.",
        .path.display()
    )]
    Write {
        /// The file or folder.
        path: PathBuf,
        /// The system's reason.
        cause: io::Error,
    },
    /// The caller asked the run to stop.
    #[error("stopped before the end")]
    Stopped,
}

impl Error {
    pub(crate) fn writing(path: &Path) -> impl FnOnce(io::Error) -> Self {
        let path = path.to_owned();
        |cause| Self::Write { path, cause }
    }

    pub(crate) fn reading(path: &Path, cause: impl ToString, advice: &'static str) -> Self {
        Self::Read {
            path: path.to_owned(),
            cause: cause.to_string().trim_end().to_owned(),
            advice,
        }
    }
}
