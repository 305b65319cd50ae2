//! Far tails and kinks, in the spellings that people use.

use std::f64::consts::LN_2;

use sharplaw_formula::simd::InstructionSet;

use crate::{eval, eval_f32, parse};

/// Holds φ, φ′ and φ″ at `x` to `expected`, in both precisions and on every instruction set.
#[track_caller]
fn assert_orders(text: &str, x: f64, expected: [f64; 3]) {
    for (order, expected) in expected.into_iter().enumerate() {
        for (name, instructions) in InstructionSet::available() {
            let program = parse(text).program(order, &[]).on(instructions);
            for (got, tolerance) in [
                (eval(&program, &[x])[0], 1e-12),
                (eval_f32(&program, &[x])[0], 1e-5),
            ] {
                assert!(
                    (got - expected).abs() <= tolerance * expected.abs().max(1.0),
                    "order {order} of {text} at {x} on {name} is {got}, not {expected}"
                );
            }
        }
    }
}

#[test]
fn naive_spellings_are_right_in_both_tails() {
    // Each tail is a line, given by its slope and intercept.
    let (zero, one, minus_one, identity) = ([0.0, 0.0], [0.0, 1.0], [0.0, -1.0], [1.0, 0.0]);
    for (text, left, right) in [
        ("softplus(x)", zero, identity),
        ("log(1 + exp(x))", zero, identity),
        ("log1p(e^x)", zero, identity),
        ("log(1 + exp(5 * x)) / 5", zero, identity),
        ("sigmoid(x)", zero, one),
        ("1 / (1 + exp(-x))", zero, one),
        ("(1 + exp(-x))^-1", zero, one),
        ("exp(x) / (1 + exp(x))", zero, one),
        ("exp(x) / sqrt(1 + exp(2 * x))", zero, one),
        ("exp(x) * (1 + exp(2 * x))^-0.5", zero, one),
        ("x / (1 + exp(-x))", zero, identity),
        ("x * tanh(log(1 + exp(x)))", zero, identity),
        ("log(sigmoid(x))", identity, zero),
        ("log(1 / (1 + exp(-x)))", identity, zero),
        ("if(x > 0, x, exp(x) - 1)", minus_one, identity),
        ("max(0, x) + min(0, exp(x) - 1)", minus_one, identity),
        ("(x > 0) * x + (x <= 0) * (exp(x) - 1)", minus_one, identity),
        ("(exp(x) - exp(-x)) / (exp(x) + exp(-x))", minus_one, one),
        ("sinh(x) / cosh(x)", minus_one, one),
        ("log(cosh(x))", [-1.0, -LN_2], [1.0, -LN_2]),
        ("1 / cosh(x)", zero, zero),
        ("exp(-exp(-x))", zero, one),
        ("x * exp(-x^2)", zero, zero),
    ] {
        // These straddle the overflow of exp in each precision.
        for size in [50.0, 88.0, 95.0, 103.0, 400.0, 709.0, 740.0, 1000.0] {
            for (x, [slope, intercept]) in [(-size, left), (size, right)] {
                assert_orders(text, x, [slope * x + intercept, slope, 0.0]);
            }
        }
    }
}

#[test]
fn kinks_and_flat_stretches_have_finite_derivatives() {
    for (text, x, expected) in [
        ("x^2", 0.0, [0.0, 0.0, 2.0]),
        ("x^2", -3.0, [9.0, -6.0, 2.0]),
        ("x^21", -1.0, [-1.0, 21.0, -420.0]),
        ("abs(x)", 0.0, [0.0; 3]),
        ("abs(x)", -2.0, [2.0, -1.0, 0.0]),
        ("abs(x)^2.5", 0.0, [0.0; 3]),
        ("abs(x)^2", 0.0, [0.0, 0.0, 2.0]),
        ("sqrt(x^4)", 0.0, [0.0, 0.0, 2.0]),
        ("max(x, 0) + log1p(exp(-abs(x)))", 0.0, [LN_2, 0.5, 0.25]),
        ("max(x, 0)", 0.0, [0.0; 3]),
        ("max(0, x)", 0.0, [0.0; 3]),
        ("max(x, 0)^2", 0.0, [0.0; 3]),
        ("max(x, 0)^2", -1.0, [0.0; 3]),
        ("max(x, 0)^1.5", -1.0, [0.0; 3]),
        ("sqrt(max(x, 0) + max(x - 1, 0))", -1.0, [0.0; 3]),
        ("sqrt((x + abs(x)) / 2)", -1.0, [0.0; 3]),
        ("if(x > 0, x * log(x), 0)", -1.0, [0.0; 3]),
        ("max(x, 0) - max(-x, 0)", 0.0, [0.0, 1.0, 0.0]),
        ("max(0, x) + min(0, exp(x) - 1)", 0.0, [0.0, 1.0, 1.0]),
    ] {
        assert_orders(text, x, expected);
    }
}

#[test]
fn an_undefined_value_is_never_hidden() {
    for text in [
        "max(log(x), 0)",
        "min(0, log(x))",
        "if(log(x) > 0, 1, 2)",
        "sign(sqrt(x))",
        "1^log(x)",
    ] {
        let program = parse(text).program(0, &[]);
        assert!(eval(&program, &[-1.0])[0].is_nan(), "{text}");
        assert!(eval_f32(&program, &[-1.0])[0].is_nan(), "{text}");
    }
}

#[test]
fn a_true_overflow_is_infinite_in_the_precision_that_has_it() {
    let program = parse("exp(x)").program(0, &[]);
    assert!(eval(&program, &[100.0])[0].is_finite());
    assert_eq!(eval_f32(&program, &[100.0]), [f64::INFINITY]);
    assert_eq!(eval(&program, &[1000.0]), [f64::INFINITY]);
}
