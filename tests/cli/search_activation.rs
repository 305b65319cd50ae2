//! `sharplaw search`.

use std::fs;

use crate::support::{Finished, Row, Scratch, checkout, close, number, rows};

const TASK: &str = "\
trials = 4

[data]
source = 'sphere'
d = 12
n = 40
teacher = 'linear'
noise = 0.3
test_points = 24

[model]
kind = 'rf'
k = 120

[search]
activation = { hermite = 2 }
minimize = 'test_mse'
evaluations = 12
trials = 1
";

const RIDGES: &str = "search.ridge=[0.01, 0.1]";

fn search(scratch: &Scratch, out: &str, sets: &[&str]) -> Finished {
    if !scratch.path("task.toml").exists() {
        scratch.write("task.toml", TASK);
    }
    let sets = sets.iter().flat_map(|set| ["--set", set]);
    let args: Vec<&str> = ["search", "task.toml", "--out", out]
        .into_iter()
        .chain(sets)
        .collect();
    scratch.sharplaw(&args)
}

fn least<'a>(all: &'a [Row], column: &str) -> &'a Row {
    let scored = all.iter().filter(|row| row["feasible"] == "true");
    scored
        .min_by(|a, b| number(a, column).total_cmp(&number(b, column)))
        .unwrap()
}

/// The winner's experiment, run from the folder of the search, gives the numbers that it reported.
#[track_caller]
fn assert_repeats(scratch: &Scratch, out: &str) {
    let config = format!("{out}/experiment.toml");
    scratch
        .sharplaw(&["run", &config, "--out", "again"])
        .exits(0);
    let run = &rows(&scratch.path("again/summary.csv"))[0];
    let reported = &rows(&scratch.path(out).join("comparison.csv"))[0];
    assert_eq!([&run["activation"], &reported["activation"]], ["winner"; 2]);
    assert_eq!(run["ridge"], reported["ridge"]);
    for (own, theirs) in [
        ("test_mse", "test_mse_mean"),
        ("sensitivity", "sensitivity_mean"),
    ] {
        assert!(
            close(number(reported, own), number(run, theirs), 1e-9),
            "{reported:?}"
        );
    }
}

#[test]
fn a_linear_teacher_without_noise_gets_a_nearly_linear_activation() {
    let scratch = Scratch::new();
    let sets = [
        "data.noise=0",
        "solver.ridge=1e-6",
        "search.activation.hermite=3",
        "search.evaluations=40",
    ];
    search(&scratch, "out", &sets).exits(0);
    let candidates = rows(&scratch.path("out/search.csv"));
    assert_eq!(candidates.len(), 40);
    let best = least(&candidates, "objective");
    assert_eq!(best["scored_by"], "prediction");
    let inspected = scratch
        .sharplaw(&["inspect", "out/winner.toml", "--json"])
        .exits(0);
    let profile: serde_json::Value = serde_json::from_str(&inspected.stdout).unwrap();
    let mu1 = profile["moments"]["mu1"].as_f64().unwrap();
    assert!(
        close(mu1, number(best, "param_c1"), 1e-9) && mu1 > 0.99,
        "{mu1}"
    );
}

#[test]
fn the_winner_is_judged_on_other_draws_than_chose_it() {
    let scratch = Scratch::new();
    // With as many trials, and simulated, equal draws would give equal numbers.
    let sets = ["model.kind=ntk", "model.k=10", "search.trials=4", RIDGES];
    let said = search(&scratch, "out", &sets).exits(0).stdout;
    assert!(
        said.contains("by simulation, since ntk has no prediction"),
        "{said}"
    );
    assert!(said.contains("The best standard activation"), "{said}");
    let comparison = rows(&scratch.path("out/comparison.csv"));
    assert_eq!(comparison.len(), 6);
    for row in &comparison {
        assert!(!close(
            number(row, "objective"),
            number(row, "search_objective"),
            1e-4
        ));
    }
    let candidates = rows(&scratch.path("out/search.csv"));
    assert_eq!(
        comparison[0]["search_objective"],
        least(&candidates, "objective")["objective"]
    );
    let standards = rows(&scratch.path("out/standards.csv"));
    let best = &least(&standards, "objective")["activation"];
    assert!(comparison.iter().any(|row| row["activation"] == *best));
    assert_repeats(&scratch, "out");
    let page = scratch.read("out/report.html");
    assert!(page.contains("never saw") && page.matches("<svg").count() >= 3);
    let (heading, _) = page.split_once("</header>").unwrap();
    assert!(heading.contains("ntk model") && heading.contains("teacher = "));
    assert!(heading.contains("own scores") && !page.to_lowercase().contains("one trial"));
}

