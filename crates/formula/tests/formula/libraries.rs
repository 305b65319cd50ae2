//! Formulas as they are copied from NumPy, PyTorch and MATLAB.

use std::f64::consts::{E, PI};

use sharplaw_formula::Formula;

use crate::{eval, parse};

#[test]
fn each_name_means_what_it_does_in_its_library() {
    type Reference = fn(f64) -> f64;
    let cases: &[(&str, Reference)] = &[
        ("np.tanh(x) + torch.nn.functional.sigmoid(0)", |x| {
            x.tanh() + 0.5
        }),
        ("math.e * jnp.cos(numpy.pi * x)", |x| E * (PI * x).cos()),
        ("x.^2 .* (x + 2).^-1 ./ 2.^x", |x| {
            x * x / (x + 2.0) / x.exp2()
        }),
        (
            "np.maximum(x, 0) + 2 * torch.minimum(x, torch.zeros_like(x))",
            |x| x + x.min(0.0),
        ),
        ("np.where(x > 0, np.power(x, 3), np.ones_like(x))", |x| {
            if x > 0.0 { x.powi(3) } else { 1.0 }
        }),
        ("np.clip(x, -0.5, 0.25)", |x| x.clamp(-0.5, 0.25)),
        ("np.clip(x, None, 0.25)", |x| x.min(0.25)),
        ("torch.clamp(x, max = 0.25, min=-0.5)", |x| {
            x.clamp(-0.5, 0.25)
        }),
        ("torch.clamp(x, 0)", |x| x.max(0.0)),
        ("np.arcsin(x)", f64::asin),
        ("np.arccos(x)", f64::acos),
        ("np.arctan(x) + np.arcsinh(x)", |x| x.atan() + x.asinh()),
        ("np.arctanh(x) + np.arccosh(2 + x)", |x| {
            x.atanh() + (2.0 + x).acosh()
        }),
        ("np.log2(2 + x) + np.log10(2 + x) + np.exp2(x)", |x| {
            (2.0 + x).log2() + (2.0 + x).log10() + x.exp2()
        }),
        ("np.logaddexp(x, 0.1)", |x| (x.exp() + 0.1_f64.exp()).ln()),
        ("np.hypot(x, 2) * torch.rsqrt(2 + x)", |x| {
            x.hypot(2.0) / (2.0 + x).sqrt()
        }),
        (
            "np.divide(np.subtract(x, 3), np.multiply(np.add(x, 2), 5))",
            |x| (x - 3.0) / (5.0 * x + 10.0),
        ),
        ("np.negative(np.reciprocal(sech(x)))", |x| -x.cosh()),
        ("np.heaviside(x, 0.5)", |x| {
            if x == 0.0 { 0.5 } else { f64::from(x > 0.0) }
        }),
        ("np.sinc(x)", |x| {
            if x == 0.0 {
                1.0
            } else {
                (PI * x).sin() / (PI * x)
            }
        }),
        ("F.logsigmoid(x)", |x| -(-x).exp().ln_1p()),
        ("F.relu6(10 * x)", |x| (10.0 * x).clamp(0.0, 6.0)),
        ("F.hardswish(5 * x)", |x| {
            5.0 * x * (5.0 * x / 6.0 + 0.5).clamp(0.0, 1.0)
        }),
    ];
    let x = [-0.9, -0.3, 0.0, 0.2, 0.8];
    for (text, reference) in cases {
        for (got, x) in eval(&parse(text).program(0, &[]), &x).into_iter().zip(x) {
            assert!((got - reference(x)).abs() < 1e-14, "{text} at {x} is {got}");
        }
    }
}

