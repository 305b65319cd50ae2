//! A run stays within its memory, or is refused before any work.
#![cfg(target_os = "linux")]

use std::fs::{self, File};
use std::path::PathBuf;
use std::process::{Command, ExitStatus, Stdio};
use std::thread;
use std::time::Duration;

use crate::common::budget::needed_kib;
use crate::support::{Scratch, checkout, rows};

const MIB: u64 = 1024;

fn fault(name: &str) -> String {
    fs::read_to_string(checkout(&format!("tests/faults/memory/{name}.toml"))).unwrap()
}

enum Outcome {
    /// With its peak resident memory, in KiB.
    Ran(u64),
    /// With what it says it needs, in KiB.
    Refused(u64),
}

/// Runs a command to its end, and gives its peak resident memory in KiB.
fn finish(command: &mut Command) -> (ExitStatus, u64) {
    let mut child = command.stdout(Stdio::null()).spawn().unwrap();
    let mut peak = 0;
    // The kernel keeps the high-water mark, so a poll misses only the moment before the exit.
    // `wait4` would count this process's own memory at the fork.
    loop {
        peak = peak.max(high_water_mark(child.id()).unwrap_or(0));
        if let Some(status) = child.try_wait().unwrap() {
            return (status, peak);
        }
        thread::sleep(Duration::from_millis(1));
    }
}

/// Runs `c.toml` into `out`. It must fill every row, or else be refused with nothing written.
fn watch(scratch: &Scratch, mut command: Command) -> Outcome {
    let log = File::create(scratch.path("stderr")).unwrap();
    let (status, peak) = finish(command.stderr(log));
    let stderr = scratch.read("stderr");
    if status.code() == Some(2) {
        assert!(
            !scratch.path("out").exists(),
            "refused after writing: {stderr}"
        );
        let needed = needed_kib(&stderr);
        return Outcome::Refused(needed.unwrap_or_else(|| panic!("no size in: {stderr}")));
    }
    assert!(status.success(), "{status}: {stderr}");
    let rows = rows(&scratch.path("out/results.csv"));
    assert!(!rows.is_empty() && rows.iter().all(|row| row["status"] == "ok"));
    assert!(peak > 0, "the peak was never read");
    Outcome::Ran(peak)
}

fn high_water_mark(process: u32) -> Option<u64> {
    let status = fs::read_to_string(format!("/proc/{process}/status")).ok()?;
    let (_, rest) = status.split_once("VmHWM:")?;
    rest.split_whitespace().next()?.parse().ok()
}

fn within(config: &str, flags: &[&str], budget: u64) -> Outcome {
    let scratch = Scratch::new();
    scratch.write("c.toml", config);
    let memory = format!("{budget}KiB");
    let args = ["run", "c.toml", "--out", "out", "--memory", &memory];
    let outcome = watch(&scratch, scratch.command(&[&args, flags].concat()));
    if let Outcome::Ran(peak) = outcome {
        assert!(
            peak <= budget,
            "a peak of {peak} KiB passes the budget of {budget} KiB"
        );
    }
    outcome
}

/// The budget holds; or it is refused, and the budget that the refusal names holds. Returns the
/// one that held.
fn assert_holds(config: &str, flags: &[&str], budget: u64) -> u64 {
    let Outcome::Refused(needed) = within(config, flags, budget) else {
        return budget;
    };
    assert!(
        needed >= budget,
        "{budget} KiB is refused for want of {needed} KiB"
    );
    let outcome = within(config, flags, needed);
    assert!(
        matches!(outcome, Outcome::Ran(_)),
        "the {needed} KiB asked for are refused"
    );
    needed
}

const TWO_THREADS: [&str; 2] = ["--threads", "2"];

#[test]
fn many_test_points() {
    assert_holds(&fault("mem_test_points"), &TWO_THREADS, 256 * MIB);
}

#[test]
fn an_attack_on_many_points() {
    let changes = ["--set", "data.test_points=800", "--set", "model.kind=rf"];
    assert_holds(
        &fault("mem_attack"),
        &[&changes[..], &TWO_THREADS].concat(),
        330 * MIB,
    );
}

