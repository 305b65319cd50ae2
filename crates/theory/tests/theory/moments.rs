use std::f64::consts::{FRAC_2_SQRT_PI, FRAC_PI_2, PI, TAU};

use sharplaw_activation::{Activation, EvalError, Order};
use sharplaw_theory::{ActivationProperties, Error, KinkKind, Parity, neuron_means};

use crate::activations::*;
use crate::assert_near;

fn factorial(r: usize) -> f64 {
    (1..=r).map(|i| i as f64).product()
}

fn he(r: usize, x: f64) -> f64 {
    let step = |(lower, he): (f64, f64), i| (he, x * he - i as f64 * lower);
    (0..r).fold((0.0, 1.0), step).1
}

fn density(x: f64) -> f64 {
    (-0.5 * x * x).exp() / TAU.sqrt()
}

/// E[max(ρ − t, 0)·He_r(ρ)].
fn ramp(r: usize, t: f64) -> f64 {
    let above = 0.5 * libm::erfc(t / 2f64.sqrt());
    match r {
        0 => density(t) - t * above,
        1 => above,
        _ => he(r - 2, t) * density(t),
    }
}

/// `projection` is E[φ·He_r]; `squares` are E φ², e₁ and e₂.
#[track_caller]
fn assert_closed_form(phi: Phi, projection: impl Fn(usize) -> f64, squares: [f64; 3]) {
    let properties = phi.properties();
    assert_eq!(properties.hermite.len(), 13);
    for (r, &h) in properties.hermite.iter().enumerate() {
        assert_near(h, projection(r) / factorial(r).sqrt(), 1e-11);
    }
    let moments = properties.moments;
    let variance = squares[0] - projection(0).powi(2);
    for (found, expected) in [
        (moments.mean, projection(0)),
        (moments.mu1, projection(1)),
        (moments.m2, projection(2)),
        (moments.mean_square, squares[0]),
        (moments.variance, variance),
        (moments.nonlinear_variance, variance - projection(1).powi(2)),
        (moments.e1.unwrap(), squares[1]),
        (moments.e2.unwrap(), squares[2]),
    ] {
        assert_near(found, expected, 1e-11);
    }
}

#[test]
fn relu_and_abs_match_their_closed_forms() {
    assert_closed_form(RELU, |r| ramp(r, 0.0), [0.5, 0.5, 0.0]);
    let even_part = |r| if r % 2 == 0 { 2.0 * ramp(r, 0.0) } else { 0.0 };
    assert_closed_form(ABS, even_part, [1.0, 1.0, 0.0]);
}

#[test]
fn a_kink_away_from_zero_costs_no_accuracy() {
    const T: f64 = 0.723_456_789;
    let shifted = Phi(|x| RELU.0(x - T));
    let square = (1.0 + T * T) * ramp(1, T) - T * density(T);
    assert_closed_form(shifted, |r| ramp(r, T), [square, ramp(1, T), 0.0]);
    assert_near(shifted.properties().kinks[0].x, T, 1e-14);
}

#[test]
fn erf_and_cos_match_their_closed_forms() {
    let erf = |r: usize| {
        let size = FRAC_2_SQRT_PI * factorial(r.max(1) - 1) / factorial(r / 2);
        size * (r as f64 * FRAC_PI_2).sin().round() / 3f64.sqrt().powi(r as i32)
    };
    let e1 = 4.0 / (PI * 5f64.sqrt());
    assert_closed_form(ERF, erf, [(2.0f64 / 3.0).asin() / FRAC_PI_2, e1, 0.8 * e1]);
    let cos = |r| (-0.5f64).exp() * (r as f64 * FRAC_PI_2).cos();
    let square = 0.5 * (1.0 + (-2f64).exp());
    assert_closed_form(COS, cos, [square, 1.0 - square, square]);
}

#[test]
fn polynomials_match_their_closed_forms() {
    let terms = |list: &'static [f64]| move |r| list.get(r).copied().unwrap_or(0.0);
    assert_closed_form(LINEAR, terms(&[1.0, 2.0]), [5.0, 4.0, 0.0]);
    assert_closed_form(SQUARE, terms(&[1.0, 0.0, 2.0]), [3.0, 4.0, 4.0]);
    let quintic = Phi(|x| [x.powi(5), 5.0 * x.powi(4), 20.0 * x.powi(3)]);
    let projections = terms(&[0.0, 15.0, 0.0, 60.0, 0.0, 120.0]);
    assert_closed_form(quintic, projections, [945.0, 2625.0, 6000.0]);
    let he8 = Phi(|x| [he(8, x), 8.0 * he(7, x), 56.0 * he(6, x)]);
    let only = |r| if r == 8 { factorial(8) } else { 0.0 };
    let squares = [factorial(8), 64.0 * factorial(7), 3136.0 * factorial(6)];
    assert_closed_form(he8, only, squares);
}

#[test]
fn fast_and_narrow_features_are_resolved() {
    let fast = Phi(|x| {
        [
            (60.0 * x).cos(),
            -60.0 * (60.0 * x).sin(),
            -3600.0 * (60.0 * x).cos(),
        ]
    });
    assert_closed_form(fast, |_| 0.0, [0.5, 1800.0, 0.5 * 3600.0 * 3600.0]);
    let bump = Phi(|x| {
        let y = (-5e3 * x * x).exp();
        [y, -1e4 * x * y, (1e8 * x * x - 1e4) * y]
    });
    assert_near(
        bump.properties().moments.mean,
        10_001f64.sqrt().recip(),
        1e-12,
    );
    assert!(fast.properties().kinks.is_empty() && bump.properties().kinks.is_empty());
}

