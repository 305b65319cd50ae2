//! Sweeps over sources and labels.

use crate::support::{Row, Scratch, close, number};
use crate::sweeps::results;

const MODEL: &str = r#"
    trials = 2
    model = { kind = ["rf", "ntk"], activation = "tanh", k = [6, 60] }
    solver = { precision = "f64", ridge = [0, 0.01] }
"#;

const METRICS: [&str; 4] = ["sensitivity", "sensitivity_max", "test_mse", "output_rms"];

fn config(data: &str) -> String {
    format!("{MODEL}\n{data}")
}

/// Two classes of 40 points each, which the first coordinate separates.
fn write_table(scratch: &Scratch) {
    let row = |i: usize| {
        let (sign, t) = ([1.0, -1.0][i % 2], i as f64);
        format!(
            "{},{},{},{sign}\n",
            sign + 0.3 * t.sin(),
            (1.7 * t).cos(),
            (0.1 * t * t).sin()
        )
    };
    scratch.write(
        "t.csv",
        format!("a,b,c,y\n{}", String::from_iter((0..80).map(row))),
    );
}

const TABLE: &str = "[data]\nsource = 'files'\ntrain = 't.csv'\nlabel = 'y'\n";

#[track_caller]
fn assert_agree(found: &[&Row], expected: &[Row], tolerance: f64) {
    assert!(!found.is_empty() && found.len() == expected.len());
    for (found, expected) in found.iter().zip(expected) {
        for column in METRICS {
            let same = close(number(found, column), number(expected, column), tolerance);
            assert!(same, "{column}: {found:?}\n{expected:?}");
        }
    }
}

#[test]
fn a_sweep_over_sources_teachers_and_noise_equals_the_separate_runs() {
    for draws in ["draws=nested", "draws=independent"] {
        let scratch = Scratch::new();
        let data = "[data]\nd = 8\nn = [5, 12]\n";
        let swept =
            "source = ['gaussian', 'cube']\nteacher = ['linear', 'relu(x)']\nnoise = [0, 0.3]";
        let all = scratch.run("all", &config(&format!("{data}{swept}")), &["--set", draws]);
        assert_eq!(all.len(), 8 * 32);
        for (index, own) in all.chunks(32).enumerate() {
            let [source, teacher, noise] = ["data", "teacher", "noise"].map(|key| &own[0][key]);
            let one = format!("{data}source = '{source}'\nteacher = '{teacher}'\nnoise = {noise}");
            let alone = scratch.run(&format!("one{index}"), &config(&one), &["--set", draws]);
            assert_agree(&Vec::from_iter(own), &alone, 1e-9);
        }
    }
}

#[test]
fn results_say_which_data_they_are_from_after_the_released_columns() {
    let scratch = Scratch::new();
    write_table(&scratch);
    let data = "[[data]]\nsource = 'generator'\nd = 4\nn = 5\nlatent = [2, 3]\ndepth = 1\n\
                [[data]]\nsource = 'gaussian'\nd = 4\nn = 5\ncovariance.power_law = 1\npreprocess = ['sphere']\n\
                [[data]]\nname = 'mine'\nsource = 'files'\ntrain = 't.csv'\nlabel = 'y'\nn = 5\n\
                classes = [1, -1]\ntest_points = 'all'";
    let found = scratch.run("out", &config(data), &[]);
    let columns = "teacher,noise,flip,classes,preprocess,covariance,power_law,latent,generator_depth,test_points";
    let header = scratch.read("out/results.csv");
    assert!(
        header
            .lines()
            .next()
            .unwrap()
            .ends_with(&format!("n_over_kd,{columns},theorem"))
    );
    let describe = |row: &Row| Vec::from_iter(columns.split(',').map(|key| &*row[key])).join(",");
    let mut described: Vec<String> = found
        .iter()
        .map(|row| format!("{}:{}", row["data"], describe(row)))
        .collect();
    described.dedup();
    let expected = [
        "generator:none,1,,,none,,,2,1,32",
        "generator:none,1,,,none,,,3,1,32",
        "gaussian:none,1,,,sphere,power_law 1,1,,,32",
        "mine:,0,0,1 vs -1,none,,,,,16",
    ];
    assert_eq!(described, expected);
}

#[test]
fn flipping_every_label_negates_the_model_and_leaves_the_test_labels_alone() {
    let scratch = Scratch::new();
    write_table(&scratch);
    let found = scratch.run(
        "out",
        &config(&format!("{TABLE}n = 30\nflip = [0, 1]")),
        &[],
    );
    let (clean, flipped) = found.split_at(16);
    assert_eq!(flipped.len(), 16);
    for (clean, flipped) in clean.iter().zip(flipped) {
        assert!(close(
            number(clean, "sensitivity"),
            number(flipped, "sensitivity"),
            1e-9
        ));
        assert_eq!(
            number(clean, "test_accuracy") + number(flipped, "test_accuracy"),
            1.0
        );
    }
}

