//! Each study's finding, at a smaller size.

use crate::support::{Row, Scratch, checkout, number};

fn study(name: &str, sets: &[&str], flags: &[&str]) -> Vec<Row> {
    let config = std::fs::read_to_string(checkout(&format!("configs/studies/{name}.toml")));
    let sets = ["trials=1"]
        .iter()
        .chain(sets)
        .flat_map(|set| ["--set", set]);
    let flags: Vec<&str> = sets.chain(flags.iter().copied()).collect();
    Scratch::new().run("study", &config.unwrap(), &flags)
}

/// A column in the one row that has these entries.
#[track_caller]
fn find(rows: &[Row], column: &str, entries: &[(&str, &str)]) -> f64 {
    let is_own = |row: &&Row| entries.iter().all(|(key, value)| row[*key] == *value);
    let own: Vec<&Row> = rows.iter().filter(is_own).collect();
    assert_eq!(own.len(), 1, "{entries:?}");
    number(own[0], column)
}

#[test]
fn width_helps_the_smoothest_and_the_adversarially_trained_fit_and_not_that_of_least_norm() {
    let smaller = [
        "data.d=40",
        "data.n=40",
        "model.k=[200, 1000]",
        "solver.penalty_points=300",
    ];
    let rows = study("training-rules", &smaller, &[]);
    let gain = |penalty: &str| {
        let at = |k| {
            find(
                &rows,
                "sensitivity",
                &[("gradient_penalty", penalty), ("k", k)],
            )
        };
        at("200") / at("1000")
    };
    let (least_norm, smoothest, adversarial) = (gain("0"), gain("1e-9"), gain(""));
    assert!(least_norm < 1.4, "{least_norm}");
    assert!(
        smoothest > 1.6 && adversarial > 1.4,
        "{smoothest}, {adversarial}"
    );
}

#[test]
fn depth_lowers_s_in_the_limit_and_raises_it_for_finitely_many_even_features() {
    let rows = study(
        "depth",
        &["model.depth=[1, 4]", "model.k=[500, 'inf']", "data.n=60"],
        &[],
    );
    let growth = |activation, k| {
        let cell = |depth| {
            [
                ("model", "rf"),
                ("activation", activation),
                ("k", k),
                ("depth", depth),
            ]
        };
        find(&rows, "sensitivity", &cell("4")) / find(&rows, "sensitivity", &cell("1"))
    };
    assert!(growth("cos", "500") > 1.3);
    assert!(growth("cos", "inf") < 1.0 && growth("tanh", "inf") < 1.0);
}

#[test]
fn a_relu_network_fits_random_labels_with_a_lipschitz_constant_above_the_law() {
    let rows = study("law-of-robustness", &["data.n=200", "model.k=20"], &[]);
    assert!(number(&rows[0], "train_mse") < 1e-2);
    let law = number(&rows[0], "universal_rate");
    assert!((law / 10_f64.sqrt() - 1.0).abs() < 0.01, "{law}");
    assert!(number(&rows[0], "lipschitz") > law);
}

#[test]
fn an_odd_activation_without_a_mean_slope_makes_ntk_robust() {
    let rows = study(
        "parity",
        &["data.d=600", "data.n=600", "model.k=[10, 90]"],
        &[],
    );
    let gain = |activation| {
        let at = |k| {
            find(
                &rows,
                "sensitivity",
                &[("activation", activation), ("k", k)],
            )
        };
        at("10") / at("90")
    };
    assert!(gain("sin(x) - exp(1.5) / 2 * sin(2 * x)") > 2.4);
    assert!(gain("sin(x)") < 1.7);
}

#[test]
#[ignore = "needs MNIST under SHARPLAW_DATA_DIR"]
fn adversarial_training_makes_mnist_robust() {
    let data = std::env::var("SHARPLAW_DATA_DIR").expect("SHARPLAW_DATA_DIR is set");
    let data = std::path::absolute(data).unwrap();
    let smaller = [
        "data.n=6000",
        "data.test_points=50",
        "model.k=64",
        "measure.epsilon=0.1",
    ];
    let rows = study(
        "robust-mnist",
        &smaller,
        &["--data-dir", data.to_str().unwrap()],
    );
    let robust = |budget| find(&rows, "attack_accuracy", &[("train_epsilon", budget)]);
    assert!(robust("0") < 0.1 && robust("0.1") > 0.4, "{rows:?}");
}

#[test]
fn the_prediction_follows_a_double_descent() {
    let smaller = [
        "trials=12",
        "data.n=100",
        "data.test_points=32",
        "model.activation=tanh",
        "model.k=[25, 100, 800]",
        "solver.ridge=1e-3",
    ];
    let rows = study("double-descent", &smaller, &[]);
    let curve = |column: &str| {
        ["25", "100", "800"].map(|k| {
            let own = rows.iter().filter(|row| row["k"] == k);
            own.map(|row| number(row, column)).sum::<f64>()
        })
    };
    let (simulated, predicted) = (curve("sensitivity_rms"), curve("predicted"));
    assert!(
        predicted[1] > predicted[0].max(predicted[2]),
        "{predicted:?}"
    );
    for (simulated, predicted) in simulated.into_iter().zip(predicted) {
        assert!(
            (predicted / simulated - 1.0).abs() < 0.1,
            "{predicted}, {simulated}"
        );
    }
}