#[test]
fn parity_and_shares_are_those_of_the_two_parts() {
    let of = |phi: Phi| (phi.properties().parity, phi.properties().odd_share);
    assert_eq!(of(ABS), (Parity::Even, 0.0));
    assert_eq!(of(TANH), (Parity::Odd, 1.0));
    assert_eq!(of(RELU).0, Parity::Neither);
    assert_near(of(RELU).1, 0.5, 1e-12);
    let nearly_even = Phi(|x| [x.cos() + 1e-8 * x, 1e-8 - x.sin(), -x.cos()]);
    assert_eq!(of(nearly_even).0, Parity::Neither);
    assert_near(1e8 * nearly_even.properties().moments.mu1, 1.0, 1e-6);
}

#[test]
fn each_kink_is_named_by_the_first_derivative_that_breaks() {
    let kinks = |phi: Phi| -> Vec<_> {
        let round = |x: f64| (x * 1e6).round() / 1e6;
        let size = |kind| match kind {
            KinkKind::Jump { size } => round(size),
            KinkKind::Unbounded => f64::INFINITY,
        };
        let kinks = phi.properties().kinks.into_iter();
        kinks
            .map(|k| (round(k.x), k.derivative, size(k.kind)))
            .collect()
    };
    assert_eq!(kinks(SIGN), [(0.0, 0, 2.0)]);
    assert_eq!(kinks(RELU), [(0.0, 1, 1.0)]);
    assert_eq!(kinks(ELU), [(0.0, 2, -1.0)]);
    assert_eq!(kinks(HARD_TANH), [(-1.0, 1, 1.0), (1.0, 1, -1.0)]);
    assert_eq!(kinks(Phi(|x| power(x, 0.5))), [(0.0, 1, f64::INFINITY)]);
    assert_eq!(
        kinks(Phi(|x| power(x - 0.3, 1.5))),
        [(0.3, 2, f64::INFINITY)]
    );
    assert_eq!(kinks(Phi(|x| SIGN.0(x.sin()))).len(), 11);
    assert_eq!(kinks(TANH_PUBLISHED), []);

    let jumps = |phi: Phi| (phi.properties().value_jumps, phi.properties().slope_jumps);
    let found = [SIGN, RELU, ELU].map(jumps);
    assert_eq!(found, [(true, false), (false, true), (false, false)]);
}

#[test]
fn a_derivative_too_steep_has_no_mean_square() {
    let moments = Phi(|x| power(x, 0.5)).properties().moments;
    assert_eq!((moments.e1, moments.e2), (None, None));
    assert_near(moments.mean_square, (2.0 / PI).sqrt(), 1e-10);
    let expected = 2f64.powf(0.25) * libm::tgamma(0.75) / PI.sqrt();
    assert_near(moments.mean, expected, 1e-10);
}

#[test]
fn a_wrong_derivative_is_noticed_and_a_kink_is_not_one() {
    assert_eq!(
        TANH_PUBLISHED.properties().wrong_derivative,
        Some(Order::Second)
    );
    let halved = Phi(|x| [x * x, x, 1.0]);
    assert_eq!(halved.properties().wrong_derivative, Some(Order::First));
    for phi in [TANH, RELU, SIGN, ELU, LINEAR] {
        assert_eq!(phi.properties().wrong_derivative, None);
    }
}

#[test]
fn single_precision_noise_is_not_a_kink() {
    let properties = Phi(|x| TANH.0(x).map(|y| f64::from(y as f32))).properties();
    assert!(properties.kinks.is_empty());
    assert_near(properties.moments.mu1, TANH.properties().moments.mu1, 1e-7);
}

#[test]
fn an_activation_without_moments_is_refused_with_the_cause() {
    let refusal = |phi: Phi| ActivationProperties::of(&phi).unwrap_err().to_string();
    assert!(refusal(Phi(|x| [x.ln(), 0.0, 0.0])).starts_with("φ is not finite at x = -0."));
    assert!(refusal(Phi(|x| power(x, -1.0))).starts_with("φ is not finite at x = 0.000"));
    assert!(refusal(Phi(|x| power(x - 2.0, -1.0))).starts_with("φ is not finite at x = 2.000"));
    assert!(refusal(Phi(|x| [x.powi(4).exp(); 3])).starts_with("φ is not finite"));
    assert!(refusal(Phi(|x| [(x * x / 4.0).exp(); 3])).starts_with("φ grows too fast"));
    assert!(refusal(Phi(|x| [(1e6 * x).sin(); 3])).starts_with("φ oscillates"));

    struct Broken;
    impl Activation for Broken {
        fn eval(&self, _: Order, _: &[f64], _: &mut [f64]) -> Result<(), EvalError> {
            Err(EvalError("it panicked".into()))
        }
    }
    assert!(matches!(
        ActivationProperties::of(&Broken),
        Err(Error::Eval(_))
    ));
}

#[test]
fn neuron_means_match_closed_forms_at_every_norm() {
    let norms: Vec<f64> = (0..4000).map(|i| f64::from(i % 2000) / 400.0).collect();
    let check = |phi: Phi, mean: fn(f64) -> f64| {
        let means = neuron_means(&phi, &phi.properties(), &norms).unwrap();
        for (&norm, found) in norms.iter().zip(means) {
            assert_near(found, mean(norm), 1e-11);
        }
    };
    check(COS, |a| (-0.5 * a * a).exp());
    check(Phi(|x| RELU.0(x - 1.0)), |a| {
        if a > 0.0 { a * ramp(0, 1.0 / a) } else { 0.0 }
    });
    check(SIGN, |a| f64::from(a == 0.0));
    assert!(neuron_means(&COS, &COS.properties(), &[1.0, f64::NAN]).is_err());
}
