//! Inputs on which a shortcut is easily wrong, each held against its right value.

use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;

use crate::common::dense::{COLUMNS, Problem};
use crate::common::draws::{Arrays, FILES, normal};
use crate::common::stored::{self, StoredRow, StoredRows};
use crate::support::{Scratch, checkout};

const F64: [&str; 2] = ["--set", "solver.precision=f64"];

fn fault(name: &str) -> String {
    std::fs::read_to_string(checkout(&format!("tests/faults/numbers/{name}.toml"))).unwrap()
}

fn run(scratch: &Scratch, out: &str, config: &str, flags: &[&str]) -> StoredRows {
    scratch.run(out, config, flags);
    stored::read(&scratch.path(out))
}

#[track_caller]
fn assert_near(found: f64, expected: f64, tolerance: f64, row: &StoredRow) {
    let is_near = (found - expected).abs() <= tolerance * expected.abs();
    assert!(is_near, "{found:e} is not {expected:e} in {row:?}");
}

/// These kernels are conditioned well enough for `f64` to be the reference.
#[track_caller]
fn assert_same_sensitivity(rows: &StoredRows, exact: &StoredRows) {
    assert!(!rows.is_empty() && rows.keys().eq(exact.keys()));
    for (row, exact) in rows.values().zip(exact.values()) {
        assert!(!exact.lost_digits, "{exact:?}");
        for column in ["sensitivity", "sensitivity_max", "sensitivity_rms"] {
            assert_near(row.number(column), exact.number(column), 1e-5, row);
        }
    }
}

#[track_caller]
fn assert_matches_dense(rows: &StoredRows, arrays: &Arrays) {
    assert!(!rows.is_empty());
    for row in rows.values() {
        let (n, k) = (row.number("n") as usize, row.number("k") as usize);
        let problem = Problem {
            tangent: row.text("model") == "ntk",
            activation: row.text("activation"),
            neurons: Some(&arrays.neurons[..k]),
            x: &arrays.x[..n],
            y: &arrays.y[..n],
            ridge: row.number("ridge"),
        };
        let expected = problem.metrics(&arrays.z).unwrap();
        for (column, expected) in COLUMNS.into_iter().zip(expected).take(3) {
            assert_near(row.number(column), expected, 1e-5, row);
        }
    }
}

/// Standard normal points and labels, and `k` neurons.
fn arrays(seed: u64, [n, d, k]: [usize; 3]) -> Arrays {
    let rng = &mut ChaCha8Rng::seed_from_u64(seed);
    Arrays {
        x: normal(rng, n, d, 1.0),
        y: normal(rng, 1, n, 1.0).remove(0),
        z: normal(rng, 8, d, 1.0),
        neurons: normal(rng, k, d, (d as f64).sqrt().recip()),
    }
}

#[test]
fn a_tangent_gradient_that_cancels_is_right_on_any_threads() {
    let (scratch, config) = (Scratch::new(), fault("ntk_f32_ridge"));
    let exact = run(&scratch, "f64", &config, &F64);
    for threads in ["1", "8"] {
        let auto = run(&scratch, threads, &config, &["--threads", threads]);
        assert_same_sensitivity(&auto, &exact);
        let is_linear =
            |row: &&StoredRow| row.text("activation") == "linear" && row.number("ridge") == 1e-3;
        let row = auto.values().find(is_linear).unwrap();
        assert_near(row.number("sensitivity"), 0.100447, 1e-5, row);
    }
    let plane = ["--set", "data.d=2", "--set", "trials=1"];
    assert_same_sensitivity(
        &run(&scratch, "plane", &config, &plane),
        &run(&scratch, "plane-f64", &config, &[&plane[..], &F64].concat()),
    );
}

#[test]
fn test_points_too_small_for_single_precision_keep_their_gradients() {
    let (scratch, mut arrays) = (Scratch::new(), arrays(1, [720, 5, 20]));
    arrays
        .z
        .iter_mut()
        .flatten()
        .for_each(|entry| *entry *= 1e-44);
    arrays.write(&scratch.path(""));
    let config = format!(
        "trials = 1\n[data]\n{FILES}n = 720\n[solver]\nridge = 0.01\n\
         [model]\nkind = 'ntk'\nactivation = ['square', 'tanh']\nk = 20\n"
    );
    let drawn = run(&scratch, "auto", &config, &[]);
    assert_same_sensitivity(&drawn, &run(&scratch, "f64", &config, &F64));
    let given = run(
        &scratch,
        "given",
        &config,
        &["--set", "model.weights='w.npy'"],
    );
    assert_matches_dense(&given, &arrays);
}

#[test]
fn saturated_features_keep_their_gradients() {
    let (scratch, mut arrays) = (Scratch::new(), arrays(2, [701, 301, 0]));
    let points = arrays.x.iter_mut().chain(&mut arrays.z);
    points.flatten().for_each(|entry| *entry += 1e4);
    arrays.write(&scratch.path(""));
    let config = format!(
        "trials = 2\n[data]\n{FILES}n = 701\n[solver]\nridge = [1, 1000]\n\
         [model]\nkind = 'rf'\nactivation = ['tanh', 'cos']\nk = 4000\n"
    );
    let auto = run(&scratch, "auto", &config, &[]);
    assert_same_sensitivity(&auto, &run(&scratch, "f64", &config, &F64));
}

