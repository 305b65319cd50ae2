//! Runs an experiment, or fits one of its cells.

use std::path::PathBuf;
use std::sync::Arc;

use pyo3::prelude::*;
use sharplaw_core::Value;
use sharplaw_report::Report;
use sharplaw_runner::{Folder, Gathered, Results, Run, Shard, Watcher};

use crate::arrays::Rows;
use crate::error::Error;
use crate::model::Model;
use crate::recipe::{Machine, Recipe};
use crate::tables::Tables;
use crate::task::{Task, Watch};

/// Runs a sweep, in memory or into the folder `out`.
#[pyfunction]
pub fn run(
    py: Python<'_>,
    recipe: Recipe,
    machine: Machine,
    out: Option<PathBuf>,
    progress: Option<Py<PyAny>>,
) -> PyResult<Tables> {
    let task = Task {
        progress,
        ..Task::on_one_thread(&recipe.functions)
    };
    task.run(py, move |watch| {
        let experiment = recipe.experiment()?;
        experiment.notes.iter().for_each(|note| watch.warn(note));
        let run = Run::prepare(&experiment, &machine.options()?, watch)?;
        if let Some(file) = recipe.file() {
            let differences = sharplaw_cli::about_repeat(&run, file, out.as_deref());
            differences.iter().for_each(|warning| watch.warn(warning));
        }
        if out.is_none() && experiment.settings.save.is_on() {
            watch.warn("`save` writes nothing without `out`; a cell's model has its `arrays()`");
        }
        let mut work = run.work(out.as_deref(), Shard::WHOLE)?;
        // An exception in φ may have spoilt its fingerprint, which the folder would keep.
        if watch.should_stop() {
            return Err(sharplaw_runner::Error::Stopped.into());
        }
        work.claim(Vec::new())?;
        if let Some(out) = &out {
            recipe.store_arrays(out)?;
        }
        let results = work.execute(watch)?;
        // Attacked images are kept only in a folder.
        let mut metrics = experiment.settings.metrics.iter();
        let attacks = metrics.any(|metric| metric.extra() == Some("attack"));
        let galleries = match out.filter(|_| attacks) {
            Some(out) => Folder::open(&out)?.gather()?.page.galleries,
            None => Vec::new(),
        };
        Ok(Tables {
            warnings: warnings(watch, &results),
            notes: run.notes().map(String::from).collect(),
            results: Arc::new(results),
            page: Report {
                plots: experiment.plots.clone(),
                galleries,
                ..Report::default()
            },
            config: experiment.config.to_string(),
            fingerprint: run.fingerprint(),
        })
    })
}

/// Those so far, and those on the rows that have failed or are missing.
fn warnings(watch: &Watch, results: &Results) -> Vec<String> {
    let failed = |failure| format!("some rows have failed: {failure}");
    let mut warnings: Vec<String> = results.failures.iter().map(failed).collect();
    warnings.extend(results.missing.clone());
    warnings.extend(watch.warnings());
    warnings
}

/// What `sharplaw predict` prints, and the warnings.
#[pyfunction]
pub fn predict(
    py: Python<'_>,
    recipe: Recipe,
    machine: Machine,
    progress: Option<Py<PyAny>>,
) -> PyResult<(Vec<u8>, Vec<String>)> {
    let task = Task {
        progress,
        ..Task::on_one_thread(&recipe.functions)
    };
    task.run(py, move |watch| {
        let experiment = recipe.experiment()?;
        experiment.notes.iter().for_each(|note| watch.warn(note));
        let table = sharplaw_runner::predictions(&experiment, &machine.options()?, watch)?;
        if let Some(note) = sharplaw_cli::about_unpredicted(&table, &experiment) {
            watch.warn(&note);
        }
        Ok((sharplaw_cli::predictions_as_csv(&table), watch.warnings()))
    })
}

/// Gathers what a run folder has finished, and writes nothing.
#[pyfunction]
pub fn load(py: Python<'_>, path: PathBuf) -> PyResult<Tables> {
    Task::default().run(py, move |watch| {
        let folder = Folder::open(&path)?;
        let Gathered { results, page } = folder.gather()?;
        for warning in page.warnings.iter().chain(&results.warnings) {
            watch.warn(warning);
        }
        Ok(Tables {
            warnings: warnings(watch, &results),
            notes: Vec::new(),
            results: Arc::new(results),
            config: page.config.clone(),
            page,
            fingerprint: folder.fingerprint()?,
        })
    })
}

/// Fits the one cell of a config to these points.
#[pyfunction]
pub fn fit(py: Python<'_>, recipe: Recipe, machine: Machine, x: Rows, y: Rows) -> PyResult<Model> {
    Task::on_one_thread(&recipe.functions).run(py, move |watch| {
        let experiment = recipe.experiment()?;
        let run = Run::of_arrays(
            &experiment,
            x.columns(),
            &y.entries,
            &machine.options()?,
            watch,
        )?;
        let place = run.find(&[])?;
        Model::fit(&run, place, 0, &["X", "Y"], &recipe.functions, watch)
    })
}

/// A value in a key column.
#[derive(FromPyObject)]
pub enum Wanted {
    Text(String),
    Number(f64),
}

/// Fits again the cell of an earlier run that has these values.
#[pyfunction]
pub fn refit(
    py: Python<'_>,
    recipe: Recipe,
    machine: Machine,
    fingerprint: String,
    wanted: Vec<(String, Option<Wanted>)>,
    trial: u64,
) -> PyResult<Model> {
    let value = |(column, wanted)| match wanted {
        Some(Wanted::Text(text)) => (column, Value::Text(text)),
        Some(Wanted::Number(number)) => (column, Value::Number(number)),
        None => (column, Value::Empty),
    };
    let wanted: Vec<(String, Value)> = wanted.into_iter().map(value).collect();
    Task::on_one_thread(&recipe.functions).run(py, move |watch| {
        let experiment = recipe.experiment()?;
        if trial >= experiment.trials as u64 {
            let last = experiment.trials - 1;
            return Err(Error::Config(format!(
                "there is no trial {trial}; they go from 0 to {last}"
            )));
        }
        let run = Run::prepare(&experiment, &machine.options()?, &())?;
        if run.fingerprint() != fingerprint {
            return Err(Error::Data(
                "the data, the weights or an activation have changed since these results were \
                 computed, so their models cannot be fitted again"
                    .into(),
            ));
        }
        let data = ["X", "Y", "Z", "test_Y"];
        Model::fit(
            &run,
            run.find(&wanted)?,
            trial,
            &data,
            &recipe.functions,
            watch,
        )
    })
}
