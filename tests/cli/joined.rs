//! `report` on several folders, and with other plots.

use crate::support::{Scratch, checkout, rows};
use crate::sweeps::contents;

const CONFIG: &str = r#"
    trials = 2
    plugins = [{ name = "own", formula = "tanh(x)" }]
    data = { source = "gaussian", d = 6, n = [3, 5] }
    model = { kind = "rf", activation = "own", k = [20, 40] }
"#;

#[test]
fn folders_are_joined_with_a_run_column_and_every_value() {
    let scratch = Scratch::new();
    let a = scratch.run("a", CONFIG, &[]);
    let b = scratch.run(
        "b",
        CONFIG,
        &["--set", "data.noise=2", "--set", "measure.extra=spectrum"],
    );
    let before = contents(&scratch.path("a"));
    for _ in 0..2 {
        scratch
            .sharplaw(&["report", "a", "b", "--out", "both", "--set", "plot.x=noise"])
            .exits(0);
    }
    let joined = rows(&scratch.path("both/results.csv"));
    assert_eq!(joined.len(), 16);
    for (place, (joined, own)) in joined.iter().zip(a.iter().chain(&b)).enumerate() {
        assert_eq!(joined["run"], ["a", "b"][place / 8]);
        assert_eq!(joined["lambda_max"].is_empty(), place < 8);
        assert!(own.iter().all(|(column, text)| joined[column] == *text));
    }
    assert!(
        scratch
            .path("both/figures/sensitivity_vs_noise.svg")
            .exists()
    );
    assert_eq!(contents(&scratch.path("a")), before);
}

#[test]
fn folders_that_cannot_be_joined_are_refused_with_nothing_written() {
    let scratch = Scratch::new();
    scratch.run("a", CONFIG, &[]);
    scratch.run("b", &CONFIG.replace("tanh", "sin"), &[]);
    let cases: [(&[&str], &str); 6] = [
        (&["a", "b", "--out", "both"], "different functions"),
        (&["a", "./a", "--out", "both"], "named twice"),
        (&["a", "nowhere", "--out", "both"], "not a run folder"),
        (&["a", "b"], "--out"),
        (&["a", "--out", "b"], "is not empty"),
        (
            &["a", "--out", "both", "--set", "data.n=9"],
            "only `plot` and `title`",
        ),
    ];
    let before = contents(&scratch.path(""));
    for (args, reason) in cases {
        scratch
            .sharplaw(&[&["report"], args].concat())
            .exits(2)
            .says(reason);
    }
    assert!(contents(&scratch.path("")) == before);
}

#[test]
fn a_report_draws_the_plot_that_is_set() {
    let scratch = Scratch::new();
    scratch.run("a", CONFIG, &[]);
    scratch
        .sharplaw(&["report", "a", "--set", "plot={ x = 'n', y = 'test_mse' }"])
        .exits(0);
    assert!(scratch.path("a/figures/test_mse_vs_n.pdf").exists());
    let misspelt = scratch.sharplaw(&["report", "a", "--set", "plot.y=test_mes"]);
    misspelt.exits(2).says("test_mse").says("^^");
}

#[test]
fn a_released_folder_gets_the_columns_of_its_data_once_it_is_run() {
    let scratch = Scratch::new();
    for (path, bytes) in contents(&checkout("tests/reference/release-0.1.0/in-doubt")) {
        scratch.write(&format!("old/{}", path.display()), bytes);
    }
    scratch.run("new", CONFIG, &[]);
    let join = || scratch.sharplaw(&["report", "old", "new", "--out", "both"]);
    let noise = || rows(&scratch.path("both/results.csv"))[0]["noise"].clone();
    join().exits(0).says("old: sharplaw 0.1.0 did not record");
    assert_eq!(noise(), "");
    scratch
        .sharplaw(&["run", "old/run.toml"])
        .says("Computing 0 rows");
    assert!(!join().exits(0).stderr.contains("did not record"));
    assert_eq!(noise(), "1");
    scratch
        .sharplaw(&["report", "both"])
        .exits(2)
        .says("joined report");
}