fn table(rows: std::ops::Range<usize>, sign: f64) -> String {
    let row = |i: usize| {
        let [a, b, c] = [1.0, 2.0, 3.0].map(|step| (step * (i * i) as f64).sin());
        format!("{a},{b},{c},{}\n", sign * (a + b * c))
    };
    "a,b,c,y\n".to_owned() + &rows.map(row).collect::<String>()
}

#[test]
fn the_test_rows_of_a_dataset_have_no_part_in_the_choice() {
    let scratch = Scratch::new();
    let data =
        "data={ source = 'files', train = 'train.csv', test = 'test.csv', label = 'y', n = 30 }";
    scratch.write("train.csv", table(0..60, 1.0));
    scratch.write("test.csv", table(60..80, 1.0));
    let said = search(&scratch, "one", &[data, RIDGES]).exits(0).stdout;
    assert!(
        said.contains("On these test points alone") && said.contains("counts their sampling"),
        "{said}"
    );
    assert_repeats(&scratch, "one");

    scratch.write("test.csv", table(80..100, -1.0));
    search(&scratch, "one", &[data, RIDGES])
        .exits(2)
        .says("the data or the weights have changed");
    search(&scratch, "two", &[data, RIDGES]).exits(0);
    assert_eq!(
        scratch.read("one/search.csv"),
        scratch.read("two/search.csv")
    );
    assert_ne!(
        scratch.read("one/comparison.csv"),
        scratch.read("two/comparison.csv")
    );

    let refused = search(&scratch, "three", &[data, "data.n=55"]).exits(2);
    refused.says("leaves 5 training rows unused").says("^^");
    assert!(!scratch.path("three").exists());
}

#[test]
fn a_search_resumes_and_grows_into_the_one_that_ran_through() {
    let scratch = Scratch::new();
    search(&scratch, "whole", &[]).exits(0);
    search(&scratch, "parts", &["search.evaluations=5"]).exits(0);
    let stored = fs::read_dir(scratch.path("parts/evaluations")).unwrap();
    let stored: Vec<_> = stored.map(|entry| entry.unwrap().path()).collect();
    fs::write(&stored[0], "cells = [").unwrap();
    fs::write(&stored[1], "").unwrap();
    let written = || fs::metadata(&stored[2]).unwrap().modified().unwrap();
    let before = written();
    search(&scratch, "parts", &[]).exits(0);
    assert_eq!(written(), before);
    for file in [
        "search.csv",
        "standards.csv",
        "comparison.csv",
        "winner.toml",
    ] {
        assert_eq!(
            scratch.read(&format!("parts/{file}")),
            scratch.read(&format!("whole/{file}"))
        );
    }
    search(&scratch, "parts", &["seed=1"])
        .exits(2)
        .says("seed was 0, and is now 1");
    scratch.write("other/notes.txt", "mine");
    search(&scratch, "other", &[])
        .exits(2)
        .says("is not the folder of a search");
}

/// The stored scores are used as they are, so none may be computed again.
#[test]
fn a_folder_of_format_1_resumes() {
    let scratch = Scratch::new();
    let kept = checkout("tests/reference/search-1");
    let stored = fs::read_dir(kept.join("evaluations")).unwrap();
    let stored =
        stored.map(|entry| format!("evaluations/{}", entry.unwrap().file_name().display()));
    let files: Vec<String> = stored.chain(["identity.toml".into()]).collect();
    for file in &files {
        scratch.write(&format!("out/{file}"), fs::read(kept.join(file)).unwrap());
    }
    fs::copy(kept.join("task.toml"), scratch.path("task.toml")).unwrap();
    search(&scratch, "out", &[]).exits(0);
    let candidates = fs::read_to_string(kept.join("search.csv")).unwrap();
    assert_eq!(scratch.read("out/search.csv"), candidates);
    for file in &files {
        assert_eq!(
            scratch.read(&format!("out/{file}")),
            fs::read_to_string(kept.join(file)).unwrap()
        );
    }
}

#[test]
fn parameters_stay_within_their_bounds_and_a_candidate_that_overflows_is_counted() {
    let scratch = Scratch::new();
    let manifest =
        "name = 'mix'\nformula = 'b * x + exp(a * x) / 100'\nparams = { a = 0.5, b = 1 }";
    scratch.write("mix.toml", manifest);
    let sets = [
        "plugins=['mix.toml']",
        "search.activation={ name = 'mix', a = [0, 400], b = 2 }",
        RIDGES,
    ];
    let said = search(&scratch, "out", &sets).exits(0).stdout;
    let candidates = rows(&scratch.path("out/search.csv"));
    assert!(
        candidates
            .iter()
            .all(|row| (0.0..=400.0).contains(&number(row, "param_a")))
    );
    let failed = candidates
        .iter()
        .filter(|row| row["status"] != "ok")
        .count();
    assert!(
        failed > 1 && said.contains(&format!("passed over {failed} more candidates")),
        "{said}"
    );
    assert!(scratch.read("out/winner.toml").contains("b = 2.0"));
    fs::remove_file(scratch.path("mix.toml")).unwrap();
    assert_repeats(&scratch, "out");
}

