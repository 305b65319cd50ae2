//! Every version opens a folder of format 1.
//!
//! `tests/reference/format-1` was written by version 0.1.0. Never write it again: if a test here
//! fails, then users' folders would fail too.

use crate::support::{Row, Scratch, checkout, rows};
use crate::sweeps::*;

const KEPT: &str = "tests/reference/format-1";

fn copy_of_the_folder() -> Scratch {
    let scratch = Scratch::new();
    for (path, bytes) in contents(&checkout(KEPT)) {
        if !path.ends_with("results.csv") {
            scratch.write(&format!("old/{}", path.display()), bytes);
        }
    }
    scratch
}

/// A later version may add columns, and must keep every value.
#[track_caller]
fn assert_keeps(scratch: &Scratch, kept: fn(&Row) -> bool) {
    let (old, new) = (
        rows(&checkout(KEPT).join("results.csv")),
        results(scratch, "old"),
    );
    assert_eq!((old.len(), new.len()), (48, 48));
    for (old, new) in old.iter().zip(&new).filter(|(old, _)| kept(old)) {
        assert!(
            old.iter().all(|(column, text)| new[column] == *text),
            "{old:?}\n{new:?}"
        );
    }
}

#[test]
fn a_format_1_folder_is_reported_whole() {
    let scratch = copy_of_the_folder();
    let report = scratch
        .sharplaw(&["report", "old", "--strict"])
        .exits(1)
        .says("5 of 48 rows failed");
    assert!(!report.stderr.contains("missing"), "{}", report.stderr);
    assert_keeps(&scratch, |_| true);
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
    let scratch = copy_of_the_folder();
    let resumed = scratch.sharplaw(&["run", "old/run.toml"]);
    resumed.says("Computing 5 rows (43 already finished)");
    assert_keeps(&scratch, |row| row["status"] == "ok");
}

#[test]
fn a_newer_format_is_refused_and_left_alone() {
    let scratch = copy_of_the_folder();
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
