//! The manifests under `plugins/`, against formulas written a second time in plain Rust.

use std::f64::consts::{FRAC_1_SQRT_2, FRAC_2_PI, LN_2};

use sharplaw_activation::{Order, Params, Registry, Resolved, verify};

use crate::support::checkout;

fn standard() -> Vec<Resolved> {
    let mut registry = Registry::default();
    registry.add_path(&checkout("plugins")).unwrap();
    let resolve = |name: &str| registry.resolve(name, &Params::new()).unwrap();
    registry
        .entries()
        .map(|entry| resolve(&entry.manifest.name))
        .collect()
}

fn hermite(degree: u8, x: f64) -> f64 {
    let next = |(below, at): (f64, f64), n| (at, x * at - f64::from(n) * below);
    (0..degree).fold((0.0, 1.0), next).1
}

fn reference(name: &str, x: f64) -> f64 {
    let softplus = x.max(0.0) + (-x.abs()).exp().ln_1p();
    let logistic = |x: f64| 1.0 / (1.0 + (-x).exp());
    let (above, below) = (x.max(0.0), x.min(0.0));
    match name {
        "abs" => x.abs(),
        "atan" => x.atan(),
        "blend" => 0.1_f64.hypot(1.0) * (x - 0.1_f64.atan()).cos(),
        "cos" => x.cos(),
        "cubic" => x.powi(3),
        "elu" => above + below.exp_m1(),
        "erf" => libm::erf(x),
        "gabor" => (-0.5 * x * x).exp() * (2.0 * x).cos(),
        "gaussian" => (-0.5 * x * x).exp(),
        "gelu" => 0.5 * x * libm::erfc(-x * FRAC_1_SQRT_2),
        "gelu_tanh" => x * logistic(2.0 * FRAC_2_PI.sqrt() * x * (1.0 + 0.044715 * x * x)),
        "hard_tanh" => x.clamp(-1.0, 1.0),
        "leaky_relu" => above + 0.01 * below,
        "linear" => x,
        "log_cosh" => x.abs() + (-2.0 * x.abs()).exp().ln_1p() - LN_2,
        "mish" => x * softplus.tanh(),
        "monomial" => x.powi(5),
        "quartic" => x.powi(4),
        "relu" => above,
        "selu" => 1.0507009873554805 * above + 1.7580993408473766 * below.exp_m1(),
        "sigmoid" => logistic(x),
        "silu" => x * logistic(x),
        "sin" => x.sin(),
        "softplus" => softplus,
        "softsign" => x.signum() * (1.0 - 1.0 / (1.0 + x.abs())),
        "square" => x * x,
        "squared_relu" => above * above,
        "tanh" | "tanh_published" => x.tanh(),
        _ => match name.strip_prefix("hermite") {
            Some(degree) => hermite(degree.parse().unwrap(), x),
            None => panic!("add a reference for the new standard activation {name}"),
        },
    }
}

/// The value in f64 and in f32.
fn at(activation: &Resolved, order: Order, x: f64) -> [f64; 2] {
    let (mut double, mut single) = ([0.0], [0.0]);
    activation.function.eval(order, &[x], &mut double).unwrap();
    activation
        .function
        .eval_f32(order, &[x as f32], &mut single)
        .unwrap();
    [double[0], single[0].into()]
}

#[test]
fn every_one_is_right_from_the_middle_to_the_far_tails() {
    let standard = standard();
    assert!(standard.len() >= 30);
    let sizes = [0.125, 0.75, 2.5, 7.0, 30.0, 100.0, 720.0, 1000.0];
    for activation in &standard {
        let name = activation.label.as_str();
        for x in sizes.into_iter().flat_map(|x| [x, -x]) {
            // Fourth-order differences of the reference.
            const STEP: f64 = 1.0 / 512.0;
            let [a, b, value, c, d] =
                [-2.0, -1.0, 0.0, 1.0, 2.0].map(|i| reference(name, x + i * STEP));
            let first = (8.0 * (c - b) - (d - a)) / (12.0 * STEP);
            let second = match name {
                "tanh_published" => -2.0 * value * (1.0 - value),
                _ => (16.0 * (b + c) - (a + d) - 30.0 * value) / (12.0 * STEP * STEP),
            };
            for (order, expected) in Order::ALL.into_iter().zip([value, first, second]) {
                let [double, single] = at(activation, order, x);
                let allowed = [1e-13, 1e-9, 1e-8][order as usize] * (1.0 + value.abs());
                assert!(
                    (double - expected).abs() <= allowed,
                    "{name} {order:?} at {x}: {double}, not {expected}"
                );
                assert!(
                    (single - double).abs() <= 1e-5 * (1.0 + double.abs()),
                    "{name} {order:?} at {x} in f32: {single}"
                );
            }
        }
    }
}

