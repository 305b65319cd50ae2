//! Every version opens a folder of each earlier format.
//!
//! `tests/reference/format-1` was written by version 0.1.0, and `format-2` by 0.2.0: first for one
//! source, then with more sources, noise levels and an extra. Never write either again: if a test
//! here fails, then users' folders would fail too.

use crate::support::{Row, Scratch, checkout, rows};
use crate::sweeps::*;

/// A kept folder, and the number of its rows.
struct Kept(&'static str, usize);

const FORMAT_1: Kept = Kept("tests/reference/format-1", 48);
const FORMAT_2: Kept = Kept("tests/reference/format-2", 40);

fn copy_of(Kept(folder, _): Kept) -> Scratch {
    let scratch = Scratch::new();
    for (path, bytes) in contents(&checkout(folder)) {
        if !path.ends_with("results.csv") {
            scratch.write(&format!("old/{}", path.display()), bytes);
        }
    }
    scratch
}

/// A later version may add columns, and must keep every value.
#[track_caller]
fn assert_keeps(scratch: &Scratch, Kept(folder, count): Kept, kept: fn(&Row) -> bool) {
    let (old, new) = (
        rows(&checkout(folder).join("results.csv")),
        results(scratch, "old"),
    );
    assert_eq!((old.len(), new.len()), (count, count));
    for (old, new) in old.iter().zip(&new).filter(|(old, _)| kept(old)) {
        assert!(
            old.iter().all(|(column, text)| new[column] == *text),
            "{old:?}\n{new:?}"
        );
    }
}

#[test]
fn a_format_1_folder_is_reported_whole() {
    let scratch = copy_of(FORMAT_1);
    let report = scratch
        .sharplaw(&["report", "old", "--strict"])
        .exits(1)
        .says("5 of 48 rows failed");
    assert!(!report.stderr.contains("missing"), "{}", report.stderr);
    assert_keeps(&scratch, FORMAT_1, |_| true);
    let page = scratch.read("old/report.html");
    for kept in [
        "A folder of format 1",
        "cos(x) + t * sin(x)",
        "ntk with relu",
    ] {
        assert!(page.contains(kept), "{kept}");
    }
    assert!(scratch.path("old/figures/test_mse_vs_k.svg").exists());
}

#[test]
fn a_format_1_folder_resumes_with_all_its_work() {
    let scratch = copy_of(FORMAT_1);
    let resumed = scratch.sharplaw(&["run", "old/run.toml"]);
    resumed.says("Computing 5 rows (43 already finished)");
    assert_keeps(&scratch, FORMAT_1, |row| row["status"] == "ok");
}

#[test]
fn a_format_2_folder_is_reported_whole() {
    let scratch = copy_of(FORMAT_2);
    let report = scratch.sharplaw(&["report", "old", "--strict"]).exits(0);
    assert!(!report.stderr.contains("warning"), "{}", report.stderr);
    assert_keeps(&scratch, FORMAT_2, |_| true);
    let page = scratch.read("old/report.html");
    assert!(page.contains("A folder of format 2") && page.contains("two classes"));
    assert!(scratch.path("old/figures/test_mse_vs_noise.svg").exists());
}

#[test]
fn a_format_2_folder_resumes_with_all_its_work_and_draws_the_same() {
    let scratch = copy_of(FORMAT_2);
    let resumed = scratch.sharplaw(&["run", "old/run.toml"]).exits(0);
    resumed.says("Computing 0 rows (40 already finished)");
    let kept = rows(&checkout(FORMAT_2.0).join("results.csv"));
    assert_same_rows(&results(&scratch, "old"), &kept);
    scratch
        .sharplaw(&["run", "old/run.toml", "--out", "fresh"])
        .exits(0);
    assert_same_rows(&results(&scratch, "fresh"), &kept);
}

#[test]
fn a_newer_format_is_refused_and_left_alone() {
    let scratch = copy_of(FORMAT_1);
    scratch.write("sweep.toml", SWEEP);
    scratch.write("old/run.toml", "format = 3\n[anything]\nelse = true\n");
    let before = contents(&scratch.path("old"));
    for args in [
        &["report", "old"][..],
        &["run", "old/run.toml"],
        &run_into("old", &[]),
    ] {
        scratch
            .sharplaw(args)
            .exits(2)
            .says("newer sharplaw")
            .says("format 2");
    }
    assert_eq!(contents(&scratch.path("old")), before);
}
