//! `sharplaw test`, and the project's own suite.

use std::fs;

use crate::support::{Finished, Scratch, checkout, rows};

const CONFIG: &str = r#"
trials = 2
plugins = ["bump.toml"]
data = { source = "gaussian", d = 10, n = 8 }
model = { kind = "rf", activation = ["tanh", "bump"], k = [20, 40] }
"#;
const SNAPSHOT: &str = "suite/snapshots/a.b.csv";

/// A suite with its snapshot stored.
fn suite() -> Scratch {
    let scratch = Scratch::new();
    scratch.write("suite/a.b.toml", CONFIG);
    scratch.write("suite/bump.toml", "name = 'bump'\nformula = 'exp(-x^2)'");
    test(&scratch, &["--update"]).exits(0);
    scratch
}

fn test(scratch: &Scratch, flags: &[&str]) -> Finished {
    scratch.sharplaw(&[&["test", "suite"], flags].concat())
}

#[track_caller]
fn fails_with(scratch: &Scratch, words: &str) -> String {
    let stdout = test(scratch, &[]).exits(1).stdout;
    assert!(stdout.contains(words), "no {words:?} in:\n{stdout}");
    stdout
}

#[test]
fn the_projects_own_suite_holds() {
    let suite = checkout("tests/suite");
    Scratch::new()
        .sharplaw(&["test", suite.to_str().unwrap()])
        .exits(0);
}

#[test]
fn the_projects_own_suite_covers_every_standard_activation_with_both_models() {
    let snapshots = fs::read_dir(checkout("tests/suite/snapshots")).unwrap();
    let cells: Vec<_> = snapshots
        .flat_map(|file| rows(&file.unwrap().path()))
        .collect();
    let files = fs::read_dir(checkout("plugins"))
        .unwrap()
        .map(|file| file.unwrap().path());
    let manifests: Vec<_> = files
        .filter(|path| path.extension().is_some_and(|x| x == "toml"))
        .collect();
    assert!(manifests.len() >= 30);
    for path in manifests {
        let manifest: toml::Table = fs::read_to_string(path).unwrap().parse().unwrap();
        let name = manifest["name"].as_str().unwrap();
        for model in ["rf", "ntk"] {
            let covered = cells
                .iter()
                .any(|cell| cell["activation"] == name && cell["model"] == model);
            assert!(
                covered,
                "add {name} to tests/suite/{model}.toml, and update its snapshot"
            );
        }
    }
}

#[test]
fn a_missing_snapshot_fails_and_says_to_update() {
    let scratch = suite();
    fs::remove_file(scratch.path(SNAPSHOT)).unwrap();
    fails_with(&scratch, "--update");
    assert!(!scratch.path(SNAPSHOT).exists());
}

#[test]
fn a_failure_shows_only_the_cells_that_moved_and_by_how_much() {
    let scratch = suite();
    test(&scratch, &["--threads", "1"]).exits(0);
    let stored = scratch.read(SNAPSHOT);
    scratch.write(
        "suite/bump.toml",
        "name = 'bump'\nformula = 'exp(-1.0001 * x^2)'",
    );
    let report = fails_with(&scratch, "2 cells changed");
    assert!(
        report.contains("bump") && !report.contains("tanh"),
        "{report}"
    );
    test(&scratch, &["--tolerance", "0.01"]).exits(0);
    assert_eq!(scratch.read(SNAPSHOT), stored);

    test(&scratch, &["--update"]).exits(0);
    test(&scratch, &[]).exits(0);
    // S is linear in the labels, so this moves it by a known share.
    scratch.write(
        "suite/a.b.toml",
        CONFIG.replace("n = 8", "n = 8, noise = 1.25"),
    );
    assert_eq!(
        fails_with(&scratch, "4 cells changed")
            .matches("+25.00%")
            .count(),
        4
    );
}

#[test]
fn a_cell_that_is_new_or_gone_fails_and_a_new_metric_does_not() {
    let scratch = suite();
    scratch.write("suite/a.b.toml", CONFIG.replace("40", "41"));
    assert!(fails_with(&scratch, "cell is gone").contains("cell is new"));

    scratch.write(
        "suite/a.b.toml",
        format!("{CONFIG}measure.extra = 'spectrum'"),
    );
    test(&scratch, &[]).exits(0);
    test(&scratch, &["--update"]).exits(0);
    scratch.write("suite/a.b.toml", CONFIG);
    fails_with(&scratch, "value is gone");
}

#[test]
fn a_failed_cell_is_never_stored() {
    let scratch = suite();
    let stored = scratch.read(SNAPSHOT);
    scratch.write(
        "suite/a.b.toml",
        format!("{CONFIG}solver = {{ method = 'gd', max_steps = 1 }}"),
    );
    test(&scratch, &["--update"]).exits(1);
    assert_eq!(scratch.read(SNAPSHOT), stored);
}

#[test]
fn a_broken_snapshot_is_named_and_can_be_replaced() {
    let scratch = suite();
    let stored = scratch.read(SNAPSHOT);
    let twice = stored.clone() + stored.lines().last().unwrap();
    for broken in [
        "",
        &stored[..stored.len() - 60],
        &stored.replace(",norm,2,", ",norm,NaN,"),
        &twice,
    ] {
        scratch.write(SNAPSHOT, broken);
        test(&scratch, &[])
            .exits(2)
            .says("a.b.csv")
            .says("--update");
    }
    test(&scratch, &["--update"]).exits(0);
    assert_eq!(scratch.read(SNAPSHOT), stored);
}

#[test]
fn a_broken_config_or_an_empty_folder_is_bad_input() {
    let scratch = suite();
    scratch.write("suite/z.toml", "trails = 1");
    assert_eq!(test(&scratch, &[]).exits(2).says("z.toml").stdout, "");
    scratch
        .sharplaw(&["test", "suite/snapshots"])
        .exits(2)
        .says("holds no config");
    scratch
        .sharplaw(&["test", "absent"])
        .exits(2)
        .says("absent");
}
