//! Runs the sweep of a config.

use std::path::{Path, PathBuf};

use sharplaw_runner::{Options, Run, Shard};

use crate::activation::registry;
use crate::{Error, Results};

/// A checked config, and what running it may use.
///
/// ```
/// # let folder = tempfile::tempdir().unwrap();
/// # let out = folder.path().join("run");
/// let config = r#"
///     data = { source = "sphere", d = 10, n = 8 }
///     model = { kind = "rf", activation = "tanh", k = 30 }
/// "#;
/// let experiment = sharplaw::Experiment::parse(config, &["trials=2"])?.threads(1);
/// let results = experiment.run_into(&out)?;
/// assert_eq!((results.rows().len(), results.failed()), (2, 0));
/// assert!(out.join("report.html").exists());
/// # Ok::<(), sharplaw::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Experiment {
    config: sharplaw_config::Experiment,
    options: Options,
}

impl Experiment {
    /// Reads a config, or a run folder's `run.toml`. Each of `overrides` is a `KEY=VALUE`, as
    /// `--set` takes.
    pub fn load(path: impl AsRef<Path>, overrides: &[&str]) -> Result<Self, Error> {
        Self::of(sharplaw_config::Experiment::load(
            path.as_ref(),
            &owned(overrides),
            registry()?,
        ))
    }

    /// The same for the text of a config, whose paths start from the current folder.
    pub fn parse(toml: &str, overrides: &[&str]) -> Result<Self, Error> {
        let (folder, overrides) = (Path::new(""), owned(overrides));
        Self::of(sharplaw_config::Experiment::parse(
            "config",
            toml,
            folder,
            &overrides,
            registry()?,
        ))
    }

    fn of(
        config: Result<sharplaw_config::Experiment, sharplaw_config::Error>,
    ) -> Result<Self, Error> {
        Ok(Self {
            config: config.map_err(Error::new)?,
            options: Options::default(),
        })
    }

    /// Computes on so many threads, instead of on all the cores that the process may use.
    pub fn threads(mut self, threads: usize) -> Self {
        self.options.threads = Some(threads);
        self
    }

    /// Stays within so many bytes, instead of most of what the process may use.
    pub fn memory(mut self, bytes: u64) -> Self {
        self.options.memory = Some(bytes);
        self
    }

    /// Keeps datasets in this folder, instead of `SHARPLAW_DATA_DIR` or the user's cache.
    pub fn data_dir(mut self, folder: impl Into<PathBuf>) -> Self {
        self.options.data_dir = Some(folder.into());
        self
    }

    /// Whether to fail where a dataset would otherwise be downloaded.
    pub fn offline(mut self, offline: bool) -> Self {
        self.options.offline = offline;
        self
    }

    /// Runs the sweep in memory. A cell that fails is not an error: see [`Results::failed`].
    pub fn run(&self) -> Result<Results, Error> {
        self.execute(None)
    }

    /// Runs the sweep into a run folder, with its tables, figures and page. Work that the folder
    /// already holds is kept, and a folder that holds anything else is refused.
    pub fn run_into(&self, folder: impl AsRef<Path>) -> Result<Results, Error> {
        self.execute(Some(folder.as_ref()))
    }

    fn execute(&self, folder: Option<&Path>) -> Result<Results, Error> {
        let run = Run::prepare(&self.config, &self.options, &()).map_err(Error::new)?;
        let mut work = run.work(folder, Shard::WHOLE).map_err(Error::new)?;
        work.claim(Vec::new()).map_err(Error::new)?;
        let mut results = work.execute(&()).map_err(Error::new)?;
        let notes = self.config.notes.iter().cloned();
        let notes = notes.chain(run.notes().map(String::from));
        results.warnings.splice(0..0, notes);
        Ok(Results(results))
    }
}

fn owned(texts: &[&str]) -> Vec<String> {
    texts.iter().map(|&text| text.to_owned()).collect()
}
