//! Each vectorised function against the system's scalar one, on every instruction set at hand.

use std::f64::consts::FRAC_PI_2;

use sharplaw_formula::simd::InstructionSet;

use crate::{eval, eval_f32, parse};

const MAX_ULP: f64 = 4.0;

type Reference = fn(f64) -> f64;

/// A formula, an order of derivative, and the same in scalar functions.
const FUNCTIONS: [(&str, usize, Reference); 26] = [
    ("exp(x)", 0, f64::exp),
    ("expm1(x)", 0, f64::exp_m1),
    ("log(x)", 0, f64::ln),
    ("log1p(x)", 0, f64::ln_1p),
    ("sqrt(x)", 0, f64::sqrt),
    ("abs(x)", 0, f64::abs),
    ("sign(x)", 0, |x| if x == 0.0 { 0.0 } else { x.signum() }),
    ("sin(x)", 0, f64::sin),
    ("cos(x)", 0, f64::cos),
    ("tan(x)", 0, f64::tan),
    ("atan(x)", 0, f64::atan),
    ("sinh(x)", 0, f64::sinh),
    ("cosh(x)", 0, f64::cosh),
    ("tanh(x)", 0, f64::tanh),
    ("asinh(x)", 0, libm::asinh),
    ("acosh(x)", 0, |x| {
        if x < 1.0 { f64::NAN } else { libm::acosh(x) }
    }),
    ("atanh(x)", 0, libm::atanh),
    ("erf(x)", 0, libm::erf),
    ("sigmoid(x)", 0, |x| {
        if x < -40.0 {
            x.exp()
        } else {
            1.0 / (1.0 + (-x).exp())
        }
    }),
    (
        "softplus(x)",
        0,
        |x| if x > 40.0 { x } else { x.exp().ln_1p() },
    ),
    ("tanh(x)", 1, sech2),
    ("x^4", 0, |x| x.powf(4.0)),
    ("x^-2", 0, |x| x.powf(-2.0)),
    ("x^1.5", 0, |x| x.powf(1.5)),
    ("x^2.75", 0, |x| x.powf(2.75)),
    ("2^x", 0, f64::exp2),
];

fn sech2(x: f64) -> f64 {
    match x.abs() {
        350.0.. => (2.0 * (-x.abs()).exp()).powi(2),
        _ => 2.0 / (1.0 + (2.0 * x).cosh()),
    }
}

struct Precision {
    name: &'static str,
    digits: i32,
    min_exponent: i32,
    round: fn(f64) -> f64,
    eval: fn(&sharplaw_formula::Program, &[f64]) -> Vec<f64>,
}

const DOUBLE: Precision = Precision {
    name: "f64",
    digits: 53,
    min_exponent: -1074,
    round: |x| x,
    eval,
};
const SINGLE: Precision = Precision {
    name: "f32",
    digits: 24,
    min_exponent: -149,
    round: |x| (x as f32).into(),
    eval: eval_f32,
};

impl Precision {
    /// Every binade, the ranges where functions bend or overflow, and the multiples of π/2.
    fn arguments(&self) -> Vec<f64> {
        // Multiples of the golden ratio fill [0, 1) evenly, with full mantissas.
        let spread = |count: u64| {
            (0..count).map(|i| i.wrapping_mul(0x9e37_79b9_7f4a_7c15) as f64 / 2_f64.powi(64))
        };
        let mut x = vec![
            0.0,
            1.0,
            3923.0815,
            f64::MAX,
            f32::MAX.into(),
            f64::INFINITY,
            f64::NAN,
        ];
        let lowest = f64::from(self.min_exponent);
        x.extend(spread(6000).map(|t| (lowest * (1.0 - 2.0 * t)).exp2()));
        for reach in [0.5, 2.0, 8.0, 110.0, 760.0, 7e3, 4e6] {
            x.extend(spread(3000).map(|t| t * reach));
        }
        x.extend(
            (1..400)
                .flat_map(|n| [n, n * 9, n * 4567])
                .map(|n| f64::from(n) * FRAC_PI_2),
        );
        x.iter().flat_map(|&x| [x, -x]).map(self.round).collect()
    }

    fn ulp(&self, value: f64) -> f64 {
        let exponent = libm::ilogb(value).saturating_sub(self.digits - 1);
        libm::scalbn(1.0, exponent.max(self.min_exponent))
    }

    fn error(&self, formula: &str, x: f64, got: f64, exact: f64) -> f64 {
        if got == (self.round)(exact) || (got.is_nan() && exact.is_nan()) {
            return 0.0;
        }
        let beside_a_zero = matches!(formula, "sin(x)" | "cos(x)") && x.abs() > 1.0;
        let size = if beside_a_zero {
            exact.abs().max(1e-3)
        } else {
            exact
        };
        let error = (got - exact).abs() / self.ulp(size);
        if error.is_nan() { f64::INFINITY } else { error }
    }

    fn check(&self) {
        let x = self.arguments();
        let mut failures = Vec::new();
        for (formula, order, reference) in FUNCTIONS {
            let exact: Vec<f64> = x.iter().map(|&x| reference(x)).collect();
            for (name, instructions) in InstructionSet::available() {
                let got = (self.eval)(&parse(formula).program(order, &[]).on(instructions), &x);
                let errors =
                    (0..x.len()).map(|i| (self.error(formula, x[i], got[i], exact[i]), x[i]));
                let (error, at) = errors.max_by(|a, b| a.0.total_cmp(&b.0)).unwrap();
                let line = format!(
                    "{formula} order {order}, {} {name}: {error:.2} ulp at {at:e}",
                    self.name
                );
                println!("{line}");
                if error > MAX_ULP {
                    failures.push(line);
                }
            }
        }
        assert!(failures.is_empty(), "{failures:#?}");
    }
}

#[test]
fn every_function_is_within_4_ulp_in_f64() {
    DOUBLE.check();
}

#[test]
fn every_function_is_within_4_ulp_in_f32() {
    SINGLE.check();
}

#[test]
fn a_result_does_not_depend_on_its_place_in_the_slice() {
    let x: Vec<f64> = (0..1100).map(|i| f64::from(i - 500) / 97.0).collect();
    let formula = parse("if(x > 1, erf(x), tanh(x) * cos(3 * x)) + max(x, 2) / (1 + x^2)");
    for (_, instructions) in InstructionSet::available() {
        let program = formula.program(1, &[]).on(instructions);
        for eval in [eval, eval_f32] {
            let whole = eval(&program, &x);
            for length in [1, 7, 33, 257, 513] {
                let pieces = x.chunks(length).flat_map(|piece| eval(&program, piece));
                assert_eq!(pieces.collect::<Vec<_>>(), whole);
            }
            assert!(eval(&program, &[]).is_empty());
        }
    }
}

#[test]
fn even_and_odd_functions_are_exactly_so() {
    let x: Vec<f64> = (1..2000).map(|i| f64::from(i) / 61.0).collect();
    let minus_x: Vec<f64> = x.iter().map(|x| -x).collect();
    let even = ["cos(x)", "cosh(x)"].map(|text| (text, 1.0));
    let odd = [
        "sin(x)", "tan(x)", "atan(x)", "sinh(x)", "tanh(x)", "erf(x)",
    ]
    .map(|text| (text, -1.0));
    for (text, sign) in even.into_iter().chain(odd) {
        let program = parse(text).program(0, &[]);
        for eval in [eval, eval_f32] {
            let mirrored: Vec<f64> = eval(&program, &minus_x).iter().map(|y| sign * y).collect();
            assert_eq!(eval(&program, &x), mirrored, "{text}");
        }
    }
}
