//! The tables, figures and page, which are derived from the rows and can be made again.

use std::fs;
use std::path::Path;

use sharplaw_core::{Row, Value};
use sharplaw_report::Report;

use super::atomic;
use crate::error::Error;
use crate::ledger::DOUBTFUL_FILE;
use crate::resources::{Options, Resources};
use crate::results::Results;

pub(super) const FIGURES: &str = "figures";

/// Lists the figures last written, so that stale ones are removed and a user's own files are not.
const FIGURE_LIST: &str = ".figures";

/// Finished rows, and what their page shows besides.
pub struct Gathered {
    /// The rows.
    pub results: Results,
    /// The title, the plots and the rest.
    pub page: Report,
}

impl Gathered {
    /// Writes the tables, figures and page into `folder`. Returns the warnings on figures that fall
    /// short of their plots.
    pub fn write(&self, folder: &Path) -> Result<Vec<String>, Error> {
        let Resources { pool, memory, .. } = Resources::take(&Options::default(), &())?;
        pool.install(|| self.write_within(folder, memory / 2))
    }

    /// The same on the current pool, with `budget` bytes for the drawing.
    pub(crate) fn write_within(&self, folder: &Path, budget: u64) -> Result<Vec<String>, Error> {
        let Self { results, page } = self;
        let report = Report {
            warnings: [&page.warnings[..], &results.warnings].concat(),
            missing: results.missing.iter().cloned().collect(),
            ..page.clone()
        };
        // A table that is open in a spreadsheet must not cost the figures.
        let mut failures = Vec::new();
        let mut figures = Vec::new();
        let warnings = report.render_within(&results.table, budget, |file| {
            failures.extend(atomic::write(&folder.join(&file.name), &file.bytes).err());
            let figure = file
                .name
                .strip_prefix(FIGURES)
                .and_then(|rest| rest.strip_prefix('/'));
            figures.extend(figure.map(String::from));
            Ok::<(), Error>(())
        })?;
        let list = folder.join(FIGURE_LIST);
        for stale in fs::read_to_string(&list).unwrap_or_default().lines() {
            let is_plain = Path::new(stale)
                .file_name()
                .is_some_and(|name| name == stale);
            if is_plain && !figures.iter().any(|figure| figure == stale) {
                let _ = fs::remove_file(folder.join(FIGURES).join(stale));
            }
        }
        failures.extend(atomic::write(&list, figures.join("\n").as_bytes()).err());
        failures.extend(write_doubtful(&folder.join(DOUBTFUL_FILE), results).err());
        atomic::all_written(failures).map(|()| warnings)
    }
}

/// Lists the rows that are in doubt, or removes the list once none is.
fn write_doubtful(path: &Path, results: &Results) -> Result<(), Error> {
    if results.in_doubt.is_empty() {
        let _ = fs::remove_file(path);
        return Ok(());
    }
    let mut table = sharplaw_core::Table::new(sharplaw_core::Columns {
        metrics: Vec::new(),
        ..results.table.columns().clone()
    });
    for &place in &results.in_doubt {
        table.push(Row {
            metrics: Ok(Vec::<Value>::new()),
            ..results.table.rows()[place].clone()
        });
    }
    atomic::write(path, &sharplaw_report::rows_as_csv(&table))
}
