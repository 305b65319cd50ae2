//! A small sweep, and what it means for two runs of it to agree.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::{Child, Stdio};
use std::time::{Duration, Instant};
use std::{fs, thread};

use crate::support::{Row, Scratch, close, rows};

/// 16 well-conditioned cells in 3 trials.
pub const SWEEP: &str = r#"
seed = 3
trials = 3

[data]
source = "gaussian"
d = 12
n = [8, 16]
test_points = 2

[model]
kind = ["rf", "ntk"]
activation = ["tanh", "exp(-x^2)"]
k = [60, 120]

[solver]
precision = "f64"
"#;

/// A scratch folder with [`SWEEP`] in `sweep.toml`.
pub fn scratch() -> Scratch {
    let scratch = Scratch::new();
    scratch.write("sweep.toml", SWEEP);
    scratch
}

/// The arguments that run `sweep.toml` into `out`.
pub fn run_into<'a>(out: &'a str, flags: &[&'a str]) -> Vec<&'a str> {
    [&["run", "sweep.toml", "--out", out], flags].concat()
}

/// The rows of `sweep.toml`, run in one go into a new folder.
pub fn clean_rows(scratch: &Scratch, flags: &[&str]) -> Vec<Row> {
    scratch.sharplaw(&run_into("clean", flags)).exits(0);
    results(scratch, "clean")
}

pub fn results(scratch: &Scratch, out: &str) -> Vec<Row> {
    rows(&scratch.path(out).join("results.csv"))
}

/// The same rows in the same order, to the 1e-9 that a cell is promised in `f64`.
#[track_caller]
pub fn assert_same_rows(found: &[Row], expected: &[Row]) {
    assert!(!expected.is_empty());
    assert_eq!(found.len(), expected.len());
    for (found, expected) in found.iter().zip(expected) {
        for (column, text) in expected {
            let agrees = match (found[column].parse(), text.parse()) {
                (Ok(a), Ok(b)) => close(a, b, 1e-9),
                _ => found[column] == *text,
            };
            assert!(agrees, "{column} differs:\n{found:?}\n{expected:?}");
        }
    }
}

/// The finished parts of a run folder.
pub fn parts(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder.join("parts")).into_iter().flatten();
    let mut paths: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
    paths.retain(|path| {
        path.extension()
            .is_some_and(|extension| extension == "json")
    });
    paths.sort();
    paths
}

/// Every (cell, trial) in the parts, as often as it was computed.
pub fn stored_rows(folder: &Path) -> Vec<(String, u64)> {
    let mut stored = Vec::new();
    for path in parts(folder) {
        let part: serde_json::Value = serde_json::from_slice(&fs::read(path).unwrap()).unwrap();
        let rows = part["rows"].as_array().unwrap().iter();
        stored.extend(rows.map(|row| (row["cell"].to_string(), row["trial"].as_u64().unwrap())));
    }
    stored
}

/// Every file under a folder, by its path from there.
pub fn contents(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let mut files = BTreeMap::new();
    for entry in fs::read_dir(folder).unwrap() {
        let entry = entry.unwrap();
        let name = PathBuf::from(entry.file_name());
        if entry.path().is_dir() {
            let inside = contents(&entry.path()).into_iter();
            files.extend(inside.map(|(path, bytes)| (name.join(path), bytes)));
        } else {
            files.insert(name, fs::read(entry.path()).unwrap());
        }
    }
    files
}

pub fn spawn(scratch: &Scratch, args: &[&str]) -> Child {
    let mut command = scratch.command(args);
    command.stdout(Stdio::null()).stderr(Stdio::piped());
    command.spawn().unwrap()
}

/// The deadline only keeps a broken build from hanging the suite.
#[track_caller]
pub fn wait_until(mut happened: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(300);
    while !happened() {
        assert!(Instant::now() < deadline, "it never happened");
        thread::sleep(Duration::from_millis(2));
    }
}
