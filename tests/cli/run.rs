//! `sharplaw run`: its flags, its limits and what it leaves.

use std::fs;

use crate::support::Finished;
use crate::sweeps::*;

#[test]
fn a_run_prints_a_summary_and_fills_a_folder_named_after_its_config() {
    let scratch = scratch();
    let run = scratch.sharplaw(&["run", "sweep.toml"]).exits(0);
    assert_eq!(
        run.stdout
            .lines()
            .filter(|line| line.contains("tanh"))
            .count(),
        8
    );
    assert!(!(run.stdout + &run.stderr).contains(['\x1b', '\r']));
    for file in [
        "run.toml",
        "summary.csv",
        "fits.csv",
        "report.html",
        "figures",
    ] {
        assert!(scratch.path("runs/sweep").join(file).exists(), "{file}");
    }
    assert_eq!(results(&scratch, "runs/sweep").len(), 48);

    let quiet = scratch.sharplaw(&["run", "sweep.toml", "--quiet"]).exits(0);
    assert_eq!((quiet.stdout.as_str(), quiet.stderr.as_str()), ("", ""));
}

#[test]
fn a_warning_is_shown_once_and_kept_with_its_rows() {
    let scratch = scratch();
    let singular = [
        "--set",
        "model.k=4",
        "--set",
        "model.kind='rf'",
        "--set",
        "model.activation='tanh'",
    ];
    let warnings = |finished: Finished| {
        let stderr = finished.exits(0).stderr;
        let lines = stderr.lines().filter(|line| line.starts_with("warning: "));
        lines.map(String::from).collect::<Vec<_>>()
    };
    let first = warnings(scratch.sharplaw(&run_into("out", &singular)));
    assert_eq!(first.len(), 1, "{first:?}");
    assert_eq!(
        warnings(scratch.sharplaw(&run_into("out", &singular))),
        first
    );
    assert_eq!(warnings(scratch.sharplaw(&["report", "out"])), first);
}

#[test]
fn a_dry_run_shows_the_cells_plan_memory_and_time_and_writes_nothing() {
    let scratch = scratch();
    let plan = scratch
        .sharplaw(&run_into("out", &["--dry-run", "--threads", "3"]))
        .exits(0);
    for line in [
        "16 cells × 3 trials = 48 rows",
        "k: 60, 120",
        "3 threads",
        "Memory: about",
        "Time:",
    ] {
        assert!(
            plan.stdout.contains(line),
            "no {line:?} in:\n{}",
            plan.stdout
        );
    }
    assert_eq!(contents(&scratch.path("")).len(), 1);
    assert!(!scratch.path("out").exists());
}

#[test]
fn threads_and_memory_follow_what_slurm_grants() {
    let scratch = scratch();
    let mut command = scratch.command(&run_into("out", &["--dry-run"]));
    command
        .env("SLURM_CPUS_PER_TASK", "1")
        .env("SLURM_MEM_PER_NODE", "512");
    let plan = Finished::of(&mut command).exits(0).stdout;
    assert!(plan.contains("1 thread\n"), "{plan}");
    assert!(
        plan.contains("80% of the 512.0 MiB that the Slurm job allows"),
        "{plan}"
    );
}

#[test]
fn a_sweep_that_cannot_fit_is_refused_before_its_folder_is_made() {
    let scratch = scratch();
    for change in ["data.n=200000", "trials=500000"] {
        let flags = ["--set", change, "--memory", "1GiB"];
        scratch
            .sharplaw(&run_into("out", &flags))
            .exits(2)
            .says("need")
            .says("--memory");
    }
    scratch
        .sharplaw(&run_into("out", &["--memory", "4000"]))
        .exits(2)
        .says("with its unit");
    scratch
        .sharplaw(&run_into("out", &["--threads", "99999"]))
        .exits(2)
        .says("threads");
    assert!(!scratch.path("out").exists());
}

#[test]
fn saving_later_writes_each_rows_arrays_under_a_safe_name() {
    let scratch = scratch();
    let mut flags = vec![
        "--set",
        "model.activation=['x^2/2', 'x^2*2']",
        "--set",
        "trials=1",
    ];
    let unsaved = clean_rows(&scratch, &flags);
    flags.extend(["--set", "measure.save=true"]);
    assert_eq!(clean_rows(&scratch, &flags), unsaved);
    let arrays = contents(&scratch.path("clean/arrays"));
    assert_eq!(arrays.len(), 16);
    for (name, bytes) in &arrays {
        let plain = |c: char| c.is_ascii_alphanumeric() || "._-".contains(c);
        assert!(name.to_str().unwrap().chars().all(plain), "{name:?}");
        assert!(bytes.starts_with(b"PK"));
    }
    let lost = arrays.keys().next().unwrap();
    fs::remove_file(scratch.path("clean/arrays").join(lost)).unwrap();
    scratch
        .sharplaw(&run_into("clean", &flags))
        .exits(0)
        .says("Computing 1 row ");
}

#[test]
fn stale_figures_go_and_the_users_own_files_stay() {
    let scratch = scratch();
    let plots = "[[plot]]\nx = 'k'\n[[plot]]\nx = 'n'\ny = 'test_mse'\n";
    scratch.run("out", &format!("{SWEEP}{plots}"), &[]);
    scratch.write("out/figures/edited.svg", "mine");
    scratch.run("out", &format!("{SWEEP}[[plot]]\nx = 'k'\n"), &[]);
    assert_eq!(contents(&scratch.path("out/figures")).len(), 5 + 1);
    assert_eq!(scratch.read("out/figures/edited.svg"), "mine");
}

#[cfg(unix)]
#[test]
fn files_are_as_readable_as_any_that_the_user_makes() {
    let scratch = scratch();
    scratch
        .sharplaw(&run_into("out", &["--shard", "0/3"]))
        .exits(0);
    let permissions = |path| fs::metadata(path).unwrap().permissions();
    let part = parts(&scratch.path("out")).remove(0);
    assert_eq!(permissions(part), permissions(scratch.path("sweep.toml")));
}
