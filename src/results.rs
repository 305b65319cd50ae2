//! What an experiment measured.

use sharplaw_report::{CellSummary, Columns, Value};

/// The results of an [`Experiment`](crate::Experiment), by the column names of `results.csv`.
#[derive(Debug)]
pub struct Results(pub(crate) sharplaw_runner::Results);

impl Results {
    /// The names of the columns: those that say which cell a row is of, then the metrics.
    pub fn columns(&self) -> impl Iterator<Item = &str> {
        let Columns { keys, metrics, .. } = self.0.table.columns();
        keys.iter().chain(metrics).map(String::as_str)
    }

    /// Each cell in each trial.
    pub fn rows(&self) -> impl ExactSizeIterator<Item = Row<'_>> {
        let columns = self.0.table.columns();
        self.0
            .table
            .rows()
            .iter()
            .map(move |row| Row { columns, row })
    }

    /// Each cell over all its trials.
    pub fn cells(&self) -> impl ExactSizeIterator<Item = Cell<'_>> {
        let cells = self.0.table.summary().cells().to_vec();
        cells.into_iter().map(Cell)
    }

    /// How many rows failed. [`Row::failure`] says why.
    pub fn failed(&self) -> usize {
        self.0.failed
    }

    /// What you should know of the results, such as that a kernel was singular.
    pub fn warnings(&self) -> &[String] {
        &self.0.warnings
    }
}

/// One cell in one trial.
#[derive(Clone, Copy, Debug)]
pub struct Row<'a> {
    columns: &'a Columns,
    row: &'a sharplaw_report::Row,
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
