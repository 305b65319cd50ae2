//! Means and spreads over trials.

use std::collections::HashMap;

use sharplaw_core::{Columns, Row, Table, Value};

/// A metric of one cell, over the trials that gave it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Statistic {
    /// How many trials gave a value.
    pub count: usize,
    /// Their mean.
    pub mean: f64,
    /// Their sample standard deviation; none for one trial, or with an infinite value.
    pub sd: Option<f64>,
    /// Their lower quartile, median and upper quartile, interpolated as NumPy and R do by default.
    pub quartiles: [f64; 3],
}

impl Statistic {
    pub(crate) fn of(values: &[f64]) -> Option<Self> {
        let first = *values.first()?;
        let count = values.len();
        // A constant column, such as a prediction, keeps its exact value and no spread.
        let mean = if values.iter().all(|&x| x == first) {
            first
        } else {
            values.iter().map(|x| x / count as f64).sum()
        };
        // `hypot` neither overflows nor underflows where a sum of squares would.
        let spread = values.iter().fold(0.0, |sum, x| (x - mean).hypot(sum));
        let sd = Some(spread / (count as f64 - 1.0).sqrt()).filter(|sd| sd.is_finite());
        let mut sorted = values.to_vec();
        sorted.sort_by(f64::total_cmp);
        let quartiles = [0.25, 0.5, 0.75].map(|share| quantile(&sorted, share));
        (!mean.is_nan()).then_some(Self {
            count,
            mean,
            sd,
            quartiles,
        })
    }

    /// Their median.
    pub fn median(&self) -> f64 {
        self.quartiles[1]
    }

    /// The standard error of the mean.
    pub fn se(&self) -> Option<f64> {
        self.sd.map(|sd| sd / (self.count as f64).sqrt())
    }
}

fn quantile(sorted: &[f64], share: f64) -> f64 {
    let place = share * (sorted.len() - 1) as f64;
    let (below, above) = (
        sorted[place.floor() as usize],
        sorted[place.ceil() as usize],
    );
    match below == above {
        true => below,
        false => (1.0 - place.fract()) * below + place.fract() * above,
    }
}

/// One cell over all its trials.
#[derive(Clone, Debug)]
pub struct CellSummary<'a> {
    pub(crate) columns: &'a Columns,
    pub(crate) rows: Vec<&'a Row>,
    pub(crate) statistics: Vec<Option<Statistic>>,
    /// Whether S is heavy-tailed over the trials.
    pub(crate) is_heavy_tailed: bool,
}

impl<'a> CellSummary<'a> {
    fn of(columns: &'a Columns, mut rows: Vec<&'a Row>) -> Self {
        rows.sort_by_key(|row| row.trial);
        let mut cell = Self {
            columns,
            rows,
            statistics: Vec::new(),
            is_heavy_tailed: false,
        };
        let mut values = Vec::new();
        let statistics = (0..columns.metrics.len()).map(|metric| {
            values.clear();
            values.extend(cell.samples(metric).map(|(_, value)| value));
            Statistic::of(&values)
        });
        cell.statistics = statistics.collect();
        cell.is_heavy_tailed = cell.shows_heavy_tail();
        cell
    }

    /// A value for each of [`Columns::keys`].
    pub fn keys(&self) -> &'a [Value] {
        &self.rows[0].key
    }

    /// The value of one key column; empty if the table has no such column.
    pub fn key(&self, name: &str) -> &'a Value {
        let place = self.columns.key(name);
        place.map_or(&Value::Empty, |place| &self.keys()[place])
    }

    /// A metric, unless no trial gave it.
    pub fn statistic(&self, metric: &str) -> Option<Statistic> {
        self.statistics[self.columns.metric(metric)?]
    }

    /// A metric of words, if every trial that succeeded gave the same.
    pub fn word(&self, metric: &str) -> Option<&'a str> {
        let place = self.columns.metric(metric)?;
        let succeeded = self
            .rows
            .iter()
            .filter_map(|&row| row.metrics.as_ref().ok());
        let mut words = succeeded.map(|values| values[place].text());
        let first = words.next()??;
        words.all(|word| word == Some(first)).then_some(first)
    }

    /// How many trials succeeded.
    pub fn trials(&self) -> usize {
        self.rows.iter().filter(|row| row.metrics.is_ok()).count()
    }

    /// Each trial that gave a metric, with its value, in order of trial.
    pub(crate) fn samples(&self, metric: usize) -> impl Iterator<Item = (u64, f64)> {
        let sample = move |row: &&Row| {
            let value = row.metrics.as_ref().ok()?[metric].number()?;
            Some((row.trial, value))
        };
        self.rows.iter().filter_map(sample)
    }
}

/// Every cell of a table, in order of first appearance. Failed trials count in no mean.
#[derive(Clone, Debug)]
pub struct Summary<'a> {
    pub(crate) columns: &'a Columns,
    cells: Vec<CellSummary<'a>>,
}

impl<'a> Summary<'a> {
    /// The mean and spread of each cell over its trials.
    pub fn of(table: &'a Table) -> Self {
        let mut places = HashMap::new();
        let mut groups: Vec<Vec<&Row>> = Vec::new();
        for row in table.rows() {
            let place = *places.entry(&row.key).or_insert(groups.len());
            if place == groups.len() {
                groups.push(Vec::new());
            }
            groups[place].push(row);
        }
        let columns = table.columns();
        let cells = groups.into_iter();
        let cells = cells.map(|rows| CellSummary::of(columns, rows)).collect();
        Self { columns, cells }
    }

    /// The cells.
    pub fn cells(&self) -> &[CellSummary<'a>] {
        &self.cells
    }
}