#[test]
fn a_name_with_two_meanings_is_refused() {
    for (text, marked, says) in [
        ("np.max(x, 0)", "np.max", "`maximum(a, b)`"),
        ("torch.min(x, 1)", "torch.min", "along an axis"),
        ("sinc(x)", "sinc", "`np.sinc(x)`"),
        ("math.log(x, 2)", "math.log", "takes 1 argument"),
        ("F.softplus(x, beta=2)", "F.softplus", "no argument by name"),
        ("np.clip(x, None, None)", "np.clip", "needs a bound"),
        ("clamp(x, 0, min=1)", "clamp", "`min` twice"),
        ("clamp(x, low=1)", "clamp", "no parameter `low`"),
        ("x.abs()", "x.abs", "no methods"),
        ("(x + 1).abs()", ".abs", "no methods"),
        (
            "scipy.signal.square(x)",
            "scipy.signal.square",
            "unknown library",
        ),
        ("np.tahn(x)", "np.tahn", "did you mean `tanh`?"),
        ("lambda x: x", ":", "leave out `lambda x:`"),
        ("@(x) x.^2", "@", "leave out `@(x)`"),
        ("x if x > 0 else 0", "if", "`if(condition, a, b)`"),
        ("nn.Tanh", "nn.Tanh", "did you mean `tanh`?"),
        ("y = x", "=", "only the right-hand side"),
    ] {
        let error = Formula::parse(text, &["x"]).unwrap_err();
        assert_eq!(&text[error.span], marked, "{text}");
        assert!(error.message.contains(says), "{text}: {}", error.message);
    }
}

#[test]
fn a_parameter_may_share_the_name_of_a_function() {
    let formula = Formula::parse("power(x, power) + clip", &["x", "power", "clip"]).unwrap();
    assert_eq!(formula.value(&[2.0, 3.0, 1.0]), 9.0);
}

#[test]
fn the_identity_that_names_stored_rows_is_the_released_one() {
    assert_eq!(
        parse("max(-x, 2.^x)").identity(&[]),
        "Constant(13830554455654793216);Variable(0);Binary(Mul, 0, 1);\
         Constant(4611686018427387904);Variable(0);Binary(Pow, 3, 4);Binary(Max, 2, 5);"
    );
}

#[test]
fn inverse_hyperbolic_derivatives_keep_their_digits_at_the_ends() {
    let near = 2_f64.powi(-40);
    let gap = near * (2.0 - near);
    let above = near * (2.0 + near);
    for (text, x, first, second) in [
        ("asinh(x)", 1e-20, 1.0, -1e-20),
        ("asinh(x)", -1e100, 1e-100, 1e-200),
        ("asinh(x)", 1e200, 1e-200, 0.0),
        ("asinh(exp(x))", 1000.0, 1.0, 0.0),
        ("atanh(x)", 1e-20, 1.0, 2e-20),
        (
            "atanh(x)",
            1.0 - near,
            1.0 / gap,
            2.0 * (1.0 - near) / (gap * gap),
        ),
        (
            "acosh(x)",
            1.0 + near,
            above.powf(-0.5),
            -(1.0 + near) * above.powf(-1.5),
        ),
        ("acosh(x)", 1e100, 1e-100, -1e-200),
    ] {
        for (order, exact) in [(1, first), (2, second)] {
            let got = eval(&parse(text).program(order, &[]), &[x])[0];
            let allowed = 1e-14 * if exact == 0.0 { first } else { f64::abs(exact) };
            assert!(
                (got - exact).abs() <= allowed,
                "order {order} of {text} at {x}: {got}"
            );
        }
    }
}

#[test]
fn another_function_behind_a_qualifier_is_no_misspelling() {
    let known = ["leaky_relu", "squared_relu", "log_cosh", "hard_tanh"];
    let nearest = |name| sharplaw_formula::nearest(name, known);
    for other in [
        "leaky_gelu",
        "leaky_silu",
        "leaky_elu",
        "squared_selu",
        "log_cos",
        "log_coth",
    ] {
        assert_eq!(nearest(other), None, "{other}");
    }
    for slip in ["leaky_rleu", "leakyrelu", "leeky_relu", "leaky_reluu"] {
        assert_eq!(nearest(slip), Some("leaky_relu"), "{slip}");
    }
}
