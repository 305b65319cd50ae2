//! From what a user wrote to a checked activation.

use std::path::{Path, PathBuf};

use sharplaw_activation::{Error, Manifest, Order, Params, Registry, Resolved};

const TANH: &str = "name = 'tanh'\nformula = 'tanh(x)'";
const BLEND: &str = "name = 'blend'\nformula = 'a * cos(x) + t * sin(x)'\n[params]\nt = 0.1\na = 1";

fn standard() -> Registry {
    Registry::new([TANH, BLEND]).unwrap()
}

fn params(values: &[(&str, f64)]) -> Params {
    values
        .iter()
        .map(|&(name, value)| (name.into(), value))
        .collect()
}

fn write(folder: &Path, name: &str, text: &str) -> PathBuf {
    let path = folder.join(name);
    std::fs::write(&path, text).unwrap();
    path
}

/// The activation of a manifest in the file `mine.toml`.
fn load(text: &str) -> Result<Resolved, Error> {
    let folder = tempfile::tempdir().unwrap();
    standard().resolve_file(&write(folder.path(), "mine.toml", text), &Params::new())
}

fn at(resolved: &Resolved, x: f64) -> [f64; 3] {
    Order::ALL.map(|order| {
        let mut y = [0.0];
        resolved.function.eval(order, &[x], &mut y).unwrap();
        y[0]
    })
}

/// The characters above a message's carets.
fn marked(message: &str) -> String {
    let lines: Vec<&str> = message.lines().collect();
    let [.., text, carets] = lines[..] else {
        panic!("no carets in {message}")
    };
    let pairs = text.chars().zip(carets.chars());
    pairs
        .filter(|&(_, caret)| caret == '^')
        .map(|(character, _)| character)
        .collect()
}

#[test]
fn labels_show_what_was_written() {
    for (text, given, label) in [
        ("tanh", &[][..], "tanh"),
        ("blend", &[], "blend"),
        ("blend", &[("t", 0.1), ("a", 2.0)], "blend(a=2,t=0.1)"),
        ("blend", &[("t", -0.0), ("a", 1e-9)], "blend(a=1e-9,t=0)"),
        ("exp( -x^2 )", &[], "exp( -x^2 )"),
        (" -x^2", &[], "(-x^2)"),
        ("+x\n+1", &[], "(+x +1)"),
    ] {
        assert_eq!(
            standard().resolve(text, &params(given)).unwrap().label,
            label
        );
    }
}

#[test]
fn given_parameters_replace_only_their_own_defaults() {
    let blend = standard().resolve("blend", &params(&[("a", 3.0)])).unwrap();
    assert_eq!(at(&blend, 0.0), [3.0, 0.1, -3.0]);
    assert_eq!(blend.params, params(&[("a", 3.0), ("t", 0.1)]));
}

#[test]
fn a_bad_parameter_is_named() {
    for (text, name, value, says) in [
        ("blend", "T", 1.0, "did you mean `t`?"),
        ("blend", "t", f64::NAN, "finite"),
        ("tanh", "t", 1.0, "there are none"),
        ("x^2", "t", 1.0, "give it a manifest"),
    ] {
        let error = standard()
            .resolve(text, &params(&[(name, value)]))
            .unwrap_err();
        assert!(matches!(&error, Error::Parameter { name: at, .. } if at == name));
        assert!(error.to_string().contains(says), "{error}");
    }
}

#[test]
fn a_parameter_in_the_place_of_x_is_not_taken_for_a_constant() {
    let leaky = "name = 'leaky'\nformula = 'max(x, slope * x)'\n[params]\nslope = 0.01";
    let registry = Registry::new([leaky]).unwrap();
    let resolve = |text| registry.resolve(text, &Params::new());
    for text in ["leaky(0.2)", "F.leaky(0.2)", "leaky(0.2)^2"] {
        let message = resolve(text).unwrap_err().to_string();
        assert!(message.contains("has no `x`"), "{message}");
    }
    assert_eq!(at(&resolve("leaky(x, 0.2)").unwrap(), -1.0)[0], -0.2);
    assert_eq!(at(&resolve("exp(0)").unwrap(), -1.0)[0], 1.0);
}

