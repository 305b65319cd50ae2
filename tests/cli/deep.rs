//! Depth, weight scales, biases, `normalize` and the gradient penalty, from a config to its rows.

use crate::support::{Row, Scratch, close, number};

const DATA: &str = "trials = 1\ndata = { source = 'sphere', d = 12, n = 20, test_points = 70 }\n";

fn run(model: &str, solver: &str) -> Vec<Row> {
    let config = format!("{DATA}model = {{ {model} }}\nsolver = {{ precision = 'f64', {solver} }}");
    Scratch::new().run("out", &config, &[])
}

#[track_caller]
fn assert_same_model(found: &[Row], expected: &[Row], tolerance: f64) {
    assert_eq!(found.len(), expected.len());
    for (found, expected) in found.iter().zip(expected) {
        for column in ["sensitivity", "test_mse"] {
            let [a, b] = [found, expected].map(|row| number(row, column));
            assert!(
                close(a, b, tolerance),
                "{column}: {a} is not {b} in {found:?}"
            );
        }
    }
}

#[test]
fn a_weight_scale_and_normalize_are_a_rescaled_activation() {
    let sizes = "k = [15, 300, 'inf']";
    let rf = |more: &str| run(&format!("kind = 'rf', {sizes}, {more}"), "ridge = 0.01");
    let scaled = rf("activation = 'tanh', weight_scale = 1.5");
    assert_same_model(&scaled, &rf("activation = 'tanh(1.5 * x)'"), 1e-8);

    // E relu(ρ)² = ½.
    let both = |more: &str| {
        run(
            &format!("kind = ['rf', 'ntk', 'mlp_ntk'], {sizes}, {more}"),
            "ridge = 0.01",
        )
    };
    let normalized = both("activation = 'relu', normalize = true");
    assert_same_model(
        &normalized,
        &both("activation = 'sqrt(2) * max(x, 0)'"),
        1e-8,
    );
    assert_eq!(normalized[0]["normalize"], "true");
}

#[test]
fn finite_widths_approach_the_limit_at_each_depth() {
    let config = "trials = 4\ndata = { source = 'sphere', d = 12, n = 10 }\nsolver.ridge = 0.01\n\
        model = { kind = ['rf', 'mlp_ntk'], activation = 'erf(x)', depth = [1, 2, 3], \
        weight_scale = 1.2, bias = 0.4, k = [24, 600, 'inf'] }";
    let rows = Scratch::new().run("out", config, &[]);
    let cells = ["rf", "mlp_ntk"].map(|model| ["1", "2", "3"].map(|depth| (model, depth)));
    for (model, depth) in cells.concat() {
        let at = |k: &str| -> Vec<f64> {
            let is_own =
                |row: &&Row| [&*row["model"], &*row["depth"], &*row["k"]] == [model, depth, k];
            rows.iter()
                .filter(is_own)
                .map(|row| number(row, "sensitivity"))
                .collect()
        };
        let gap = |k: &str| -> f64 {
            let pairs = at(k).into_iter().zip(at("inf"));
            pairs
                .map(|(finite, limit)| (finite / limit - 1.0).abs() / 4.0)
                .sum()
        };
        let (narrow, wide) = (gap("24"), gap("600"));
        assert!(
            wide < 2.5 / 600_f64.sqrt() && wide < narrow / 2.0,
            "{model}, depth {depth}: {narrow}, {wide}"
        );
    }
}

#[test]
fn on_a_linear_activation_the_gradient_penalty_is_a_ridge() {
    // S² = d·‖β‖² for f(z) = β·z on the sphere, and the limit's ridge multiplies d·‖β‖² too.
    let penalised = run(
        "kind = 'rf', activation = 'linear', k = [15, 90, 4000]",
        "gradient_penalty = 0.05",
    );
    let ridged = run("kind = 'rf', activation = 'linear', k = 'inf'", "ridge = 1");
    for row in penalised.chunks(1) {
        assert_same_model(row, &ridged, 1e-9);
    }
    let solvers: Vec<&str> = penalised.iter().map(|row| &*row["solver"]).collect();
    assert_eq!(
        solvers,
        ["penalty_cholesky", "penalty_cholesky", "penalty_pcg"]
    );
}

#[test]
fn a_penalty_whose_eigenvalues_run_down_to_rounding_is_warned_of() {
    let scratch = Scratch::new();
    let config = "trials = 1\ndata = { source = 'gaussian', d = 2, n = 30 }\n\
        model = { kind = 'rf', activation = 'tanh', k = 200 }\nsolver.gradient_penalty = 1e-3";
    scratch.write("c.toml", config);
    let run = |more: &[&str]| {
        scratch
            .sharplaw(&[&["run", "c.toml"], more].concat())
            .exits(0)
    };
    run(&["--out", "plain"]).says("digits are lost under the gradient penalty");
    let ridged = run(&["--out", "ridged", "--set", "solver.ridge=1e-6"]);
    assert!(!ridged.stderr.contains("digits are lost"));
}

#[test]
fn digits_that_only_depth_loses_are_warned_of() {
    let scratch = Scratch::new();
    let cases = [
        (
            "kind = 'rf', activation = 'sigmoid(x) - 0.5'",
            "ridge = 1e-3",
            "lost inside φ",
        ),
        (
            "kind = 'mlp', activation = 'sin', weight_scale = 4",
            "epochs = 0",
            "amplifies rounding",
        ),
    ];
    for (index, (model, solver, message)) in cases.into_iter().enumerate() {
        let config = format!("{DATA}model = {{ {model}, k = 40 }}\nsolver = {{ {solver} }}");
        scratch.write("c.toml", config);
        let at = |depth: usize| {
            let (out, set) = (format!("{index}-{depth}"), format!("model.depth={depth}"));
            scratch
                .sharplaw(&["run", "c.toml", "--out", &out, "--set", &set])
                .exits(0)
        };
        assert!(!at(3).stderr.contains("digits are lost"));
        at(30).says(message);
    }
}