/// glibc would keep the points of several trials, each just under 32 MiB.
const FREES_ITS_POINTS: &str = r#"
    trials = 20
    data = { source = "gaussian", d = 8000, n = 500, test_points = 500 }
    model = { kind = "ntk", activation = "cos", k = 10 }
"#;

#[test]
fn many_trials_that_each_free_their_points() {
    assert_holds(FREES_ITS_POINTS, &TWO_THREADS, 512 * MIB);
}

#[test]
fn a_snapshot_of_many_trials() {
    let scratch = Scratch::new();
    scratch.write("c.toml", FREES_ITS_POINTS);
    let args = ["test", ".", "--update", "--memory", "512MiB"];
    let (status, peak) = finish(&mut scratch.command(&[&args[..], &TWO_THREADS].concat()));
    assert!(status.success());
    assert!((1..=512 * MIB).contains(&peak), "a peak of {peak} KiB");
}

/// Under a budget the command starts itself again.
#[test]
#[cfg(all(target_arch = "x86_64", target_env = "gnu"))]
fn a_command_started_through_the_dynamic_loader() {
    let scratch = Scratch::new();
    let config = r#"
        trials = 1
        data = { source = "gaussian", d = 20, n = 10 }
        model = { kind = "rf", activation = "tanh", k = 50 }
    "#;
    scratch.write("c.toml", config);
    let direct = scratch.command(&["run", "c.toml", "--out", "out", "--memory", "1GiB"]);
    let mut loader = Command::new("/lib64/ld-linux-x86-64.so.2");
    loader.arg("--inhibit-cache").arg(direct.get_program());
    loader
        .args(direct.get_args())
        .current_dir(scratch.path("."));
    for (name, value) in direct.get_envs() {
        match value {
            Some(value) => loader.env(name, value),
            None => loader.env_remove(name),
        };
    }
    assert!(matches!(watch(&scratch, loader), Outcome::Ran(_)));
}

#[test]
fn a_large_generator() {
    assert_holds(&fault("mem_generator"), &TWO_THREADS, 64 * MIB);
}

#[test]
fn a_figure_of_many_panels() {
    assert_holds(&fault("mem_figures"), &TWO_THREADS, 48 * MIB);
}

#[test]
fn a_kernel_that_turns_out_singular() {
    assert_holds(&fault("mem_singular"), &TWO_THREADS, 64 * MIB);
}

/// At the least budget that is accepted, and on more threads at half as much again, where more
/// is kept and two trials may run at once.
fn assert_route_holds(data: &str, model: &str, rest: &str) {
    let config = format!(
        "trials = 2\nplot = [{{ x = 'n' }}]\n[data]\nsource = 'gaussian'\n{}\n[model]\n{}\n{rest}",
        data.replace("; ", "\n"),
        model.replace("; ", "\n"),
    );
    let least = assert_holds(&config, &TWO_THREADS, MIB);
    let outcome = within(&config, &["--threads", "8"], least + least / 2);
    assert!(
        matches!(outcome, Outcome::Ran(_)),
        "a larger budget is refused"
    );
}

const F64: &str = "[solver]\nprecision = 'f64'";
const FEW: &str = "d = 100; n = 1200; test_points = 4";

#[test]
fn a_factored_kernel() {
    assert_route_holds(FEW, "kind = 'rf'; activation = 'tanh'; k = 2000", F64);
}

#[test]
fn a_factor_reused_across_widths() {
    let model = "kind = 'ntk'; activation = 'cos'; k = [100, 101, 102]";
    assert_route_holds(FEW, model, "");
    assert_route_holds(FEW, model, F64);
}

#[test]
fn iterations_on_the_features() {
    let data = "d = 100; n = 400; test_points = 4";
    let model = "kind = 'rf'; activation = 'tanh'; k = 20000";
    assert_route_holds(data, model, "");
    assert_route_holds(data, model, F64);
}

#[test]
fn the_prediction() {
    let model = "kind = 'rf'; activation = 'relu'; k = [50, 100]";
    let rest = "[measure]\nextra = ['prediction']";
    assert_route_holds("d = 100; n = 900; test_points = 600", model, rest);
}

