use std::f64::consts::PI;

use sharplaw_theory::{ClosedForms, Moments, Setting, predict};

use crate::activations::*;
use crate::assert_near;

pub fn setting(forms: ClosedForms, n: usize, k: f64) -> Setting {
    Setting {
        forms,
        d: 1000,
        n,
        k,
        ridge: 0.0,
        noise: Some(1.0),
    }
}

/// The Marchenko–Pastur average, as a plain sum over its density and its atom.
fn average(c: f64, f: impl Fn(f64) -> f64) -> f64 {
    let term = |i| {
        let angle = PI * (f64::from(i) + 0.5) / 400.0;
        let s = 1.0 + c + 2.0 * c.sqrt() * angle.cos();
        f(s) * angle.sin().powi(2) / s / 200.0
    };
    (0..400).map(term).sum::<f64>() + (1.0 - 1.0 / c).max(0.0) * f(0.0)
}

fn by_plain_sums(m: &Moments, setting: &Setting) -> f64 {
    let (d, n, k) = (setting.d as f64, setting.n as f64, setting.k);
    let (b, e1, e2) = (m.mu1 * m.mu1, m.e1.unwrap(), m.e2.unwrap());
    if setting.forms == ClosedForms::Ntk {
        let factor = b * b + (e1 * e1 - b * b + e1 * e2) / k + 4.0 * m.m2.powi(4) / d;
        return (n * average(n / d, |s| s / (b * s + e1 - b).powi(2)) * factor).sqrt();
    }
    let sigma = |s: f64| b * s + m.variance - b;
    let mut kappa = 1.0;
    for _ in 0..400 {
        kappa *= k * average(k / d, |s| sigma(s) / (sigma(s) + kappa)) / n;
    }
    let top = average(k / d, |s| {
        (b * s + e1 - b) * sigma(s) / (sigma(s) + kappa).powi(2)
    });
    let bottom = n - k * average(k / d, |s| (sigma(s) / (sigma(s) + kappa)).powi(2));
    (d * k * top / bottom + m.m2.powi(4) * n / d * average(n / d, |s| sigma(s).powi(-2))).sqrt()
}

#[test]
fn the_closed_form_equals_its_definition_summed_plainly() {
    for properties in [TANH, SQUARE, COS, ELU].map(Phi::properties) {
        for (n, k) in [
            (200, 600.0),
            (400, 1000.0),
            (1000, 5000.0),
            (1600, 40_000.0),
        ] {
            for forms in [ClosedForms::Rf, ClosedForms::Ntk] {
                let setting = setting(forms, n, k);
                let expected = by_plain_sums(&properties.moments, &setting);
                assert_near(predict(&properties, &setting).unwrap(), expected, 1e-8);
            }
        }
    }
}

#[test]
fn infinite_width_is_the_limit_of_finite_ones() {
    for properties in [TANH, SQUARE, ELU].map(Phi::properties) {
        for forms in [ClosedForms::Rf, ClosedForms::Ntk] {
            let at = |k| predict(&properties, &setting(forms, 1600, k)).unwrap();
            assert_near(at(f64::INFINITY), at(1e13), 1e-6);
        }
    }
}

#[test]
fn a_linear_model_has_the_norm_of_least_squares() {
    // E‖X⁺Y‖² = σ²n/(d − n), to leading order.
    for forms in [ClosedForms::Rf, ClosedForms::Ntk] {
        let mut setting = setting(forms, 400, f64::INFINITY);
        setting.noise = Some(3.0);
        let expected = 3.0 * (1000.0f64 * 400.0 / 600.0).sqrt();
        assert_near(
            predict(&LINEAR.properties(), &setting).unwrap(),
            expected,
            1e-9,
        );
    }
}

#[test]
fn there_is_no_prediction_outside_the_heuristic() {
    let (rf, ntk) = (
        setting(ClosedForms::Rf, 400, 5000.0),
        setting(ClosedForms::Ntk, 400, 200.0),
    );
    assert!(predict(&RELU.properties(), &rf).is_some());
    assert!(predict(&TANH_PUBLISHED.properties(), &rf).is_some());
    for (phi, setting) in [
        (TANH, Setting { ridge: 1e-9, ..rf }),
        (TANH, Setting { noise: None, ..rf }),
        (TANH, Setting { d: 63, ..rf }),
        (TANH, Setting { k: 400.0, ..rf }),
        (
            TANH,
            Setting {
                d: 100,
                k: 4.0,
                ..ntk
            },
        ),
        (LINEAR, Setting { d: 300, ..rf }),
        (LINEAR, Setting { d: 300, ..ntk }),
        (Phi(|_| [1.0, 0.0, 0.0]), rf),
        (SIGN, rf),
        (RELU, ntk),
        (TANH_PUBLISHED, ntk),
    ] {
        assert_eq!(predict(&phi.properties(), &setting), None, "{setting:?}");
    }
}
