//! Times whole processes side by side: sharplaw against the NumPy peer, and against itself.
//!
//! `cargo bench --bench goals -- [peer] [threads] [points] [labels] [wide] [large] [growth] [prediction] [search]` runs the named
//! sections, or all. `PYTHON` names an interpreter with NumPy and SciPy, `TRIALS` the trials of
//! a figure's sweep, and `ROUNDS` how often each ratio's runs are repeated. Peak
//! memory is read from /proc, so on Linux alone.

use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

const FIGURE_1: &str = "d = 1000\nn = [400, 800, 1600]\n[model]\nkind = 'rf'\nactivation = ['tanh', 'square']\n\
    k = [{ from = 5000, to = 14000, step = 1000 }, { from = 16000, to = 40000, step = 4000 }]";
const FIGURE_3: &str = "d = 1000\nn = [400, 800, 1600]\n[model]\nkind = 'ntk'\nactivation = ['tanh', 'square']\n\
    k = { from = 15, to = 600, step = 15 }";
const FIGURES: [(&str, &str, &str); 2] =
    [("Figure 1", "rf", FIGURE_1), ("Figure 3", "ntk", FIGURE_3)];
const F64: [&str; 2] = ["--set", "solver.precision='f64'"];

/// What a process took.
struct Usage {
    seconds: f64,
    peak_mib: f64,
}