#[test]
fn a_key_applies_to_the_cells_that_have_it_and_leaves_the_others_as_they_were() {
    let plain = run(
        "kind = ['rf', 'ntk'], activation = 'tanh', k = 50",
        "ridge = 0",
    );
    assert!(!plain[0].contains_key("depth"));
    let model = "kind = ['rf', 'ntk'], activation = 'tanh', k = 50, depth = [1, 2]";
    let mixed = run(model, "gradient_penalty = [0, 0.1]");
    let keys = |row: &Row| {
        ["model", "depth", "gradient_penalty"]
            .map(|key| &*row[key])
            .join(" ")
    };
    let found: Vec<String> = mixed.iter().map(keys).collect();
    assert_eq!(found, ["rf 1 0", "rf 1 0.1", "rf 2 ", "ntk  "]);
    assert_same_model(&[mixed[0].clone(), mixed[3].clone()], &plain, 1e-12);
}

#[test]
fn a_key_that_no_cell_has_is_refused_with_the_kinds_that_do() {
    let scratch = Scratch::new();
    scratch.write(
        "c.toml",
        format!("{DATA}model = {{ kind = 'rf', activation = 'tanh', k = 9 }}"),
    );
    let cases: [(&[&str], &str); 12] = [
        (
            &["model.kind=ntk", "model.depth=2"],
            "`depth` is only for the kind `rf`, ",
        ),
        (&["model.depth=1.5"], "expected a whole number"),
        (&["model.depth=0"], "must be from 1 to 1,000"),
        (
            &["model.kind=ntk", "solver.gradient_penalty=1"],
            "only for kind = \"rf\"",
        ),
        (
            &["model.depth=2", "solver.gradient_penalty=1"],
            "needs depth = 1",
        ),
        (
            &["model.k=inf", "solver.gradient_penalty=1"],
            "its width is finite",
        ),
        (
            &["solver.method=gd", "solver.gradient_penalty=1"],
            "use method = \"direct\"",
        ),
        (&["solver.penalty_points=5"], "`gradient_penalty` above 0"),
        (
            &["model.kind=mlp_ntk", "solver.method=adam"],
            "only for the kind `rf` or `mlp`",
        ),
        (
            &["solver.method=['direct', 'gd']"],
            "one of \"direct\" and \"gd\"",
        ),
        (&["solver.epochs=3"], "is for training by"),
        (
            &["measure.save=['W2']"],
            "no cell has such an array; use `W`",
        ),
    ];
    for (sets, message) in cases {
        let mut args = vec!["run", "c.toml", "--out", "out"];
        args.extend(sets.iter().flat_map(|set| ["--set", set]));
        scratch.sharplaw(&args).exits(2).says(message);
        assert!(!scratch.path("out").exists());
    }
}

#[test]
fn an_unusable_value_fails_only_the_deep_models_that_meet_it() {
    let scratch = Scratch::new();
    let row = |i: usize| {
        format!(
            "{},{},{}\n",
            if i == 7 { 1e9 } else { i as f64 / 9.0 },
            i % 3,
            i % 2
        )
    };
    scratch.write("train.csv", (0..8).map(row).collect::<String>());
    scratch.write("test.csv", row(3));
    let config = "trials = 1\nsolver.ridge = 0.1\ndata = { source = 'files', train = 'train.csv', test = 'test.csv', \
        label = -1, header = false, shuffle = false, n = [5, 8] }\n\
        model = { kind = ['rf', 'mlp_ntk'], activation = 'x^4', depth = 2, k = 9 }";
    scratch.write("c.toml", config);
    scratch
        .sharplaw(&["run", "c.toml", "--out", "out"])
        .exits(1);
    for row in crate::support::rows(&scratch.path("out/results.csv")) {
        assert_eq!(row["status"] == "ok", row["n"] == "5", "{row:?}");
    }
}

/// The arrays in the one archive of the folder `out`.
fn saved(scratch: &Scratch) -> Vec<String> {
    let mut files = std::fs::read_dir(scratch.path("out/arrays")).unwrap();
    let path = files.next().unwrap().unwrap().path();
    let mut names = sharplaw_data::npz_contents(&path).unwrap().names;
    names.sort();
    names
}

#[test]
fn save_writes_the_arrays_named_and_keeps_those_that_it_wrote_before() {
    let scratch = Scratch::new();
    let config =
        format!("{DATA}model = {{ kind = 'rf', activation = 'tanh', k = 30, bias = 0.1 }}");
    let run = |save: &str| scratch.run("out", &config, &["--set", &format!("measure.save={save}")]);
    let parts = || {
        std::fs::read_dir(scratch.path("out/parts"))
            .unwrap()
            .count()
    };
    run("['theta', 'b1']");
    assert_eq!(saved(&scratch), ["b1", "theta"]);
    run("['Z']");
    assert_eq!(saved(&scratch), ["Z", "b1", "theta"]);
    let before = parts();
    run("'theta'");
    assert_eq!(parts(), before);
    run("true");
    let all = [
        "W",
        "W1",
        "X",
        "Y",
        "Z",
        "alpha",
        "b1",
        "gradients",
        "outputs",
        "test_Y",
        "theta",
    ];
    assert_eq!(saved(&scratch), all);
}
