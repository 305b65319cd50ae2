//! An experiment with its data opened.

use std::path::PathBuf;

use faer::Mat;
use rayon::{ThreadPool, ThreadPoolBuilder};
use sharplaw_config::Experiment;
use sharplaw_data::{ArrayPath, Source, Store};
use sharplaw_sweep::{Cell, Job, Settings, Subject};

use crate::cost::Cost;
use crate::folder::Provenance;
use crate::outline::{NamedCell, Outline, activation_name, cell_name};
use crate::shard::{Division, Unit};
use crate::{Error, Folder, Watcher, limits, wording};

/// More threads than any machine has cores.
const MAX_THREADS: usize = 4096;

/// A waiting worker runs other tasks on its own stack, whole trials among them.
const STACK_BYTES: usize = 8 << 20;

/// What a run may use.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Threads; by default, the cores that the process may use.
    pub threads: Option<usize>,
    /// Bytes of memory; by default, most of what the process may use.
    pub memory: Option<u64>,
    /// The folder of datasets; by default `SHARPLAW_DATA_DIR`, else the user's cache.
    pub data_dir: Option<PathBuf>,
    /// Never download a dataset.
    pub offline: bool,
}

/// The cells of one value of d.
pub(crate) struct Dimension {
    pub source: Source,
    pub settings: Settings,
    pub cells: Vec<Cell>,
    /// The place of its first cell in the outline.
    pub first: usize,
}

impl Dimension {
    /// The relative cost of some of its cells in one trial.
    pub fn cost(&self, cells: impl IntoIterator<Item = usize>) -> f64 {
        let cells = cells.into_iter().map(|cell| self.cells[cell]);
        Cost::of(self.source.d(), !self.settings.independent, cells)
    }
}

/// An experiment that is ready to run.
pub struct Run<'a> {
    pub(crate) experiment: &'a Experiment,
    pub(crate) pool: ThreadPool,
    pub(crate) dimensions: Vec<Dimension>,
    pub(crate) outline: Outline,
    /// The budget in bytes, and where it comes from.
    pub(crate) memory: (u64, String),
    weights: Option<Mat<f64>>,
    subjects: Vec<Subject>,
}

impl<'a> Run<'a> {
    /// Opens the data, fetching it first if need be, and checks the sweep's sizes against it.
    pub fn prepare(
        experiment: &'a Experiment,
        options: &Options,
        watcher: &dyn Watcher,
    ) -> Result<Self, Error> {
        let threads = options.threads.unwrap_or_else(limits::cores);
        let pool = start_pool(threads)?;
        let store = Store::from_env(options.data_dir.clone(), options.offline);
        store.ensure(&experiment.data, &mut |_| {})?;
        let dimensions = pool.install(|| open_dimensions(experiment, &store))?;
        let weights = experiment.weights.as_ref();
        let run = Self {
            weights: weights
                .map(|path| read_weights(path, &dimensions))
                .transpose()?,
            subjects: experiment.subjects(),
            outline: outline(experiment, &dimensions),
            memory: budget(options.memory, threads, watcher),
            experiment,
            pool,
            dimensions,
        };
        run.notes().for_each(|note| watcher.warn(note));
        Ok(run)
    }

    /// What the user should know of how the data was read.
    pub fn notes(&self) -> impl Iterator<Item = &str> {
        self.dimensions.iter().filter_map(|one| one.source.note())
    }

    /// How this run differs from the experiment in a folder, other than in its cells and trials.
    pub fn differences(&self, folder: &Folder) -> Vec<String> {
        self.provenance().differences(&folder.provenance)
    }

