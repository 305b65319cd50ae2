//! The results of a run: one row for each cell and trial.

use crate::{Summary, Value};

/// The names of a table's columns, apart from `trial` and `status`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Columns {
    /// The columns that identify a cell: `model`, `data`, `activation`, `d`, `n`, `k`, `p`,
    /// `ridge` and `scale`, then any of `output_scale`, `delta` and `param_*`.
    pub keys: Vec<String>,
    /// What is measured, in order.
    pub metrics: Vec<String>,
    /// Those of the metrics that hold words, such as `solver`, and so have no mean.
    pub text_metrics: Vec<String>,
}

impl Columns {
    /// The place of a key column in [`Row::key`].
    pub fn key(&self, name: &str) -> Option<usize> {
        self.keys.iter().position(|key| key == name)
    }

    /// The place of a metric column in [`Row::metrics`].
    pub fn metric(&self, name: &str) -> Option<usize> {
        self.metrics.iter().position(|metric| metric == name)
    }

    /// The places and names of the metrics that hold numbers.
    pub(crate) fn numeric_metrics(&self) -> impl Iterator<Item = (usize, &str)> {
        let metrics = self.metrics.iter().enumerate();
        metrics
            .filter(|(_, name)| !self.text_metrics.contains(name))
            .map(|(place, name)| (place, name.as_str()))
    }
}

/// One cell in one trial.
#[derive(Clone, Debug, PartialEq)]
pub struct Row {
    /// A value for each of [`Columns::keys`].
    pub key: Vec<Value>,
    /// The trial, from zero.
    pub trial: u64,
    /// A value for each of [`Columns::metrics`], or why the cell failed.
    pub metrics: Result<Vec<Value>, String>,
}

/// The results of a run. Rows, cells and curves keep the order in which they were pushed.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Table {
    columns: Columns,
    rows: Vec<Row>,
}

impl Table {
    /// A table without rows.
    pub fn new(columns: Columns) -> Self {
        let rows = Vec::new();
        Self { columns, rows }
    }

    /// Adds a row. One that holds a NaN is recorded as failed, so that it reaches no mean.
    ///
    /// # Panics
    ///
    /// If the row does not have one value for each column.
    pub fn push(&mut self, mut row: Row) {
        assert_eq!(row.key.len(), self.columns.keys.len(), "key columns");
        if let Ok(values) = &row.metrics {
            assert_eq!(values.len(), self.columns.metrics.len(), "metric columns");
            let is_nan = |value: &Value| value.number().is_some_and(f64::is_nan);
            if let Some(place) = values.iter().position(is_nan) {
                row.metrics = Err(format!("{} is not a number", self.columns.metrics[place]));
            }
        }
        self.rows.push(row);
    }

    /// The names of the columns.
    pub fn columns(&self) -> &Columns {
        &self.columns
    }

    /// Every row.
    pub fn rows(&self) -> &[Row] {
        &self.rows
    }

    /// The mean and spread of each cell over its trials.
    pub fn summary(&self) -> Summary<'_> {
        Summary::of(self)
    }
}
