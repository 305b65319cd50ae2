//! Finds the serial share of a run, from the call stacks that `perf` samples.
//!
//! Processor times cannot tell it: a thread spins through the short serial steps of another, and a
//! shared machine stops one thread for a tenth of a second at a time.

use std::collections::HashMap;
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

    let mut threads = HashMap::new();
    let (mut times, mut serial) = (Vec::new(), 0.0);
    for sample in String::from_utf8_lossy(&script).trim().split("\n\n") {
        let lines: Vec<&str> = sample.trim().lines().collect();
        let (thread, time) = lines[0].split_once(' ').expect("a thread and a time");
        let latest = threads.entry(thread).or_insert(State::Serial);
        *latest = state(&lines[1..]).unwrap_or(*latest);
        if *latest != State::Waiting {
            let time = time.trim_matches([' ', ':']);
            times.push(time.parse::<f64>().expect("a time"));
            serial += f64::from(*latest == State::Serial);
        }
    }
    let work = times.len() as f64;
    let seconds = times[times.len() - 1] - times[0];
    [
        serial / work,
        1.0 - work / SAMPLES_A_SECOND / (2.0 * seconds),
    ]
}