#[test]
fn adding_a_value_a_source_or_an_extra_computes_only_what_is_new() {
    let scratch = Scratch::new();
    let first = scratch.run(
        "out",
        &config("[data]\nsource = 'sphere'\nd = 8\nn = 5"),
        &[],
    );
    let grow = |sets: &[&str], said: &str| {
        let sets = sets.iter().flat_map(|set| ["--set", set]);
        let args = Vec::from_iter(["run", "out/run.toml"].into_iter().chain(sets));
        scratch.sharplaw(&args).exits(0).says(said);
    };
    grow(
        &["data.noise=[0.5, 1]"],
        "Computing 16 rows (16 already finished)",
    );
    grow(
        &["data.source=['cube', 'sphere']"],
        "Computing 32 rows (32 already finished)",
    );
    grow(&["measure.extra=['spectrum']"], "Computing 64 rows into");
    grow(&["measure.extra=[]"], "Computing 0 rows");
    grow(&["measure.extra=['spectrum']"], "Computing 0 rows");

    scratch.sharplaw(&["report", "out", "--strict"]).exits(0);
    let grown = results(&scratch, "out");
    assert_agree(&Vec::from_iter(&grown[48..]), &first, 0.0);
    scratch
        .sharplaw(&["run", "out/run.toml", "--out", "fresh"])
        .exits(0);
    let fresh = results(&scratch, "fresh");
    assert_agree(&Vec::from_iter(&grown), &fresh, 1e-9);
    for (grown, fresh) in grown.iter().zip(&fresh) {
        assert!(close(
            number(grown, "lambda_max"),
            number(fresh, "lambda_max"),
            1e-9
        ));
    }
}

#[test]
fn data_that_makes_no_sense_is_refused_before_any_work() {
    let scratch = Scratch::new();
    write_table(&scratch);
    scratch.write("u.csv", scratch.read("t.csv").replace(",-1\n", ",0.5\n"));
    let block =
        |file: &str| format!("[[data]]\nsource = 'files'\ntrain = '{file}'\nlabel = 'y'\nn = 5\n");
    let sphere = "[data]\nsource = 'sphere'\nd = 4\nn = 5\n";
    let cases = [
        (
            block("t.csv") + &block("u.csv"),
            "no other column tells them apart",
        ),
        (
            block("t.csv") + "test_points = 16\n" + &block("u.csv") + "test_points = 'all'",
            "no other column tells them apart",
        ),
        (
            block("t.csv") + &block("t.csv") + "name = 'again'",
            "asks twice for the same",
        ),
        (block("u.csv") + "flip = 0.1", "not the classes +1 and −1"),
        (format!("{sphere}flip = 0.1"), "not the classes +1 and −1"),
        (block("t.csv") + "flip = 1.5", "from 0 to 1"),
        (
            format!("{sphere}test_points = 'all'"),
            "no end of test points",
        ),
        (
            format!("{sphere}noise = {{ from = 0, to = 1, step = 5e-6 }}"),
            "the limit is 1,000,000",
        ),
    ];
    for (data, reason) in cases {
        scratch.write("c.toml", config(&data));
        let refused = scratch.sharplaw(&["run", "c.toml", "--out", "out"]);
        refused.exits(2).says(reason).says("^");
        assert!(!scratch.path("out").exists());
    }
}

#[test]
fn rows_that_lack_an_added_extra_are_reported_as_missing() {
    let scratch = Scratch::new();
    let data = "[data]\nsource = 'sphere'\nd = 8\nn = 5";
    scratch.run("out", &config(data), &[]);
    let run_shard = |shard: &str| {
        let set = "measure.extra=['spectrum']";
        scratch
            .sharplaw(&["run", "out/run.toml", "--set", set, "--shard", shard])
            .exits(0);
        scratch.sharplaw(&["report", "out", "--strict"])
    };
    run_shard("0/2")
        .exits(1)
        .says("\"spectrum\" is missing from 8 of 16 rows");
    assert_eq!(results(&scratch, "out").len(), 16);
    run_shard("1/2").exits(0);
}

#[test]
fn extras_that_were_run_apart_give_together_what_a_new_folder_does() {
    let scratch = Scratch::new();
    let config = config("[data]\nsource = 'sphere'\nd = 8\nn = 5");
    let run = |out: &str, extras: &str| {
        scratch.run(out, &config, &["--set", &format!("measure.extra={extras}")])
    };
    run("out", "['spectrum']");
    run("out", "['interaction']");
    let both = "['spectrum', 'interaction']";
    let (grown, fresh) = (run("out", both), run("fresh", both));
    assert!(fresh.iter().any(|row| !row["a_lower_bound"].is_empty()));
    for (grown, fresh) in grown.iter().zip(&fresh) {
        for (column, text) in fresh {
            assert_eq!(grown[column].is_empty(), text.is_empty(), "{column}");
        }
    }
    let again = scratch.sharplaw(&["run", "out/run.toml"]);
    again.exits(0).says("Computing 0 rows");
}
