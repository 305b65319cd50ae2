//! A run survives being killed, starved of disk, damaged or joined by another.
#![cfg(unix)]

use std::collections::BTreeSet;
use std::os::unix::process::ExitStatusExt;
use std::process::Command;
use std::time::Duration;
use std::{fs, thread};

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::support::{Finished, Scratch};
use crate::sweeps::*;

#[test]
fn a_sweep_killed_at_seeded_points_ends_with_a_clean_runs_rows() {
    const KILLS: usize = 24;
    let (scratch, flags) = (scratch(), ["--set", "trials=100"]);
    let clean = clean_rows(&scratch, &flags);
    let mut random = ChaCha8Rng::seed_from_u64(7);
    let (mut kills, mut folders) = (0, 0..KILLS);
    // How much is done between kills depends on the machine, so a sweep that finishes early is
    // checked, and the remaining kills fall on a new one.
    while kills < KILLS {
        let out = format!("killed{}", folders.next().expect("the kills land"));
        let folder = scratch.path(&out);
        while kills < KILLS {
            let before = parts(&folder);
            let mut child = spawn(&scratch, &run_into(&out, &flags));
            // A third of the kills fall during start-up, and the rest among the parts.
            if kills % 3 != 0 {
                wait_until(|| parts(&folder) != before || child.try_wait().unwrap().is_some());
            }
            thread::sleep(Duration::from_micros(random.random_range(0..40_000)));
            child.kill().unwrap();
            let output = child.wait_with_output().unwrap();
            assert!(before.iter().all(|part| part.exists()));
            if output.status.signal() != Some(9) {
                assert!(output.status.success(), "{output:?}");
                break;
            }
            kills += 1;
            if stored_rows(&folder).len() == clean.len() {
                break;
            }
        }
        let last = scratch.sharplaw(&run_into(&out, &flags)).exits(0);
        assert!(!last.stderr.contains("damaged"), "{}", last.stderr);
        assert_same_rows(&results(&scratch, &out), &clean);
        assert_eq!(
            stored_rows(&folder).len(),
            clean.len(),
            "a row was computed twice"
        );
    }
}

#[test]
fn a_signal_stops_the_run_and_says_how_to_go_on() {
    for (signal, status) in [("-INT", 130), ("-TERM", 143)] {
        let scratch = scratch();
        let child = spawn(&scratch, &run_into("out", &["--set", "trials=5000"]));
        wait_until(|| !parts(&scratch.path("out")).is_empty());
        let kill = format!("kill {signal} {}", child.id());
        Finished::of(Command::new("sh").args(["-c", &kill])).exits(0);
        let output = child.wait_with_output().unwrap();
        assert_eq!(output.status.code(), Some(status), "{output:?}");
        assert!(String::from_utf8_lossy(&output.stderr).contains("run the same command"));

        let kept = stored_rows(&scratch.path("out")).len();
        let plan = scratch.sharplaw(&run_into("out", &["--set", "trials=5000", "--dry-run"]));
        assert!(kept < 5000 * 16);
        assert!(plan.exits(0).stdout.contains(&format!("({kept} finished)")));
    }
}

#[test]
fn two_processes_on_one_folder_give_a_clean_runs_rows() {
    let (scratch, flags) = (scratch(), ["--set", "trials=12"]);
    let children = [(); 2].map(|()| spawn(&scratch, &run_into("shared", &flags)));
    for child in children {
        let output = child.wait_with_output().unwrap();
        assert!(output.status.success(), "{output:?}");
    }
    let clean = clean_rows(&scratch, &flags);
    assert_same_rows(&results(&scratch, "shared"), &clean);
    scratch.sharplaw(&["report", "shared", "--strict"]).exits(0);
    assert_same_rows(&results(&scratch, "shared"), &clean);
}

