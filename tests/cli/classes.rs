//! Three or more classes, from a config to its rows.

use crate::support::{Scratch, close, number};

const MODEL: &str = "trials = 1\nmodel = { kind = 'rf', activation = 'tanh', k = 60 }\n";
const ANIMALS: [&str; 3] = ["fox", "cat", "dog"];

/// Thirty points about three corners, labelled by `label(class)`.
fn table(label: impl Fn(usize) -> String) -> String {
    let row = |i: usize| {
        let entry = |axis: usize| f64::from(axis == i % 3) + 0.2 * ((7 * i + axis) as f64).sin();
        format!("{},{},{},{}\n", entry(0), entry(1), entry(2), label(i % 3))
    };
    format!("a,b,c,y\n{}", (0..30).map(row).collect::<String>())
}

fn config(file: &str, more: &str) -> String {
    format!(
        "{MODEL}solver.ridge = 1e-3\n[data]\nsource = 'files'\ntrain = '{file}'\nlabel = 'y'\n\
         n = 24\n{more}"
    )
}

fn with_animals() -> Scratch {
    let scratch = Scratch::new();
    scratch.write("animals.csv", table(|class| ANIMALS[class].into()));
    scratch
}

#[test]
fn each_output_is_the_fit_of_its_class_against_the_rest() {
    let scratch = with_animals();
    let all = &scratch.run("all", &config("animals.csv", "classes = 'all'"), &[])[0];
    assert_eq!((&*all["classes"], &*all["test_accuracy"]), ("all", "1"));

    let alone = [0, 1, 2].map(|own| {
        let sign = |class| if class == own { "1" } else { "-1" }.to_owned();
        scratch.write("alone.csv", table(sign));
        let mut rows = scratch.run(ANIMALS[own], &config("alone.csv", ""), &[]);
        rows.remove(0)
    });
    let sum = |column, power| -> f64 {
        let powers = alone.iter().map(|row| number(row, column).powi(power));
        powers.sum()
    };
    for column in ["train_mse", "test_mse"] {
        assert!(close(number(all, column), sum(column, 1) / 3.0, 1e-5));
    }
    // The operator norm lies between the longest row and the Frobenius norm.
    let s = number(all, "sensitivity_rms");
    assert!(alone.iter().all(|row| number(row, "sensitivity_rms") < s));
    assert!(s * s < sum("sensitivity_rms", 2));

    let listed = config("animals.csv", "classes = ['fox', 'dog', 'cat']");
    let listed = &scratch.run("listed", &listed, &[])[0];
    assert_eq!(listed["classes"], "fox vs dog vs cat");
    assert!(close(number(listed, "sensitivity_rms"), s, 1e-5));
}

#[test]
fn flipping_every_label_leaves_no_class_right() {
    let flips = config("animals.csv", "classes = 'all'\nflip = [0, 1]");
    let rows = with_animals().run("out", &flips, &["--set", "solver.ridge=0.1"]);
    let accuracies = Vec::from_iter(rows.iter().map(|row| number(row, "test_accuracy")));
    assert_eq!(accuracies, [1.0, 0.0]);
}

#[test]
fn the_other_commands_take_many_classes() {
    let scratch = with_animals();
    scratch.write("c.toml", config("animals.csv", "classes = 'all'"));
    let checked = scratch.sharplaw(&["data", "check", "c.toml"]).exits(0);
    assert!(checked.stdout.contains("d = 3, 3 classes"));
    checked.says("in the order \"cat\", \"dog\", \"fox\"");
    scratch.sharplaw(&["predict", "c.toml"]).exits(0);
}

#[test]
fn classes_that_cannot_be_are_refused_at_their_place() {
    let scratch = with_animals();
    for (classes, cause) in [
        ("", "set `classes` to \"all\""),
        ("classes = 'All'", "expected \"all\", or two or more"),
        ("classes = ['cat']", "expected \"all\", or two or more"),
        ("classes = ['cat', 'dog', 'cat']", "already in the list"),
        ("classes = ['cat', 'dog', 'owl']", "the class \"owl\""),
    ] {
        scratch.write("c.toml", config("animals.csv", classes));
        let refused = scratch.sharplaw(&["run", "c.toml", "--out", "out"]);
        refused.exits(2).says(cause).says(classes);
        assert!(!scratch.path("out").exists());
    }
}

#[test]
fn a_mistyped_label_is_warned_of() {
    let scratch = with_animals();
    scratch.write(
        "slip.csv",
        scratch.read("animals.csv").replacen("cat", "Cat", 1),
    );
    scratch.write("c.toml", config("slip.csv", "classes = 'all'"));
    let run = scratch.sharplaw(&["run", "c.toml", "--out", "out", "--quiet"]);
    run.exits(0).says("Cat").says("is a slip");
}
