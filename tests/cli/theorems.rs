//! The theory against simulation, on the shipped theorem configs made small.

use std::path::PathBuf;

use crate::support::{Row, Scratch, checkout, close, number, rows};

/// Runs a config of `configs/theorems/` with some keys set, and returns its run folder.
fn run(scratch: &Scratch, name: &str, settings: &[&str]) -> PathBuf {
    let config = checkout(&format!("configs/theorems/{name}.toml"));
    let mut args = vec!["run", config.to_str().unwrap(), "--out", name];
    args.extend(settings.iter().flat_map(|setting| ["--set", setting]));
    scratch.sharplaw(&args).exits(0);
    scratch.path(name)
}

fn table(name: &str, file: &str, settings: &[&str]) -> Vec<Row> {
    let found = rows(&run(&Scratch::new(), name, settings).join(file));
    assert!(!found.is_empty());
    found
}

fn exponent_in_k(fits: &[Row], activation: &str) -> f64 {
    let wanted = [
        ("activation", activation),
        ("metric", "sensitivity"),
        ("against", "k"),
    ];
    let fit = fits
        .iter()
        .find(|fit| wanted.iter().all(|(column, value)| fit[*column] == *value));
    number(fit.unwrap(), "exponent")
}

#[test]
fn every_theorem_config_can_be_planned() {
    let scratch = Scratch::new();
    let configs: Vec<_> = checkout("configs/theorems").read_dir().unwrap().collect();
    assert!(!configs.is_empty());
    for config in configs {
        let path = config.unwrap().path();
        scratch
            .sharplaw(&["run", path.to_str().unwrap(), "--dry-run"])
            .exits(0);
    }
}

#[test]
fn width_does_not_help_random_features_with_tanh() {
    let small = [
        "trials=2",
        "data.d=60",
        "data.n=40",
        "model.k=[4000, 8000, 16000]",
        "plot=[]",
    ];
    let fits = table("4.5-width", "fits.csv", &small);
    assert!(exponent_in_k(&fits, "tanh").abs() < 0.1);
}

#[test]
fn width_helps_the_tangent_model_as_a_square_root_when_phi_is_even() {
    let small = ["trials=4", "data.n=40", "model.k=[10, 20, 40]", "plot=[]"];
    let fits = table("5.4-width", "fits.csv", &small);
    for even in ["square", "cos"] {
        assert!((exponent_in_k(&fits, even) + 0.5).abs() < 0.1, "{even}");
    }
}

#[test]
fn the_bounds_with_known_constants_hold() {
    let small = [
        "trials=2",
        "data.d=100",
        "data.n=80",
        "model.k=1500",
        "plot=[]",
    ];
    for row in table("4.7-split", "results.csv", &small) {
        let at = |column| number(&row, column);
        assert!(at("noise_bound") < at("sensitivity"), "{row:?}");
        assert!(at("a_lower_bound") < at("centered_a_fro"), "{row:?}");
        assert!(at("centered_a_fro") < at("a_upper_bound"), "{row:?}");
    }
}

#[test]
fn the_interaction_ratio_nears_its_limit() {
    let small = [
        "trials=1",
        "data.d=100",
        "data.n=30",
        "model.k=20000",
        "plot=[]",
    ];
    for row in table("4.8-interaction", "results.csv", &small) {
        let gap = number(&row, "interaction_ratio") - number(&row, "interaction_limit");
        assert!(gap.abs() < 0.07, "{row:?}");
    }
}

#[test]
fn the_prediction_is_within_five_percent_of_simulation() {
    for model in [
        ["model.kind='rf'", "model.k=1500"],
        ["model.kind='ntk'", "model.k=200"],
    ] {
        // The labels' norm alone varies by 5% between trials, which this brings under 1%.
        let small = ["trials=50", "data.d=300", "data.n=200", "plot=[]"];
        for row in table("prediction", "summary.csv", &[&small[..], &model].concat()) {
            let at = |column| number(&row, column);
            assert!(
                close(at("sensitivity_rms_mean"), at("predicted_mean"), 0.05),
                "{row:?}"
            );
        }
    }
}

#[test]
fn finite_widths_approach_the_limit_unless_the_gradient_misses_a_jump() {
    let small = [
        "trials=1",
        "data.d=10",
        "data.n=20",
        "model.k=[100000, 'inf']",
        "plot=[]",
    ];
    for pair in table("infinite-width", "results.csv", &small).chunks(2) {
        assert_eq!(pair[1]["k"], "inf");
        let agree = |column| close(number(&pair[0], column), number(&pair[1], column), 0.03);
        let misses_jumps = pair[0]["model"] == "ntk" && pair[0]["activation"] == "relu";
        assert!(agree("output_rms"), "{pair:?}");
        assert_eq!(agree("sensitivity"), !misses_jumps, "{pair:?}");
    }
}
