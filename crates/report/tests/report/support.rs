//! Made-up sweeps with known answers, and ways to read what is rendered from them.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;
use rand_distr::{Distribution, StandardNormal};
use sharplaw_core::{PlotSpec, Row, Table, Value};
use sharplaw_report::{File, Report};

use crate::columns::columns;

const APPENDED_KEYS: [&str; 8] = [
    "teacher",
    "noise",
    "flip",
    "classes",
    "covariance",
    "power_law",
    "test_points",
    "epochs",
];

const KEYS: [&str; 12] = [
    "model",
    "data",
    "activation",
    "d",
    "n",
    "k",
    "p",
    "ridge",
    "scale",
    "output_scale",
    "delta",
    "param_t",
];

#[derive(Clone, Debug)]
pub struct Cell {
    pub model: &'static str,
    pub data: &'static str,
    pub activation: String,
    pub d: f64,
    pub n: f64,
    pub k: f64,
    pub ridge: f64,
    pub output_scale: Option<f64>,
    pub delta: Option<f64>,
    pub t: Option<f64>,
    /// The appended keys that apply.
    pub more: BTreeMap<&'static str, Value>,
}

impl Cell {
    /// An appended key's number, or zero.
    pub fn number(&self, key: &str) -> f64 {
        self.more.get(key).and_then(Value::number).unwrap_or(0.0)
    }
}

/// A list of cells, multiplied out one setting at a time.
pub struct Sweep(pub Vec<Cell>);

impl Sweep {
    pub fn new() -> Self {
        Self(vec![Cell {
            model: "rf",
            data: "gaussian",
            activation: "tanh".into(),
            d: 1000.0,
            n: 400.0,
            k: 5000.0,
            ridge: 0.0,
            output_scale: None,
            delta: None,
            t: None,
            more: BTreeMap::new(),
        }])
    }

    pub fn over<T: Clone>(self, values: &[T], set: impl Fn(&mut Cell, T)) -> Self {
        let mut cells = Vec::new();
        for cell in self.0 {
            for value in values {
                cells.push(cell.clone());
                set(cells.last_mut().unwrap(), value.clone());
            }
        }
        Self(cells)
    }

    pub fn activations(self, names: &[impl ToString + Clone]) -> Self {
        self.over(names, |cell, name| cell.activation = name.to_string())
    }

    pub fn blend(self, ts: &[f64]) -> Self {
        self.over(ts, |cell, t| {
            cell.activation = format!("blend(a=2,t={t})");
            cell.t = Some(t);
        })
    }

    pub fn n(self, ns: &[f64]) -> Self {
        self.over(ns, |cell, n| cell.n = n)
    }

    pub fn k(self, ks: &[f64]) -> Self {
        self.over(ks, |cell, k| cell.k = k)
    }

    pub fn source(name: &'static str, d: f64) -> Self {
        Self::new().over(&[name], |cell, name| (cell.data, cell.d) = (name, d))
    }

    pub fn with(self, key: &'static str, values: &[impl Into<Value> + Clone]) -> Self {
        self.over(values, |cell, value| {
            cell.more.insert(key, value.into());
        })
    }

    pub fn and(mut self, other: Self) -> Self {
        self.0.extend(other.0);
        self
    }

    /// `measure` gets a cell and its trial.
    pub fn table(
        &self,
        trials: u64,
        metrics: &[&str],
        measure: impl Fn(&Cell, u64) -> Result<Vec<Value>, String>,
    ) -> Table {
        let appended = APPENDED_KEYS.into_iter();
        let appended = appended.filter(|key| self.0.iter().any(|cell| cell.more.contains_key(key)));
        let appended: Vec<&str> = appended.collect();
        let mut table = Table::new(columns(&[&KEYS[..], &appended].concat(), metrics));
        for cell in &self.0 {
            let p = if cell.model == "rf" {
                cell.k
            } else {
                2.0 * cell.k * cell.d
            };
            let mut key = vec![
                cell.model.into(),
                cell.data.into(),
                cell.activation.as_str().into(),
                cell.d.into(),
                cell.n.into(),
                cell.k.into(),
                p.into(),
                cell.ridge.into(),
                "norm".into(),
                cell.output_scale.into(),
                cell.delta.into(),
                cell.t.into(),
            ];
            let more = |name| cell.more.get(name).cloned().unwrap_or_default();
            key.extend(appended.iter().map(more));
            for trial in 0..trials {
                let (key, metrics) = (key.clone(), measure(cell, trial));
                table.push(Row {
                    key,
                    trial,
                    metrics,
                });
            }
        }
        table
    }

    /// A table of S alone.
    pub fn sensitivities(&self, trials: u64, s: impl Fn(&Cell, u64) -> f64) -> Table {
        self.table(trials, &["sensitivity"], |cell, trial| {
            Ok(vec![s(cell, trial).into()])
        })
    }
}

pub fn words(words: &[&str]) -> Vec<String> {
    words.iter().map(|word| word.to_string()).collect()
}

/// A standard normal number that depends on its arguments alone.
pub fn normal(seed: f64, trial: u64) -> f64 {
    let mut random = ChaCha8Rng::seed_from_u64(seed.to_bits());
    random.set_stream(trial);
    StandardNormal.sample(&mut random)
}

pub fn plot(x: &str, y: &[&str]) -> PlotSpec {
    PlotSpec {
        x: Some(x.into()),
        y: words(y),
        ..PlotSpec::default()
    }
}

pub fn with_plot(plot: PlotSpec) -> Report {
    Report {
        plots: vec![plot],
        ..Report::default()
    }
}

pub type Record = BTreeMap<String, String>;

pub struct Output(pub Vec<File>);

impl Output {
    pub fn of(table: &Table) -> Self {
        Self::with(&Report::default(), table)
    }

    pub fn with(report: &Report, table: &Table) -> Self {
        Self(report.render(table).unwrap())
    }

    #[track_caller]
    pub fn bytes(&self, name: &str) -> &[u8] {
        let Some(file) = self.0.iter().find(|file| file.name == name) else {
            panic!("no {name} in {:?}", self.names());
        };
        &file.bytes
    }

    pub fn names(&self) -> Vec<&str> {
        self.0.iter().map(|file| file.name.as_str()).collect()
    }

    #[track_caller]
    pub fn text(&self, name: &str) -> &str {
        std::str::from_utf8(self.bytes(name)).unwrap()
    }

    pub fn records(&self, name: &str) -> Vec<Record> {
        let mut reader = csv::Reader::from_reader(self.bytes(name));
        reader.deserialize().map(Result::unwrap).collect()
    }

    /// The page, with its unbreakable spaces made ordinary.
    pub fn page(&self) -> String {
        self.text("report.html").replace('\u{a0}', " ")
    }

    /// Writes the files under `target/tmp/report/`, where they can be looked at.
    pub fn save(&self, case: &str) -> PathBuf {
        let folder = Path::new(env!("CARGO_TARGET_TMPDIR"))
            .join("report")
            .join(case);
        std::fs::create_dir_all(folder.join("figures")).unwrap();
        for file in &self.0 {
            std::fs::write(folder.join(&file.name), &file.bytes).unwrap();
        }
        folder
    }
}

#[track_caller]
pub fn number(record: &Record, column: &str) -> f64 {
    record[column].parse().unwrap()
}
