//! A snapshot, and its file.

use std::collections::HashSet;
use std::path::Path;
use std::{fs, io};

use sharplaw_core::{Table, Value};
use sharplaw_report::Summary;

use crate::error::{Error, Result};

/// The column between a cell's keys and its metrics.
const TRIALS: &str = "trials";
/// These say how the answer was reached, which can differ between machines that agree on it.
const UNSTABLE: [&str; 2] = ["residual", "steps"];

/// For each cell, its number of trials and the mean of each metric.
pub struct Snapshot {
    pub(super) keys: Vec<String>,
    pub(super) metrics: Vec<String>,
    pub(super) cells: Vec<(Vec<String>, Vec<Option<f64>>)>,
}

impl Snapshot {
    pub fn of(table: &Table) -> Self {
        let columns = table.columns();
        let summary = Summary::of(table);
        let numeric = columns
            .numeric_metrics()
            .map(|(_, column)| column.name.to_string());
        let mut metrics: Vec<String> = numeric
            .filter(|name| !UNSTABLE.contains(&&**name))
            .collect();
        let keys = table.telling_keys().into_iter();
        let keys: Vec<String> = keys.map(|key| key.name.to_string()).collect();
        let cells = summary.cells().iter().map(|cell| {
            let means = metrics
                .iter()
                .map(|name| cell.statistic(name).map(|s| rounded(s.mean)));
            let values = [Some(cell.trials() as f64)].into_iter().chain(means);
            (
                keys.iter().map(|key| cell.key(key).to_string()).collect(),
                values.collect(),
            )
        });
        let cells = cells.collect();
        metrics.insert(0, TRIALS.into());
        Self {
            keys,
            metrics,
            cells,
        }
    }

    /// The snapshot in `path`, if there is such a file.
    pub fn read(path: &Path) -> Result<Option<Self>> {
        let snapshot = match fs::read(path) {
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => return Ok(None),
            bytes => bytes
                .map_err(Into::into)
                .and_then(|bytes| Self::parse(&bytes)),
        };
        snapshot.map(Some).map_err(|cause| {
            Error::Input(format!(
                "cannot read the snapshot {}: {cause}; restore it, or replace it with --update",
                path.display()
            ))
        })
    }

    fn parse(bytes: &[u8]) -> std::result::Result<Self, Box<dyn std::error::Error>> {
        let mut reader = csv::Reader::from_reader(bytes);
        let mut keys: Vec<String> = reader.headers()?.iter().map(String::from).collect();
        let first = keys.iter().position(|name| name == TRIALS);
        let metrics = keys.split_off(first.ok_or("it has no column `trials`")?);
        let (mut cells, mut seen) = (Vec::new(), HashSet::new());
        for (line, record) in (2..).zip(reader.records()) {
            let mut key: Vec<String> = record?.iter().map(String::from).collect();
            let texts = key.split_off(keys.len());
            if !seen.insert(key.clone()) {
                return Err(format!("line {line} repeats a cell").into());
            }
            let value = |(text, name): (&String, &String)| match text.parse::<f64>() {
                Ok(value) if !value.is_nan() => Ok(Some(value)),
                _ if text.is_empty() => Ok(None),
                _ => Err(format!(
                    "line {line} has {text:?} under `{name}`, which is not a number"
                )),
            };
            let values = texts.iter().zip(&metrics).map(value);
            cells.push((key, values.collect::<std::result::Result<_, _>>()?));
        }
        Ok(Self {
            keys,
            metrics,
            cells,
        })
    }

    /// Replaces `path` in one step, so that a failed write leaves the old snapshot whole.
    pub fn write(&self, path: &Path) -> Result {
        let write = || {
            let mut csv = csv::Writer::from_writer(Vec::new());
            csv.write_record(self.keys.iter().chain(&self.metrics))?;
            for (key, values) in &self.cells {
                let values = values.iter().map(|&value| Value::from(value).to_string());
                csv.write_record(key.iter().cloned().chain(values))?;
            }
            fs::create_dir_all(path.parent().unwrap_or(Path::new("")))?;
            let draft = path.with_extension(format!("{}.tmp", std::process::id()));
            fs::write(
                &draft,
                csv.into_inner().map_err(|error| error.into_error())?,
            )
            .and_then(|()| fs::rename(&draft, path))
            .inspect_err(|_| drop(fs::remove_file(&draft)))
        };
        write().map_err(|cause| Error::Failed(format!("cannot write {}: {cause}", path.display())))
    }

    /// False once the config, or a later version of sharplaw, measures more than was stored.
    pub fn has_columns_of(&self, fresh: &Self) -> bool {
        fresh.metrics.iter().all(|name| self.metrics.contains(name))
    }
}

/// Ten digits: far finer than any useful tolerance, and still short enough to read.
fn rounded(value: f64) -> f64 {
    format!("{value:.9e}").parse().unwrap_or(value)
}
