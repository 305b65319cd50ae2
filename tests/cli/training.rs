//! `mlp`, and `rf` under an optimiser.

use std::process::Command;

use crate::support::{Finished, Row, Scratch, close, number};
use crate::sweeps::{assert_same_rows, parts, results, run_into, spawn, stored_rows, wait_until};

/// A config on 24 Gaussian points of a linear teacher. A semicolon ends a line.
fn config(model: &str, solver: &str) -> String {
    let data =
        "source = 'gaussian'; d = 8; n = 24; test_points = 6; teacher = 'linear'; noise = 0.3";
    let plot = "plot = [{ x = 'n' }]";
    format!("trials = 1; {plot}; [data]; {data}; [model]; {model}; [solver]; {solver}")
        .replace("; ", "\n")
}

const BOTH: &str = "kind = ['rf', 'mlp']; activation = 'tanh'; k = 20; depth = 2; bias = 0.2";
const CHECKPOINTS: &str =
    "method = 'adam'; learning_rate = 0.01; batch = 10; epochs = [0, 1, 4, 9]";

fn with(rows: &[Row], column: &str, value: &str) -> Vec<Row> {
    rows.iter()
        .filter(|row| row[column] == value)
        .cloned()
        .collect()
}

#[test]
fn a_checkpoint_is_a_run_that_ends_there() {
    let scratch = Scratch::new();
    let config = config(BOTH, CHECKPOINTS);
    let all = scratch.run("all", &config, &[]);
    assert_eq!(all.len(), 8);
    for (epochs, steps) in [("0", 0.0), ("4", 12.0), ("9", 27.0)] {
        let flags = [
            "--set",
            &format!("solver.epochs={epochs}"),
            "--threads",
            "3",
        ];
        let alone = scratch.run(&format!("to{epochs}"), &config, &flags);
        assert_same_rows(&with(&all, "epochs", epochs), &alone);
        for row in alone {
            assert_eq!(number(&row, "steps"), steps);
            assert_eq!([&row["solver"], &row["stop"]], ["adam_f32", "epochs"]);
        }
    }
    for model in ["rf", "mlp"] {
        let errors: Vec<f64> = with(&all, "model", model)
            .iter()
            .map(|row| number(row, "train_mse"))
            .collect();
        assert!(errors.is_sorted_by(|a, b| a > b), "{errors:?}");
    }
}

#[test]
fn resumed_and_sharded_runs_have_a_clean_runs_rows() {
    let scratch = Scratch::new();
    let config = config(BOTH, &format!("{CHECKPOINTS}; train_delta = [0, 0.1]"));
    let clean = scratch.run("sweep", &config, &[]);
    assert_eq!(clean.len(), 16);

    scratch
        .sharplaw(&run_into("resumed", &["--set", "solver.epochs=[1, 9]"]))
        .exits(0);
    scratch
        .sharplaw(&run_into("resumed", &[]))
        .exits(0)
        .says("8 already finished");
    assert_same_rows(&results(&scratch, "resumed"), &clean);

    for shard in ["0/3", "1/3", "2/3"] {
        scratch
            .sharplaw(&run_into("sharded", &["--shard", shard]))
            .exits(0);
    }
    scratch
        .sharplaw(&["report", "sharded", "--strict"])
        .exits(0);
    assert_same_rows(&results(&scratch, "sharded"), &clean);
    assert_eq!(stored_rows(&scratch.path("sharded")).len(), 16);
}

#[test]
fn rf_under_sgd_converges_to_the_ridge_solution() {
    let scratch = Scratch::new();
    let model =
        "kind = 'rf'; activation = 'tanh'; k = 30; depth = [1, 2]; weight_scale = 1.2; bias = 0.2";
    let direct = scratch.run(
        "direct",
        &config(model, "ridge = 0.1; precision = 'f64'"),
        &[],
    );
    let sgd = "ridge = 0.1; method = 'sgd'; learning_rate = 0.2; epochs = 1200";
    for (precision, tolerance) in [("f64", 1e-9), ("auto", 1e-5)] {
        let solver = format!("{sgd}; precision = '{precision}'");
        let trained = scratch.run(precision, &config(model, &solver), &[]);
        assert_eq!(trained.len(), 2);
        for (trained, direct) in trained.iter().zip(&direct) {
            for column in ["sensitivity", "train_mse", "test_mse"] {
                let [found, expected] = [trained, direct].map(|row| number(row, column));
                assert!(
                    close(found, expected, tolerance),
                    "{column}: {found} is not {expected}"
                );
            }
        }
    }
}

#[test]
fn a_lazy_mlp_tends_to_its_tangent_model() {
    let scratch = Scratch::new();
    let layers = "activation = 'tanh'; k = 30; depth = 2; weight_scale = 1.5; bias = 0.3";
    let few = ["--set", "data.n=6"];
    let tangent = config(&format!("kind = 'mlp_ntk'; {layers}"), "precision = 'f64'");
    let limit = number(&scratch.run("tangent", &tangent, &few)[0], "sensitivity");
    let gap = |s: f64| {
        let model = format!(
            "kind = 'mlp'; {layers}; parametrization = 'ntk'; zero_start = true; output_scale = {s}"
        );
        let solver = format!(
            "method = 'sgd'; learning_rate = {:e}; epochs = 600",
            1.0 / (s * s)
        );
        let row = &scratch.run(&format!("s{s}"), &config(&model, &solver), &few)[0];
        // f32 would have lost the weights' movement.
        assert_eq!(row["solver"], if s > 100.0 { "sgd" } else { "sgd_f32" });
        (number(row, "sensitivity") / limit - 1.0).abs()
    };
    let gaps = [1e2, 1e4, 1e6].map(gap);
    assert!(
        gaps[0] < 1e-2 && gaps[1] < gaps[0] / 50.0 && gaps[2] < gaps[1] / 50.0,
        "{gaps:?}"
    );
}

