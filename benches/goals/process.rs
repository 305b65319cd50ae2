//! Runs a process, and measures it.

use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use tempfile::TempDir;

/// What a process took.
pub struct Usage {
    pub seconds: f64,
    pub peak_mib: f64,
}

/// The items that the command line names, or all if it names none of them.
pub fn wanted<'a, T: Copy>(items: &[(&'a str, T)]) -> Vec<(&'a str, T)> {
    let is_named = |(name, _): &(&str, T)| std::env::args().any(|word| word == *name);
    let named: Vec<_> = items.iter().copied().filter(is_named).collect();
    if named.is_empty() {
        items.to_vec()
    } else {
        named
    }
}

pub fn measure(command: &mut Command) -> Usage {
    let start = Instant::now();
    let mut child = command
        .stdout(Stdio::null())
        .spawn()
        .expect("the command starts");
    let mut peak_mib = 0.0;
    loop {
        let status =
            std::fs::read_to_string(format!("/proc/{}/status", child.id())).unwrap_or_default();
        let kib = status
            .split_whitespace()
            .skip_while(|&word| word != "VmHWM:")
            .nth(1);
        peak_mib = kib
            .and_then(|kib| kib.parse().ok())
            .map_or(peak_mib, |kib: f64| kib / 1024.0);
        if let Some(exit) = child.try_wait().expect("the child can be awaited") {
            assert!(exit.success(), "{command:?} failed");
            return Usage {
                seconds: start.elapsed().as_secs_f64(),
                peak_mib,
            };
        }
        std::thread::sleep(Duration::from_millis(10));
    }
}

/// sharplaw, in a scratch folder that holds `config.toml`.
pub fn sharplaw(folder: &TempDir) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_sharplaw"));
    command
        .current_dir(folder.path())
        .env("SHARPLAW_OFFLINE", "1");
    command
}

/// The command that runs the folder's config with these settings and flags.
pub fn sweep(folder: &TempDir, sets: &[&str], flags: &[&str]) -> Command {
    let mut command = sharplaw(folder);
    command
        .args(["run", "config.toml", "--out", "out"])
        .args(flags);
    command.args(sets.iter().flat_map(|set| ["--set", set]));
    command
}

pub fn scratch(config: &str) -> TempDir {
    let folder = tempfile::tempdir().expect("a scratch folder");
    std::fs::write(folder.path().join("config.toml"), config).expect("the config is written");
    folder
}

/// A run, with what `--dry-run` expected of it.
pub struct Run {
    pub usage: Usage,
    pub expected_seconds: f64,
    /// Holds the run in `out`.
    pub folder: TempDir,
}

/// Runs a config with these settings and flags, and prints what it took.
pub fn run(name: &str, config: &str, sets: &[&str], flags: &[&str]) -> Run {
    let folder = scratch(config);
    let command = || sweep(&folder, sets, flags);
    let plan = command()
        .arg("--dry-run")
        .output()
        .expect("sharplaw starts");
    let refusal = String::from_utf8_lossy(&plan.stderr);
    assert!(plan.status.success(), "{name}: {refusal}");
    let plan = String::from_utf8_lossy(&plan.stdout);
    let (time, unit) = quantity(&plan, "Time");
    let units = [("s", 1.0), ("min", 60.0), ("h", 3600.0)];
    let unit = units.iter().find(|(name, _)| *name == unit);
    let expected_seconds = time * unit.expect("a unit of time").1;
    let (memory, unit) = quantity(&plan, "Memory");
    let usage = measure(command().arg("--quiet").stderr(Stdio::null()));
    let Usage { seconds, peak_mib } = usage;
    println!(
        "  {name:<40}{seconds:8.2} s {peak_mib:6.0} MiB    expected {expected_seconds:.2} s, {memory} {unit}"
    );
    Run {
        usage,
        expected_seconds,
        folder,
    }
}

/// The first number in a line of a plan, and its unit.
fn quantity<'a>(plan: &'a str, heading: &str) -> (f64, &'a str) {
    let line = plan.lines().find(|line| line.starts_with(heading));
    let mut words = line.expect("a plan").split([' ', ',', ';']);
    let number = words.find_map(|word| word.parse().ok());
    number.zip(words.next()).expect("a quantity")
}

pub fn read(path: impl AsRef<Path>) -> String {
    std::fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join(path))
        .expect("a file of the checkout")
}

/// The median of each measurement over some rounds. They take turns, so that a slow spell of the
/// machine falls on all alike.
pub fn medians<const N: usize>(round: impl Fn() -> [f64; N]) -> [f64; N] {
    let rounds: Vec<[f64; N]> = (0..setting("ROUNDS", 3)).map(|_| round()).collect();
    std::array::from_fn(|place| {
        let mut times: Vec<f64> = rounds.iter().map(|round| round[place]).collect();
        times.sort_by(f64::total_cmp);
        times[times.len() / 2]
    })
}

pub fn setting(name: &str, default: usize) -> usize {
    std::env::var(name).map_or(default, |text| text.parse().expect("a whole number"))
}
