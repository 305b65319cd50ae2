//! `results.csv`, `summary.csv` and `fits.csv`.

use std::fmt::Write;

use sharplaw_core::{Column, Columns, Table, Value};

use crate::fit::CurveFits;
use crate::regression::Straight;
use crate::{CellSummary, Summary};

/// A CSV file in memory, which no write can fail as long as its rows are of one length.
pub(crate) struct Sheet {
    writer: csv::Writer<Vec<u8>>,
    field: String,
}

impl Sheet {
    pub fn new<S: AsRef<str>>(header: impl IntoIterator<Item = S>) -> Self {
        let mut sheet = Self {
            writer: csv::Writer::from_writer(Vec::new()),
            field: String::new(),
        };
        header
            .into_iter()
            .for_each(|name| sheet.text(name.as_ref()));
        sheet.end_row();
        sheet
    }

    /// A spreadsheet would run text that starts like a formula, so that gets an apostrophe.
    pub fn text(&mut self, text: &str) {
        self.field.clear();
        if text.trim_start().starts_with(['=', '+', '-', '@']) {
            self.field.push('\'');
        }
        // One row a line, for the sake of line-based tools.
        let printable = |c: char| if c.is_control() { ' ' } else { c };
        self.field.extend(text.chars().map(printable));
        self.flush_field();
    }

    pub fn value(&mut self, value: &Value) {
        if let Some(text) = value.text() {
            return self.text(text);
        }
        self.field.clear();
        write!(self.field, "{value}").expect("a string grows");
        self.flush_field();
    }

    pub fn number(&mut self, number: impl Into<Option<f64>>) {
        self.value(&number.into().into());
    }

    fn values(&mut self, values: &[Value], columns: &[Placed]) {
        for &(place, _) in columns {
            self.value(&values[place]);
        }
    }

    /// A field for each of the metrics' [`summary_headings`].
    fn summaries(&mut self, cell: &CellSummary, metrics: &[Placed]) {
        for &(place, metric) in metrics {
            if metric.text {
                self.text(cell.word(&metric.name).unwrap_or_default());
                continue;
            }
            let statistic = cell.statistics[place];
            self.number(statistic.map(|s| s.mean));
            self.number(statistic.and_then(|s| s.sd));
            self.number(statistic.and_then(|s| s.se()));
        }
    }

    fn flush_field(&mut self) {
        self.writer.write_field(&self.field).expect("memory grows");
    }

    pub fn end_row(&mut self) {
        let end = self.writer.write_record(None::<&[u8]>);
        end.expect("every row has one field for each column");
    }

    pub fn into_bytes(self) -> Vec<u8> {
        self.writer.into_inner().expect("memory grows")
    }
}

/// A column, and its place among the keys or the metrics.
type Placed<'a> = (usize, &'a Column);

/// The columns of version 0.1, and those that come after all of that version's in every file.
fn by_version(columns: &[Column]) -> (Vec<Placed<'_>>, Vec<Placed<'_>>) {
    let placed = columns.iter().enumerate();
    placed.partition(|(_, column)| !column.appended)
}

fn names<'a>(columns: &[Placed<'a>]) -> Vec<&'a str> {
    columns.iter().map(|(_, column)| &*column.name).collect()
}

/// A table as `results.csv` has it.
pub fn results(table: &Table) -> Vec<u8> {
    let columns = table.columns();
    let (keys, appended_keys) = by_version(&columns.keys);
    let (metrics, appended_metrics) = by_version(&columns.metrics);
    let header = [
        names(&keys),
        vec!["trial", "status"],
        names(&metrics),
        names(&appended_keys),
        names(&appended_metrics),
    ];
    let mut sheet = Sheet::new(header.concat());
    let blanks = vec![Value::Empty; columns.metrics.len()];
    for row in table.rows() {
        let (status, values) = match &row.metrics {
            Ok(values) => ("ok", values),
            Err(reason) => (reason.as_str(), &blanks),
        };
        sheet.values(&row.key, &keys);
        sheet.number(row.trial as f64);
        sheet.text(status);
        sheet.values(values, &metrics);
        sheet.values(&row.key, &appended_keys);
        sheet.values(values, &appended_metrics);
        sheet.end_row();
    }
    sheet.into_bytes()
}

pub(crate) fn summary(summary: &Summary) -> Vec<u8> {
    let (keys, appended_keys) = by_version(&summary.columns.keys);
    let (mut metrics, appended_metrics) = by_version(&summary.columns.metrics);
    // Version 0.1 gave its words no column here.
    metrics.retain(|(_, metric)| !metric.text);
    let numeric: Vec<Placed> = summary.columns.numeric_metrics().collect();
    let owned = |keys: &[Placed]| names(keys).into_iter().map(String::from).collect();
    let header = [
        owned(&keys),
        vec!["trials".to_owned()],
        metrics.iter().flat_map(summary_headings).collect(),
        owned(&appended_keys),
        appended_metrics.iter().flat_map(summary_headings).collect(),
        numeric.iter().flat_map(quartile_headings).collect(),
        ["heavy_tailed", "same_test_points"]
            .map(String::from)
            .into(),
    ];
    let mut sheet = Sheet::new(header.concat());
    for cell in summary.cells() {
        sheet.values(cell.keys(), &keys);
        sheet.number(cell.trials() as f64);
        sheet.summaries(cell, &metrics);
        sheet.values(cell.keys(), &appended_keys);
        sheet.summaries(cell, &appended_metrics);
        for &(place, _) in &numeric {
            for quartile in [1, 0, 2] {
                sheet.number(cell.statistics[place].map(|s| s.quartiles[quartile]));
            }
        }
        let flag = |flag: bool| if flag { "yes" } else { "no" };
        sheet.text(flag(cell.is_heavy_tailed));
        sheet.text(cell.has_same_test_points().map_or("", flag));
        sheet.end_row();
    }
    sheet.into_bytes()
}

fn summary_headings((_, metric): &Placed) -> Vec<String> {
    if metric.text {
        return vec![metric.name.to_string()];
    }
    let heading = |suffix| format!("{}_{suffix}", metric.name);
    ["mean", "sd", "se"].map(heading).into()
}

fn quartile_headings((_, metric): &Placed) -> [String; 3] {
    ["median", "q1", "q3"].map(|suffix| format!("{}_{suffix}", metric.name))
}

pub(crate) fn fits(columns: &Columns, curves: &[CurveFits]) -> Vec<u8> {
    let has_ties = curves.iter().any(|curve| !curve.tied.is_empty());
    let (keys, appended_keys) = by_version(&columns.keys);
    let header = [
        names(&keys),
        Vec::from_iter(has_ties.then_some("tied")),
        vec!["metric", "against", "exponent", "low", "high"],
        names(&appended_keys),
        vec!["is_power_law", "departure"],
    ];
    let mut sheet = Sheet::new(header.concat());
    for curve in curves {
        for fit in &curve.fits {
            sheet.values(&curve.fixed, &keys);
            if has_ties {
                sheet.text(&curve.tied);
            }
            sheet.text(fit.metric);
            sheet.text(curve.against);
            sheet.number(fit.exponent);
            sheet.number(fit.interval.map(|(low, _)| low));
            sheet.number(fit.interval.map(|(_, high)| high));
            sheet.values(&curve.fixed, &appended_keys);
            sheet.text(match fit.straight {
                Straight::Yes => "yes",
                Straight::No => "no",
                Straight::Unclear => "unclear",
            });
            sheet.number(fit.departure);
            sheet.end_row();
        }
    }
    sheet.into_bytes()
}
