//! `sharplaw activations`, `sharplaw new activation`, and manifests in a run.

use crate::support::{Finished, Row, Scratch, close, number};

/// A small sweep of both models, which between them need φ, φ′ and φ″.
pub fn sweep(plugins: &[&str], activation: &str, precision: &str) -> String {
    format!(
        "trials = 1\nplugins = {plugins:?}\n\
         [data]\nsource = 'gaussian'\nd = 12\nn = 10\ntest_points = 3\n\
         [model]\nkind = ['rf', 'ntk']\nk = 40\nactivation = {activation}\n\
         [solver]\nprecision = '{precision}'\n"
    )
}

/// Holds the results of two activations together, for both models.
#[track_caller]
pub fn assert_twins(rows: &[Row], labels: [&str; 2], tolerance: f64) {
    for model in ["rf", "ntk"] {
        let [a, b] = labels.map(|label| {
            let found = rows
                .iter()
                .find(|row| row["model"] == model && row["activation"] == label);
            found.unwrap_or_else(|| panic!("no {model} row of {label} in {rows:?}"))
        });
        for column in [
            "sensitivity",
            "tangent_sensitivity",
            "test_mse",
            "output_rms",
        ] {
            assert!(
                close(number(a, column), number(b, column), tolerance),
                "{column}: {a:?} {b:?}"
            );
        }
    }
}

#[test]
fn the_list_says_where_each_activation_comes_from() {
    let scratch = Scratch::new();
    scratch.write(
        "mine/a.toml",
        "name = 'relu'\nformula = 'max(x, floor)'\nparams.floor = -1",
    );
    scratch.write("b.toml", "name = 'wave'\nformula = 'sin(2 * x)'");
    let listed = Finished::of(
        scratch
            .command(&["activations", "b.toml"])
            .env("SHARPLAW_PLUGINS", "mine"),
    )
    .exits(0)
    .says("`relu` from mine/a.toml shadows the standard");
    let lines: Vec<String> = listed
        .stdout
        .lines()
        .map(|line| line.split_whitespace().collect::<Vec<_>>().join(" "))
        .collect();
    for start in [
        "blend built in t=0.1 cos(x) + t * sin(x)",
        "relu mine/a.toml floor=-1",
        "wave b.toml",
    ] {
        assert!(
            lines.iter().any(|line| line.starts_with(start)),
            "no {start} in {lines:#?}"
        );
    }
    assert!(!lines.iter().any(|line| line.starts_with("relu built in")));
}

#[test]
fn a_missing_path_in_the_environment_names_the_variable() {
    Finished::of(
        Scratch::new()
            .command(&["activations"])
            .env("SHARPLAW_PLUGINS", "gone"),
    )
    .exits(2)
    .says("gone: ")
    .says("check SHARPLAW_PLUGINS");
}

#[test]
fn the_formula_starter_runs_and_sweeps_as_generated() {
    let scratch = Scratch::new();
    scratch
        .sharplaw(&["new", "activation", "my-ripple"])
        .exits(0);
    let activations =
        "[{ name = 'my-ripple', a = [0.5, 2] }, 'x + sin(0.5 * x)', 'x + sin(2 * x)']";
    let rows = scratch.run("out", &sweep(&["my-ripple.toml"], activations, "f64"), &[]);
    assert_twins(&rows, ["my-ripple(a=0.5)", "x + sin(0.5 * x)"], 1e-10);
    assert_twins(&rows, ["my-ripple(a=2)", "x + sin(2 * x)"], 1e-10);
}

#[test]
fn a_starter_overwrites_nothing_and_stays_in_the_folder() {
    let scratch = Scratch::new();
    scratch.write("kept.toml", "mine");
    scratch.write("kept/kept.c", "mine");
    for lang in ["formula", "rust", "c"] {
        let new = |name| {
            scratch
                .sharplaw(&["new", "activation", name, "--lang", lang])
                .exits(2)
        };
        new("kept").says("already exists");
        for name in ["kept/../out", "$(out)", "2x", ""] {
            new(name).says("starts with a letter");
        }
    }
    assert_eq!(
        [scratch.read("kept.toml"), scratch.read("kept/kept.c")],
        ["mine", "mine"]
    );
    assert_eq!(scratch.path("").read_dir().unwrap().count(), 2);
}

