//! What test points, sets of labels and the largest sizes cost.

use crate::process::{medians, read, run, setting};

fn seconds(name: &str, workload: &str, trials: usize, set: &str) -> f64 {
    let config = read(format!("benches/rivals/{workload}.toml"));
    let trials = format!("trials={}", setting("TRIALS", trials));
    run(name, &config, &[&trials, set], &[]).usage.seconds
}

/// Ten noise levels of Figure 3 in one sweep, against a run for each.
pub fn labels() {
    let with =
        |name: &str, noise: &str| seconds(name, "tangent", 2, &format!("data.noise={noise}"));
    let [together, apart] = medians(|| {
        let together = with("ten noise levels", "{ from = 0.1, to = 1, step = 0.1 }");
        let levels = (1..=10).map(|tenths| (f64::from(tenths) / 10.0).to_string());
        [
            together,
            levels.map(|noise| with("one noise level", &noise)).sum(),
        ]
    });
    println!(
        "Ten noise levels take {:.2} of the time of ten runs",
        together / apart
    );
}

pub fn points() {
    for (workload, widths) in [
        ("wide", "model.k=[4000, 8000]"),
        ("tangent", "model.k=[100, 200]"),
    ] {
        let with = |points| {
            let name = format!("{workload}, {points} test points");
            seconds(&name, workload, 6, &format!("data.test_points={points}"))
        };
        let [one, many] = medians(|| [1, 32].map(with));
        println!(
            "{workload}: 32 test points take {:.2}× the time of one",
            many / one
        );
        let config = read(format!("benches/rivals/{workload}.toml"));
        let sets = ["trials=1", "data.d=100", widths, "data.test_points=200000"];
        let done = run("200,000 test points", &config, &sets, &[]);
        println!(
            "{workload}: 200,000 test points take {:.2}× their estimate",
            done.usage.seconds / done.expected_seconds
        );
    }
}

fn one_cell(name: &str, [n, k, d]: [usize; 3], memory: &str) {
    let config = format!(
        "trials = 1\ndata = {{ source = 'gaussian', d = {d}, n = {n}, test_points = 1 }}\n\
         model = {{ kind = 'rf', activation = 'tanh', k = {k} }}"
    );
    run(name, &config, &[], &["--memory", memory]);
}

pub fn million() {
    one_cell("k = 1,000,000 in 1 GiB", [1600, 1_000_000, 200], "1GiB");
}

pub fn large() {
    one_cell("n = 16,000 in 6 GiB", [16_000, 40_000, 1000], "6GiB");
}

/// All of MNIST, at a finite width and at an infinite one.
pub fn mnist() {
    for (k, memory) in [("10000", "3GiB"), ("'inf'", "16GiB")] {
        let config = format!(
            "trials = 1\ndata = {{ source = 'mnist', classes = 'all', n = 60000, test_points = 'all' }}\n\
             model = {{ kind = 'rf', activation = 'relu', k = {k} }}\nsolver.ridge = 1e-5"
        );
        let done = run(
            &format!("k = {k} in {memory}"),
            &config,
            &[],
            &["--memory", memory],
        );
        let results = csv::Reader::from_path(done.folder.path().join("out/results.csv"));
        let row = results.expect("results").into_deserialize().next();
        let row: std::collections::HashMap<String, String> = row.expect("a row").expect("text");
        println!(
            "MNIST at k = {k}: accuracy {}, by {}",
            row["test_accuracy"], row["solver"]
        );
    }
}