#[cfg(unix)]
#[test]
fn a_native_activation_is_searched() {
    let scratch = crate::native_plugins::snake("", "");
    let sets = [
        "plugins=['plugins/snake']",
        "search.activation={ name = 'snake', a = [0.1, 3] }",
        RIDGES,
    ];
    search(&scratch, "out", &sets).exits(0);
    assert!(scratch.read("out/winner.toml").contains("libsnake.so"));
    assert_repeats(&scratch, "out");
}

#[test]
fn a_constraint_binds_and_one_that_nothing_meets_shows_the_nearest() {
    let scratch = Scratch::new();
    let goal = ["search.minimize=sensitivity", "search.ridge=[0.1, 100]"];
    search(
        &scratch,
        "met",
        &[goal[0], goal[1], "search.subject_to=test_mse <= 0.6"],
    )
    .exits(0);
    let candidates = rows(&scratch.path("met/search.csv"));
    let error = number(least(&candidates, "objective"), "test_mse");
    assert!((0.4..=0.6).contains(&error), "{error}");

    let unmet = search(
        &scratch,
        "unmet",
        &[goal[0], goal[1], "search.subject_to=test_mse <= 0.001"],
    );
    let candidates = rows(&scratch.path("unmet/search.csv"));
    let error = |row: &&Row| number(row, "test_mse");
    let nearest = candidates
        .iter()
        .min_by(|a, b| error(a).total_cmp(&error(b)))
        .unwrap();
    let shown = format!("The nearest is {}", nearest["activation"]);
    unmet
        .exits(1)
        .says(&shown)
        .says("misses `test_mse <= 0.001`");
    assert!(!scratch.path("unmet/winner.toml").exists());
}

#[test]
fn a_metric_that_no_cell_has_ends_the_search_before_it_starts() {
    let scratch = Scratch::new();
    let ended = search(&scratch, "out", &["search.minimize=1 - test_accuracy"]);
    ended.exits(1).says("`test_accuracy` is empty");
}

#[test]
fn mistakes_get_a_caret_before_any_work() {
    let scratch = Scratch::new();
    for (set, message) in [
        (
            "search.minimize=test_mse + sensitivty",
            "did you mean `sensitivity`",
        ),
        ("search.minimize=ridge", "the same for every activation"),
        (
            "search.subject_to=['test_mse == 1']",
            "a constraint is one inequality",
        ),
        (
            "search.subject_to=['test_msee < 1']",
            "did you mean `test_mse`",
        ),
        ("search.ridge=[1, 1e-6]", "must be below the second"),
        ("search.ridge=[0, 1]", "must be above 0"),
        (
            "search.activation={ name = 'blend', t = [1, 0] }",
            "must be below the second",
        ),
        (
            "search.activation={ name = 'blend', s = [0, 1] }",
            "has no such parameter",
        ),
        (
            "search.activation={ name = 'blend', t = 1 }",
            "nothing here is left to search",
        ),
        ("search.activation={ name = 'tanh' }", "has no parameters"),
        ("search.activation.hermite=13", "from 1 to 12"),
        ("search.evaluations=0", "a whole number from 1"),
        ("data.n=[20, 40]", "one size"),
        ("model.k={ from = 10, to = 20, step = 5 }", "one size"),
        ("model.kind=['rf', 'ntk']", "one model"),
        ("data.noise=[0, 1]", "one source"),
        ("model.activation=tanh", "is what [search] chooses"),
        (
            "measure.extra=attack",
            "give `delta` or `epsilon` one value",
        ),
        ("draws=independent", "must be \"nested\""),
    ] {
        search(&scratch, "out", &[set])
            .exits(2)
            .says(message)
            .says("^");
        assert!(!scratch.path("out").exists(), "{set}");
    }
    search(&scratch, "out", &[RIDGES, "solver.ridge=1"])
        .exits(2)
        .says("keep one of the two");
    search(&scratch, "out", &[RIDGES, "model.kind=mlp"])
        .exits(2)
        .says("`ridge` is only for");
    scratch
        .sharplaw(&["run", "task.toml"])
        .exits(2)
        .says("is for `sharplaw search`");
}
