//! `results.csv`, `summary.csv` and `fits.csv`.

use std::fmt::Write;

use crate::fit::CurveFits;
use crate::{Columns, Summary, Table, Value};

/// A CSV file in memory, which no write can fail as long as its rows are of one length.
struct Sheet {
    writer: csv::Writer<Vec<u8>>,
    field: String,
}

impl Sheet {
    fn new<S: AsRef<str>>(header: impl IntoIterator<Item = S>) -> Self {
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
    fn text(&mut self, text: &str) {
        self.field.clear();
        if text.trim_start().starts_with(['=', '+', '-', '@']) {
            self.field.push('\'');
        }
        // One row a line, for the sake of line-based tools.
        let printable = |c: char| if c.is_control() { ' ' } else { c };
        self.field.extend(text.chars().map(printable));
        self.flush_field();
    }

    fn value(&mut self, value: &Value) {
        if let Some(text) = value.text() {
            return self.text(text);
        }
        self.field.clear();
        write!(self.field, "{value}").expect("a string grows");
        self.flush_field();
    }

    fn number(&mut self, number: impl Into<Option<f64>>) {
        self.value(&number.into().into());
    }

    fn flush_field(&mut self) {
        self.writer.write_field(&self.field).expect("memory grows");
    }

    fn end_row(&mut self) {
        let end = self.writer.write_record(None::<&[u8]>);
        end.expect("every row has one field for each column");
    }

    fn into_bytes(self) -> Vec<u8> {
        self.writer.into_inner().expect("memory grows")
    }
}

pub(crate) fn results(table: &Table) -> Vec<u8> {
    let columns = table.columns();
    let keys = columns.keys.iter().map(String::as_str);
    let metrics = columns.metrics.iter().map(String::as_str);
    let mut sheet = Sheet::new(keys.chain(["trial", "status"]).chain(metrics));
    let blanks = vec![Value::Empty; columns.metrics.len()];
    for row in table.rows() {
        let (status, metrics) = match &row.metrics {
            Ok(metrics) => ("ok", metrics),
            Err(reason) => (reason.as_str(), &blanks),
        };
        row.key.iter().for_each(|value| sheet.value(value));
        sheet.number(row.trial as f64);
        sheet.text(status);
        metrics.iter().for_each(|value| sheet.value(value));
        sheet.end_row();
    }
    sheet.into_bytes()
}

pub(crate) fn summary(summary: &Summary) -> Vec<u8> {
    let metrics: Vec<_> = summary.columns.numeric_metrics().collect();
    let mut header = summary.columns.keys.clone();
    header.push("trials".into());
    for (_, name) in &metrics {
        header.extend(["mean", "sd", "se"].map(|suffix| format!("{name}_{suffix}")));
    }
    let mut sheet = Sheet::new(header);
    for cell in summary.cells() {
        cell.keys().iter().for_each(|value| sheet.value(value));
        sheet.number(cell.trials() as f64);
        for &(metric, _) in &metrics {
            let statistic = cell.statistics[metric];
            sheet.number(statistic.map(|s| s.mean));
            sheet.number(statistic.and_then(|s| s.sd));
            sheet.number(statistic.and_then(|s| s.se()));
        }
        sheet.end_row();
    }
    sheet.into_bytes()
}

pub(crate) fn fits(columns: &Columns, curves: &[CurveFits]) -> Vec<u8> {
    let has_ties = curves.iter().any(|curve| !curve.tied.is_empty());
    let keys = columns.keys.iter().map(String::as_str);
    let results = ["metric", "against", "exponent", "low", "high"];
    let mut sheet = Sheet::new(keys.chain(has_ties.then_some("tied")).chain(results));
    for curve in curves {
        for fit in &curve.fits {
            curve.fixed.iter().for_each(|value| sheet.value(value));
            if has_ties {
                sheet.text(&curve.tied);
            }
            sheet.text(fit.metric);
            sheet.text(curve.against);
            sheet.number(fit.exponent);
            sheet.number(fit.interval.map(|(low, _)| low));
            sheet.number(fit.interval.map(|(_, high)| high));
            sheet.end_row();
        }
    }
    sheet.into_bytes()
}
