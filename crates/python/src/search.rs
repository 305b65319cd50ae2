//! Searches for an activation.

use std::path::PathBuf;

use pyo3::prelude::*;
use sharplaw_runner::{Run, Watcher};

use crate::error::Error;
use crate::recipe::{Machine, Recipe};
use crate::task::Task;

/// What a search has found, as a dict. The configs are TOML, and the tables CSV.
#[derive(IntoPyObject)]
pub struct Found {
    winner: String,
    ridge: f64,
    verdict: Vec<String>,
    candidates: Vec<u8>,
    standards: Vec<u8>,
    comparison: Vec<u8>,
    experiment: String,
    warnings: Vec<String>,
}

/// Runs a search, in memory or into the folder `out`.
#[pyfunction]
pub fn search(
    py: Python<'_>,
    recipe: Recipe,
    machine: Machine,
    out: Option<PathBuf>,
    progress: Option<Py<PyAny>>,
) -> PyResult<Found> {
    let task = Task {
        progress,
        ..Task::on_one_thread(&recipe.functions)
    };
    task.run(py, move |watch| {
        let search = recipe.search()?;
        search
            .experiment
            .notes
            .iter()
            .for_each(|note| watch.warn(note));
        let run = Run::prepare(&search.experiment, &machine.options()?, watch)?;
        let outcome = search.prepare(&run, out.as_deref())?.execute(watch)?;
        if let Some(out) = &out {
            recipe.store_arrays(out)?;
        }
        Ok(Found {
            winner: toml::to_string(&outcome.winner.manifest).map_err(Error::config)?,
            ridge: outcome.ridge,
            verdict: outcome.verdict,
            candidates: outcome.candidates.to_csv(),
            standards: outcome.standards.to_csv(),
            comparison: outcome.comparison.to_csv(),
            experiment: outcome.experiment.to_string(),
            warnings: watch.warnings(),
        })
    })
}
