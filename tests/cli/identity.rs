//! A folder keeps the work of one experiment, known by its meaning, and never mixes in another's.

use std::fs;

use crate::support::Scratch;
use crate::sweeps::*;

/// A sweep of the user's own data and plugin.
fn own_files() -> Scratch {
    let scratch = Scratch::new();
    let config = r#"
        trials = 2
        plugins = ["mine.toml"]
        data = { source = "files", train = "points.csv", label = "y", n = 4, test_points = 1 }
        model = { kind = "rf", activation = "mine", k = 50 }
        solver = { precision = "f64" }
    "#;
    scratch.write("sweep.toml", config);
    scratch.write("mine.toml", "name = 'mine'\nformula = 'tanh(x) + cos(x)'\n");
    let row = |i: i32| {
        [1, 2, 3, 4]
            .map(|j| format!("{:.3}", f64::from(i * j).sin()))
            .join(",")
    };
    let rows: Vec<String> = (1..=10).map(row).collect();
    scratch.write("points.csv", format!("a,b,c,y\n{}\n", rows.join("\n")));
    scratch
}

#[test]
fn rewording_a_config_keeps_its_work() {
    let scratch = scratch();
    let clean = clean_rows(&scratch, &[]);
    let reworded = SWEEP
        .replace(
            "seed = 3",
            "# A comment.\ntitle = 'New'\ndraws = 'nested'\nseed = 0x3",
        )
        .replace("k = [60, 120]", "k = { from = 60, to = 120, step = 60 }")
        .replace("d = 12", "d = 12\nnoise = 1.0");
    scratch.write("sweep.toml", reworded);
    scratch
        .sharplaw(&run_into("clean", &[]))
        .exits(0)
        .says("Computing 0 rows");
    assert_eq!(results(&scratch, "clean"), clean);
}

#[test]
fn growing_a_sweep_computes_only_what_is_new() {
    let scratch = scratch();
    let steps = [
        ("trials=1", 16),
        ("trials=2", 16),
        ("model.k=[30, 60, 120]", 16),
        ("model.activation=['cos', 'tanh', 'exp(-x^2)']", 24),
        ("data.d=[10, 12]", 72),
    ];
    let mut flags = Vec::new();
    for (change, new) in steps {
        flags.extend(["--set", change]);
        let grown = scratch.sharplaw(&run_into("out", &flags)).exits(0);
        grown.says(&format!("Computing {new} rows"));
    }
    assert_eq!(stored_rows(&scratch.path("out")).len(), 144);
    assert_same_rows(&results(&scratch, "out"), &clean_rows(&scratch, &flags));
}

#[test]
fn rows_that_a_config_drops_come_back_without_computing() {
    let scratch = scratch();
    let clean = clean_rows(&scratch, &[]);
    let fewer = run_into("clean", &["--set", "model.k=60", "--set", "trials=2"]);
    scratch
        .sharplaw(&fewer)
        .exits(0)
        .says("leave out 32 finished rows");
    assert_eq!(results(&scratch, "clean").len(), 16);
    scratch
        .sharplaw(&run_into("clean", &[]))
        .exits(0)
        .says("Computing 0 rows");
    assert_eq!(results(&scratch, "clean"), clean);
}

#[test]
fn a_changed_setting_is_refused_by_name_and_nothing_is_touched() {
    let scratch = scratch();
    scratch
        .sharplaw(&run_into("out", &["--shard", "0/3"]))
        .exits(0);
    let before = contents(&scratch.path("out"));
    for (change, named) in [
        ("seed=4", "seed was 3, and is now 4"),
        (
            "draws='independent'",
            "draws was nested, and is now independent",
        ),
        (
            "data.source='sphere'",
            "data.source was gaussian, and is now sphere",
        ),
        ("data.noise=0.5", "data.noise was"),
        ("data.preprocess=['sphere']", "data.preprocess was"),
        ("data.test_points=3", "data.test_points was 2, and is now 3"),
        (
            "solver.precision='auto'",
            "solver.precision was f64, and is now auto",
        ),
        (
            "measure.scale='sqrt_d'",
            "measure.scale was norm, and is now sqrt_d",
        ),
    ] {
        scratch
            .sharplaw(&run_into("out", &["--set", change]))
            .exits(2)
            .says(named);
    }
    assert_eq!(contents(&scratch.path("out")), before);
}