#[test]
fn least_squares() {
    let data = "d = 6; n = 1000; test_points = 4";
    assert_route_holds(
        data,
        "kind = ['rf', 'ntk']; activation = 'square'; k = [300, 1100]",
        "",
    );
}

#[test]
fn infinite_width() {
    let data = "d = 50; n = 1200; test_points = 300";
    assert_route_holds(data, "kind = 'ntk'; activation = 'relu'; k = 'inf'", "");
}

/// In two dimensions the norms and the angles fall into most cells of the table.
#[test]
fn infinite_width_in_the_plane() {
    let model = "kind = 'rf'; activation = 'tanh'; k = 'inf'";
    assert_route_holds(
        "d = 2; n = 1100; test_points = 4",
        model,
        "[solver]\nridge = 0.01",
    );
}

#[test]
fn a_limit_in_less_than_its_matrix_and_factor() {
    let config = "trials = 1\nplot = [{ x = 'n' }]\ndata = { source = 'gaussian', d = 50, n = 4500, test_points = 200 }\n\
                  model = { kind = 'rf', activation = 'relu', k = 'inf' }";
    let both = 2 * 8 * 4500 * 4500 / 1024;
    assert!(assert_holds(config, &TWO_THREADS, MIB) < both);
}

#[test]
fn far_more_samples_than_features() {
    let config = "trials = 1\nplot = [{ x = 'n' }]\ndata = { source = 'gaussian', d = 20, n = 30000 }\n\
                  model = { kind = 'rf', activation = 'relu', k = 700 }\nsolver.ridge = 0.01";
    for budget in [100 * MIB, 280 * MIB] {
        assert_eq!(assert_holds(config, &TWO_THREADS, budget), budget);
    }
}

#[test]
fn many_test_points_in_the_memory_of_a_factor() {
    let config = |k: usize| {
        format!(
            "trials = 1\nplot = [{{ x = 'n' }}]\ndata = {{ source = 'gaussian', d = 20, n = 1850, test_points = 1024 }}\n\
             model = {{ kind = 'rf', activation = 'relu', k = {k} }}\nsolver.ridge = 0.01"
        )
    };
    for k in [1800, 1900] {
        assert_holds(&config(k), &["--threads", "1"], MIB);
    }
}

/// A buffer of 256 rows by 1024 points is a huge page, and with its padding takes two.
#[test]
fn buffers_at_the_test_points_that_just_pass_a_huge_page() {
    let config = "trials = 4\nplot = [{ x = 'k' }]\n\
        data = { source = 'gaussian', d = 10, n = 256, test_points = 2100 }\n\
        model = { kind = 'ntk', activation = ['tanh', 'cos'], k = [200, 256] }";
    assert_holds(config, &TWO_THREADS, 95 * MIB);
}

#[test]
fn a_refusal_names_what_takes_the_memory() {
    let scratch = Scratch::new();
    for (model, advice) in [
        (
            "kind = 'rf'\nk = 10000",
            "lower k (10000): the normal equations",
        ),
        ("kind = 'ntk'\nk = 100", "lower n (60000): the kernel"),
        (
            "kind = 'mlp'\nk = 100\n[solver]\nepochs = 1",
            "the data take n·d",
        ),
        (
            "kind = 'rf'\nk = 10000\n[solver]\ngradient_penalty = 0.1",
            "a penalty holds",
        ),
    ] {
        let data = "data = { source = 'gaussian', d = 784, n = 60000, test_points = 10000 }";
        scratch.write(
            "c.toml",
            format!("{data}\n[model]\nactivation = 'tanh'\n{model}"),
        );
        let args = ["run", "c.toml", "--dry-run", "--memory", "200MiB"];
        let mut command = scratch.command(&[&args[..], &TWO_THREADS].concat());
        let stderr = String::from_utf8(command.output().unwrap().stderr).unwrap();
        assert!(stderr.contains(advice), "{stderr}");
    }
}

