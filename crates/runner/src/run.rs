//! An experiment with its data opened.

use std::collections::HashSet;
use std::sync::Arc;

use faer::Mat;
use itertools::Itertools;
use rayon::prelude::*;
use sharplaw_core::{Columns, Measurements, Value};
use sharplaw_data::{Source, Store};
use sharplaw_features::NamedActivation;
use sharplaw_sweep::{Cell, Job};

use crate::error::Error;
use crate::experiment::{Experiment, OpenedSource, Weights, check_sources_differ};
use crate::folder::{Folder, Provenance};
use crate::limits;
use crate::outline::{NamedCell, Outline, activation_name, with_data};
use crate::resources::{Options, Resources};
use crate::shard::{Division, Unit};
use crate::stage::Stage;
use crate::watcher::Watcher;
use crate::wording::bytes;

/// An experiment that is ready to run.
pub struct Run<'a> {
    pub(crate) experiment: &'a Experiment,
    pub(crate) resources: Resources,
    pub(crate) stages: Vec<Stage<'a>>,
    pub(crate) outline: Outline,
    pub(crate) recheck: bool,
    /// The memory that the opened sources hold.
    pub(crate) data_bytes: u64,
    /// What they took while they were opened.
    pub(crate) opening_bytes: u64,
    pub(crate) weights: Option<Arc<Mat<f64>>>,
    pub(crate) activations: Vec<NamedActivation>,
}

impl<'a> Run<'a> {
    /// Opens the data, and lists the cells. `given` points stand in for those of the first source,
    /// and there is then no other.
    pub(crate) fn open(
        experiment: &'a Experiment,
        given: Option<&Source>,
        options: &Options,
        watcher: &dyn Watcher,
    ) -> Result<Self, Error> {
        let resources = Resources::take(options, watcher)?;
        let opening_bytes = bytes_to_open(experiment);
        // Within the system's limit the data is opened, so that a refusal can name the whole need.
        let (limit, origin) = limits::memory(resources.threads());
        if opening_bytes > limit.max(resources.memory) {
            return Err(Error::Unfit(format!(
                "preparing the data needs {} of memory, and {origin} allows {}; lower d",
                bytes(opening_bytes),
                bytes(limit)
            )));
        }
        let store = Store::from_env(options.data_dir.clone(), options.offline);
        for data in &experiment.data {
            store.ensure(&data.spec, &mut |_| {})?;
        }
        let (stages, data_bytes) = resources.pool.install(|| match given {
            Some(points) => given_stages(experiment, points),
            None => open_stages(experiment, &store),
        })?;
        check_sources_differ(stages.iter().map(|stage| (stage.data, stage.test_points)))?;
        let weights = experiment
            .weights
            .as_ref()
            .map(|weights| read_weights(weights, &stages));
        let mut run = Self {
            weights: weights.transpose()?,
            activations: experiment.named_activations(),
            outline: Outline::default(),
            recheck: false,
            experiment,
            resources,
            stages,
            data_bytes,
            opening_bytes,
        };
        run.outline = run.resources.pool.install(|| run.lay_out())?;
        Ok(run)
    }

    /// The same run, which computes again the stored rows that are in doubt, or does not.
    pub fn rechecking(self, recheck: bool) -> Self {
        Self { recheck, ..self }
    }

    /// How the data was read.
    pub fn notes(&self) -> impl Iterator<Item = &str> {
        let all = self
            .stages
            .iter()
            .flat_map(|stage| stage.sources[0].notes());
        all.map(String::as_str).unique()
    }

    /// What may be a mistake in the data.
    pub fn warnings(&self) -> impl Iterator<Item = &str> {
        let all = self
            .stages
            .iter()
            .flat_map(|stage| stage.sources[0].warnings());
        all.map(String::as_str).unique()
    }

    /// How this run differs from the experiment in a folder, other than in its cells and trials.
    pub fn differences(&self, folder: &Folder) -> Vec<String> {
        self.provenance().differences(&folder.provenance)
    }

    /// A hash of what its cells are and of their data: that of [`Folder::fingerprint`], once it has
    /// run there.
    pub fn fingerprint(&self) -> String {
        self.outline.fingerprint(self.provenance().weights())
    }

    pub(crate) fn job<'b>(&'b self, stage: &'b Stage<'_>, cells: &'b [Cell]) -> Job<'b> {
        Job {
            sources: &stage.sources,
            test_points: stage.test_points,
            weights: self.weights.as_ref(),
            activations: &self.activations,
            cells,
            settings: &stage.settings,
        }
    }