#[test]
fn data_goes_by_its_numbers_and_not_by_its_path_or_bytes() {
    let scratch = own_files();
    scratch.sharplaw(&run_into("out", &[])).exits(0);
    let points = scratch.read("points.csv");
    scratch.write("moved.csv", points.replace('\n', "\r\n"));
    let moved = run_into("out", &["--set", "data.train='moved.csv'"]);
    scratch.sharplaw(&moved).exits(0).says("Computing 0 rows");
    scratch.write("moved.csv", points.replacen("0.841", "0.842", 1));
    scratch
        .sharplaw(&moved)
        .exits(2)
        .says("the contents of the data files have changed");
    let repeat = scratch
        .sharplaw(&["run", "out/run.toml", "--out", "again"])
        .exits(0);
    repeat.says("this is not a repeat of out/run.toml: the contents of the data files");
}

#[test]
fn a_changed_plugin_is_refused_even_after_a_run_without_it() {
    let scratch = own_files();
    scratch.sharplaw(&run_into("out", &[])).exits(0);
    scratch.write(
        "mine.toml",
        "# Reworded.\nname = 'mine'\nformula = 'tanh(x)+cos(x)'\n",
    );
    scratch
        .sharplaw(&run_into("out", &[]))
        .exits(0)
        .says("Computing 0 rows");
    scratch
        .sharplaw(&run_into("out", &["--set", "model.activation='tanh'"]))
        .exits(0);
    scratch.write("mine.toml", "name = 'mine'\nformula = 'tanh(x) - cos(x)'\n");
    scratch
        .sharplaw(&run_into("out", &[]))
        .exits(2)
        .says("the activation mine has changed");
}

#[test]
fn run_toml_is_enough_to_run_again_and_the_folder_enough_to_report() {
    let scratch = own_files();
    scratch
        .sharplaw(&run_into("out", &["--set", "seed=9"]))
        .exits(0);
    let first = results(&scratch, "out");
    for file in ["sweep.toml", "mine.toml"] {
        fs::remove_file(scratch.path(file)).unwrap();
    }
    scratch
        .sharplaw(&["run", "out/run.toml", "--out", "again"])
        .exits(0);
    assert_same_rows(&results(&scratch, "again"), &first);
    assert_eq!(scratch.read("again/run.toml"), scratch.read("out/run.toml"));
    scratch
        .sharplaw(&["run", "out/run.toml"])
        .exits(0)
        .says("(2 already finished) into out");

    let before = contents(&scratch.path("out"));
    for file in ["points.csv", "out/results.csv", "out/report.html"] {
        fs::remove_file(scratch.path(file)).unwrap();
    }
    fs::rename(scratch.path("out"), scratch.path("moved")).unwrap();
    scratch.sharplaw(&["report", "moved"]).exits(0);
    assert!(contents(&scratch.path("moved")) == before);
}

#[test]
fn a_folder_of_other_files_is_never_written_to() {
    let scratch = scratch();
    scratch.write("thesis/results.csv", "precious");
    scratch.write("configs/run.toml", SWEEP);
    for out in ["thesis", "configs"] {
        let before = contents(&scratch.path(out));
        scratch
            .sharplaw(&run_into(out, &[]))
            .exits(2)
            .says("is not a run folder");
        scratch
            .sharplaw(&["report", out])
            .exits(2)
            .says("is not a run folder");
        assert_eq!(contents(&scratch.path(out)), before);
    }
    scratch
        .sharplaw(&run_into("sweep.toml", &[]))
        .exits(2)
        .says("Choose another folder");
    assert_eq!(scratch.read("sweep.toml"), SWEEP);
}
