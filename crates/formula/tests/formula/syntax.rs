//! What a text means, and what is said of one that means nothing.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use sharplaw_formula::{Formula, MAX_DEPTH, MAX_LENGTH, nearest};

use crate::{eval, parse};

#[test]
fn operators_bind_as_in_mathematics() {
    for (text, at_3) in [
        ("-x^2", -9.0),
        ("2^-x", 0.125),
        ("2^3^2", 512.0),
        ("2**x**2", 512.0),
        ("2^-x*4", 0.5),
        ("-2^2 + --x", -1.0),
        ("1 - x - 1", -3.0),
        ("12 / x / 2", 2.0),
        ("1 + 2 * x", 7.0),
        ("(1 + 2) * +x", 9.0),
        ("1.5e1 + .5 + 2. + 25E-2", 17.75),
        ("cos(pi) + log(e)", 0.0),
        ("x + 1 > 2 * 1.5", 1.0),
        ("(x < 3) + 2 * (x <= 3) + 4 * (x > 3) + 8 * (x >= 3)", 10.0),
        ("(x == 3) + 2 * (x != 3) + 4 * (x != 2)", 5.0),
        ("if(x < 0, 1, if(x < 5, 2, 3))", 2.0),
        ("min(x, 2) + max(x,\n\t2)", 5.0),
        ("(-x)^3", -27.0),
    ] {
        let formula = parse(text);
        assert_eq!(formula.value(&[3.0]), at_3, "{text}");
        assert_eq!(eval(&formula.program(0, &[]), &[3.0]), [at_3], "{text}");
    }
}

#[test]
fn variables_are_known_by_position() {
    let formula = Formula::parse("d^1.5 / 10 + k", &["d", "n", "k"]).unwrap();
    assert_eq!(formula.value(&[100.0, 7.0, 2.0]), 102.0);
    assert_eq!(
        [0, 1, 2].map(|index| formula.uses(index)),
        [true, false, true]
    );
}

#[test]
fn an_error_marks_its_place_and_says_what_to_write() {
    for (text, marked, says) in [
        ("1 + tnah(x)", "tnah", "did you mean `tanh`?"),
        ("ln(x)", "ln", "did you mean `log`?"),
        ("2 * X", "X", "did you mean `x`?"),
        ("x * y", "y", "the names here are x, pi, e"),
        ("relu(x)", "relu", "the functions here are exp, "),
        ("2x", "x", "needs its `*`"),
        ("x(1 + x)", "(", "needs its `*`"),
        ("sin x", "sin", "write `sin(…)`"),
        ("0,5 * x", ",", "decimals take a point"),
        ("exp(x", "(", "never closed"),
        ("x)", ")", "closes nothing"),
        ("x + ", "", "ends too soon"),
        (" ", "", "empty"),
        ("x * * 2", "*", "expected a number"),
        ("max(x)", "max", "takes 2 arguments, not 1"),
        ("0 < x <= 1", "<=", "do not chain"),
        ("x²", "²", "write `^2`"),
        ("1.2.3", "1.2.3", "not a number"),
        ("1e999", "1e999", "too large"),
    ] {
        let error = Formula::parse(text, &["x"]).unwrap_err();
        assert_eq!(&text[error.span], marked, "{text}");
        assert!(error.message.contains(says), "{text}: {}", error.message);
    }
}

#[test]
fn only_a_close_name_is_suggested() {
    let known = ["n", "k", "trials", "activation"];
    assert_eq!(nearest("trails", known), Some("trials"));
    assert_eq!(nearest("Activations", known), Some("activation"));
    assert_eq!(nearest("q", known), None);
    assert_eq!(nearest("solver", known), None);
}

#[test]
fn the_limits_are_exactly_those_stated() {
    let refusal = |text: &str| Formula::parse(text, &["x"]).unwrap_err().message;
    for (open, close) in [("(", ")"), ("sin(", ")"), ("-", ""), ("x^", "")] {
        let nested = |depth| format!("{}x{}", open.repeat(depth), close.repeat(depth));
        assert!(parse(&nested(MAX_DEPTH)).value(&[1.0]).is_finite());
        assert!(refusal(&nested(MAX_DEPTH + 1)).contains("limit of 100 levels"));
        assert!(refusal(&nested(100_000)).contains("limit is 10000"));
    }
    let longest = format!("{}x ", "x+".repeat(MAX_LENGTH / 2 - 1));
    assert_eq!(parse(&longest).value(&[1.0]), 5000.0);
    assert!(refusal(&format!("{longest} ")).contains("10001 bytes"));
}

#[test]
fn identity_follows_meaning_and_not_spelling() {
    let identity = |text, t| Formula::parse(text, &["x", "t"]).unwrap().identity(&[t]);
    assert_eq!(
        identity("t*x^2", 0.5),
        identity(" (0.50) * (x ** 2e0)", 9.0)
    );
    assert_ne!(identity("t*x^2", 0.5), identity("t*x^2", 0.25));
    assert_ne!(identity("t*x^2", 0.5), identity("(t*x)^2", 0.5));
}

const PIECES: &[&str] = &[
    "x", "1", "0", "2.5", "e", "1e308", "+", "-", "*", "/", "^", "**", "(", ")", ",", "<", "==",
    " ", ".", "exp(", "log(", "max(", "if(", "np.", "clip(", "min=", "None", ".^", "é", "\0",
];

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 5000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn no_text_makes_the_parser_panic(text in prop_oneof![
        any::<String>(),
        prop::collection::vec(prop::sample::select(PIECES), 0..12).prop_map(|pieces| pieces.concat()),
    ]) {
        match Formula::parse(&text, &["x"]) {
            Ok(formula) => drop(eval(&formula.program(2, &[]), &[-1.0, 0.0, 1e300])),
            Err(error) => prop_assert!(text.get(error.span).is_some()),
        }
    }
}
