//! One file of `parts/`: some finished rows as JSON, named after its own checksum.

use std::time::{SystemTime, UNIX_EPOCH};

use serde::{Deserialize, Serialize};
use sharplaw_report::Value;

use super::entry::Entry;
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

/// The name and contents of a part that holds `records`, whose values stand under `metrics`.
pub(super) fn encode(
    experiment: &str,
    metrics: &[String],
    records: &[Record],
) -> (String, Vec<u8>) {
    let row = |record: &Record| Row {
        cell: record.cell.clone(),
        trial: record.trial,
        values: record.metrics.iter().flatten().map(Entry::from).collect(),
        failure: record.metrics.as_ref().err().cloned(),
        warnings: record.warnings.clone(),
    };
    let now = SystemTime::now().duration_since(UNIX_EPOCH);
    let part = Part {
        experiment: experiment.to_owned(),
        written: now.map_or(0, |now| now.as_millis() as u64),
        metrics: metrics.to_vec(),
        rows: records.iter().map(row).collect(),
    };
    let mut bytes = serde_json::to_vec(&part).expect("plain data always serialises");
    bytes.push(b'\n');
    (name_of(&bytes), bytes)
}

/// When a part was written, and its records with their values rearranged under `metrics`.
pub(super) fn decode(
    name: &str,
    bytes: &[u8],
    experiment: &str,
    metrics: &[String],
) -> Result<(u64, Vec<Record>), Fault> {
    if name != name_of(bytes) {
        return Err(Fault::Damaged);
    }
    let part: Part = serde_json::from_slice(bytes).map_err(|_| Fault::Damaged)?;
    if part.experiment != experiment {
        return Err(Fault::OtherExperiment);
    }
    let place = |metric| part.metrics.iter().position(|stored| stored == metric);
    let places: Vec<Option<usize>> = metrics.iter().map(place).collect();
    let record = |row: Row| {
        let value = |place: &Option<usize>| {
            let entry = place.and_then(|place| row.values.get(place));
            entry.map_or(Value::Empty, Value::from)
        };
        Record {
            metrics: match row.failure {
                Some(reason) => Err(reason),
                None => Ok(places.iter().map(value).collect()),
            },
            cell: row.cell,
            trial: row.trial,
            warnings: row.warnings,
        }
    };
    Ok((part.written, part.rows.into_iter().map(record).collect()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn names(names: &[&str]) -> Vec<String> {
        names.iter().map(|name| name.to_string()).collect()
    }

    fn record(metrics: Result<Vec<Value>, String>) -> Record {
        Record {
            cell: "cell".into(),
            trial: 7,
            metrics,
            warnings: names(&["a \"warning\"\n"]),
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
        let metrics = names(&["a", "b", "c", "d", "e", "f", "g"]);
        let records = vec![record(Ok(values)), record(Err("diverged".into()))];
        let (name, bytes) = encode("one", &metrics, &records);
        assert_eq!(decode(&name, &bytes, "one", &metrics).unwrap().1, records);
    }

    #[test]
    fn values_follow_their_names_when_the_columns_change() {
        let stored = [record(Ok(vec![1.0.into(), 2.0.into()]))];
        let (name, bytes) = encode("one", &names(&["a", "b"]), &stored);
        let (_, read) = decode(&name, &bytes, "one", &names(&["b", "new", "a"])).unwrap();
        assert_eq!(
            read,
            [record(Ok(vec![2.0.into(), Value::Empty, 1.0.into()]))]
        );
    }

    #[test]
    fn any_cut_or_changed_byte_is_noticed() {
        let metrics = names(&["a"]);
        let (name, bytes) = encode("one", &metrics, &[record(Ok(vec![1.25.into()]))]);
        for place in 0..bytes.len() {
            let mut changed = bytes.clone();
            changed[place] ^= 1;
            for damaged in [&changed, &bytes[..place]] {
                assert_eq!(decode(&name, damaged, "one", &metrics), Err(Fault::Damaged));
            }
        }
        assert_eq!(
            decode(&name, &bytes, "two", &metrics),
            Err(Fault::OtherExperiment)
        );
    }
}
