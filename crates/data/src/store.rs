//! Where the standard datasets live on this machine.

use std::env;
use std::path::{Path, PathBuf};

use crate::error::Error;
use crate::images::locate::{self, Found};
use crate::progress::Progress;
use crate::spec::{ImageSet, Origin, Spec};

/// The folder that holds a folder for each standard dataset, and how missing ones may be fetched.
#[derive(Clone, Debug, Default)]
pub struct Store {
    /// The folder.
    pub root: Option<PathBuf>,
    /// Never download, as is always so without the feature `download`.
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

    /// Makes sure that the files of a standard dataset are present, if `spec` names one. Missing
    /// files are downloaded, unless the store is offline or `spec` gives a path of its own.
    pub fn ensure(&self, spec: &Spec, progress: &mut dyn FnMut(Progress<'_>)) -> Result<(), Error> {
        match &spec.origin {
            Origin::Images {
                set, path: None, ..
            } => self.fetch(*set, progress).map(drop),
            Origin::Images { set, path, .. } => self.locate(*set, path.as_deref()).map(drop),
            Origin::Sampler(_) | Origin::Files { .. } => Ok(()),
        }
    }

    /// Downloads whichever files of `set` are missing, and returns the folder that holds the set.
    #[cfg_attr(not(feature = "download"), allow(unused_variables))]
    pub fn fetch(
        &self,
        set: ImageSet,
        progress: &mut dyn FnMut(Progress<'_>),
    ) -> Result<PathBuf, Error> {
        let folder = self.folder(set)?;
        #[cfg(feature = "download")]
        if !self.offline
            && let Err(absent) = locate::search(set, &folder, self.root.as_deref())
        {
            crate::download::fetch(
                set,
                &absent.files,
                self.mirror.as_deref(),
                &folder,
                progress,
            )?;
        }
        Ok(self.locate(set, None)?.folder().to_owned())
    }

    pub(crate) fn locate(&self, set: ImageSet, path: Option<&Path>) -> Result<Found, Error> {
        let (folder, root) = match path {
            Some(path) => (path.to_owned(), None),
            None => (self.folder(set)?, self.root.as_deref()),
        };
        locate::search(set, &folder, root).map_err(|absent| {
            let name = set.name();
            let otherwise = match (path, self.offline) {
                _ if cfg!(not(feature = "download")) => {
                    "This build is always offline, since it lacks the feature `download`".to_owned()
                }
                (Some(_), _) => "Or leave out `path`, and it is downloaded".to_owned(),
                (None, true) => format!(
                    "Or drop --offline and SHARPLAW_OFFLINE, and run `sharplaw data fetch {name}`"
                ),
                (None, false) => format!("Or run `sharplaw data fetch {name}`"),
            };
            let advice = format!("{}\n{otherwise}.", absent.advice(set, &folder));
            Error::Missing { name, advice }
        })
    }

    fn folder(&self, set: ImageSet) -> Result<PathBuf, Error> {
        let folder = self.root.as_ref().map(|root| root.join(set.name()));
        folder.ok_or_else(|| Error::Missing {
            name: set.name(),
            advice: "no folder for datasets is known; set --data-dir or SHARPLAW_DATA_DIR"
                .to_owned(),
        })
    }
}
