//! `extra = ["prediction"]` against simulation, and in run folders.

use std::collections::BTreeMap;

use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::support::{Row, Scratch, close, number, rows};

fn config(trials: usize, data: &str, model: &str, ridge: &str) -> String {
    format!(
        "trials = {trials}\nplot = [{{ x = 'k' }}]\ndata = {{ {data} }}\nmodel = {{ {model} }}\n\
         solver = {{ ridge = {ridge} }}\nmeasure = {{ extra = ['prediction'] }}"
    )
}

/// Holds each cell's means to the stated accuracy, and returns its largest dominance.
#[track_caller]
fn assert_predicted(all: &[Row], s_tolerance: f64) -> f64 {
    let mut cells: BTreeMap<_, Vec<&Row>> = BTreeMap::new();
    for row in all {
        let key = ["activation", "k", "ridge"].map(|name| &row[name]);
        cells.entry(key).or_default().push(row);
    }
    for (cell, trials) in cells {
        let sum = |name: &str, power: i32| -> f64 {
            trials.iter().map(|row| number(row, name).powi(power)).sum()
        };
        let of_s = (sum("predicted", 2) / sum("sensitivity_rms", 2)).sqrt();
        let of_error = sum("predicted_test_mse", 1) / sum("test_mse", 1);
        assert!(
            (of_s - 1.0).abs() < s_tolerance && (of_error - 1.0).abs() < 0.15,
            "{cell:?}: {of_s} and {of_error}"
        );
    }
    let dominance = all.iter().map(|row| number(row, "prediction_dominance"));
    dominance.fold(0.0, f64::max)
}

#[test]
fn it_meets_simulation_on_both_sides_of_the_peak() {
    let data = "source = 'gaussian', d = 60, n = 160, teacher = 'linear', noise = 0.5, \
                covariance = { power_law = 0.7 }, test_points = 64";
    let model = "kind = 'rf', activation = ['tanh', 'gelu'], k = [40, 80, 480], \
                 bias = 0.3, weight_scale = 1.3";
    let found = Scratch::new().run("a", &config(24, data, model, "[0, 1e-2]"), &[]);
    assert!(assert_predicted(&found, 0.05) < 0.15);
}

#[test]
fn it_meets_the_closed_form_which_keeps_a_column() {
    let data = "source = 'sphere', d = 150, n = 150";
    let model = "kind = 'rf', activation = ['tanh', 'softplus'], k = [600, 'inf']";
    let scratch = Scratch::new();
    scratch.write("a.toml", config(24, data, model, "0"));
    let printed = scratch.sharplaw(&["predict", "a.toml"]).exits(0).stdout;
    let cells = rows(&scratch.write("a.csv", printed));
    assert_eq!(cells.len(), 4);
    for cell in &cells {
        let [own, closed] = ["predicted", "predicted_closed_form"].map(|name| number(cell, name));
        assert!(own != closed && close(own, closed, 0.05), "{cell:?}");
    }
}