#[test]
fn ill_conditioned_and_sharp_kernels_at_infinite_width_are_right() {
    // From the kernels' closed forms, in 50 digits.
    for (name, file, expected) in [
        ("inf_cos_worst", "f42.npz", 86.0944721036),
        ("inf_erf20", "f47.npz", 1.52367903525),
    ] {
        let scratch = Scratch::new();
        let bytes = std::fs::read(checkout("tests/faults/numbers").join(file)).unwrap();
        scratch.write(file, bytes);
        for (out, flags) in [("auto", &[][..]), ("f64", &F64)] {
            let (_, row) = run(&scratch, out, &fault(name), flags).pop_first().unwrap();
            assert_near(row.number("sensitivity"), expected, 1e-5, &row);
        }
    }
}

#[test]
fn kernels_that_are_mostly_zero_rows_get_the_minimum_norm_solution() {
    let scratch = Scratch::new();
    let spectrum = ["--set", "measure.extra=['spectrum']"];
    let rows = run(&scratch, "drawn", &fault("eig"), &spectrum);
    assert_eq!(rows.len(), 160);
    for row in rows.values() {
        assert_eq!((&row.failure, row.text("solver")), (&None, "min_norm"));
        assert!(row.number("rank") <= 16.0 * row.number("k"), "{row:?}");
        assert_eq!(row.number("lambda_min"), 0.0);
    }

    for seed in 0..3 {
        let (scratch, mut arrays) = (Scratch::new(), arrays(seed, [257, 16, 2]));
        // A test point at which the first neuron is active.
        arrays.z[0] = arrays.neurons[0].iter().map(|entry| 8.0 * entry).collect();
        arrays.write(&scratch.path(""));
        let config = format!(
            "trials = 1\n[data]\n{FILES}n = [100, 257]\n[model]\nkind = 'ntk'\n\
             activation = ['relu', 'max(x-2,0)']\nk = [1, 2]\nweights = 'w.npy'\n"
        );
        assert_matches_dense(&run(&scratch, "given", &config, &[]), &arrays);
    }
}

/// Whether each row of a model on these arrays is said to have lost digits.
fn lost_digits(arrays: &Arrays, model: &str, solver: &str) -> Vec<bool> {
    let scratch = Scratch::new();
    arrays.write(&scratch.path(""));
    let (n, k) = (arrays.x.len(), arrays.neurons.len());
    let config = format!(
        "trials = 1\n[data]\n{FILES}n = {n}\n[solver]\n{solver}\n\
         [model]\nk = {k}\nweights = 'w.npy'\n{model}\n"
    );
    let rows = run(&scratch, "out", &config, &[]);
    rows.values().map(|row| row.lost_digits).collect()
}

#[test]
fn a_ridge_too_small_to_part_two_close_points_is_warned_of() {
    let mut arrays = arrays(3, [20, 10, 60]);
    let close = arrays.x[0].iter().zip(&arrays.x[1]);
    arrays.x[1] = close.map(|(first, step)| first + 1e-7 * step).collect();
    let model = "kind = 'rf'\nactivation = 'tanh'";
    let tiny = "ridge = [1e-15, 1e-14, 1e-13, 1e-12]";
    assert_eq!(lost_digits(&arrays, model, tiny), [true; 4]);
    assert_eq!(lost_digits(&arrays, model, "ridge = 1e-3"), [false]);
}

#[test]
fn a_point_so_long_that_rounding_moves_the_activation_is_warned_of() {
    let mut arrays = arrays(4, [20, 10, 60]);
    arrays.z[0][0] = 1.7e12;
    for (activation, is_lost) in [("cos", true), ("relu", false), ("tanh", false)] {
        let model = format!("kind = 'rf'\nactivation = '{activation}'");
        assert_eq!(lost_digits(&arrays, &model, ""), [is_lost], "{activation}");
    }
}

#[test]
fn a_network_that_stops_early_is_warned_of() {
    let arrays = arrays(5, [8, 20, 30]);
    let model = "kind = 'network'\nactivation = 'tanh'";
    assert_eq!(lost_digits(&arrays, model, "tolerance = 1e-3"), [true]);
    assert_eq!(lost_digits(&arrays, model, ""), [false]);
}

#[test]
fn a_formula_that_cancels_on_small_points_is_warned_of() {
    let mut arrays = arrays(6, [20, 10, 200]);
    let model = |formula| format!("kind = 'rf'\nactivation = '{formula}'");
    assert_eq!(lost_digits(&arrays, &model("cos(x) - 1"), ""), [false]);
    let points = arrays.x.iter_mut().chain(&mut arrays.z);
    points.flatten().for_each(|entry| *entry *= 1e-6);
    for (formula, is_lost) in [
        ("cos(x) - 1", true),
        ("x - tanh(x)", true),
        ("-2 * sin(x / 2)^2", false),
    ] {
        let lost = lost_digits(&arrays, &model(formula), "");
        assert_eq!(lost, [is_lost], "{formula}");
    }
}

#[test]
fn a_kernel_that_underflows_is_warned_of() {
    let arrays = arrays(7, [20, 10, 60]);
    for (scale, is_lost) in [("1e-165", true), ("1e-100", false)] {
        let model = format!("kind = 'rf'\nactivation = '{scale} * tanh(x)'");
        assert_eq!(lost_digits(&arrays, &model, ""), [is_lost], "{scale}");
    }
}