#[test]
fn many_ridges() {
    let model = "kind = 'rf'; activation = 'relu'; k = [600, 2000]";
    let solver = "[solver]\nridge = { from = 1e-4, to = 1, points = 9 }";
    assert_route_holds("d = 100; n = 1200; test_points = 200", model, solver);
}

#[test]
fn deep_kernels() {
    let model = "kind = ['rf', 'mlp_ntk']; activation = 'tanh'; depth = 3; bias = 0.1";
    let ridge = "[solver]\nridge = 0.01";
    assert_route_holds(
        "d = 20; n = 900; test_points = 600",
        &format!("{model}; k = 700"),
        ridge,
    );
    assert_route_holds(
        "d = 50; n = 700; test_points = 100",
        &format!("{model}; k = 'inf'"),
        ridge,
    );
}

#[test]
fn a_gradient_penalty_with_its_matrix_and_without() {
    let data = "d = 60; n = 100; test_points = 300";
    let solver = "[solver]\ngradient_penalty = 0.01\npenalty_points = 300";
    assert_route_holds(data, "kind = 'rf'; activation = 'tanh'; k = 1000", solver);
    assert_route_holds(data, "kind = 'rf'; activation = 'tanh'; k = 3000", solver);
}

#[test]
fn gradient_descent() {
    let solver = "[solver]\nmethod = 'gd'\nridge = 1";
    assert_route_holds(FEW, "kind = 'rf'; activation = 'tanh'; k = 1500", solver);
}

#[test]
fn a_trained_network() {
    let data = "d = 400; n = 20; test_points = 4";
    let model = "kind = 'network'; activation = 'tanh'; k = 3000";
    assert_route_holds(data, model, "[solver]\ntolerance = 1e-2");
}

#[test]
fn an_mlp_along_its_checkpoints() {
    let data = "d = 300; n = 40; test_points = 4";
    let model = "kind = 'mlp'; activation = 'tanh'; k = 900; depth = 2; zero_start = true";
    assert_route_holds(data, model, "[solver]\nepochs = [0, 1, 2, 3, 4, 5, 6]");
}

#[test]
fn an_mlp_against_an_adversary() {
    let data = "d = 1500; n = 600; test_points = 4";
    let model = "kind = 'mlp'; activation = 'relu'; k = 30";
    assert_route_holds(data, model, "[solver]\nepochs = 1\ntrain_delta = 0.1");
}

#[test]
fn trained_features_that_are_kept_only_where_they_fit() {
    let data = "d = 10; n = 6000; test_points = 4";
    let model = "kind = 'rf'; activation = 'relu'; k = 1200";
    assert_route_holds(
        data,
        model,
        "[solver]\nmethod = 'adam'\nbatch = 100\nepochs = 1",
    );
}

#[test]
fn preprocessed_points() {
    let data = "d = 1000; n = 10; test_points = 1500; preprocess = ['center', 'sphere']";
    let solver = "[solver]\nridge = [0.001, 0.01, 1]";
    assert_route_holds(data, "kind = 'rf'; activation = 'tanh'; k = 10", solver);
}

#[test]
fn the_spectrum() {
    let measure = "[measure]\nextra = ['spectrum']";
    assert_route_holds(FEW, "kind = 'rf'; activation = 'tanh'; k = 1500", measure);
}

#[test]
fn the_interaction() {
    let data = "d = 300; n = 400; test_points = 16";
    let model = "kind = ['rf', 'ntk']; activation = 'tanh'; k = 500";
    assert_route_holds(data, model, "[measure]\nextra = ['interaction']");
}

#[test]
fn an_attack() {
    let data = "d = 500; n = 20; test_points = 100";
    let model = "kind = ['rf', 'ntk']; activation = 'tanh'; k = 20";
    assert_route_holds(data, model, "[measure]\nextra = ['attack']\ndelta = 0.1");
}

/// A table of 400 coordinates and a class.
fn table_of_classes(scratch: &Scratch, rows: usize, classes: usize) -> PathBuf {
    let row = |i: usize| {
        let entries = (0..400).map(|j| format!("0.{},", i * j % 97));
        format!("{}{}\n", entries.collect::<String>(), i % classes)
    };
    scratch.write("rows.csv", (0..rows).map(row).collect::<String>())
}