    pub(crate) fn divide(&self, shards: usize) -> Division<'_> {
        let stages = self
            .stages
            .iter()
            .map(|stage| (stage.d(), stage.cells.as_slice()));
        let nested = !self.experiment.settings.independent;
        Division::new(stages.collect(), nested, self.experiment.trials, shards)
    }

    /// The place in the outline of one of a unit's cells.
    pub(crate) fn place(&self, unit: &Unit, cell: usize) -> usize {
        self.stages[unit.stage].first + cell
    }

    pub(crate) fn provenance(&self) -> Provenance {
        let data: Vec<_> = self.stages.iter().flat_map(Stage::identities).collect();
        let weights = self.weights.as_ref();
        let weights =
            weights.map(|weights| sharplaw_data::matrix_fingerprint((**weights).as_ref()));
        Provenance::new(self.experiment, &data, weights)
    }

    /// The name, the key and the derived values of every cell.
    pub(crate) fn lay_out(&self) -> Result<Outline, Error> {
        let experiment = self.experiment;
        let columns = experiment.columns();
        let activations: Vec<String> = experiment.activations.iter().map(activation_name).collect();
        self.activations
            .par_iter()
            .for_each(|activation| _ = activation.properties());
        let mut outline = Outline {
            trials: experiment.trials,
            columns,
            cells: Vec::new(),
        };
        let mut names = HashSet::new();
        for stage in &self.stages {
            let tags: Vec<String> = stage.identities().iter().map(|data| data.tag()).collect();
            let opened = OpenedSource {
                d: stage.d(),
                outputs: stage.sources[0].facts().outputs,
                test_points: Some(stage.test_points),
                scale: stage.settings.scale,
            };
            let keys = experiment.keys(&outline.columns, stage.data, opened, &stage.cells);
            for (cell, key) in stage.cells.iter().zip(keys) {
                let name = cell.stored_name(&activations[cell.activation], stage.d());
                let name = with_data(&name, &tags[cell.labels]);
                if !names.insert(name.clone()) {
                    return Err(stage.data.refuse(format!(
                        "the sweep asks twice for the same points and labels, at {}; keep one",
                        outline.describe(&key)
                    )));
                }
                let derived = self.derive(stage, cell, &outline.columns);
                outline.cells.push(NamedCell { name, key, derived });
            }
        }
        Ok(outline)
    }

    fn derive(&self, stage: &Stage<'_>, cell: &Cell, columns: &Columns) -> Vec<(usize, Value)> {
        let case = self.job(stage, &[]).case(cell);
        let mut row = Measurements::default();
        for metric in &stage.settings.metrics {
            metric.derive(&case, &mut row);
        }
        let placed = row
            .iter()
            .filter_map(|(column, value)| Some((columns.metric(&column.name)?, value.clone())));
        placed.collect()
    }
}

/// The memory that samplers take while they are opened, which is before any plan can count it.
fn bytes_to_open(experiment: &Experiment) -> u64 {
    let (mut held, mut passing) = (0.0, 0.0_f64);
    for data in &experiment.data {
        for &d in &data.dimensions {
            let (own_held, own_passing) = Source::bytes_to_open(&data.spec, d);
            held += own_held;
            passing = passing.max(own_passing);
        }
    }
    (held + passing) as u64
}

/// The stages, and the memory that their sources hold. Sweeps of the same points open them once.
fn open_stages<'a>(
    experiment: &'a Experiment,
    store: &Store,
) -> Result<(Vec<Stage<'a>>, u64), Error> {
    let mut stages = Vec::new();
    let mut datasets: Vec<(&sharplaw_data::Spec, Source)> = Vec::new();
    let mut data_bytes = 0;
    for data in &experiment.data {
        for d in data.each_dimension() {
            let known = datasets.iter().find(|(spec, _)| **spec == data.spec);
            let points = match known {
                Some((_, points)) => points.clone(),
                None => {
                    let points = data.open(d, experiment.settings.seed, store)?;
                    data_bytes += points.facts().resident_bytes;
                    datasets.extend(d.is_none().then(|| (&data.spec, points.clone())));
                    points
                }
            };
            Stage::add(&mut stages, experiment, data, &points)?;
        }
    }
    Ok((stages, data_bytes))
}

fn given_stages<'a>(
    experiment: &'a Experiment,
    points: &Source,
) -> Result<(Vec<Stage<'a>>, u64), Error> {
    let mut stages = Vec::new();
    Stage::add(&mut stages, experiment, &experiment.data[0], points)?;
    Ok((stages, points.facts().resident_bytes))
}

fn read_weights(weights: &Weights, stages: &[Stage<'_>]) -> Result<Arc<Mat<f64>>, Error> {
    let (name, weights) = match weights {
        Weights::File(path) => (
            path.to_string(),
            Arc::new(sharplaw_data::read_matrix(path)?),
        ),
        Weights::Array(array) => ("the array of weights".to_owned(), array.clone()),
    };
    let (entries, neurons) = weights.shape();
    for stage in stages {
        let d = stage.d();
        if entries != d {
            return Err(Error::Weights(format!(
                "{name} has {entries} columns, but the data has d = {d}; save one neuron a row"
            )));
        }
        let widest = stage.cells.iter().filter_map(|cell| cell.k.finite()).max();
        if let Some(k) = widest.filter(|&k| k > neurons) {
            return Err(Error::Weights(format!(
                "{name} has {neurons} rows, but k goes up to {k}; save more neurons or lower k"
            )));
        }
    }
    Ok(weights)
}
