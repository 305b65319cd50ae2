//! Times an epoch of a 784-512-512-10 `mlp` on MNIST, beside the same in JAX.
//!
//! `SHARPLAW_DATA_DIR=DIR cargo bench --bench training`. `PYTHON` names an interpreter with JAX, and
//! `ROUNDS` how often the two take turns. An epoch's time is the difference from a run of no
//! epochs, so that reading the data and measuring the model cancel.

use std::collections::BTreeMap;
use std::process::Command;
use std::time::Instant;

const CONFIG: &str = "
trials = 1
[data]
source = 'mnist'
classes = 'all'
n = 60000
test_points = 'all'
[model]
kind = 'mlp'
activation = 'relu'
k = 512
depth = 2
[solver]
learning_rate = 1e-3
batch = 128
";

const EPOCHS: usize = 10;

/// The seconds that a whole process takes, and its test accuracy.
fn sharplaw(epochs: usize) -> (f64, String) {
    let folder = tempfile::tempdir().expect("a scratch folder");
    let config = folder.path().join("mlp.toml");
    let out = folder.path().join("out");
    std::fs::write(&config, CONFIG).expect("the config is written");
    let mut command = Command::new(env!("CARGO_BIN_EXE_sharplaw"));
    command.arg("run").arg(&config).arg("--out").arg(&out);
    command.args(["--offline", "--quiet"]);
    command.args(["--set", &format!("solver.epochs={epochs}")]);
    let start = Instant::now();
    let output = command.output().expect("sharplaw starts");
    let seconds = start.elapsed().as_secs_f64();
    assert!(output.status.success(), "{output:?}");
    let mut results = csv::Reader::from_path(out.join("results.csv")).expect("results");
    let row = results.deserialize().next().expect("a row");
    let row: BTreeMap<String, String> = row.expect("a readable row");
    (seconds, row["test_accuracy"].clone())
}

fn main() {
    let data = std::env::var("SHARPLAW_DATA_DIR").expect("SHARPLAW_DATA_DIR holds mnist/");
    let python = std::env::var("PYTHON").unwrap_or("python3".into());
    let rounds = std::env::var("ROUNDS").map_or(3, |text| text.parse().expect("a whole number"));
    for _ in 0..rounds {
        let (short, _) = sharplaw(0);
        let (long, accuracy) = sharplaw(EPOCHS);
        let seconds = (long - short) / EPOCHS as f64;
        println!("sharplaw: {seconds:.3} s an epoch, accuracy {accuracy}");
        let peer = concat!(env!("CARGO_MANIFEST_DIR"), "/benches/training_peer.py");
        let status = Command::new(&python)
            .args([peer, &data, &EPOCHS.to_string()])
            .status();
        assert!(status.expect("Python starts").success(), "the peer failed");
    }
}