#[test]
fn the_gradients_of_many_classes_are_held_once() {
    let scratch = Scratch::new();
    let table = table_of_classes(&scratch, 2500, 100);
    let config = format!(
        "trials = 1\nplot = [{{ x = 'n' }}]\nmodel = {{ kind = 'rf', activation = 'tanh', k = [20, 30] }}\n\
         solver.ridge = 0.01\n\
         [data]\nsource = 'files'\ntrain = {table:?}\nlabel = -1\nheader = false\nclasses = 'all'\n\
         n = 600\ntest_points = 500"
    );
    let gradients = 8 * 100 * 500 * 400 / 1024;
    assert!(assert_holds(&config, &TWO_THREADS, MIB) < 2 * gradients);
}

#[test]
#[ignore = "needs MNIST under SHARPLAW_DATA_DIR"]
fn all_of_mnist_is_planned_in_3_gib_at_finite_width_and_in_16_at_infinite() {
    let data = std::env::var("SHARPLAW_DATA_DIR").expect("SHARPLAW_DATA_DIR is set");
    let scratch = Scratch::new();
    scratch.write(
        "c.toml",
        "data = { source = 'mnist', classes = 'all', n = 60000, test_points = 'all' }\n\
         model = { kind = 'rf', activation = 'relu', k = 1 }\nsolver.ridge = 1e-5",
    );
    let refusal = |k: &str, memory: &str| {
        let args = ["run", "c.toml", "--dry-run", "--set", k, "--memory", memory];
        let mut command = scratch.command(&[&args[..], &TWO_THREADS].concat());
        let output = command.env("SHARPLAW_DATA_DIR", &data).output().unwrap();
        (!output.status.success()).then(|| String::from_utf8(output.stderr).unwrap())
    };
    assert_eq!(refusal("model.k=10000", "3GiB"), None);
    assert_eq!(refusal("model.k='inf'", "16GiB"), None);
}

#[test]
fn the_searches_on_many_classes() {
    let scratch = Scratch::new();
    let table = table_of_classes(&scratch, 400, 5);
    let config = format!(
        "trials = 1\nplot = [{{ x = 'n' }}]\nmodel = {{ kind = 'rf', activation = 'tanh', k = 20 }}\n\
         [data]\nsource = 'files'\ntrain = {table:?}\nlabel = -1\nheader = false\nclasses = 'all'\n\
         n = 40\ntest_points = 80\n\
         [measure]\nextra = ['attack', 'lipschitz']\nepsilon = 0.1\nbounds = [0, 1]\nsave = true"
    );
    assert_holds(&config, &TWO_THREADS, MIB);
}

#[test]
fn saved_arrays() {
    let data = "d = 500; n = 100; test_points = 4";
    let model = "kind = 'rf'; activation = 'tanh'; k = 8000";
    assert_route_holds(data, model, "[measure]\nsave = true");
}

/// Runs under `ulimit FLAG LIMIT`, with more threads than fit.
fn under_ulimit(flag: &str, limit: u64) -> Outcome {
    let scratch = Scratch::new();
    scratch.write("c.toml", fault("ulimit"));
    let mut shell = Command::new("sh");
    let script = r#"ulimit "$1" "$2" && exec "$3" run c.toml --out out --threads 8 --offline"#;
    shell.args([
        "-c",
        script,
        "sh",
        flag,
        &limit.to_string(),
        env!("CARGO_BIN_EXE_sharplaw"),
    ]);
    shell
        .current_dir(scratch.path(""))
        .env_remove("SHARPLAW_PLUGINS");
    watch(&scratch, shell)
}

#[test]
fn a_limit_on_address_space_or_data_never_aborts_a_run() {
    for flag in ["-v", "-d"] {
        // What a thread reserves depends on the processor's cache, so any of these may be refused.
        for limit in [200, 400, 700, 1024, 2048] {
            under_ulimit(flag, limit * MIB);
        }
        assert!(matches!(
            under_ulimit(flag, 16 * 1024 * MIB),
            Outcome::Ran(_)
        ));
    }
}
