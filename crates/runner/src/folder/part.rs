//! One file of `parts/`: some finished rows as JSON, named after its own checksum.

use std::sync::Arc;
use std::time::{SystemTime, UNIX_EPOCH};

use serde::{Deserialize, Serialize};
use sharplaw_core::Value;

use super::entry::Entry;
use super::names::Names;
use crate::format::VERSION;
use crate::hash::sha256;
use crate::ledger::Record;

pub(super) const EXTENSION: &str = ".json";

/// Why a file's rows are not used.
#[derive(Debug, PartialEq, Eq)]
pub(super) enum Fault {
    Damaged,
    OtherExperiment,
}

#[derive(Deserialize, Serialize)]
struct Part {
    experiment: String,
    /// Absent in the parts of 0.1.0.
    #[serde(default)]
    version: Option<String>,
    /// Milliseconds since 1970.
    written: u64,
    metrics: Vec<String>,
    rows: Vec<Row>,
}

#[derive(Deserialize, Serialize)]
struct Row {
    cell: String,
    trial: u64,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    values: Vec<Entry>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    failure: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    warnings: Vec<String>,
}

fn name_of(bytes: &[u8]) -> String {
    sha256(bytes, 32) + EXTENSION
}

/// What the parts of one folder are written and read against.
pub(super) struct Schema {
    pub experiment: String,
    /// The columns under which the values of records stand.
    pub metrics: Vec<String>,
    pub names: Names,
    /// The folder's precision is `auto`.
    pub is_auto: bool,
}

impl Schema {
    /// The name and contents of a part that holds `records`.
    pub fn encode(&self, records: &[Record]) -> (String, Vec<u8>) {
        let row = |record: &Record| Row {
            cell: self.names.stored(&record.cell).to_owned(),
            trial: record.trial,
            values: record.metrics.iter().flatten().map(Entry::from).collect(),
            failure: record.metrics.as_ref().err().cloned(),
            warnings: record.warnings.clone(),
        };
        let now = SystemTime::now().duration_since(UNIX_EPOCH);
        let part = Part {
            experiment: self.experiment.clone(),
            version: Some(VERSION.to_owned()),
            written: now.map_or(0, |now| now.as_millis() as u64),
            metrics: self.metrics.clone(),
            rows: records.iter().map(row).collect(),
        };
        let mut bytes = serde_json::to_vec(&part).expect("plain data always serialises");
        bytes.push(b'\n');
        (name_of(&bytes), bytes)
    }

    /// When a part was written, and its records.
    pub fn decode(&self, name: &str, bytes: &[u8]) -> Result<(u64, Vec<Record>), Fault> {
        if name != name_of(bytes) {
            return Err(Fault::Damaged);
        }
        let part: Part = serde_json::from_slice(bytes).map_err(|_| Fault::Damaged)?;
        if part.experiment != self.experiment {
            return Err(Fault::OtherExperiment);
        }
        let place = |metric: &str| part.metrics.iter().position(|stored| stored == metric);
        let places: Vec<Option<usize>> = self.metrics.iter().map(|metric| place(metric)).collect();
        let measured: Arc<[bool]> = places.iter().map(Option::is_some).collect();
        let solver_place = place("solver");
        let record = |row: Row| {
            let value = |place: &Option<usize>| {
                let entry = place.and_then(|place| row.values.get(place));
                entry.map_or(Value::Empty, Value::from)
            };
            let in_doubt =
                part.version.is_none() && self.was_unchecked(&row.cell, &value(&solver_place));
            Record {
                metrics: match row.failure {
                    Some(reason) => Err(reason),
                    None => Ok(places.iter().map(value).collect()),
                },
                cell: self.names.full(row.cell),
                trial: row.trial,
                measured: measured.clone(),
                warnings: row.warnings,
                in_doubt,
            }
        };
        Ok((part.written, part.rows.into_iter().map(record).collect()))
    }

    /// Whether 0.1.0 computed a row by a shortcut whose error it did not carry through to S.
    fn was_unchecked(&self, cell: &str, solver: &Value) -> bool {
        let stopped_early = matches!(
            solver.text(),
            Some("pcg" | "pcg_f32_factor" | "pcg_f32_features")
        );
        cell.split('-').skip(2).any(|part| part == "kinf") || (self.is_auto && stopped_early)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn names(names: &[&str]) -> Vec<String> {
        names.iter().map(|name| name.to_string()).collect()
    }

    fn schema(experiment: &str, metrics: &[&str]) -> Schema {
        Schema {
            experiment: experiment.into(),
            metrics: names(metrics),
            names: Names {
                first_data: "0123456789ab".into(),
            },
            is_auto: true,
        }
    }

    fn record(metrics: Result<Vec<Value>, String>, measured: &[bool]) -> Record {
        Record {
            cell: "cell-data0123456789ab".into(),
            trial: 7,
            metrics,
            measured: measured.into(),
            warnings: names(&["a \"warning\"\n"]),
            in_doubt: false,
        }
    }

    #[test]
    fn every_value_reads_back_exactly() {
        let numbers = [
            0.1 + 0.2,
            5e-324,
            f64::MAX,
            f64::NEG_INFINITY,
            f64::MIN_POSITIVE.next_down(),
        ];
        let mut values = numbers.map(Value::from).to_vec();
        values.extend([Value::Empty, "inf".into()]);
        let schema = schema("one", &["a", "b", "c", "d", "e", "f", "g"]);
        let records =
            [Ok(values), Err("diverged".into())].map(|metrics| record(metrics, &[true; 7]));
        let (name, bytes) = schema.encode(&records);
        assert_eq!(schema.decode(&name, &bytes).unwrap().1, records);
    }

    #[test]
    fn values_follow_their_names_when_the_columns_change() {
        let stored = [record(Ok(vec![1.0.into(), 2.0.into()]), &[true; 2])];
        let (name, bytes) = schema("one", &["a", "b"]).encode(&stored);
        let (_, read) = schema("one", &["b", "new", "a"])
            .decode(&name, &bytes)
            .unwrap();
        let values = vec![2.0.into(), Value::Empty, 1.0.into()];
        assert_eq!(read, [record(Ok(values), &[true, false, true])]);
    }

    #[test]
    fn any_cut_or_changed_byte_is_noticed() {
        let own = schema("one", &["a"]);
        let (name, bytes) = own.encode(&[record(Ok(vec![1.25.into()]), &[true])]);
        for place in 0..bytes.len() {
            let mut changed = bytes.clone();
            changed[place] ^= 1;
            for damaged in [&changed, &bytes[..place]] {
                assert_eq!(own.decode(&name, damaged), Err(Fault::Damaged));
            }
        }
        assert_eq!(
            schema("two", &["a"]).decode(&name, &bytes),
            Err(Fault::OtherExperiment)
        );
    }
}