/// At k = ∞ the prediction is exact, and the run computes the same by Cholesky factors and gradients.
#[test]
fn in_random_configs_the_floor_is_the_limit_and_a_cell_does_not_depend_on_its_sweep() {
    let mut compared = 0;
    for seed in 0..12 {
        let mut rng = ChaCha8Rng::seed_from_u64(seed);
        let (d, n) = (rng.random_range(2..30), rng.random_range(5..70));
        let mut any = |words: &[&'static str]| *words.choose(&mut rng).unwrap();
        let data = format!(
            "source = '{}', d = {d}, n = [{n}, 75], teacher = 'quadratic', noise = [0, 1], test_points = 7",
            any(&["gaussian", "cube", "sphere"])
        );
        let model = format!(
            "kind = 'rf', activation = '{}', k = [20, 200, 'inf'], {}",
            any(&["relu", "softplus", "square", "x + 0.01 * sin(x)", "erf"]),
            any(&[
                "bias = 0",
                "bias = 3",
                "weight_scale = 0.3",
                "normalize = true"
            ])
        );
        let config = config(1, &data, &model, "[0, 1e-7, 0.1]");
        let scale = format!("measure.scale={}", any(&["norm", "sqrt_d"]));
        let scratch = Scratch::new();
        let sweep = scratch.run("sweep", &config, &["--set", &scale, "--threads", "3"]);
        let has = |row: &&Row, key: &str, value: &str| row[key] == value;
        for limit in sweep.iter().filter(|row| has(row, "k", "inf")) {
            if limit["predicted"].is_empty() {
                continue;
            }
            compared += 1;
            let same = |row: &&Row| {
                ["n", "ridge", "noise"]
                    .iter()
                    .all(|key| has(row, key, &limit[*key]))
            };
            for row in sweep.iter().filter(same) {
                let (floor, s) = (
                    number(row, "predicted_floor"),
                    number(limit, "sensitivity_rms"),
                );
                assert!(close(floor, s, 1e-4), "seed {seed}: {row:?}\n{limit:?}");
            }
            let [own, error] = ["predicted_test_mse", "test_mse"].map(|name| number(limit, name));
            assert!(close(own, error, 1e-4), "seed {seed}: {limit:?}");
        }

        let sizes = format!("data.n={n}");
        let sets = [
            &*scale,
            &sizes,
            "model.k=200",
            "data.noise=1",
            "solver.ridge=0.1",
        ];
        let flags: Vec<&str> = sets.iter().flat_map(|set| ["--set", set]).collect();
        let alone = &scratch.run("alone", &config, &flags)[0];
        let same = |row: &&Row| {
            ["n", "k", "ridge", "noise"]
                .iter()
                .all(|key| has(row, key, &alone[*key]))
        };
        let twin = sweep.iter().find(same).unwrap();
        for name in ["predicted", "predicted_test_mse", "prediction_dominance"] {
            assert!(
                close(number(alone, name), number(twin, name), 1e-7),
                "seed {seed}: {name}"
            );
        }
    }
    assert!(compared > 100, "{compared}");
}

const SMALL: &str = "source = 'gaussian', d = 30, n = 20";

#[test]
fn a_folder_that_gains_and_loses_the_extra_never_mixes_the_two_predictions() {
    let config = config(
        2,
        SMALL,
        "kind = ['rf', 'ntk'], activation = 'tanh', k = 80",
        "0",
    );
    let scratch = Scratch::new();
    let without = ["--set", "measure.extra=[]"];
    let column =
        |all: &[Row], name: &str| -> Vec<f64> { all.iter().map(|row| number(row, name)).collect() };
    let closed = column(&scratch.run("grown", &config, &without), "predicted");
    let fresh = scratch.run("fresh", &config, &[]);
    let predicted = column(&fresh, "predicted");
    assert_eq!(column(&fresh, "predicted_closed_form"), closed);
    assert!(predicted[0] != closed[0] && predicted[0] != predicted[1]);
    assert_eq!(predicted[2..], closed[2..], "ntk keeps its closed form");

    let rerun = scratch.sharplaw(&["run", "grown.toml", "--out", "grown"]);
    rerun.exits(0).says("Computing 2 rows (2 already finished)");
    scratch.sharplaw(&["report", "grown"]).exits(0);
    assert_eq!(
        column(&rows(&scratch.path("grown/results.csv")), "predicted"),
        predicted
    );
    for folder in ["grown", "fresh"] {
        assert_eq!(
            column(&scratch.run(folder, &config, &without), "predicted"),
            closed
        );
    }
}

#[test]
fn predict_prints_the_means_of_a_run_at_any_width() {
    let model = "kind = 'rf', activation = 'relu', k = [10, 20]";
    let scratch = Scratch::new();
    scratch.run("a", &config(3, SMALL, model, "0"), &[]);
    let summary = rows(&scratch.path("a/summary.csv"));
    let predicted = scratch.sharplaw(&["predict", "a.toml", "--set", "model.k=[10, 20, 1e9]"]);
    let predicted = predicted
        .exits(0)
        .says("the mean over the neurons diverges");
    let cells = rows(&scratch.write("a.csv", predicted.stdout));
    for name in ["predicted", "predicted_test_mse", "predicted_floor"] {
        let mean = number(&summary[0], &format!("{name}_mean"));
        assert!(close(number(&cells[0], name), mean, 1e-12), "{name}");
    }
    assert!(cells[1]["predicted"].is_empty() && cells[1]["predicted_test_mse"].is_empty());
    assert!(close(
        number(&cells[2], "predicted"),
        number(&cells[1], "predicted_floor"),
        1e-5
    ));
}

#[test]
fn a_cell_without_a_prediction_runs_and_says_why() {
    let scratch = Scratch::new();
    scratch.write(
        "a.toml",
        config(1, SMALL, "kind = 'rf', activation = 'tanh', k = 40", "0.1"),
    );
    for (index, (set, reason)) in [
        ("model.depth=2", "no prediction for rf that is deep"),
        ("solver.gradient_penalty=1", "penalised"),
        (
            "model.activation=sign(x)",
            "no prediction of S with sign(x): φ jumps",
        ),
        (
            "model.activation=exp(x^2 / 3)",
            "no prediction with exp(x^2 / 3): φ grows too fast",
        ),
    ]
    .into_iter()
    .enumerate()
    {
        let out = format!("out{index}");
        let run = scratch.sharplaw(&["run", "a.toml", "--set", set, "--out", &out]);
        run.exits(0).says(reason);
        assert!(rows(&scratch.path(&out).join("results.csv"))[0]["predicted"].is_empty());
    }
    let refused = scratch.sharplaw(&["run", "a.toml", "--set", "model.kind=ntk"]);
    refused.exits(2).says("only for the kind `rf`").says("^^^");
}

const DOMINATED: &str = "a few neurons dominate";

#[test]
fn widths_next_to_the_peak_are_warned_of() {
    let scratch = Scratch::new();
    let config = "trials = 1\ndata = { source = 'sphere', d = 40, n = 60 }\n\
                  model = { kind = 'rf', activation = 'tanh', k = [56, 61, 120] }\n\
                  measure.extra = ['prediction']";
    let all = scratch.run("near", config, &[]);
    let is_trusted = |row: &Row| number(row, "prediction_dominance") <= 0.15;
    assert_eq!(
        Vec::from_iter(all.iter().map(is_trusted)),
        [false, false, true]
    );
}

#[test]
fn few_dimensions_are_warned_of() {
    let scratch = Scratch::new();
    let data = "source = 'gaussian', d = 6, n = 100";
    scratch.write(
        "a.toml",
        config(1, data, "kind = 'rf', activation = 'cos', k = 200", "0"),
    );
    scratch
        .sharplaw(&["predict", "a.toml"])
        .exits(0)
        .says(DOMINATED);
    let wide = scratch.sharplaw(&["predict", "a.toml", "--set", "data.d=100"]);
    assert_eq!(wide.exits(0).stderr, "");
}

#[test]
#[ignore = "needs MNIST and CIFAR-10 under SHARPLAW_DATA_DIR"]
fn it_meets_centred_mnist_and_warns_of_raw_cifar10() {
    let folder = std::env::var("SHARPLAW_DATA_DIR").expect("SHARPLAW_DATA_DIR is set");
    let folder = std::path::absolute(folder).unwrap();
    let flags = ["--data-dir", folder.to_str().unwrap()];
    let scratch = Scratch::new();
    let mnist = "source = 'mnist', classes = [4, 9], n = 400, preprocess = ['center', 'sphere']";
    let model = "kind = 'rf', activation = 'relu', k = [100, 800, 1600]";
    let found = scratch.run("mnist", &config(16, mnist, model, "0"), &flags);
    assert!(assert_predicted(&found, 0.05) < 0.15);

    let cifar = "source = 'cifar10', classes = [0, 1], n = 400";
    scratch.write("cifar.toml", config(1, cifar, model, "0"));
    let predicted = scratch.sharplaw(&[&["predict", "cifar.toml"], &flags[..]].concat());
    let cells = rows(&scratch.write("a.csv", predicted.exits(0).says(DOMINATED).stdout));
    assert!(
        cells
            .iter()
            .all(|cell| number(cell, "prediction_dominance") > 0.15)
    );
}
