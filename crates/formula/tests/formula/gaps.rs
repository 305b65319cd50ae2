//! Removable gaps, against integrals that have none.

use std::f64::consts::PI;

use crate::{eval, eval_f32, parse};

/// ∫₀¹ by Romberg's method.
fn integral(f: impl Fn(f64) -> f64) -> f64 {
    let mut row: Vec<f64> = Vec::new();
    for level in 0..9 {
        let steps = 1 << level;
        let at = |i: i32| f(f64::from(i) / f64::from(steps));
        let inner: f64 = (1..steps).map(at).sum();
        let mut next = vec![(inner + (f(0.0) + f(1.0)) / 2.0) / f64::from(steps)];
        for (j, coarse) in row.iter().enumerate() {
            next.push(next[j] + (next[j] - coarse) / (4_f64.powi(j as i32 + 1) - 1.0));
        }
        row = next;
    }
    row[row.len() - 1]
}

/// A function and its first two derivatives.
type Jet = [f64; 3];

/// ∫₀¹ w(s)·g(su) ds, as a function of u.
fn average(u: f64, weight: fn(f64) -> f64, g: fn(f64) -> Jet) -> Jet {
    [0, 1, 2].map(|order| integral(|s| weight(s) * s.powi(order as i32) * g(s * u)[order]))
}

fn cos(x: f64) -> Jet {
    [x.cos(), -x.sin(), -x.cos()]
}

fn sinc(u: f64) -> Jet {
    average(u, |_| 1.0, cos)
}

fn exprel(u: f64) -> Jet {
    average(u, |_| 1.0, |x| [x.exp(); 3])
}

fn scaled([f, first, second]: Jet, rate: f64) -> Jet {
    [f, rate * first, rate * rate * second]
}

fn reciprocal([f, first, second]: Jet) -> Jet {
    [
        1.0 / f,
        -first / (f * f),
        (2.0 * first * first - f * second) / f.powi(3),
    ]
}

/// Holds every order to `exact`, a function of x − center, at the gap and at all distances from it.
#[track_caller]
fn assert_exact(text: &str, center: f64, exact: impl Fn(f64) -> Jet) {
    let programs = [0, 1, 2].map(|order| parse(text).program(order, &[]));
    let near = [
        0.0, 1e-300, 1e-30, 1e-15, 1e-12, 1e-9, 1e-7, 1e-5, 1e-4, 1e-3, 1e-2,
    ];
    let distances = near.into_iter().chain((1..30).map(|i| f64::from(i) / 21.0));
    for x in distances.flat_map(|distance| [center - distance, center + distance]) {
        for (order, program) in programs.iter().enumerate() {
            for (got, tolerance) in [
                (eval(program, &[x])[0], 1e-12),
                (eval_f32(program, &[x])[0], 1e-5),
            ] {
                let exact = exact(x - center)[order];
                assert!(
                    (got - exact).abs() <= tolerance * exact.abs().max(1.0),
                    "order {order} of {text} at {x:e} is {got}, not {exact}"
                );
            }
        }
    }
}

#[test]
fn a_gap_is_right_however_it_is_filled() {
    for text in [
        "if(x == 0, 1, sin(x) / x)",
        "if(x != 0, sin(x) / x, 1)",
        "if(x, sin(x) * x^-1, 1)",
        "if(abs(x) < 1e-8, 1, sin(x) / x)",
        "if(x^2 > 1e-14, (1 / x) * sin(x), 1)",
        "if(abs(x) < 0.001, 1 - x^2/6 + x^4/120, sin(x) / x)",
        "if(x == 0, 1, sin(abs(x)) / sqrt(x^2))",
        "np.where(x == 0, 1, np.sin(x) / np.where(x == 0, 1, x))",
        "(x == 0) + sin(x) / (x + (x == 0))",
        "np.sinc(x / pi)",
    ] {
        assert_exact(text, 0.0, sinc);
    }
}

#[test]
fn other_quotients_are_right() {
    assert_exact("if(x == 0, 1, (exp(x) - 1) / x)", 0.0, exprel);
    assert_exact("if(x == 0, 1, expm1(x) / x)", 0.0, exprel);
    assert_exact("if(x == 0, 1, x / (1 - exp(-x)))", 0.0, |u| {
        reciprocal(scaled(exprel(-u), -1.0))
    });
    assert_exact("if(x == 0, 0.5, (1 - cos(x)) / x^2)", 0.0, |u| {
        average(u, |s| 1.0 - s, cos)
    });
    assert_exact("if(x == 0, 1/6, 1/x^2 - sin(x)/x^3)", 0.0, |u| {
        average(u, |s| (1.0 - s).powi(2) / 2.0, cos)
    });
    assert_exact("np.sinc(x)", 0.0, |u| scaled(sinc(PI * u), PI));
    let sech2 = |x: f64| {
        let (t, s) = (x.tanh(), x.cosh().powi(-2));
        [s, -2.0 * t * s, 4.0 * t * t * s - 2.0 * s * s]
    };
    assert_exact("if(x == 0, 1, tanh(x) / x)", 0.0, |u| {
        average(u, |_| 1.0, sech2)
    });
    let sigmoid = |x: f64| {
        let s = 1.0 / (1.0 + (-x).exp());
        [s, s * (1.0 - s), s * (1.0 - s) * (1.0 - 2.0 * s)]
    };
    assert_exact("if(x == 0, 0.5, (softplus(x) - log(2)) / x)", 0.0, |u| {
        average(u, |_| 1.0, sigmoid)
    });
}