    pub(crate) fn job<'b>(&'b self, dimension: &'b Dimension, cells: &'b [Cell]) -> Job<'b> {
        Job {
            source: &dimension.source,
            weights: self.weights.as_ref().map(Mat::as_ref),
            activations: &self.subjects,
            cells,
            settings: &dimension.settings,
        }
    }

    pub(crate) fn divide(&self, shards: usize) -> Division<'_> {
        let dimensions = self.dimensions.iter();
        let dimensions = dimensions.map(|one| (one.source.d(), one.cells.as_slice()));
        let nested = !self.experiment.settings.independent;
        Division::new(dimensions.collect(), nested, self.experiment.trials, shards)
    }

    /// The place in the outline of one of a unit's cells.
    pub(crate) fn place(&self, unit: &Unit, cell: usize) -> usize {
        self.dimensions[unit.dimension].first + cell
    }

    pub(crate) fn provenance(&self) -> Provenance {
        // Neither the settings nor a sampler's fingerprint depend on d.
        let Dimension {
            source, settings, ..
        } = &self.dimensions[0];
        let weights = self.weights.as_ref().map(Mat::as_ref);
        let weights = weights.map(sharplaw_data::matrix_fingerprint);
        Provenance::new(self.experiment, settings, source.fingerprint(), weights)
    }
}

pub(crate) fn start_pool(threads: usize) -> Result<ThreadPool, Error> {
    if !(1..=MAX_THREADS).contains(&threads) {
        return Err(Error::Unfit(format!(
            "cannot run on {threads} threads; choose from 1 to {MAX_THREADS}"
        )));
    }
    let builder = ThreadPoolBuilder::new()
        .num_threads(threads)
        .stack_size(STACK_BYTES);
    let refused = |cause| {
        Error::Unfit(format!(
            "cannot start {threads} threads: {cause}; lower --threads"
        ))
    };
    builder.build().map_err(refused)
}

fn budget(asked: Option<u64>, threads: usize, watcher: &dyn Watcher) -> (u64, String) {
    let (limit, origin) = limits::memory(threads);
    let allowed = format!("the {} that {origin} allows", wording::bytes(limit));
    let Some(asked) = asked else {
        let share = limits::MEMORY_SHARE;
        return (
            (limit as f64 * share) as u64,
            format!("{:.0}% of {allowed}", 100.0 * share),
        );
    };
    if asked > limit {
        watcher.warn(&format!(
            "--memory is more than {allowed}, so the run may be killed"
        ));
    }
    (asked, "set by --memory".into())
}

fn open_dimensions(experiment: &Experiment, store: &Store) -> Result<Vec<Dimension>, Error> {
    let mut first = 0;
    let open = |source: Result<Source, sharplaw_config::Error>| {
        let source = source?;
        let (cells, settings) = (
            experiment.cells(source.d())?,
            experiment.settings_for(&source),
        );
        let n = cells.iter().map(|cell| cell.n).max().unwrap_or(0);
        source
            .check_sizes(n, settings.test_points)
            .map_err(|error| experiment.locate(error))?;
        let dimension = Dimension {
            source,
            settings,
            cells,
            first,
        };
        first += dimension.cells.len();
        Ok(dimension)
    };
    experiment.sources(store).map(open).collect()
}

fn read_weights(path: &ArrayPath, dimensions: &[Dimension]) -> Result<Mat<f64>, Error> {
    let weights = sharplaw_data::read_matrix(path)?;
    let (entries, neurons) = weights.shape();
    for Dimension { source, cells, .. } in dimensions {
        let (d, k) = (
            source.d(),
            cells.iter().filter_map(|cell| cell.k.finite()).max(),
        );
        if entries != d {
            return Err(Error::Unfit(format!(
                "{path} has {entries} columns, but the data has d = {d}; save one neuron a row"
            )));
        }
        if let Some(k) = k.filter(|&k| k > neurons) {
            return Err(Error::Unfit(format!(
                "{path} has {neurons} rows, but k goes up to {k}; save more neurons or lower k"
            )));
        }
    }
    Ok(weights)
}

fn outline(experiment: &Experiment, dimensions: &[Dimension]) -> Outline {
    let activations: Vec<_> = experiment.activations.iter().map(activation_name).collect();
    let mut named = Vec::new();
    for Dimension { source, cells, .. } in dimensions {
        named.extend(cells.iter().map(|cell| NamedCell {
            name: cell_name(&activations[cell.activation], source.d(), cell),
            key: experiment.key(source.name(), source.d(), cell),
        }));
    }
    Outline {
        trials: experiment.trials,
        columns: experiment.columns(),
        cells: named,
    }
}
