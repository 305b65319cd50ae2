//! What an experiment measured.

use sharplaw_core::{Columns, Value};
use sharplaw_report::{CellSummary, Summary};

/// The results of an [`Experiment`](crate::Experiment), by the column names of `results.csv`.
#[derive(Debug)]
pub struct Results {
    pub(crate) inner: sharplaw_runner::Results,
    pub(crate) notes: Vec<String>,
}

impl Results {
    /// The names of the columns, in the order of `results.csv`, without `trial` and `status`.
    pub fn columns(&self) -> impl Iterator<Item = &str> {
        self.inner.table.columns().all().map(|column| &*column.name)
    }

    /// Each cell in each trial.
    pub fn rows(&self) -> impl ExactSizeIterator<Item = Row<'_>> {
        let columns = self.inner.table.columns();
        self.inner
            .table
            .rows()
            .iter()
            .map(move |row| Row { columns, row })
    }

    /// Each cell over all its trials.
    pub fn cells(&self) -> impl ExactSizeIterator<Item = Cell<'_>> {
        let cells = Summary::of(&self.inner.table).cells().to_vec();
        cells.into_iter().map(Cell)
    }

    /// How many rows failed. [`Row::failure`] says why.
    pub fn failed(&self) -> usize {
        self.inner.failed
    }

    /// What you should know of the results, such as that a kernel was singular.
    pub fn warnings(&self) -> &[String] {
        &self.inner.warnings
    }

    /// How each table of data was read: its rows, features and label, and all that was passed over.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }
}

/// One cell in one trial.
#[derive(Clone, Copy, Debug)]
pub struct Row<'a> {
    columns: &'a Columns,
    row: &'a sharplaw_core::Row,
}

impl<'a> Row<'a> {
    /// The trial, from 0.
    pub fn trial(&self) -> u64 {
        self.row.trial
    }

    /// Why the cell failed in this trial, if it did. It then has no metrics.
    pub fn failure(&self) -> Option<&'a str> {
        self.row.metrics.as_ref().err().map(String::as_str)
    }

    /// The number in a column such as `k` or `sensitivity`; none if there is no number there.
    pub fn number(&self, column: &str) -> Option<f64> {
        self.value(column)?.number()
    }

    /// The text in a column such as `activation` or `solver`; none if there is no text there.
    pub fn text(&self, column: &str) -> Option<&'a str> {
        self.value(column)?.text()
    }

    fn value(&self, column: &str) -> Option<&'a Value> {
        match self.columns.key(column) {
            Some(place) => self.row.key.get(place),
            None => self
                .row
                .metrics
                .as_ref()
                .ok()?
                .get(self.columns.metric(column)?),
        }
    }
}

/// One cell over its trials. Those that failed count in no mean.
#[derive(Clone, Debug)]
pub struct Cell<'a>(CellSummary<'a>);

impl<'a> Cell<'a> {
    /// A setting that is a number, such as `n` or `k`, which can be infinite.
    pub fn number(&self, setting: &str) -> Option<f64> {
        self.0.key(setting).number()
    }

    /// A setting that is text, such as `model` or `activation`.
    pub fn text(&self, setting: &str) -> Option<&'a str> {
        self.0.key(setting).text()
    }

    /// How many trials succeeded.
    pub fn trials(&self) -> usize {
        self.0.trials()
    }

    /// The mean of a metric, if any trial gave it.
    pub fn mean(&self, metric: &str) -> Option<f64> {
        Some(self.0.statistic(metric)?.mean)
    }

    /// The standard error of that mean, if at least two trials gave it.
    pub fn standard_error(&self, metric: &str) -> Option<f64> {
        self.0.statistic(metric)?.se()
    }
}
