//! `sharplaw submit`. The ignored tests need a Slurm, such as the one that `.ci/with-slurm` starts.
#![cfg(unix)]

use std::fs;
use std::os::unix::fs::PermissionsExt;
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
        "--propagate=NONE\n",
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

/// `submit` with nothing on its PATH but an `sbatch` of our own. That keeps the arguments, the
/// variables and the script of call N in `callN`, and then runs `reply`, which can use `$call`.
fn with_mock(scratch: &Scratch, reply: &str, flags: &[&str]) -> Command {
    let record = r#"#!/bin/sh
call=1
[ -e call1 ] && call=2
{ printf '%s\n' "$@"; export -p; while read -r line; do echo "$line"; done; } > call$call
"#;
    mock(scratch, "sbatch", &format!("{record}{reply}\n"));
    let mut command = scratch.command(&submit("out", flags));
    command.env("PATH", scratch.path("bin"));
    command
        .env_remove("SBATCH_CLUSTERS")
        .env_remove("SLURM_CLUSTERS");
    command
}

fn mock(scratch: &Scratch, program: &str, script: &str) {
    // Copied by another process: a file that this one had open for writing could be inherited by a
    // child of another test, and would then be too busy to run.
    let source = scratch.write(&format!("bin/{program}.sh"), script);
    fs::set_permissions(&source, fs::Permissions::from_mode(0o755)).unwrap();
    Finished::of(
        Command::new("cp")
            .arg(&source)
            .arg(source.with_extension("")),
    )
    .exits(0);
}

#[test]
fn the_report_follows_the_array_however_sbatch_announces_it() {
    for (reply, cluster) in [
        ("echo 12$call", None),
        ("echo \"12$call;west\"", Some("west")),
        ("echo Submitted batch job 12$call", None),
        (
            "echo Submitted batch job 12$call on cluster west",
            Some("west"),
        ),
        (
            "echo Submitted batch job 12$call; echo Hours left:; echo 500",
            None,
        ),
        ("echo sbatch: Submitted batch job 12$call >&2", None),
    ] {
        let scratch = scratch();
        Finished::of(&mut with_mock(&scratch, reply, &["--", "-M", "east,west"]))
            .exits(0)
            .says("job array 121")
            .says("Submitted job 122");
        let report = scratch.read("call2");
        let own = cluster.map_or(String::new(), |name| format!("--clusters={name}\n"));
        let ending = format!("east,west\n--dependency=afterany:121\n{own}--parsable\n");
        assert!(report.contains(&ending), "{reply}: {report}");
        assert!(report.contains("#SBATCH --propagate=NONE\n"));
    }
}

#[test]
fn a_failure_of_sbatch_is_one_whatever_it_printed() {
    for (reply, status, says) in [
        (
            "echo over quota >&2; exit 1",
            2,
            "did not take the job:\nover quota",
        ),
        (
            "echo Hours left:; echo 0; exit 3",
            2,
            "sbatch failed (exit status: 3)",
        ),
        ("echo queued", 2, "see whether squeue lists the job"),
        (
            "echo 12$call; [ $call = 1 ]",
            1,
            "The job array 121 goes on",
        ),
    ] {
        let scratch = scratch();
        Finished::of(&mut with_mock(&scratch, reply, &[]))
            .exits(status)
            .says(says);
        assert_eq!(scratch.path("call2").exists(), status == 1, "{reply}");
    }
}

#[test]
fn the_environment_chooses_the_account_but_not_the_logs() {
    let scratch = scratch();
    let mut command = with_mock(&scratch, "echo 12$call", &[]);
    let withheld = [
        "SBATCH_ERROR",
        "SBATCH_OUTPUT",
        "SBATCH_INPUT",
        "SBATCH_OPEN_MODE",
    ];
    command.envs(withheld.map(|variable| (variable, "elsewhere")));
    command.envs([("SBATCH_ACCOUNT", "theory"), ("SBATCH_TIMELIMIT", "5")]);
    Finished::of(&mut command)
        .exits(0)
        .says("SBATCH_TIMELIMIT=5 replaces the --time");
    for call in ["call1", "call2"].map(|file| scratch.read(file)) {
        assert!(call.contains("SBATCH_ACCOUNT") && !call.contains("elsewhere"));
    }
}

#[test]
fn this_clusters_limit_on_arrays_does_not_bind_another() {
    let scratch = scratch();
    mock(&scratch, "scontrol", "#!/bin/sh\necho MaxArraySize = 2\n");
    let submitted = |flags| Finished::of(&mut with_mock(&scratch, "echo 12$call", flags));
    submitted(&[]).exits(2).says("MaxArraySize");
    submitted(&["--", "--clusters=west"]).exits(0);
}

#[test]
fn an_output_that_cannot_be_replaced_stops_no_other() {
    let scratch = scratch();
    scratch
        .sharplaw(&run_into("out", &["--shard", "0/3"]))
        .exits(0);
    for blocked in ["out/results.csv", "out/summary.csv"] {
        fs::create_dir(scratch.path(blocked)).unwrap();
    }
    let refused = scratch.sharplaw(&["report", "out"]).exits(1);
    refused.says("results.csv").says("summary.csv");
    assert!(scratch.path("out/report.html").is_file());
    assert!(fs::read_dir(scratch.path("out/figures")).unwrap().count() > 0);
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
fn the_login_nodes_ulimit_and_variables_do_not_reach_the_jobs() {
    let scratch = beside_slurm();
    let mut login = Command::new("sh");
    // A job that inherited this limit on the size of files could not write its figures.
    login.args([
        "-c",
        "ulimit -S -f 64 && exec \"$@\"",
        "sh",
        env!("CARGO_BIN_EXE_sharplaw"),
    ]);
    login
        .args(submit("out", &["--wait"]))
        .current_dir(scratch.path(""));
    login.env("SBATCH_ERROR", scratch.path("diverted"));
    login.env("SBATCH_MEM_PER_CPU", "600M");
    Finished::of(&mut login).exits(0);
    assert!(scratch.read("out/report.html").len() > 64 * 512);
    assert!(!scratch.path("diverted").exists());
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
