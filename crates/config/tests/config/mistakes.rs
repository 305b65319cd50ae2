//! What a user is told about a config that is wrong.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::{BASE, Cells, parse, registry};

/// A snapshot without the expression, which here is as long as the snapshot.
macro_rules! assert_wording {
    ($messages:expr) => {
        insta::with_settings!({ omit_expression => true }, { insta::assert_snapshot!($messages) })
    };
}

/// The messages for `BASE` with each of these replacements made in it.
fn edited(edits: &[(&str, &str)]) -> String {
    let message = |(old, new): &(&str, &str)| {
        assert!(BASE.contains(old), "{old}");
        parse(&BASE.replace(old, new), &[])
            .expect_err(new)
            .to_string()
    };
    edits.iter().map(message).collect::<Vec<_>>().join("\n\n")
}

/// The messages for `BASE` with each of these lists of overrides.
fn overridden(cases: &[&[&str]]) -> String {
    let message = |set: &&[&str]| parse(BASE, set).expect_err(&set.join(" ")).to_string();
    cases.iter().map(message).collect::<Vec<_>>().join("\n\n")
}

#[test]
fn a_misspelt_name_gets_the_nearest() {
    assert_wording!(edited(&[
        ("[data]", "trails = 3\n[data]"),
        ("[model]", "[modle]"),
        ("activation", "activaton"),
        ("k = 50", "k = 50\nridge = 0.1"),
        ("k = 50", "k = 50\ntrials = 3"),
        ("n = 20", "n = 20\ncolour = 1"),
        ("gaussian", "gausian"),
        ("\"rf\"", "[\"rf\", \"nkt\"]"),
        ("tanh", "tahn"),
        ("\"tanh\"", "{ name = \"blend\", tt = 1 }"),
        ("n = 20", "n = 20\nteacher = \"lineer\""),
        ("k = 50", "k = { from = 1, to = 9, setp = 2 }"),
        ("k = 50", "k = 50\n[measure]\nextra = [\"spectra\"]"),
        (
            "k = 50",
            "k = 50\n[[plot]]\ny = [\"test_mse\", \"sensitivty\"]"
        ),
    ]));
}

#[test]
fn the_caret_reaches_inside_a_formula() {
    assert_wording!(edited(&[
        ("\"tanh\"", "[\"tanh\", \"x * sgimoid(x)\"]"),
        ("\"tanh\"", "'cos(x'"),
        ("\"tanh\"", "\"log(x)\""),
        ("n = 20", "n = \"2 * k\""),
        ("k = 50", "k = \"4 * n +\""),
        ("n = 20", "n = 20\nteacher = \"sign(y)\""),
    ]));
}

#[test]
fn a_wrong_value_is_told_what_would_do() {
    assert_wording!(edited(&[
        ("d = 100", "d = = 100"),
        ("d = 100\n", ""),
        (
            "[model]\nkind = \"rf\"\nactivation = \"tanh\"\nk = 50\n",
            ""
        ),
        ("[data]", "trials = 0\n[data]"),
        ("[data]", "seed = -1\n[data]"),
        ("[data]", "seed = 99999999999999999999\n[data]"),
        ("[data]", "title = 2023-02-03\n[data]"),
        ("d = 100", "d = \"100\""),
        ("n = 20", "n = []"),
        ("n = 20", "n = [20, -3]"),
        ("n = 20", "n = nan"),
        ("n = 20", "n = \"sqrt(10 - d)\""),
        ("k = 50", "k = \"n - d\""),
        ("k = 50", "k = { from = 50, to = 10, step = 5 }"),
        ("k = 50", "k = { from = 10, to = 50, step = 0 }"),
        ("k = 50", "k = { from = 10, to = 50 }"),
        ("k = 50", "k = { from = 10, to = 50, step = 5, points = 3 }"),
        (
            "k = 50",
            "k = 50\n[solver]\nridge = { from = 0, to = 1, points = 3 }"
        ),
        ("k = 50", "k = 50\n[solver]\nridge = -1"),
        ("\"tanh\"", "{ t = 1 }"),
    ]));
}

