//! The results of a run: one row for each cell and trial.

use crate::{Column, Value};

/// A table's columns, apart from `trial` and `status`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Columns {
    /// The columns that identify a cell.
    pub keys: Vec<Column>,
    /// What is measured or derived, in order.
    pub metrics: Vec<Column>,
}

impl Columns {
    /// The place of a key column in [`Row::key`].
    pub fn key(&self, name: &str) -> Option<usize> {
        self.keys.iter().position(|key| key.name == name)
    }

    /// The place of a metric column in [`Row::metrics`].
    pub fn metric(&self, name: &str) -> Option<usize> {
        self.metrics.iter().position(|metric| metric.name == name)
    }

    /// The key or metric of this name.
    pub fn get(&self, name: &str) -> Option<&Column> {
        self.all().find(|column| column.name == name)
    }

    /// A column's title; its name, if there is no such column.
    pub fn title<'a>(&'a self, name: &'a str) -> &'a str {
        self.get(name).map_or(name, |column| &column.title)
    }

    /// A column's symbol; its name, if there is no such column.
    pub fn symbol<'a>(&'a self, name: &'a str) -> &'a str {
        self.get(name).map_or(name, |column| &column.symbol)
    }

    /// The keys and metrics in the order of `results.csv`: those of version 0.1, then the rest.
    pub fn all(&self) -> impl Iterator<Item = &Column> {
        let declared = || self.keys.iter().chain(&self.metrics);
        let first = declared().filter(|column| !column.appended);
        first.chain(declared().filter(|column| column.appended))
    }

    /// The metrics that hold numbers, with their places.
    pub fn numeric_metrics(&self) -> impl Iterator<Item = (usize, &Column)> {
        let metrics = self.metrics.iter().enumerate();
        metrics.filter(|(_, column)| !column.text)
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
                let name = &self.columns.metrics[place].name;
                row.metrics = Err(format!("{name} is not a number"));
            }
        }
        self.rows.push(row);
    }

    /// The names of the columns.
    pub fn columns(&self) -> &Columns {
        &self.columns
    }

    /// The keys of version 0.1, and of the later ones those that differ between rows. Outputs that
    /// have no place for more columns show these.
    pub fn telling_keys(&self) -> Vec<&Column> {
        let varies = |place: usize| {
            self.rows
                .iter()
                .any(|row| row.key[place] != self.rows[0].key[place])
        };
        let keys = self.columns.keys.iter().enumerate();
        keys.filter(|&(place, key)| !key.appended || varies(place))
            .map(|(_, key)| key)
            .collect()
    }

    /// Every row.
    pub fn rows(&self) -> &[Row] {
        &self.rows
    }
}
