//! What the run folder costs: storing as a share of Figure 1's time, and merging by the row.
//!
//! `cargo bench --bench store` runs both; add `-- storing` or `-- merge` for one.

use std::path::Path;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use criterion::{
    BenchmarkId, Criterion, SamplingMode, Throughput, criterion_group, criterion_main,
};
use sharplaw_activation::Registry;
use sharplaw_runner::{Folder, Options, Run, Shard, Watcher};

const FIGURE_1: &str = include_str!("../configs/paper/fig1-gaussian.toml");

const ACTIVATIONS: [&str; 2] = [
    include_str!("../plugins/tanh.toml"),
    include_str!("../plugins/square.toml"),
];

/// 1,000 cells that take almost no time to compute.
const MANY_CELLS: &str = r#"
    data = { source = "gaussian", d = 8, n = [2, 3, 4, 5, 6], test_points = 1 }
    model = { kind = "rf", activation = ["tanh", "square"], k = { from = 20, to = 119, step = 1 } }
"#;

/// The time that each part took to store.
#[derive(Default)]
struct Stopwatch(Mutex<Vec<Duration>>);

impl Watcher for Stopwatch {
    fn stored(&self, took: Duration) {
        self.0.lock().unwrap().push(took);
    }
}

/// Runs a config into `out`, and returns the time spent claiming the folder.
fn run(config: &str, overrides: &[String], out: &Path, watcher: &dyn Watcher) -> Duration {
    let registry = Registry::new(ACTIVATIONS).unwrap();
    let experiment =
        sharplaw_config::parse("bench", config, Path::new(""), overrides, registry).unwrap();
    let run = Run::prepare(&experiment, &Options::default(), watcher).unwrap();
    let mut work = run.work(Some(out), Shard::WHOLE).unwrap();
    let start = Instant::now();
    work.claim(Vec::new()).unwrap();
    let claiming = start.elapsed();
    assert_eq!(work.execute(watcher).unwrap().failed, 0);
    claiming
}

/// One real run. The share is an upper bound, since parts are written while the workers compute.
fn storing(_: &mut Criterion) {
    // Criterion would repeat the run, so its filter is applied here.
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let mut filters = arguments
        .iter()
        .filter(|argument| !argument.starts_with('-'));
    if !arguments.contains(&"--bench".into()) || filters.any(|filter| !"storing".contains(filter)) {
        return;
    }
    let (folder, stopwatch, start) = (
        tempfile::tempdir().unwrap(),
        Stopwatch::default(),
        Instant::now(),
    );
    let claiming = run(FIGURE_1, &[], folder.path(), &stopwatch);
    let (whole, parts) = (start.elapsed(), stopwatch.0.into_inner().unwrap());
    let storing = claiming + parts.iter().sum::<Duration>();
    let share = 100.0 * storing.div_duration_f64(whole);
    println!(
        "storing: {} parts in {storing:.1?}, {share:.2}% of Figure 1's {whole:.1?}",
        parts.len()
    );
}

/// `gather` reads and checks the parts. `report` also writes the tables, figures and page.
fn merge(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("merge");
    group.sample_size(10).sampling_mode(SamplingMode::Flat);
    let scratch = tempfile::tempdir().unwrap();
    for trials in [25, 50, 100] {
        let rows = 1000 * trials;
        let folder = std::cell::LazyCell::new(|| {
            run(
                MANY_CELLS,
                &[format!("trials={trials}")],
                scratch.path(),
                &(),
            );
            Folder::open(scratch.path()).unwrap()
        });
        group.throughput(Throughput::Elements(rows));
        group.bench_function(BenchmarkId::new("gather", rows), |bencher| {
            let folder = &*folder;
            bencher.iter(|| folder.gather().unwrap());
        });
        group.bench_function(BenchmarkId::new("report", rows), |bencher| {
            let folder = &*folder;
            bencher.iter(|| folder.report().unwrap());
        });
    }
}

criterion_group!(benches, storing, merge);
criterion_main!(benches);
