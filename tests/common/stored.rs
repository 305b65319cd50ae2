//! The rows of a run folder as `parts/` holds them, each with its own warnings.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use serde_json::Value;

/// One trial of one cell.
#[derive(Debug)]
pub struct StoredRow {
    /// The cell's keys and the row's metrics, by column.
    pub columns: BTreeMap<String, Value>,
    pub failure: Option<String>,
    /// It carries the one warning that excuses a wrong value.
    pub lost_digits: bool,
}

impl StoredRow {
    /// NaN where there is none.
    pub fn number(&self, column: &str) -> f64 {
        let number = |value: &Value| {
            let spelt = value["number"].as_str();
            value.as_f64().or_else(|| spelt?.parse().ok())
        };
        self.columns
            .get(column)
            .and_then(number)
            .unwrap_or(f64::NAN)
    }

    pub fn text(&self, column: &str) -> &str {
        self.columns
            .get(column)
            .and_then(Value::as_str)
            .unwrap_or("")
    }
}

/// By the cell's name and the trial.
pub type StoredRows = BTreeMap<(String, u64), StoredRow>;

pub fn read(folder: &Path) -> StoredRows {
    let json = |path: &Path| serde_json::from_slice::<Value>(&fs::read(path).unwrap()).unwrap();
    let sweep = json(&folder.join("sweep.json"));
    let mut rows = StoredRows::new();
    for entry in fs::read_dir(folder.join("parts")).unwrap() {
        let part = json(&entry.unwrap().path());
        for row in list(&part["rows"]) {
            let cell = list(&sweep["cells"]).find(|cell| cell["name"] == row["cell"]);
            let keys = list(&sweep["keys"]).zip(list(&cell.unwrap()["key"]));
            let metrics = list(&part["metrics"]).zip(list(&row["values"]));
            let columns = keys
                .chain(metrics)
                .map(|(name, value)| (text(name), value.clone()));
            let stored = StoredRow {
                columns: columns.collect(),
                failure: row["failure"].as_str().map(str::to_owned),
                lost_digits: list(&row["warnings"]).any(|w| text(w).contains("digits are lost")),
            };
            rows.insert((text(&row["cell"]), row["trial"].as_u64().unwrap()), stored);
        }
    }
    rows
}

fn list(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

fn text(value: &Value) -> String {
    value.as_str().unwrap().to_owned()
}
