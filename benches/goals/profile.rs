//! Finds the serial share of a run, from the call stacks that `perf` samples.
//!
//! Processor times cannot tell it: a thread spins through the short serial steps of another, and a
//! shared machine stops one thread for a tenth of a second at a time.

use std::process::{Command, Stdio};

use crate::process::{measure, scratch, sweep};

const SAMPLES_A_SECOND: f64 = 499.0;

/// Frames under which work can go to another thread.
const FORKS: [&str; 2] = ["rayon_core::join::", "rayon_core::job::StackJob"];

/// Frames that lead a run. A fork outside them only started it.
const ROOTS: [&str; 3] = [
    "sharplaw_sweep::run::",
    "sharplaw_runner::",
    "sharplaw_cli::",
];

/// The frame in which a thread looks for work.
const WAITING: &str = "wait_until_cold";

#[derive(Clone, Copy, PartialEq)]
enum State {
    Serial,
    Forked,
    Waiting,
}

struct Sample<'a> {
    thread: &'a str,
    time: f64,
    state: Option<State>,
}

impl<'a> Sample<'a> {
    /// From one paragraph of `perf script`.
    fn new(text: &'a str) -> Self {
        let lines: Vec<&str> = text.trim().lines().collect();
        let (thread, time) = lines[0].split_once(' ').expect("a thread and a time");
        Self {
            thread,
            time: time.trim_matches([' ', ':']).parse().expect("a time"),
            state: state(&lines[1..]),
        }
    }
}

/// What a stack was doing, given its innermost frame first. faer's kernels in assembly have no stack.
fn state(frames: &[&str]) -> Option<State> {
    let mut state = None;
    for frame in frames {
        let is_any = |names: &[&str]| names.iter().any(|name| frame.contains(name));
        if frame.contains(WAITING) && state.is_none() {
            return Some(State::Waiting);
        } else if is_any(&FORKS) {
            return Some(State::Forked);
        } else if is_any(&ROOTS) {
            return Some(State::Serial);
        } else if frame.contains("sharplaw") {
            // A stack that is cut short counts against us.
            state = Some(State::Serial);
        }
    }
    state
}

/// What `perf script` prints of a run on two threads.
fn record(config: &str, sets: &[&str]) -> String {
    let folder = scratch(config);
    let perf = |words: &str| {
        let mut command = Command::new("perf");
        command.args(words.split(' ')).current_dir(folder.path());
        command
    };
    let run = sweep(&folder, sets, &["--threads", "2", "--quiet"]);
    let mut record = perf(&format!(
        "record -q -e cpu-clock -F {SAMPLES_A_SECOND} --call-graph dwarf,32768 -m 32M -o perf.data"
    ));
    record.arg(run.get_program()).args(run.get_args());
    measure(record.env("SHARPLAW_OFFLINE", "1"));
    let mut script = perf("script -i perf.data --no-inline -F tid,time,ip,sym");
    let script = script
        .stderr(Stdio::inherit())
        .output()
        .expect("perf starts");
    assert!(script.status.success(), "perf script failed");
    let script = String::from_utf8_lossy(&script.stdout).into_owned();
    // Without the right, perf leaves the kernel out, and with it the page faults of serial code.
    let is_in_kernel =
        |frame: &str| frame.trim_start().starts_with("ffff") && !frame.contains("[unknown]");
    assert!(
        script.lines().any(is_in_kernel),
        "perf may not sample the kernel: see perf_event_paranoid and kptr_restrict"
    );
    script
}

/// Shares of the work that is under no fork and that has no stack, and of two cores' time that is
/// not work.
///
/// Work under a fork counts as shared, however few its pieces are. So the run must have one trial
/// and one kernel: several run side by side, under a fork.
pub fn shares(config: &str, sets: &[&str]) -> [f64; 3] {
    let script = record(config, sets);
    let mut work: Vec<Sample<'_>> = script.trim().split("\n\n").map(Sample::new).collect();
    work.retain(|sample| sample.state != Some(State::Waiting));
    let is_serial = |around: &&[Sample<'_>]| {
        let sample = &around[1];
        let is_beside = |other: &Sample<'_>| {
            other.thread != sample.thread
                && (other.time - sample.time).abs() < 0.51 / SAMPLES_A_SECOND
        };
        match sample.state {
            Some(state) => state == State::Serial,
            // Without a stack, it is serial unless another thread worked at that tick.
            None => !around.iter().any(is_beside),
        }
    };
    let serial = work.windows(3).filter(is_serial).count() as f64;
    let stackless = work.iter().filter(|sample| sample.state.is_none()).count() as f64;
    let samples = work.len() as f64;
    let ticks = SAMPLES_A_SECOND * (work[work.len() - 1].time - work[0].time);
    [
        serial / samples,
        stackless / samples,
        1.0 - samples / (2.0 * ticks),
    ]
}