#[test]
fn of_two_experiments_racing_for_a_folder_one_is_refused() {
    let scratch = scratch();
    let start = |seed| {
        spawn(
            &scratch,
            &run_into("out", &["--set", seed, "--shard", "0/3"]),
        )
    };
    let children = ["seed=1", "seed=2"].map(start);
    let codes = children.map(|child| child.wait_with_output().unwrap().status.code());
    assert_eq!(BTreeSet::from(codes), [Some(0), Some(2)].into());
    assert_eq!(stored_rows(&scratch.path("out")).len(), 16);
}

/// Runs the sweep where every write fails, as on a full disk.
fn run_without_room(scratch: &Scratch) -> Finished {
    let script = r#"trap '' XFSZ; ulimit -f 0; exec "$@""#;
    let mut command = Command::new("sh");
    command.args(["-c", script, "sh", env!("CARGO_BIN_EXE_sharplaw")]);
    command
        .args(run_into("out", &["--offline"]))
        .env_remove("SHARPLAW_PLUGINS");
    Finished::of(command.current_dir(scratch.path("")))
}

#[test]
fn a_failed_write_at_any_stage_loses_nothing_stored() {
    let scratch = scratch();
    run_without_room(&scratch)
        .exits(2)
        .says("cannot write out/run.toml");

    scratch
        .sharplaw(&run_into("out", &["--shard", "0/2"]))
        .exits(0);
    let before = contents(&scratch.path("out"));
    run_without_room(&scratch)
        .exits(1)
        .says("cannot write out/parts/")
        .says("same command");
    assert_eq!(contents(&scratch.path("out")), before);

    scratch
        .sharplaw(&run_into("out", &["--shard", "1/2"]))
        .exits(0);
    run_without_room(&scratch)
        .exits(1)
        .says("cannot write out/results.csv");

    scratch
        .sharplaw(&run_into("out", &[]))
        .exits(0)
        .says("Computing 0 rows");
    assert_same_rows(&results(&scratch, "out"), &clean_rows(&scratch, &[]));
}

#[test]
fn a_damaged_part_is_named_and_computed_again() {
    let scratch = scratch();
    let clean = clean_rows(&scratch, &[]);
    let damages: [fn(String) -> String; 2] = [
        |text| text[..text.len() / 2].to_owned(),
        // Still JSON, with one number changed.
        |text| text.replacen("\"values\":[", "\"values\":[9", 1),
    ];
    for damage in damages {
        let part = parts(&scratch.path("clean")).remove(0);
        fs::write(&part, damage(fs::read_to_string(&part).unwrap())).unwrap();
        let name = format!("{} is damaged", part.file_name().unwrap().display());

        scratch
            .sharplaw(&["report", "clean"])
            .exits(0)
            .says(&name)
            .says("missing");
        assert!(results(&scratch, "clean").len() < clean.len());
        scratch
            .sharplaw(&run_into("clean", &[]))
            .exits(0)
            .says(&name);
        assert_same_rows(&results(&scratch, "clean"), &clean);
    }
    let again = scratch.sharplaw(&run_into("clean", &[])).exits(0);
    assert!(!again.stderr.contains("damaged"), "{}", again.stderr);
}

#[test]
fn a_failed_row_is_reported_and_then_tried_again() {
    let scratch = scratch();
    let run = |steps| {
        let descent = [
            "--set",
            "solver.method='gd'",
            "--set",
            "data.n=4",
            "--set",
            "trials=1",
        ];
        scratch.sharplaw(&run_into(
            "out",
            &[&descent[..], &["--set", steps]].concat(),
        ))
    };
    run("solver.max_steps=1")
        .exits(1)
        .says("model=rf activation=tanh d=12 n=4 k=60 ridge=0, trial 0")
        .says("8 of 8 rows failed");
    scratch
        .sharplaw(&["report", "out"])
        .exits(1)
        .says("8 of 8 rows failed");
    run("solver.max_steps=100000")
        .exits(0)
        .says("Computing 8 rows");
    assert!(
        results(&scratch, "out")
            .iter()
            .all(|row| row["status"] == "ok")
    );
}