fn measure(command: &mut Command) -> Usage {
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

/// Runs a sweep on Gaussian data, and prints what it took beside what `--dry-run` expected.
fn sharplaw(name: &str, sweep: &str, trials: usize, flags: &[&str]) -> f64 {
    let folder = tempfile::tempdir().expect("a scratch folder");
    let config =
        format!("trials = {trials}\n[data]\nsource = 'gaussian'\ntest_points = 1\n{sweep}\n");
    std::fs::write(folder.path().join("sweep.toml"), config).expect("the config is written");
    let command = || {
        let mut command = Command::new(env!("CARGO_BIN_EXE_sharplaw"));
        command
            .current_dir(folder.path())
            .args(["run", "sweep.toml", "--offline"])
            .args(flags);
        command
    };
    let plan = command()
        .arg("--dry-run")
        .output()
        .expect("sharplaw starts")
        .stdout;
    let plan = String::from_utf8_lossy(&plan);
    let expected = |what: &str| {
        plan.lines()
            .find(|line| line.starts_with(what))
            .unwrap_or_default()
            .split_whitespace()
            .take(4)
            .collect::<Vec<_>>()
            .join(" ")
    };
    let Usage { seconds, peak_mib } = measure(command().arg("--quiet"));
    println!(
        "  {name:<28}{seconds:7.2} s {peak_mib:6.0} MiB    expected: {}; {}",
        expected("Time"),
        expected("Memory")
    );
    seconds
}

fn single(n: usize, k: usize, d: usize) -> String {
    format!("d = {d}\nn = {n}\n[model]\nkind = 'rf'\nactivation = 'tanh'\nk = {k}")
}

/// The median of each measurement over some rounds. They take turns, so that a slow spell of the
/// machine falls on all alike.
fn medians<const N: usize>(round: impl Fn() -> [f64; N]) -> [f64; N] {
    let rounds: Vec<[f64; N]> = (0..setting("ROUNDS", 3)).map(|_| round()).collect();
    std::array::from_fn(|place| {
        let mut times: Vec<f64> = rounds.iter().map(|round| round[place]).collect();
        times.sort_by(f64::total_cmp);
        times[times.len() / 2]
    })
}

fn setting(name: &str, default: usize) -> usize {
    std::env::var(name).map_or(default, |text| text.parse().expect("a whole number"))
}

/// Ten noise levels of Figure 3 in one sweep, against a run for each.
fn labels() {
    let trials = setting("TRIALS", 2);
    let run = |name: &str, noise: &str| {
        let flags = ["--set", &format!("data.noise={noise}")];
        sharplaw(name, FIGURE_3, trials, &flags)
    };
    let [together, apart] = medians(|| {
        let together = run("ten noise levels", "{ from = 0.1, to = 1, step = 0.1 }");
        let levels = (1..=10).map(|tenths| (f64::from(tenths) / 10.0).to_string());
        [
            together,
            levels.map(|noise| run("one noise level", &noise)).sum(),
        ]
    });
    let share = together / apart;
    println!("Ten noise levels take {share:.2} of the time of ten runs (goal: at most 0.5)");
}

/// Runs a command on a config in a scratch folder.
fn on_config(name: &str, config: &str, args: &[&str]) -> f64 {
    let folder = tempfile::tempdir().expect("a scratch folder");
    std::fs::write(folder.path().join("config.toml"), config).expect("the config is written");
    let mut command = Command::new(env!("CARGO_BIN_EXE_sharplaw"));
    command
        .current_dir(folder.path())
        .args(args)
        .arg("config.toml");
    let Usage { seconds, peak_mib } = measure(&mut command);
    println!("  {name:<28}{seconds:7.2} s {peak_mib:6.0} MiB");
    seconds
}

/// The predictions of a whole grid of widths and ridges, against that of one cell.
fn prediction() {
    let predict = |name: &str, k: &str, ridge: &str| {
        let config = format!(
            "trials = 1\ndata = {{ source = 'gaussian', d = 200, n = 2000, teacher = 'linear' }}\n\
             model = {{ kind = 'rf', activation = 'tanh', k = {k} }}\n\
             solver.ridge = {ridge}\nmeasure.extra = ['prediction']"
        );
        on_config(name, &config, &["predict"])
    };
    let widths = "{ from = 500, to = 32000, points = 50 }";
    let ridges = "{ from = 1e-6, to = 1, points = 20 }";
    let [one, grid] = medians(|| {
        [
            predict("one cell", "4000", "1e-3"),
            predict("50 widths × 20 ridges", widths, ridges),
        ]
    });
    let ratio = grid / one;
    println!("1000 predictions take {ratio:.2} times as long as one (goal: at most 3)");
}

fn search() {
    let config = include_str!("../configs/studies/best-activation.toml");
    let [seconds] = medians(|| [on_config("300 evaluations", config, &["search", "--quiet"])]);
    println!("A search of 300 evaluations at n = 500 takes {seconds:.0} s (goal: about a minute)");
}

fn peer() {
    let trials = setting("TRIALS", 10);
    for ((name, model, sweep), goal) in FIGURES.into_iter().zip([3.0, 2.5]) {
        let [peer, auto, exact] = medians(|| {
            let mut python = Command::new(std::env::var("PYTHON").unwrap_or("python3".into()));
            python.args([
                concat!(env!("CARGO_MANIFEST_DIR"), "/benches/peer.py"),
                model,
                "nested",
                &trials.to_string(),
            ]);
            let peer = measure(&mut python).seconds;
            println!("  {:<28}{peer:7.2} s", format!("{name}, NumPy"));
            let auto = sharplaw(&format!("{name}, auto"), sweep, trials, &[]);
            let exact = sharplaw(&format!("{name}, f64"), sweep, trials, &F64);
            [peer, auto, exact]
        });
        println!(
            "{name}: {:.2}× the peer in auto (goal {goal}), {:.2}× in f64 (goal 1.3)",
            peer / auto,
            peer / exact
        );
    }
}

/// Two separate trials share nothing, so their speed-up is the most that the machine allows.
fn threads() {
    let (large, redrawn) = (single(3000, 40_000, 1000), single(1600, 50_000, 200));
    let sweeps = [
        ("Figure 1", FIGURE_1, 2048),
        ("n = 3000", &large, 2048),
        ("k = 50000", &redrawn, 128),
        ("Figure 3", FIGURE_3, 2048),
    ];
    for (name, sweep, mib) in sweeps {
        let run = |(trials, threads): (usize, &str)| {
            let flags = [
                "--threads",
                threads,
                "--memory",
                &format!("{}MiB", trials * mib),
            ];
            sharplaw(
                &format!("{name}, {trials} on {threads} threads"),
                sweep,
                trials,
                &flags,
            )
        };
        let [one, two, apart] = medians(|| [(1, "1"), (1, "2"), (2, "2")].map(run));
        println!(
            "{name}: one trial gains {:.2}× on two threads (goal 1.8), and separate trials {:.2}×",
            one / two,
            2.0 * one / apart
        );
    }
}

fn points() {
    for (name, _, sweep) in FIGURES {
        let with = |points| {
            sharplaw(
                &format!("{name}, {points} test points"),
                sweep,
                setting("TRIALS", 10),
                &["--set", &format!("data.test_points={points}")],
            )
        };
        let [one, many] = medians(|| [1, 32].map(with));
        println!(
            "{name}: 32 test points take {:.2}× the time of one (goal 1.5)",
            many / one
        );
    }
}

fn wide() {
    let [quarter, half, whole] = [250_000, 500_000, 1_000_000].map(|k| {
        sharplaw(
            &format!("k = {k}"),
            &single(1600, k, 200),
            1,
            &["--memory", "1GiB"],
        )
    });
    println!(
        "Each doubling of k in 1 GiB: {:.2}×, {:.2}× the time",
        half / quarter,
        whole / half
    );
}

fn large() {
    sharplaw(
        "n = 16000 in 6 GiB",
        &single(16_000, 40_000, 1000),
        1,
        &["--memory", "6GiB"],
    );
}

fn growth() {
    let (n, k, d) = (1600, 40_000, 1000);
    let base = sharplaw("one cell", &single(n, k, d), 2, &[]);
    for (size, sweep) in [
        ("n", single(2 * n, k, d)),
        ("k", single(n, 2 * k, d)),
        ("d", single(n, k, 2 * d)),
    ] {
        println!(
            "Doubling {size}: {:.2}× the time",
            sharplaw(&format!("twice {size}"), &sweep, 2, &[]) / base
        );
    }
}

fn main() {
    let sections: [(&str, fn()); 9] = [
        ("peer", peer),
        ("threads", threads),
        ("points", points),
        ("labels", labels),
        ("wide", wide),
        ("large", large),
        ("growth", growth),
        ("prediction", prediction),
        ("search", search),
    ];
    let wanted: Vec<String> = std::env::args()
        .skip(1)
        .filter(|word| !word.starts_with('-'))
        .collect();
    for (name, section) in sections {
        if wanted.is_empty() || wanted.iter().any(|word| word == name) {
            section();
        }
    }
}