#[test]
fn a_bad_manifest_stops_a_run_before_it_starts() {
    for (manifests, says) in [
        (
            &["name = 'a'\nformula = 'tnah(x)'"][..],
            &["0.toml:2:12", "`tanh`"][..],
        ),
        (
            &["name = 'a'\nformula = 'x^2'\nfirst = 'x'"],
            &["0.toml:3:9", "at x = "],
        ),
        (
            &["name = 'a'\nformula = '1 / x'"],
            &["0.toml:2:11", "infinite at x = 0"],
        ),
        (
            &["name = 'a'\nformula = 'x'"; 2],
            &["0.toml and ", "1.toml"],
        ),
    ] {
        let scratch = Scratch::new();
        for (index, text) in manifests.iter().enumerate() {
            scratch.write(&format!("mine/{index}.toml"), text);
        }
        scratch.write("config.toml", sweep(&["mine"], "'a'", "f64"));
        let refused = scratch
            .sharplaw(&["run", "config.toml", "--out", "out"])
            .exits(2);
        says.iter()
            .fold(refused, |refused, text| refused.says(text));
        assert!(!scratch.path("out").exists());
    }
}

#[test]
fn a_key_is_not_sent_to_a_table_where_it_means_something_else() {
    let scratch = crate::sweeps::scratch();
    let refusal = |set| {
        scratch
            .sharplaw(&["run", "sweep.toml", "--set", set])
            .exits(2)
    };
    for set in [
        "solver.depth=3",
        "model.scale=2",
        "data.x=x.npy",
        "data.kind=mnist",
    ] {
        let refused = refusal(set).says("has no key");
        assert!(!refused.stderr.contains("belongs"), "{}", refused.stderr);
    }
    refusal("model.ridge=1").says("it belongs under [solver]");
}

#[test]
fn another_activation_or_dataset_is_not_taken_for_a_misspelling() {
    let scratch = crate::sweeps::scratch();
    let refusal = |set: String| {
        scratch
            .sharplaw(&["run", "sweep.toml", "--set", &set])
            .exits(2)
    };
    let activations = [
        "celu",
        "prelu",
        "rrelu",
        "glu",
        "geglu",
        "smish",
        "serf",
        "erfc",
        "coth",
        "cot",
        "logit",
        "softmin",
        "softmax",
        "quadratic",
        "quintic",
        "hermite7",
        "bilinear",
        "arccot",
    ];
    let names = activations.map(|name| format!("model.activation={name}"));
    let calls = activations.map(|name| format!("model.activation=2*{name}(x)"));
    let sources =
        ["cifar100", "kmnist", "emnist", "mnist1d"].map(|name| format!("data.source={name}"));
    for set in names.into_iter().chain(calls).chain(sources) {
        let said = refusal(set).stderr;
        assert!(!said.contains("did you mean"), "{said}");
    }
    let fetched = scratch.sharplaw(&["data", "fetch", "cifar100"]).exits(2);
    assert!(!fetched.stderr.contains("similar"), "{}", fetched.stderr);

    for (typed, meant) in [
        ("tahn", "tanh"),
        ("tnh", "tanh"),
        ("ReLU", "relu"),
        ("sigmod", "sigmoid"),
        ("LeakyReLU", "leaky_relu"),
    ] {
        refusal(format!("model.activation={typed}")).says(&format!("did you mean `{meant}`?"));
    }
    refusal("data.source=cifar-10".into()).says("did you mean `cifar10`?");
    scratch
        .sharplaw(&["data", "fetch", "mnsit"])
        .says("similar");
}

#[test]
fn a_filled_gap_gives_the_sensitivity_of_its_series() {
    let scratch = Scratch::new();
    for file in ["a.npz", "w.npy"] {
        let source = crate::support::checkout("tests/cli/sinc_gap").join(file);
        std::fs::copy(source, scratch.path(file)).unwrap();
    }
    // Some of the test points' preactivations are 0, and some 1e-9.
    let config = r#"
trials = 1

[data]
source = "files"
train_x = "a.npz:X"
train_y = "a.npz:y"
test_x = "a.npz:Z"
test_y = "a.npz:t"
shuffle = false
n = 12

[model]
kind = "ntk"
activation = [
    "if(x == 0, 1, sin(x) / x)",
    "if(abs(x) < 0.01, 1 - x^2/6 + x^4/120 - x^6/5040, sin(x) / x)",
]
k = 24
weights = "w.npy"
"#;
    let rows = scratch.run("gap", config, &[]);
    let [filled, series] = [0, 1].map(|row| number(&rows[row], "sensitivity"));
    assert!(
        close(filled, series, 1e-5) && (filled - 2.358).abs() < 1e-3,
        "{filled} {series}"
    );
}
