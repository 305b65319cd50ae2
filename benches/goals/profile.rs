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

/// The share of the work that is under no fork, and the share of two cores' time that is not work.
pub fn serial_and_idle(config: &str, sets: &[&str]) -> [f64; 2] {
    let folder = scratch(config);
    let perf = |words: &str| {
        let mut command = Command::new("perf");
        command.args(words.split(' ')).current_dir(folder.path());
        command
    };
    let run = sweep(&folder, sets, &["--threads", "2", "--quiet"]);
    let mut record = perf(&format!(
        "record -q -e cpu-clock -F {SAMPLES_A_SECOND} --call-graph dwarf,32768 -o perf.data"
    ));
    record.arg(run.get_program()).args(run.get_args());
    measure(record.env("SHARPLAW_OFFLINE", "1").stderr(Stdio::null()));
    let script = perf("script -i perf.data --no-inline -F tid,time,ip,sym").output();
    let script = script.expect("perf starts").stdout;

    let script = String::from_utf8_lossy(&script);
    let mut work: Vec<Sample<'_>> = script.trim().split("\n\n").map(Sample::new).collect();
    work.retain(|sample| sample.state != Some(State::Waiting));
    let is_serial = |around: &&[Sample<'_>]| match around[1].state {
        Some(state) => state == State::Serial,
        // Without a stack, it is serial unless another thread worked beside it.
        None => around.iter().all(|other| other.thread == around[1].thread),
    };
    let serial = work.windows(3).filter(is_serial).count() as f64;
    let samples = work.len() as f64;
    let seconds = work[work.len() - 1].time - work[0].time;
    [
        serial / samples,
        1.0 - samples / SAMPLES_A_SECOND / (2.0 * seconds),
    ]
}
