//! Derivatives against finite differences, and their size.

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use sharplaw_formula::{MAX_DEPTH, MAX_LENGTH};

use crate::{eval, parse};

/// Every function, with `@` for an argument that it keeps inside the function's domain.
const UNARY: &[&str] = &[
    "exp(@)",
    "expm1(@)",
    "log(1 + (@)^2)",
    "log1p((@)^2)",
    "sqrt(1 + (@)^2)",
    "abs(@)",
    "sign(@)",
    "sin(@)",
    "cos(@)",
    "tan(sin(@))",
    "atan(@)",
    "sinh(@)",
    "cosh(@)",
    "tanh(@)",
    "asinh(@)",
    "acosh(2 + sin(@))",
    "atanh(sin(@) / 1.1)",
    "erf(@)",
    "sigmoid(@)",
    "softplus(@)",
    "-(@)",
    "(@)^3",
    "(2 + cos(@))^-2",
    "(2 + sin(@))^1.5",
    "2^(@)",
    "(@) / 3",
    "1 - 2 * (@)",
    "(@) - 1",
    "max(@, 0)^2.5",
];
const BINARY: &[&str] = &[
    "(@) + (#)",
    "(@) - (#)",
    "(@) * (#)",
    "(@) / (2 + sin(#))",
    "(2 + cos(@))^(#)",
    "max(@, #)",
    "min(@, #)",
    "if(x > 0.3, @, #)",
    "((@) < 0.1) * (#)",
];

fn formulas() -> impl Strategy<Value = String> {
    let leaves = select(&["x", "x", "x", "0.7", "0", "1", "-1.3"][..]).prop_map(String::from);
    leaves.prop_recursive(5, 24, 2, |inner| {
        let forms = prop_oneof![select(UNARY), select(BINARY)];
        (forms, inner.clone(), inner)
            .prop_map(|(form, a, b)| form.replace('@', &a).replace('#', &b))
    })
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 3000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn derivatives_of_random_formulas_match_finite_differences(text in formulas(), x in -1.5..1.5) {
        let formula = parse(&text);
        let programs = [0, 1, 2].map(|order| formula.program(order, &[]));
        let [value, first, second] = programs.each_ref().map(|program| eval(program, &[x])[0]);
        // Towers of exponentials are beyond finite differences.
        prop_assume!(![value, first, second].iter().any(|y| y.abs() > 1e4));

        let scale = 1.0 + value.abs() + first.abs();
        prop_assert!((value - formula.value(&[x])).abs() <= 1e-11 * scale);
        for (below, exact) in [(&programs[0], first), (&programs[1], second)] {
            // The shorter steps get past a kink that happens to be near.
            let errors = [1e-4, 1e-5, 1e-6, 1e-7].map(|step| {
                let ends = eval(below, &[x - step, x + step]);
                ((ends[1] - ends[0]) / (2.0 * step) - exact).abs()
            });
            prop_assert!(errors.iter().any(|&error| error <= 1e-7 * (scale + exact.abs())), "{errors:?}");
        }
    }
}

#[test]
fn derivatives_grow_linearly_up_to_the_limits() {
    let nested =
        |open: &str, close: &str| format!("{}x{}", open.repeat(MAX_DEPTH), close.repeat(MAX_DEPTH));
    let chained = |link: &str| format!("x{}", link.repeat((MAX_LENGTH - 1) / link.len()));
    for text in [
        nested("tanh(x*", ")"),
        nested("x^", ""),
        nested("max(1-x,x*", ")"),
        nested("x/(1+", ")"),
        chained("*x"),
        chained("/x"),
        chained("*max(x,0)"),
    ] {
        let formula = parse(&text);
        let second = formula.program(2, &[]);
        assert!(
            second.size() <= 25 * formula.program(0, &[]).size(),
            "{}",
            &text[..20]
        );
        assert!(eval(&second, &[1.0])[0].is_finite(), "{}", &text[..20]);
    }
    let power = parse(&chained("*x")).program(2, &[]);
    assert_eq!(eval(&power, &[1.0]), [5000.0 * 4999.0]);
}