#[test]
fn a_gap_may_lie_anywhere() {
    assert_exact("if(x == 1, 1, sin(x - 1) / (x - 1))", 1.0, sinc);
    assert_exact(
        "if(x == -0.3, 1, (exp(x + 0.3) - 1) / (x + 0.3))",
        -0.3,
        exprel,
    );
    assert_exact("if(x == pi, 1, sin(x) / (pi - x))", PI, sinc);
    assert_exact(
        "if(abs(x - 0.7) < 1e-9, 0.5, (1 - cos(x - 0.7)) / (x - 0.7)^2)",
        0.7,
        |u| average(u, |s| 1.0 - s, cos),
    );
    assert_exact("np.sinc((2 * x - 25) / pi / 2)", 12.5, sinc);
    let two = "np.sinc(x / pi) + np.sinc((x - 0.5) / pi)";
    assert_exact(two, 0.5, |u| {
        [0, 1, 2].map(|order| sinc(u)[order] + sinc(u + 0.5)[order])
    });
}

#[test]
fn every_function_has_its_series() {
    // (f(c + x) − f(c))/x is f′(c) + f″(c)·x/2 + …, and far enough out it is accurate as written.
    for name in "exp expm1 log log1p sqrt sin cos tan atan sinh cosh tanh asinh atanh erf sigmoid softplus acosh".split(' ') {
        let c = if name == "acosh" { 2.0 } else { 0.5 };
        let f = parse(&format!("{name}(x)"));
        let quotient = parse(&format!("({name}({c} + x) - {name}({c})) / x"));
        let [first, second] = [1, 2].map(|order| eval(&f.program(order, &[]), &[c])[0]);
        let got = eval(&quotient.program(0, &[]), &[1e-14, 0.1]);
        assert!((got[0] - first).abs() < 1e-13, "{name}");
        assert!((got[1] - quotient.value(&[0.1])).abs() < 1e-13, "{name}");
        assert!((eval(&quotient.program(1, &[]), &[0.0])[0] - second / 2.0).abs() < 1e-13, "{name}");
    }
}

#[test]
fn kinks_branches_and_poles_beside_a_gap_stay_as_written() {
    for text in [
        "if(x == 0, 1, min(sin(x), 0.1) / x)",
        "if(x == 0, 0.2, abs(x - 0.2) * sin(x) / x)",
        "if(x == 0, 0.2, sqrt((x - 0.2)^2) * sin(x) / x)",
        "if(x > 0, sin(x) / x, 1 + x)",
        "if(abs(x) < 0.1, 7, sin(x) / x)",
        "if(x == 0, 0, sin(x) / x)",
        "if(x == 0, 0, sin(x) / x^2)",
        "if(x == 0, 0, x / abs(x))",
        "if(x == 0, 1, sin(40 * x) / (40 * x))",
    ] {
        let formula = parse(text);
        let x: Vec<f64> = (-300..300).map(|i| f64::from(i) / 256.0).collect();
        for (got, &x) in eval(&formula.program(0, &[]), &x).into_iter().zip(&x) {
            let written = formula.value(&[x]);
            assert!(
                (got - written).abs() <= 1e-13 * written.abs().max(1.0),
                "{text} at {x}"
            );
        }
    }
    assert!(eval(&parse("sin(x) / x").program(0, &[]), &[0.0])[0].is_nan());
}

#[test]
fn one_side_of_a_gap_is_right_on_its_own() {
    let second = |text: &str, x| eval(&parse(text).program(2, &[]), &[x])[0];
    assert!((second("if(x > 0, sin(x) / x, 1)", 1e-9) + 1.0 / 3.0).abs() < 1e-14);
    assert_eq!(second("if(x > 0, sin(x) / x, 1)", -1e-9), 0.0);
    // 1 − x/6 + x²/120 − …
    assert!((second("if(x > 0, sin(sqrt(x)) / sqrt(x), 1)", 1e-15) - 1.0 / 60.0).abs() < 1e-14);
}

#[test]
fn a_filler_may_be_rounded_and_a_guard_that_smooths_a_kink_is_kept() {
    let second = |text: &str, x| eval(&parse(text).program(2, &[]), &[x])[0];
    let limit = 2_f64.ln().powi(3) / 3.0;
    assert!((second("if(x == 0, 0.693, (2^x - 1) / x)", 0.0) - limit).abs() < 1e-14);
    assert_eq!(
        second("x^2 / if(abs(x) < 1/1024, 1/1024, abs(x))", 1e-4),
        2048.0
    );
}