#[test]
fn a_bad_name_or_formula_is_marked() {
    for (text, place, says) in [
        ("tnah", "tnah", "did you mean `tanh`?"),
        ("swish", "swish", "`sharplaw activations`"),
        ("sinh", "sinh", "write `sinh(…)`"),
        ("blend(t=1)", "blend(t=1)", "name = \"blend\""),
        ("x * cso(x)", "cso", "did you mean `cos`?"),
        ("log(x)", "log(x)", "infinite at x = 0:"),
        ("1/(x - 0.3)", "1/(x - 0.3)", "infinite at x = 0.3:"),
        ("sqrt(x)", "sqrt(x)", "undefined at x = -0.01:"),
        ("exp(x^4)", "exp(x^4)", "infinite at x = 5.17:"),
    ] {
        let message = standard()
            .resolve(text, &Params::new())
            .unwrap_err()
            .to_string();
        assert_eq!(marked(&message), place);
        assert!(message.contains(says), "{message}");
    }
}

#[test]
fn a_broken_manifest_is_marked_in_its_file() {
    for (text, place, says) in [
        (
            "name = 'a'\nfromula = 'x'",
            "fromula",
            "did you mean `formula`?",
        ),
        ("name = 'a'\nformula = 2", "2", "expected a string"),
        ("name = 'a'\nformula = 'x' y", "y", ""),
        ("name = 'a'", "'a'", "add a `formula`"),
        (
            "name = '../a'\nformula = 'x'",
            "'../a'",
            "starts with a letter",
        ),
        (
            "name = 'a'\nformula = '''\nx +\n tnah(x)'''",
            "tnah",
            "`tanh`",
        ),
        (
            "name = 'a'\nformula = \"\\u0078 + y\"",
            "\"\\u0078 + y\"",
            "`y`",
        ),
        ("\u{feff}name = 'a'\r\nformula = 'x + y'\r\n", "y", "`y`"),
        ("name = 'a'\nformula = 'x'\nfirst = '1 + t'", "t", "`t`"),
        (
            "name = 'a'\nlibrary = 'a'\nfirst = '1'",
            "'1'",
            "remove `first`",
        ),
        (
            "name = 'a'\nformula = 'x'\n[params]\nx = 1",
            "x",
            "already has a meaning",
        ),
        (
            "name = 'a'\nformula = 'x'\n[params]\nname = 1",
            "name",
            "already has a meaning",
        ),
        (
            "name = 'a'\nformula = 'e * x'\nparams.e = 1",
            "e",
            "already has a meaning",
        ),
        (
            "name = 'a'\nformula = 'x'\nparams = { t = 1 }",
            "t",
            "in no formula",
        ),
        (
            "name = 'a'\nformula = 't * x'\nparams = { t = inf }",
            "t",
            "finite",
        ),
        (
            "name = 'a'\nformula = 'sin(x) / x'",
            "'sin(x) / x'",
            "undefined at x = 0",
        ),
    ] {
        let message = load(text).unwrap_err().to_string();
        assert!(
            message.contains("mine.toml:") && message.contains(says),
            "{message}"
        );
        assert_eq!(marked(&message), place, "{message}");
    }
}

fn with_derivatives(formula: &str, first: &str, second: &str) -> String {
    format!("name = 'a'\nformula = '{formula}'\nfirst = '{first}'\nsecond = '{second}'\n")
}

#[test]
fn right_derivatives_pass_at_any_scale_and_across_kinks() {
    for (formula, first, second) in [
        ("tanh(x)", "1 - tanh(x)^2", "-2 * tanh(x) * (1 - tanh(x)^2)"),
        ("max(x, 0)", "x > 0", "0"),
        ("sign(x - 0.01)", "0", "0"),
        ("1e9 + x^2", "2 * x", "2"),
        ("1e-12 * sin(x)", "1e-12 * cos(x)", "-1e-12 * sin(x)"),
        (
            "sin(500 * x)",
            "500 * cos(500 * x)",
            "-250000 * sin(500 * x)",
        ),
        ("exp(x^2)", "2 * x * exp(x^2)", "(2 + 4 * x^2) * exp(x^2)"),
        (
            "log(1 + exp(x))",
            "1 / (1 + exp(-x))",
            "1 / (2 + 2 * cosh(x))",
        ),
    ] {
        load(&with_derivatives(formula, first, second)).unwrap();
    }
}

