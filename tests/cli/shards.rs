//! Shards divide a sweep without talking, and `report` merges them.

use std::fs;

use crate::sweeps::*;

#[test]
fn five_shards_merge_into_a_clean_runs_rows() {
    // More trials than shards, and fewer.
    for trials in ["trials=7", "trials=1"] {
        let (scratch, mut stored) = (scratch(), 0);
        for (index, threads) in ["1", "2", "3", "1", "2"].iter().enumerate() {
            let shard = format!("{index}/5");
            let flags = ["--set", trials, "--shard", &shard, "--threads", threads];
            scratch
                .sharplaw(&run_into("out", &flags))
                .exits(0)
                .says("sharplaw report out");
            let before = std::mem::replace(&mut stored, stored_rows(&scratch.path("out")).len());
            assert!(stored > before, "shard {shard} had nothing to do");
        }
        scratch.sharplaw(&["report", "out", "--strict"]).exits(0);
        let clean = clean_rows(&scratch, &["--set", trials]);
        assert_same_rows(&results(&scratch, "out"), &clean);
        assert_eq!(stored, clean.len());
    }
}

#[test]
fn a_report_says_what_is_missing_and_a_run_computes_only_that() {
    let scratch = scratch();
    scratch
        .sharplaw(&run_into("out", &["--shard", "1/3"]))
        .exits(0);
    let missing = "32 of 48 rows missing, from 16 cells (trials: 0, 2)";
    scratch.sharplaw(&["report", "out"]).exits(0).says(missing);
    scratch
        .sharplaw(&["report", "out", "--strict"])
        .exits(1)
        .says(missing);
    assert_eq!(results(&scratch, "out").len(), 16);
    assert!(scratch.read("out/report.html").contains(missing));

    let resumed = scratch.sharplaw(&run_into("out", &[])).exits(0);
    resumed.says("Computing 32 rows (16 already finished)");
}

#[test]
fn a_report_of_nothing_finished_is_still_written() {
    let scratch = scratch();
    scratch
        .sharplaw(&run_into("out", &["--shard", "99/100"]))
        .exits(0);
    scratch
        .sharplaw(&["report", "out"])
        .exits(0)
        .says("48 of 48 rows missing");
    assert!(
        scratch
            .read("out/results.csv")
            .starts_with("model,data,activation,")
    );
}

#[test]
fn parts_from_separate_folders_merge_only_within_one_experiment() {
    let scratch = scratch();
    let shards = [
        ("here", "0/2", "seed=3"),
        ("there", "1/2", "seed=3"),
        ("other", "1/2", "seed=4"),
    ];
    for (out, shard, seed) in shards {
        scratch
            .sharplaw(&run_into(out, &["--shard", shard, "--set", seed]))
            .exits(0);
    }
    let copy_from = |folder| {
        for part in parts(&scratch.path(folder)) {
            fs::copy(
                &part,
                scratch.path("here/parts").join(part.file_name().unwrap()),
            )
            .unwrap();
        }
        scratch.sharplaw(&["report", "here", "--strict"])
    };
    copy_from("other")
        .exits(1)
        .says("belongs to another experiment");
    copy_from("there").exits(0);
    assert_same_rows(&results(&scratch, "here"), &clean_rows(&scratch, &[]));
}

#[test]
fn a_shard_outside_its_range_is_refused() {
    let scratch = scratch();
    scratch
        .sharplaw(&run_into("out", &["--shard", "4/4"]))
        .exits(2)
        .says("from 0 to N-1");
    assert!(!scratch.path("out").exists());
}
