//! `sharplaw submit`. The ignored tests need a Slurm, such as the one that `.ci/with-slurm` starts.
#![cfg(unix)]

use std::fs;
use std::process::Command;

use crate::support::{Finished, Scratch};
use crate::sweeps::*;

/// Text that a shell, or Slurm's patterns for file names, would act on.
const AWKWARD: &str = "it's $(touch made) \"a\" `b` #c";

fn submit<'a>(out: &'a str, flags: &[&'a str]) -> Vec<&'a str> {
    [
        &["submit", "sweep.toml", "--jobs", "3", "--out", out],
        flags,
    ]
    .concat()
}

#[test]
fn without_sbatch_it_shows_how_to_use_shards() {
    let scratch = scratch();
    let mut command = scratch.command(&submit("out", &[]));
    let refused = Finished::of(command.env("PATH", scratch.path("empty"))).exits(2);
    refused
        .says("sbatch is not on the PATH")
        .says("sharplaw run sweep.toml --out out --shard I/3");
    assert!(!scratch.path("out").exists());
}

#[test]
fn a_dry_run_prints_a_script_that_keeps_paths_as_text() {
    let scratch = scratch();
    let script = scratch
        .sharplaw(&submit(AWKWARD, &["--dry-run", "--threads", "4"]))
        .exits(0)
        .stdout;
    for request in [
        "--array=0-2\n",
        "--cpus-per-task=4\n",
        "--mem=",
        "--time=",
        "--requeue\n",
    ] {
        assert!(script.contains(&format!("#SBATCH {request}")), "{script}");
    }
    assert!(!scratch.path(AWKWARD).exists());

    scratch
        .sharplaw(&run_into(AWKWARD, &["--shard", "0/3"]))
        .exits(0);
    let mut task = Command::new("sh");
    task.args(["-c", &script])
        .env("SLURM_ARRAY_TASK_ID", "2")
        .current_dir(scratch.path(""));
    Finished::of(&mut task).exits(0).says("Shard 2/3 is done");
    assert!(!scratch.path("made").exists());

    let again = scratch
        .sharplaw(&submit(AWKWARD, &["--dry-run"]))
        .exits(0)
        .says("16 rows to compute");
    assert!(
        again.stdout.contains("#SBATCH --array=1\n"),
        "{}",
        again.stdout
    );
}

#[test]
fn the_requests_grow_with_the_sweep() {
    let scratch = scratch();
    let request = |name: &str, flags: &[&str]| -> u64 {
        let script = scratch
            .sharplaw(&submit("out", &[&["--dry-run"], flags].concat()))
            .exits(0)
            .stdout;
        let value = script
            .lines()
            .find_map(|line| line.strip_prefix(&format!("#SBATCH --{name}=")));
        value.unwrap().trim_end_matches('M').parse().unwrap()
    };
    let large = [
        "--set",
        "data.n=40000",
        "--set",
        "model.k=100000",
        "--set",
        "data.d=1000",
    ];
    // Half of a kernel of 40,000 rows is 6,104 MiB.
    assert!(request("mem", &[]) < 1024 && request("mem", &large) > 6104);
    assert!(request("time", &[]) < 30 && request("time", &large) > 60);

    let mut task = scratch.command(&run_into("out", &[&large[..], &["--dry-run"]].concat()));
    let granted = format!("{}MiB", request("mem", &large) * 4 / 5);
    Finished::of(task.args(["--threads", "1", "--memory", &granted])).exits(0);
}

#[test]
fn arguments_that_would_replace_the_array_are_refused() {
    let scratch = scratch();
    scratch
        .sharplaw(&submit("out", &["--dry-run", "--", "--array=0-9"]))
        .exits(2)
        .says("--jobs");
}

fn slurm(program: &str, args: &[&str]) -> String {
    Finished::of(Command::new(program).args(args))
        .exits(0)
        .stdout
}

/// Without a config sbatch would look for a controller on the network.
fn beside_slurm() -> Scratch {
    assert!(
        std::env::var_os("SLURM_CONF").is_some(),
        "run this under .ci/with-slurm"
    );
    scratch()
}

#[test]
#[ignore = "needs Slurm"]
fn a_submitted_sweep_gives_the_rows_of_a_local_run() {
    let scratch = beside_slurm();
    let out = format!("{AWKWARD} 100%a");
    let own = ["--wait", "--", "--mem-per-cpu=600M", "--export=NONE"];
    let submitted = scratch.sharplaw(&submit(&out, &own)).exits(0);
    assert!(submitted.stdout.contains("tanh"));
    assert_same_rows(&results(&scratch, &out), &clean_rows(&scratch, &[]));
    assert_eq!(
        fs::read_dir(scratch.path(&out).join("slurm"))
            .unwrap()
            .count(),
        3 + 1
    );
    scratch
        .sharplaw(&submit(&out, &["--wait"]))
        .exits(0)
        .says("nothing to submit");
}

#[test]
#[ignore = "needs Slurm"]
fn after_a_cancelled_task_submitting_again_computes_only_its_rows() {
    let scratch = beside_slurm();
    let name = format!("--name=cancelled-{}", std::process::id());
    let held = [
        "--wait",
        "--",
        "--hold",
        &name.replace("--name", "--job-name"),
    ];
    let waiting = spawn(&scratch, &submit("out", &held));
    let mut jobs = Vec::new();
    wait_until(|| {
        let queue = slurm("squeue", &["--noheader", "--format=%F", "--sort=i", &name]);
        jobs = queue.lines().map(String::from).collect();
        jobs.len() == 2
    });
    slurm("scancel", &[&format!("{}_1", jobs[0])]);
    slurm("scontrol", &["release", &format!("{}_[0,2]", jobs[0])]);
    slurm("scontrol", &["release", &jobs[1]]);
    let output = waiting.wait_with_output().unwrap();
    assert_eq!(output.status.code(), Some(1), "{output:?}");
    assert!(String::from_utf8_lossy(&output.stderr).contains("16 of 48 rows missing"));
    assert_eq!(results(&scratch, "out").len(), 32);

    scratch
        .sharplaw(&submit("out", &["--wait"]))
        .exits(0)
        .says("16 rows to compute");
    assert_same_rows(&results(&scratch, "out"), &clean_rows(&scratch, &[]));
    assert_eq!(stored_rows(&scratch.path("out")).len(), 48);
}

#[test]
#[ignore = "needs Slurm"]
fn waiting_returns_the_status_of_failed_cells() {
    let scratch = beside_slurm();
    let failing = [
        "--wait",
        "--set",
        "solver.method='gd'",
        "--set",
        "solver.max_steps=1",
    ];
    scratch
        .sharplaw(&submit("out", &failing))
        .exits(1)
        .says("48 of 48 rows failed");
    assert_eq!(results(&scratch, "out").len(), 48);
}

#[test]
#[ignore = "needs Slurm"]
fn the_clusters_refusals_are_passed_on() {
    let scratch = beside_slurm();
    let too_many = [
        "submit",
        "sweep.toml",
        "--jobs",
        "2000",
        "--set",
        "trials=2000",
    ];
    scratch.sharplaw(&too_many).exits(2).says("MaxArraySize");
    assert!(!scratch.path("runs").exists());
    scratch
        .sharplaw(&submit("out", &["--", "--partition=absent"]))
        .exits(2)
        .says("absent");
}