#[test]
fn digits_that_cancel_in_training_are_reported() {
    let scratch = Scratch::new();
    // The first is lazy without a large `output_scale`, and the second is beyond f64.
    let cases = [
        ("weight_scale = 1e3", "1e-13", "auto", true),
        ("output_scale = 1e14", "1e-30", "f64", true),
        ("weight_scale = 1e3", "1e-13", "f64", false),
    ];
    for (index, (scale, rate, precision, warns)) in cases.into_iter().enumerate() {
        let model =
            format!("kind = 'mlp'; activation = 'relu'; k = 20; zero_start = true; {scale}");
        let solver = format!("method = 'sgd'; learning_rate = {rate}; precision = '{precision}'");
        scratch.write("sweep.toml", config(&model, &solver));
        let finished = scratch
            .sharplaw(&run_into(&format!("out{index}"), &[]))
            .exits(0);
        assert_eq!(
            finished.stderr.contains("rounding spoils"),
            warns,
            "{}",
            finished.stderr
        );
    }
}

#[test]
fn divergence_fails_the_later_checkpoints_and_names_the_epoch() {
    let scratch = Scratch::new();
    let solver = "method = 'sgd'; learning_rate = 3; epochs = [0, 1, 200, 300]";
    scratch.write("sweep.toml", config(BOTH, solver));
    let statuses = |out: &str, flags: &[&str]| {
        scratch.sharplaw(&run_into(out, flags)).exits(1);
        let rows = results(&scratch, out);
        Vec::from_iter(rows.iter().map(|row| row["status"].clone()))
    };
    let all = statuses("all", &[]);
    let alone = statuses("alone", &["--set", "solver.epochs=300"]);
    assert_eq!(alone.len(), 2);
    for (all, alone) in all.chunks(4).zip(&alone) {
        assert_eq!(all, ["ok", "ok", alone, alone]);
        let epoch = alone
            .split_once("diverged in epoch ")
            .and_then(|(_, rest)| rest.split_once(':'));
        assert!(
            (2..200).contains(&epoch.expect(alone).0.parse().unwrap()),
            "{alone}"
        );
    }
}

#[test]
fn the_epoch_that_is_named_is_the_first_whose_checkpoint_fails() {
    let scratch = Scratch::new();
    let solver = "method = 'sgd'; learning_rate = 3; epochs = { from = 0, to = 40, step = 1 }";
    scratch.write(
        "sweep.toml",
        config("kind = 'mlp'; activation = 'tanh'; k = 20", solver),
    );
    scratch.sharplaw(&run_into("out", &[])).exits(1);
    let rows = results(&scratch, "out");
    let first = rows.iter().position(|row| row["status"] != "ok").unwrap();
    assert!(first < 40);
    for row in &rows[first..] {
        assert!(
            row["status"].contains(&format!("in epoch {first}:")),
            "{row:?}"
        );
    }
}

#[test]
fn adversarial_training_lowers_the_sensitivity() {
    let solver = "method = 'adam'; learning_rate = 0.02; epochs = 150; train_delta = [0, 0.3]";
    let config = config(BOTH, solver) + "\n[measure]\nnorm = ['l2', 'linf']";
    let rows = Scratch::new().run(
        "out",
        &config,
        &["--set", "data.teacher='none'", "--set", "data.noise=1"],
    );
    for model in ["rf", "mlp"] {
        let rows = with(&rows, "model", model);
        let plain = number(&with(&rows, "train_delta", "0")[0], "sensitivity");
        let robust = with(&rows, "train_delta", "0.3");
        assert_eq!(robust.len(), 2);
        for row in robust {
            assert!(
                number(&row, "sensitivity") < 0.6 * plain,
                "{plain}: {row:?}"
            );
        }
    }
}

#[test]
fn a_training_point_outside_the_bounds_is_refused() {
    let scratch = Scratch::new();
    scratch.write("x.csv", "a,b,y\n0.1,0.9,1\n0.5,1.5,-1\n0.7,0.2,1\n");
    scratch.write("z.csv", "a,b,y\n0.5,0.4,1\n0.3,0.6,-1\n0.2,0.8,1\n");
    let files = "train = 'x.csv'; test = 'z.csv'; label = 'y'";
    let solver = "method = 'adam'; train_epsilon = 0.1";
    let config = format!(
        "[data]; source = 'files'; {files}; n = 3; test_points = 3; [model]; {BOTH}; \
         [solver]; {solver}; [measure]; bounds = [0, 1]"
    );
    scratch.write("sweep.toml", config.replace("; ", "\n"));
    scratch
        .sharplaw(&run_into("out", &[]))
        .exits(2)
        .says("x.csv lies outside [0, 1]");
}

#[test]
#[cfg(unix)]
fn a_signal_stops_an_endless_run_and_its_checkpoints_stand() {
    let scratch = Scratch::new();
    let model = "kind = 'mlp'; activation = 'tanh'; k = 20";
    scratch.write("sweep.toml", config(model, "epochs = [1, 1000000000]"));
    let child = spawn(&scratch, &run_into("out", &[]));
    wait_until(|| !parts(&scratch.path("out")).is_empty());
    let kill = format!("kill -INT {}", child.id());
    Finished::of(Command::new("sh").args(["-c", &kill])).exits(0);
    assert_eq!(child.wait_with_output().unwrap().status.code(), Some(130));
    assert_eq!(stored_rows(&scratch.path("out")).len(), 1);
}
