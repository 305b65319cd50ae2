//! Deep, penalised and trained models, with one output and with three, against the answers that
//! `tests/reference/make_models.py` found from explicit features and automatic differentiation.

use crate::support::{Row, Scratch, checkout, close, number, rows};

/// The other columns of an expected row name its cell.
const METRICS: [&str; 6] = [
    "sensitivity",
    "sensitivity_max",
    "tangent_sensitivity",
    "train_mse",
    "test_mse",
    "output_rms",
];

#[track_caller]
fn agrees(name: &str, cells: usize, tolerance: f64) {
    let config = checkout(&format!("tests/reference/models/{name}.toml"));
    let scratch = Scratch::new();
    let path = config.to_str().unwrap();
    scratch
        .sharplaw(&["run", path, "--out", "out", "--set", "plot=[{ x = 'n' }]"])
        .exits(0);
    let results = rows(&scratch.path("out/results.csv"));
    let expected = rows(&config.with_extension("csv"));
    assert_eq!((expected.len(), results.len()), (cells, cells));

    let mut wrong = Vec::new();
    for want in &expected {
        let mut cell = want.clone();
        cell.retain(|column, _| !METRICS.contains(&column.as_str()));
        let is_cell = |row: &&Row| cell.iter().all(|(key, value)| row[key] == *value);
        let got = results.iter().find(is_cell).unwrap();
        for column in METRICS {
            let (got, want) = (number(got, column), number(want, column));
            if !close(got, want, tolerance) {
                wrong.push(format!("{cell:?} {column}: {got} is not {want}"));
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn deep_random_and_tangent_features_agree() {
    agrees("kernels", 128, 1e-8);
}

#[test]
fn normalized_activations_agree() {
    agrees("normalize", 32, 1e-8);
}

#[test]
fn the_gradient_penalty_agrees_on_any_number_of_points() {
    agrees("penalty", 72, 1e-8);
}

#[test]
fn the_gradient_penalty_agrees_with_biases() {
    agrees("penalty_biased", 24, 1e-8);
}

#[test]
fn the_first_steps_of_an_mlp_agree() {
    agrees("mlp", 64, 1e-8);
}

#[test]
fn an_mlp_agrees_on_minibatches() {
    agrees("mlp_batches", 32, 1e-8);
}

#[test]
fn trained_random_features_agree() {
    agrees("rf_trained", 64, 1e-8);
}

#[test]
fn infinite_width_agrees_with_closed_forms_at_depths_1_to_4() {
    agrees("limits", 128, 1e-6);
}
