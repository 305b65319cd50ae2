//! The seven workloads of `benches/rivals/`, and the shipped configs.

use std::path::Path;
use std::process::Command;

use crate::process::{Run, measure, medians, read, run, wanted};
use crate::profile;

const CHECKOUT: &str = env!("CARGO_MANIFEST_DIR");

#[derive(Clone, Copy)]
struct Workload {
    /// Settings for a small trial. Each of `tenfold` then multiplies one size by ten.
    small: &'static [&'static str],
    tenfold: &'static [&'static str],
    /// Settings for one large trial on its route, with one activation.
    large: &'static [&'static str],
}

#[rustfmt::skip]
const WORKLOADS: [(&str, Workload); 7] = [
    ("wide", Workload {
        small: &["data.n=800", "model.k=20000", "data.test_points=100"],
        tenfold: &["data.n=8000", "model.k=200000", "data.test_points=1000"],
        large: &["data.n=4000", "model.k=60000", "model.activation='tanh'"],
    }),
    ("tangent", Workload {
        small: &["data.n=800", "model.k=[540, 570, 600]", "data.test_points=100"],
        tenfold: &["data.n=8000", "model.k=[5400, 5700, 6000]", "data.test_points=1000"],
        large: &["data.n=6000", "model.activation='tanh'"],
    }),
    ("images", Workload {
        small: &["data.n=800", "model.k=20000", "data.test_points=100"],
        tenfold: &["data.n=8000", "model.k=200000", "data.test_points=1000"],
        large: &["data.n=4000", "model.k=60000", "model.activation='tanh'"],
    }),
    ("ridges", Workload {
        small: &["data.n=600", "model.k=[300, 8000]"],
        tenfold: &["data.n=6000", "model.k=[3000, 80000]", "data.test_points=2000"],
        large: &["data.n=6000", "model.k=[4000, 20000]"],
    }),
    ("limit", Workload {
        small: &["data.n=1000", "data.test_points=30"],
        tenfold: &["data.n=10000", "data.test_points=300"],
        large: &["data.n=10000"],
    }),
    ("attack", Workload {
        small: &["data.n=800", "model.k=4000", "data.test_points=50"],
        tenfold: &["data.n=8000", "model.k=40000", "data.test_points=500"],
        large: &["data.test_points=400"],
    }),
    ("tall", Workload {
        small: &["model.k=500", "data.test_points=1000"],
        tenfold: &["data.n=600000", "model.k=5000", "data.test_points=10000"],
        large: &["data.n=200000"],
    }),
];

fn config(name: &str) -> String {
    read(format!("benches/rivals/{name}.toml"))
}

fn workload(name: &str, sets: &[&str], flags: &[&str]) -> Run {
    run(
        &format!("{name} {}", sets.last().unwrap_or(&"")),
        &config(name),
        sets,
        flags,
    )
}

pub fn rivals() {
    for (name, _) in wanted(&WORKLOADS) {
        let [rival, own] = medians(|| {
            let mut python = Command::new(std::env::var("PYTHON").unwrap_or("python3".into()));
            python.arg(Path::new(CHECKOUT).join("benches/rivals/rivals.py"));
            let rival = measure(python.arg(name)).seconds;
            println!("  {:<40}{rival:8.2} s", format!("{name}, NumPy"));
            [rival, workload(name, &[], &[]).usage.seconds]
        });
        println!(
            "{name}: {rival:.2} s against {own:.2} s, {:.2}× the rival's speed",
            rival / own
        );
    }
}

/// The plan counts operations, so the time should grow no faster than the plan.
pub fn tenfold() {
    const MIB: f64 = 4096.0;
    for (name, Workload { small, tenfold, .. }) in wanted(&WORKLOADS) {
        let with = |more: &[&str]| {
            let sets = [&["trials=1"], small, more].concat();
            workload(name, &sets, &["--memory", &format!("{MIB}MiB")])
        };
        let base = with(&[]);
        for set in tenfold {
            let grown = with(&[set]);
            println!(
                "{name}, {set}: {:.1}× the time for {:.1}× the planned work, in {:.0}% of the budget",
                grown.usage.seconds / base.usage.seconds,
                grown.expected_seconds / base.expected_seconds,
                100.0 * grown.usage.peak_mib / MIB,
            );
        }
    }
}

/// The idle share counts waits at the end of a fork too, and the pauses of a shared machine.
pub fn serial() {
    for (name, Workload { large, .. }) in wanted(&WORKLOADS) {
        let sets = [&["trials=1"], large].concat();
        let shares = medians(|| profile::shares(&config(name), &sets));
        let [serial, stackless, idle] = shares.map(|share| 100.0 * share);
        println!(
            "{name}: {serial:.1}% of one large trial is serial, {stackless:.0}% has no stack, and the cores idle for {idle:.1}%"
        );
    }
}

/// The time of every shipped config over its estimate. `rivals` prints the workloads'.
pub fn estimates() {
    let folders = ["", "paper", "theorems", "studies"]
        .map(|folder| Path::new(CHECKOUT).join("configs").join(folder));
    let entries = folders
        .iter()
        .flat_map(|folder| folder.read_dir().expect("a folder"));
    let mut paths: Vec<_> = entries
        .map(|entry| entry.expect("an entry").path())
        .collect();
    paths.retain(|path| {
        path.extension()
            .is_some_and(|extension| extension == "toml")
    });
    paths.sort();
    let named = paths
        .iter()
        .filter_map(|path| Some((path.file_stem()?.to_str()?, path)));
    let mut ratios = Vec::new();
    for (name, path) in wanted(&named.collect::<Vec<_>>()) {
        let config = read(path);
        if !config.contains("[search]") {
            let done = run(name, &config, &[], &[]);
            ratios.push((done.usage.seconds / done.expected_seconds, name));
        }
    }
    ratios.sort_by(|a, b| a.0.total_cmp(&b.0));
    for (ratio, name) in ratios {
        println!("{name}: {ratio:.2}× its estimate");
    }
}