#[test]
fn what_makes_no_sense_is_refused_with_the_reason() {
    assert_wording!(overridden(&[
        &["model.kind=network", "model.k=[5, 'inf']"],
        &["model.kind=network", "solver.ridge=0.1"],
        &["model.kind=network", "measure.extra=['attack', 'spectrum']"],
        &["model.k=inf", "model.weights=w.npy"],
        &["data.d=[5, 6]", "model.weights=w.npy"],
        &["measure.delta=0.1"],
        &["model.output_scale=2"],
        &["solver.max_steps=5"],
        &["data.source=mnist"],
        &["data.source=sphere", "data.covariance.power_law=1"],
        &["data.shuffle=false"],
        &["data={ source = 'mnist', n = 5, classes = [3, 3] }"],
        &["data={ source = 'mnist', n = 5, classes = [3, 10] }"],
        &["data={ source = 'files', n = 5 }"],
        &["data={ source = 'files', n = 5, train_x = 'x.npy' }"],
        &["data={ source = 'files', n = 5, train = 'a.csv', delimiter = 'ab' }"],
        &["data={ source = 'files', n = 5, train = 'a.csv', test_x = 'z.npy' }"],
        &["plot.y=lambda_min"],
        &["plot.by=sensitivity"],
    ]));
}

#[test]
fn a_mistake_in_an_override_points_into_it() {
    assert_wording!(overridden(&[
        &["trials"],
        &["trials="],
        &["trials=ten"],
        &["modl.k=3"],
        &["model..k=3"],
        &["model.k.from=3"],
        &["model.kind=[rf,ntk]"],
        &["model.k=4*m"],
        &["model.activation=['tanh', 'exp(y)']"],
    ]));
}

#[test]
fn a_vast_sweep_is_refused_without_being_listed() {
    let thousand = |key: &str| format!("{key}={{ from = 1, to = 1000, step = 1 }}");
    assert_wording!(overridden(&[
        &[
            &thousand("data.d"),
            &thousand("data.n"),
            &thousand("model.k")
        ],
        &["model.k={ from = 1, to = 1e9, step = 1 }"],
        &["solver.ridge={ from = 0, to = 1, step = 1e-300 }"],
        &["model.activation={ name = 'blend', t = { from = 1, to = 2, points = 1e9 } }"],
        &[&thousand("model.k"), "trials=100000"],
        &["model.k=1e12"],
    ]));
}

#[test]
fn a_file_that_is_too_long_or_too_deep_or_not_text_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("study.toml");
    let deep = |open: &str| open.repeat(100_000);
    for (bytes, cause) in [
        (vec![b' '; 2 << 20], "limit of 1 MiB"),
        (vec![0xff, 0xfe, b'a', 0], "UTF-8"),
        (format!("a = {}", deep("[")).into(), "not valid TOML"),
        (BASE.replace("tanh", &deep("(")).into(), "limit"),
        (b"format = 3".to_vec(), "a newer sharplaw"),
    ] {
        std::fs::write(&path, bytes).unwrap();
        let error = sharplaw_config::load(&path, &[], registry())
            .unwrap_err()
            .to_string();
        assert!(
            error.contains(cause) && error.contains("study.toml"),
            "{error}"
        );
        assert!(error.len() < 2000, "{} bytes", error.len());
    }
    let error = parse(BASE, &[&format!("{}a=1", deep("a."))]).unwrap_err();
    assert!(error.to_string().contains("no key lies this deep"));
}

const VALUES: &str = r#"(0|-1|1e308|inf|nan|true|'φ'|"φ \+"|'n/0'|'d'|\[\]|\{\}|\[\[1\]\]|\{from=(0|1e-320|'d'),to=(1|-1e308|'1/0'),(step|points)=(0|2|'d')\}|\PC{0,6})"#;
const KEYS: &str = r"(seed|trials|plugins|plot|plot\.(x|log)|data|data\.(d|n|source|teacher|classes|covariance)|model\.(k|kind|activation|weights)|solver\.ridge|measure\.extra|\PC{0,4})";

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 400, failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_override_gives_cells_or_a_caret(key in KEYS, value in VALUES) {
        match parse(BASE, &[&format!("{key}={value}")]) {
            Ok(experiment) => prop_assert!(!experiment.cells_at(experiment.data[0].dimensions[0]).unwrap().is_empty()),
            Err(error) => prop_assert!(error.to_string().contains('^'), "{error}"),
        }
    }

    #[test]
    fn any_slip_of_the_hand_gives_an_experiment_or_names_the_file(at in 0..BASE.len(), cut in 0..3usize, text in "[\\PC\n\r\t]{0,3}") {
        let text = format!("{}{text}{}", &BASE[..at], &BASE[(at + cut).min(BASE.len())..]);
        if let Err(error) = parse(&text, &[]) {
            prop_assert!(error.to_string().contains("study.toml"), "{error}");
        }
    }
}
