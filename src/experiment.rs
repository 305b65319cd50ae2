//! Runs the sweep of a config.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use sharplaw_runner::{Options, Run, Shard, Watcher};

use crate::activation::registry;
use crate::error::Error;
use crate::inputs::Inputs;
use crate::results::Results;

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
    config: sharplaw_runner::Experiment,
    options: Options,
    recheck: bool,
    callbacks: Callbacks,
}

impl Experiment {
    /// Reads a config, or a run folder's `run.toml`. Each of `overrides` is a `KEY=VALUE`, as
    /// `--set` takes.
    pub fn load(path: impl AsRef<Path>, overrides: &[&str]) -> Result<Self, Error> {
        Self::of(sharplaw_config::load(
            path.as_ref(),
            &owned(overrides),
            registry()?,
        ))
    }

    /// The same for the text of a config, whose paths start from the current folder.
    pub fn parse(toml: &str, overrides: &[&str]) -> Result<Self, Error> {
        Self::parse_with(toml, overrides, &Inputs::new())
    }

    /// The same for a config that names your own arrays and functions.
    ///
    /// ```
    /// use sharplaw::{Activation, Dataset, Experiment, Inputs};
    ///
    /// let points: Vec<[f64; 2]> = (0..20).map(|i| [f64::from(i).cos(), f64::from(i).sin()]).collect();
    /// let labels: Vec<f64> = points.iter().map(|x| x[0] * x[1]).collect();
    /// let inputs = Inputs::new()
    ///     .dataset("circle", Dataset::new(&points, &labels)?)
    ///     .activation(Activation::from_fn("sine", |x| [x.sin(), x.cos(), -x.sin()])?);
    /// let config = r#"
    ///     data = { source = "circle", n = 4, noise = [0, 0.1] }
    ///     model = { kind = "rf", activation = "sine", k = 30 }
    /// "#;
    /// let results = Experiment::parse_with(config, &["trials=2"], &inputs)?.run()?;
    /// assert_eq!(results.cells().len(), 2);
    /// # Ok::<(), sharplaw::Error>(())
    /// ```
    pub fn parse_with(toml: &str, overrides: &[&str], inputs: &Inputs) -> Result<Self, Error> {
        let (folder, overrides) = (Path::new(""), owned(overrides));
        Self::of(sharplaw_config::parse_with(
            "config",
            toml,
            folder,
            &overrides,
            registry()?,
            &inputs.0,
        ))
    }

    fn of(
        config: Result<sharplaw_runner::Experiment, sharplaw_config::Error>,
    ) -> Result<Self, Error> {
        Ok(Self {
            config: config.map_err(Error::config)?,
            options: Options::default(),
            recheck: false,
            callbacks: Callbacks::default(),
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

    /// Whether to compute again the stored rows that version 0.1.0 may have got wrong.
    pub fn recheck(self, recheck: bool) -> Self {
        Self { recheck, ..self }
    }

    /// Calls `progress` now and then with the share of the work that is done, from 0 to 1. It is
    /// called on the thread that runs the experiment.
    pub fn on_progress(mut self, progress: impl Fn(f64) + Send + Sync + 'static) -> Self {
        self.callbacks.progress = Some(Arc::new(progress));
        self
    }

    /// Asks `cancelled` many times a second, on the thread that runs the experiment. Once it says
    /// so, the run ends with [`ErrorKind::Cancelled`](crate::ErrorKind::Cancelled), and a run folder
    /// keeps the finished work.
    pub fn cancel_when(mut self, cancelled: impl Fn() -> bool + Send + Sync + 'static) -> Self {
        self.callbacks.cancelled = Some(Arc::new(cancelled));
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
        let early = EarlyWarnings(Mutex::new(self.config.notes.clone()));
        let run = Run::prepare(&self.config, &self.options, &early).map_err(Error::of_run)?;
        let run = run.rechecking(self.recheck);
        let early = early.0.into_inner().unwrap_or_else(PoisonError::into_inner);
        let work = run.work(folder, Shard::WHOLE).map_err(Error::of_run)?;
        let mut results = work.execute(&self.callbacks).map_err(Error::of_run)?;
        self.callbacks.progressed(1.0);
        results.warnings.splice(0..0, early);
        Ok(Results {
            inner: results,
            notes: run.notes().map(String::from).collect(),
        })
    }
}

#[derive(Clone, Default)]
struct Callbacks {
    progress: Option<Arc<dyn Fn(f64) + Send + Sync>>,
    cancelled: Option<Arc<dyn Fn() -> bool + Send + Sync>>,
}

impl Watcher for Callbacks {
    fn progressed(&self, share: f64) {
        if let Some(progress) = &self.progress {
            progress(share);
        }
    }

    fn should_stop(&self) -> bool {
        self.cancelled.as_ref().is_some_and(|cancelled| cancelled())
    }
}

impl fmt::Debug for Callbacks {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Callbacks").finish_non_exhaustive()
    }
}

/// Collects the warnings that come before any work.
struct EarlyWarnings(Mutex<Vec<String>>);

impl Watcher for EarlyWarnings {
    fn warn(&self, warning: &str) {
        self.0
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .push(warning.to_owned());
    }
}

fn owned(texts: &[&str]) -> Vec<String> {
    texts.iter().map(|&text| text.to_owned()).collect()
}
