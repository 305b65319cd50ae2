//! Where the standard datasets live on this machine.

use std::env;
use std::path::{Path, PathBuf};

use crate::error::Error;
use crate::spec::ImageSet;

/// The folder that holds a folder for each standard dataset, and how missing ones may be fetched.
#[derive(Clone, Debug, Default)]
pub struct Store {
    /// The folder.
    pub root: Option<PathBuf>,
    /// Never download.
    pub offline: bool,
    /// An address to download from, in place of each dataset's own.
    pub mirror: Option<String>,
}

impl Store {
    /// The store that `--data-dir` and `--offline` ask for, completed from `SHARPLAW_DATA_DIR`,
    /// the user's cache, `SHARPLAW_OFFLINE` and `SHARPLAW_DATA_MIRROR`.
    pub fn from_env(data_dir: Option<PathBuf>, offline: bool) -> Self {
        let variable = |name| env::var_os(name).filter(|value| !value.is_empty());
        let text = |name| variable(name).map(|value| value.to_string_lossy().into_owned());
        let is_on = |value: String| !["0", "false", "no", "off"].contains(&&*value.to_lowercase());
        Self {
            root: data_dir
                .or_else(|| variable("SHARPLAW_DATA_DIR").map(PathBuf::from))
                .or_else(|| dirs::cache_dir().map(|cache| cache.join("sharplaw"))),
            offline: offline || text("SHARPLAW_OFFLINE").is_some_and(is_on),
            mirror: text("SHARPLAW_DATA_MIRROR"),
        }
    }

    pub(crate) fn folder(&self, set: ImageSet, path: Option<&Path>) -> Result<PathBuf, Error> {
        let stored = || self.root.as_ref().map(|root| root.join(set.name()));
        path.map(Path::to_owned)
            .or_else(stored)
            .ok_or_else(|| Error::Missing {
                name: set.name(),
                advice: "no folder for datasets is known; set --data-dir or SHARPLAW_DATA_DIR"
                    .to_owned(),
            })
    }
}