#[test]
fn a_wrong_derivative_is_refused_with_its_x_unless_that_is_waived() {
    for (formula, first, second, wrong) in [
        (
            "tanh(x)",
            "1 - tanh(x)^2",
            "-2 * tanh(x) * (1 - tanh(x))",
            2,
        ),
        ("sin(x)", "1.0001 * cos(x)", "-sin(x)", 1),
        ("1e-12 * sin(x)", "2e-12 * cos(x)", "-2e-12 * sin(x)", 1),
        ("1e6 + sin(x)", "1.01 * cos(x)", "-1.01 * sin(x)", 1),
        ("x^2", "2 * min(x, 6)", "2", 1),
        ("x^2", "2 * sqrt(x)^2", "2", 1),
    ] {
        let text = with_derivatives(formula, first, second);
        let message = load(&text).unwrap_err().to_string();
        assert!(message.contains("does not match: at x = "), "{message}");
        assert_eq!(
            marked(&message),
            format!("'{}'", [formula, first, second][wrong])
        );
        load(&format!("{text}verify = false")).unwrap();
    }
}

#[test]
fn a_missing_second_is_the_derivative_of_the_given_first() {
    let surrogate = load("name = 'a'\nformula = 'x'\nfirst = 'x^3'\nverify = false").unwrap();
    assert_eq!(at(&surrogate, 2.0), [2.0, 8.0, 12.0]);
}

#[test]
fn a_fingerprint_goes_by_meaning() {
    let of = |text: &str| load(text).unwrap().fingerprint;
    let base = of("name = 'a'\nformula = 't * x^2'\nparams.t = 2");
    assert_eq!(
        base,
        of("# note\nname = 'b'\ndescription = '!'\nformula = 's*(x**2)'\nparams.s = 2.0")
    );
    assert_eq!(
        base,
        standard()
            .resolve("2 * x^2", &Params::new())
            .unwrap()
            .fingerprint
    );
    for other in [
        "formula = 't * x^2'\nparams.t = 3",
        "formula = 't * x^4'\nparams.t = 2",
        "formula = 't * x^2'\nparams.t = 2\nsecond = '1'\nverify = false",
    ] {
        assert_ne!(base, of(&format!("name = 'a'\n{other}")));
    }
}

#[test]
fn a_written_manifest_brings_its_activation_back() {
    let given = params(&[("t", 0.7)]);
    let original = standard().resolve("blend", &given).unwrap();
    let manifest: Manifest = toml::from_str(&toml::to_string(&original.manifest).unwrap()).unwrap();
    for mut registry in [Registry::default(), standard()] {
        registry
            .add_inline(manifest.clone(), Path::new("run.toml"))
            .unwrap();
        assert_eq!(
            registry.resolve("blend", &given).unwrap().fingerprint,
            original.fingerprint
        );
        assert!(registry.notes().is_empty());
    }
}

#[test]
fn a_users_manifest_shadows_a_standard_one_but_not_another_users() {
    let folder = tempfile::tempdir().unwrap();
    let mine = write(
        folder.path(),
        "mine.toml",
        "name = 'tanh'\nformula = '2 * x'",
    );
    let mut registry = standard();
    registry.add_path(&mine).unwrap();
    registry.add_path(&folder.path().join(".")).unwrap();
    assert_eq!(
        at(&registry.resolve("tanh", &Params::new()).unwrap(), 1.0),
        [2.0, 2.0, 0.0]
    );
    assert_eq!(registry.entries().count(), 2);
    assert!(matches!(&registry.notes()[..], [note] if note.contains("mine.toml shadows")));

    let message = registry
        .add_path(&write(folder.path(), "twin.toml", TANH))
        .unwrap_err()
        .to_string();
    assert!(
        message.contains("mine.toml and ") && message.contains("twin.toml"),
        "{message}"
    );
}

#[test]
fn a_folder_may_hold_files_that_are_no_manifests() {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in [
        ("tanh.toml", TANH),
        ("Cargo.toml", "[package]"),
        ("._tanh.toml", "\0"),
        ("notes.txt", "?"),
        ("experiment.toml", "[model]\nkind = 'rf'"),
    ] {
        write(folder.path(), name, text);
    }
    let mut registry = Registry::default();
    registry.add_path(folder.path()).unwrap();
    assert_eq!(registry.entries().count(), 1);
}
