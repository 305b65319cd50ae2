//! A cell's value depends on the seed, the trial and the cell, and on nothing else.

use crate::support::{Row, Scratch, close, number};

const KEYS: [&str; 7] = ["model", "activation", "d", "n", "k", "ridge", "trial"];
const GRADIENTS: [&str; 3] = ["sensitivity", "sensitivity_max", "tangent_sensitivity"];

fn config(d: usize, n: &str, kind: &str, activation: &str, k: &str, rest: &str) -> String {
    format!(
        "trials = 1\n[data]\nsource = 'gaussian'\nd = {d}\nn = {n}\ntest_points = 4\n\
         [model]\nkind = {kind}\nactivation = {activation}\nk = {k}\n{rest}"
    )
}

/// Each row of `part` must be in `whole`.
#[track_caller]
fn assert_within(part: &[Row], whole: &[Row], tolerance: f64) {
    assert!(!part.is_empty());
    for row in part {
        let twin = whole
            .iter()
            .find(|other| KEYS.iter().all(|&key| other[key] == row[key]))
            .unwrap();
        for column in GRADIENTS.into_iter().chain(["output_rms", "test_mse"]) {
            let (found, expected) = (number(row, column), number(twin, column));
            assert!(
                (found - expected).abs() <= tolerance * expected.abs(),
                "{column}: {row:?} is not {twin:?}"
            );
        }
        assert_eq!(row["rank"], twin["rank"]);
    }
}

fn solvers(rows: &[Row], name: &str) -> usize {
    rows.iter().filter(|row| row["solver"] == name).count()
}

#[test]
fn a_cell_alone_equals_the_cell_in_a_sweep_on_one_thread_or_several() {
    let scratch = Scratch::new();
    for draws in ["draws='nested'", "draws='independent'"] {
        let run = |name: &str, config: &str, threads| {
            scratch.run(
                &format!("{name}-{}", &draws[7..9]),
                config,
                &["--threads", threads, "--set", draws],
            )
        };
        let solver = "[solver]\nprecision = 'f64'\nridge = ";
        let sweep = config(
            30,
            "[20, 50, 90]",
            "['rf', 'ntk']",
            "['cos', 'tanh']",
            "[10, 200, 1500]",
            &format!("{solver}[0, 0.1]"),
        );
        let whole = run("whole", &sweep, "3");
        assert_within(&run("serial", &sweep, "1"), &whole, 1e-9);
        for (name, kind, k, ridge) in [
            ("a", "'rf'", "200", "0"),
            ("b", "'ntk'", "200", "0.1"),
            ("c", "'rf'", "10", "0"),
        ] {
            let alone = config(30, "50", kind, "'tanh'", k, &format!("{solver}{ridge}"));
            assert_within(&run(name, &alone, "1"), &whole, 1e-9);
        }
    }
}

#[test]
fn products_that_are_split_over_threads_give_the_same_values() {
    let scratch = Scratch::new();
    // A product is split only past 2²³ multiply-adds, and differently for each of these counts.
    let large = config(
        150,
        "[200, 750]",
        "['rf', 'ntk']",
        "'tanh'",
        "[900, 5000]",
        "",
    );
    for (precision, tolerance) in [("f64", 1e-9), ("auto", 1e-5)] {
        let set = format!("solver.precision='{precision}'");
        let on = |threads| {
            let flags = ["--threads", threads, "--set", &set];
            scratch.run(&format!("{precision}-{threads}"), &large, &flags)
        };
        let serial = on("1");
        assert_within(&on("3"), &serial, tolerance);
        assert_within(&on("8"), &serial, tolerance);
    }
}

#[test]
fn cells_that_share_a_pass_over_many_test_points_equal_a_cell_alone() {
    let scratch = Scratch::new();
    // Several pieces of points and a short last one, in buffers large enough to be used again.
    let flags = ["--set", "data.test_points=8300"];
    let run = |name: &str, n: &str, activation: &str, k: &str| {
        let exact = "[solver]\nprecision = 'f64'\nridge = 0.01";
        let config = config(10, n, "['rf', 'ntk']", activation, k, exact);
        scratch.run(name, &config, &flags)
    };
    let whole = run("whole", "[40, 270]", "['cos', 'tanh']", "[280, 300]");
    assert_within(&run("alone", "270", "'tanh'", "280"), &whole, 1e-9);
}

