//! `sharplaw reproduce`, and the configs of the paper's figures.

use std::fs;

use crate::support::{Finished, Scratch, checkout, close, number, rows};

/// Figure 3 at its cheapest published size.
const CORNER: [&str; 8] = [
    "reproduce",
    "fig3",
    "--set",
    "trials=2",
    "--set",
    "data.n=400",
    "--set",
    "model.k=15",
];

/// The printed rows that have a published value, as (activation, n, k, measured, published, gap).
fn comparisons(stdout: &str) -> Vec<(String, [f64; 5])> {
    let parse = |line: &str| {
        let [activation, n, k, measured, _, published, gap] =
            line.split_whitespace().collect::<Vec<_>>()[..]
        else {
            return None;
        };
        let numbers = [n, k, measured, published, gap.strip_suffix('%')?];
        Some((
            activation.to_owned(),
            numbers.map(|text| text.parse().unwrap()),
        ))
    };
    stdout.lines().filter_map(parse).collect()
}

#[test]
fn every_published_point_is_a_cell_of_its_figures_config() {
    let scratch = Scratch::new();
    let mut published = rows(&checkout("configs/paper/published.csv"));
    assert_eq!(published.len(), 123);
    for file in fs::read_dir(checkout("configs/paper")).unwrap() {
        let path = file.unwrap().path();
        let name = path.file_name().unwrap().to_str().unwrap();
        if name.ends_with(".toml") {
            let cells = scratch
                .sharplaw(&["predict", path.to_str().unwrap()])
                .exits(0)
                .stdout;
            let cells = rows(&scratch.write("cells.csv", cells));
            assert!(cells.iter().all(|cell| cell["scale"] == "sqrt_d"));
            let columns = ["model", "data", "activation", "n", "k"];
            published.retain(|point| {
                name != format!("fig{}-{}.toml", point["figure"], point["data"])
                    || !cells
                        .iter()
                        .any(|cell| columns.iter().all(|&key| cell[key] == point[key]))
            });
        }
    }
    assert!(published.is_empty(), "{published:?}");
}

#[test]
fn measured_stands_beside_published_with_the_four_differences() {
    let scratch = Scratch::new();
    let finished = scratch.sharplaw(&CORNER).exits(0);
    let summary = rows(&scratch.path("runs/fig3/gaussian/summary.csv"));
    let printed = comparisons(&finished.stdout);
    assert_eq!(printed.len(), 2, "{}", finished.stdout);
    for ((activation, [_, _, measured, published, gap]), expected) in
        printed.into_iter().zip([22.0, 8.0])
    {
        let cell = summary
            .iter()
            .find(|cell| cell["activation"] == activation)
            .unwrap();
        let mean = number(cell, "sensitivity_mean");
        assert!(
            close(measured, mean, 1e-3) && published == expected,
            "{activation}"
        );
        assert!((gap - 100.0 * (mean / expected - 1.0)).abs() < 0.051);
    }
    for words in [
        "\ntanh  ",
        "2 of 12",
        "√d·‖∇f‖",
        "−2t(1 − t²)",
        "softplus",
        "p = 2dk",
    ] {
        assert!(
            finished.stdout.contains(words),
            "no {words:?} in {}",
            finished.stdout
        );
    }
    let figures = fs::read_dir(scratch.path("runs/fig3/gaussian/figures")).unwrap();
    let mut texts = figures.filter_map(|file| fs::read_to_string(file.unwrap().path()).ok());
    assert!(texts.any(|svg| svg.replace("tanh_published", "").contains("published")));
}

#[test]
fn a_wide_gap_is_not_a_failure_and_another_experiment_gets_a_warning() {
    let scratch = Scratch::new();
    let finished =
        scratch.sharplaw(&[&CORNER[..], &["--set", "data.noise=10", "--out", "loud"]].concat());
    let finished = finished.exits(0).says("`data.noise` is set");
    assert!(comparisons(&finished.stdout)[0].1[4] > 300.0);
    assert!(scratch.path("loud/fig3/gaussian/results.csv").exists());
}

#[test]
fn a_missing_dataset_stops_every_figure_before_any_work() {
    let scratch = Scratch::new();
    scratch
        .sharplaw(&["reproduce", "all"])
        .exits(2)
        .says("is missing");
    assert!(!scratch.path("runs").exists());
}

#[test]
#[ignore = "needs MNIST and CIFAR-10 in SHARPLAW_DATA_DIR"]
fn figure_4_is_near_the_published_one_on_real_data() {
    let scratch = Scratch::new();
    let data = std::env::var("SHARPLAW_DATA_DIR").expect("SHARPLAW_DATA_DIR is set");
    let data = std::path::absolute(data).unwrap();
    let sets = ["trials=6", "data.n=400", "model.k=[435, 600]"]
        .map(|set| ["--set", set])
        .concat();
    let mut command = scratch.command(&[&["reproduce", "fig4"], &sets[..]].concat());
    let finished = Finished::of(command.arg("--data-dir").arg(data)).exits(0);
    let printed = comparisons(&finished.stdout);
    assert_eq!(printed.len(), 4, "{}", finished.stdout);
    assert!(
        printed.iter().all(|(_, [.., gap])| gap.abs() <= 12.0),
        "{}",
        finished.stdout
    );
}
