//! A run's rows, and the files that are made of them.

use std::sync::Arc;

use pyo3::prelude::*;
use sharplaw_report::{File, Report};
use sharplaw_runner::Results;

use crate::error::Error;
use crate::task::Task;

/// What a run or a run folder has to show.
#[pyclass(frozen, module = "_sharplaw.native")]
pub struct Tables {
    pub results: Arc<Results>,
    pub page: Report,
    /// The resolved config.
    #[pyo3(get)]
    pub config: String,
    /// That of the cells and their data.
    #[pyo3(get)]
    pub fingerprint: String,
    #[pyo3(get)]
    pub warnings: Vec<String>,
    #[pyo3(get)]
    pub notes: Vec<String>,
}

/// Each by its name, in order.
type Files = Vec<(String, Vec<u8>)>;

/// Why a report was not rendered to its end.
enum Halt {
    Enough,
    Failed(sharplaw_report::Error),
}

impl From<sharplaw_report::Error> for Halt {
    fn from(error: sharplaw_report::Error) -> Self {
        Self::Failed(error)
    }
}

#[pymethods]
impl Tables {
    /// The bytes of `results.csv`, `summary.csv` or `fits.csv`.
    fn sheet(&self, py: Python<'_>, name: String) -> PyResult<Vec<u8>> {
        let results = self.results.clone();
        Task::default().run(py, move |_| {
            let mut bytes = Vec::new();
            // Without a budget the files come one at a time, and these three come first.
            let rendered = Report::default().render_within(&results.table, 0, |file| {
                bytes = file.bytes;
                if file.name == name {
                    Err(Halt::Enough)
                } else {
                    Ok(())
                }
            });
            match rendered {
                Err(Halt::Enough) => Ok(bytes),
                Err(Halt::Failed(error)) => Err(Error::config(error)),
                Ok(_) => Err(Error::Config(format!("a run has no {name}"))),
            }
        })
    }

    /// The files of `figures/`, and the warnings on those that fall short of their plots.
    fn figures(&self, py: Python<'_>) -> PyResult<(Files, Vec<String>)> {
        let (results, page) = (self.results.clone(), self.page.clone());
        Task::default().run(py, move |_| {
            let mut figures = Files::new();
            let keep = |File { name, bytes }| {
                figures.extend(
                    name.strip_prefix("figures/")
                        .map(|name| (name.into(), bytes)),
                );
                Ok::<(), sharplaw_report::Error>(())
            };
            let warnings = page.render_within(&results.table, u64::MAX, keep);
            Ok((figures, warnings.map_err(Error::config)?))
        })
    }
}