#[test]
fn at_a_kink_each_order_lies_between_its_two_sides() {
    for activation in standard() {
        for (x, order) in [-1.0, 0.0, 1.0]
            .into_iter()
            .flat_map(|x| Order::ALL.map(|order| (x, order)))
        {
            let [left, right] = [x - 1e-9, x + 1e-9].map(|x| at(&activation, order, x)[0]);
            let between = left.min(right) - 1e-5..=left.max(right) + 1e-5;
            for value in at(&activation, order, x) {
                assert!(
                    between.contains(&value),
                    "{} {order:?} at {x}: {value}",
                    activation.label
                );
            }
        }
    }
}

#[test]
fn only_tanh_published_has_derivatives_that_do_not_match() {
    let mismatched = standard()
        .into_iter()
        .filter(|each| verify(&*each.function, "").is_err());
    assert_eq!(
        mismatched.map(|each| each.label).collect::<Vec<_>>(),
        ["tanh_published"]
    );
}

fn embedded() -> Registry {
    let files = std::fs::read_dir(checkout("plugins")).unwrap();
    let texts = files.filter_map(|file| std::fs::read_to_string(file.unwrap().path()).ok());
    Registry::new(texts.collect::<Vec<_>>().iter().map(String::as_str)).unwrap()
}

#[test]
fn every_one_is_a_function_in_formulas() {
    let registry = embedded();
    let resolve = |text: &str| registry.resolve(text, &Params::new());
    for activation in standard() {
        let name = &activation.label;
        let called = resolve(&format!("{name}(2 * x)^2"));
        if name == "tanh_published" {
            assert!(called.is_err());
            continue;
        }
        for x in [-1.3, 0.4] {
            let [f, first, second] = Order::ALL.map(|order| at(&activation, order, 2.0 * x)[0]);
            let exact = [f * f, 4.0 * f * first, 8.0 * (first * first + f * second)];
            for order in Order::ALL {
                let got = at(called.as_ref().unwrap(), order, x)[0];
                assert!(
                    crate::support::close(got, exact[order as usize], 1e-12),
                    "{name}"
                );
            }
        }
    }
}

#[test]
fn libraries_names_and_parameters_reach_the_standard_ones() {
    let registry = embedded();
    let resolve = |text: &str| registry.resolve(text, &Params::new());
    for (text, label) in [("swish", "silu"), ("F.relu", "relu"), ("np.arctan", "atan")] {
        assert_eq!(resolve(text).unwrap().label, label);
    }
    for (text, at_minus_2) in [
        ("F.leaky_relu(x)", -0.02),
        ("F.leaky_relu(x, 0.25)", -0.5),
        ("F.leaky_relu(x, negative_slope=0.25)", -0.5),
        ("gabor(x, width=2)", (-0.5_f64).exp() * 4_f64.cos()),
        ("swish(x)", reference("silu", -2.0)),
        ("np.square(linear(x))", 4.0),
    ] {
        let got = at(&resolve(text).unwrap(), Order::Value, -2.0)[0];
        assert!((got - at_minus_2).abs() < 1e-15, "{text}");
    }
    for (text, says) in [
        ("jax.nn.gelu(x)", "gelu_tanh"),
        ("tf.nn.leaky_relu(x)", "slope 0.2"),
        ("gabor(x, 1, 2)", "by name"),
        ("relu(x, 1)", "takes 1 argument"),
        ("asinh", "write `asinh(…)`"),
    ] {
        let message = resolve(text).unwrap_err().to_string();
        assert!(message.contains(says), "{message}");
    }
}