#[test]
fn reusing_a_factor_across_widths_changes_nothing() {
    let scratch = Scratch::new();
    let widths = |k| config(300, "[100, 1100]", "'ntk'", "['cos', 'relu']", k, "");
    let exact = ["--set", "solver.precision='f64'"];
    let (swept, alone) = (
        scratch.run("swept", &widths("[300, 302, 304]"), &exact),
        scratch.run("alone", &widths("304"), &exact),
    );
    assert!(solvers(&swept, "pcg") > 0 && solvers(&alone, "cholesky") == alone.len());
    assert_within(&alone, &swept, 1e-9);
    let auto = scratch.run("auto", &widths("[300, 302, 304]"), &[]);
    assert_eq!(solvers(&auto, "pcg_f32_factor"), auto.len());
    assert_within(&auto, &swept, 1e-5);
}

#[test]
fn single_precision_and_any_memory_budget_give_the_f64_values() {
    let scratch = Scratch::new();
    let wide = config(
        120,
        "[100, 400]",
        "'rf'",
        "['tanh', 'relu', 'abs']",
        "[3000, 24000]",
        "",
    );
    let exact = ["--set", "solver.precision='f64'", "--threads", "2"];
    let reference = scratch.run("f64", &wide, &exact);
    assert_eq!(solvers(&reference, "pcg_features"), reference.len());
    let lean = [&exact[..], &["--memory", "70MiB"]].concat();
    assert!(
        scratch
            .sharplaw(&[&["run", "f64.toml", "--dry-run"], &lean[..]].concat())
            .exits(0)
            .stdout
            .contains("drawn again")
    );
    let lean = scratch.run("lean", &wide, &lean);
    assert_eq!(solvers(&lean, "cholesky"), lean.len());
    assert_within(&lean, &reference, 1e-9);
    let auto = scratch.run("auto", &wide, &[]);
    assert_eq!(solvers(&auto, "pcg_f32_features"), auto.len());
    assert_within(&auto, &reference, 1e-5);
}

#[test]
fn single_precision_also_runs_on_a_layer_that_is_drawn_again() {
    let scratch = Scratch::new();
    let wide = config(
        32,
        "1500",
        "'rf'",
        "'tanh'",
        "30000",
        "[solver]\nridge = 0.05",
    );
    let lean = scratch.run("lean", &wide, &["--memory", "110MiB", "--threads", "2"]);
    assert_eq!(solvers(&lean, "pcg_f32_features"), 1);
    assert_within(
        &lean,
        &scratch.run("f64", &wide, &["--set", "solver.precision='f64'"]),
        1e-5,
    );
}

#[test]
fn what_single_precision_cannot_do_falls_back_to_f64() {
    let scratch = Scratch::new();
    // Overflow, underflow, a large offset that swallows the signal, a step, and a singular K.
    let hard = "['tanh', '1e40 * tanh(x)', '1e-42 * tanh(x)', '3000 + tanh(x)', 'sign(x)', 'x']";
    let wide = config(100, "400", "'rf'", hard, "[405, 6000]", "");
    let (auto, exact) = (
        scratch.run("auto", &wide, &[]),
        scratch.run("f64", &wide, &["--set", "solver.precision='f64'"]),
    );
    assert_within(&auto, &exact, 1e-5);
    for row in &auto {
        assert_eq!(
            row["solver"] == "pcg_f32_features",
            row["activation"] == "tanh" && row["k"] == "6000",
            "{row:?}"
        );
    }
}

#[test]
#[ignore = "needs CIFAR-10 and MNIST under SHARPLAW_DATA_DIR"]
fn auto_agrees_with_f64_on_ill_conditioned_images() {
    let scratch = Scratch::new();
    let data = std::env::var("SHARPLAW_DATA_DIR").expect("SHARPLAW_DATA_DIR is set");
    for (source, kind, k) in [
        ("cifar10", "rf", "[810, 5000]"),
        ("mnist", "rf", "[810, 5000]"),
        ("cifar10", "ntk", "[7, 14, 70, 77]"),
    ] {
        let config = format!(
            "trials = 1\n[data]\nsource = '{source}'\nn = [200, 800]\ntest_points = 1\n\
             [model]\nkind = '{kind}'\nactivation = ['softplus', 'cos', 'relu']\nk = {k}"
        );
        let run = |precision: &str| {
            let set = format!("solver.precision='{precision}'");
            scratch.run(
                &format!("{source}-{kind}-{precision}"),
                &config,
                &["--data-dir", &data, "--set", &set],
            )
        };
        let (auto, exact) = (run("auto"), run("f64"));
        assert!(!auto.is_empty() && auto.len() == exact.len());
        for (auto, exact) in auto.iter().zip(exact) {
            assert!(
                close(
                    number(auto, "sensitivity"),
                    number(&exact, "sensitivity"),
                    1e-5
                ),
                "{auto:?} is not {exact:?}"
            );
        }
    }
}
