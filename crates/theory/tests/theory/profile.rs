use sharplaw_theory::Profile;

use crate::activations::*;
use crate::assert_near;

const LOG_COSH: Phi = Phi(|x| [x.cosh().ln(), TANH.0(x)[0], TANH.0(x)[1]]);

#[test]
fn lipschitz_constants_match_closed_forms() {
    let bend = 4.0 / 27f64.sqrt();
    let sine_of_square = Phi(|x| {
        let (sin, cos) = (x * x).sin_cos();
        [sin, 2.0 * x * cos, 2.0 * cos - 4.0 * x * x * sin]
    });
    let cases = [
        (TANH, [Some(1.0), Some(bend), Some(2.0)]),
        (LOG_COSH, [Some(1.0), Some(1.0), Some(bend)]),
        (COS, [Some(1.0); 3]),
        (Phi(|x| [1e5 + x.cos(), -x.sin(), -x.cos()]), [Some(1.0); 3]),
        (LINEAR, [Some(2.0), Some(0.0), Some(0.0)]),
        (SQUARE, [None, Some(2.0), Some(0.0)]),
        (RELU, [Some(1.0), None, None]),
        (ELU, [Some(1.0), Some(1.0), None]),
        (SIGN, [None; 3]),
        (Phi(|x| [x.exp(); 3]), [None; 3]),
        (Phi(|x| power(x, 0.5)), [None; 3]),
        (Phi(|x| power(x, 2.5)), [None; 3]),
        (Phi(|x| power(x, 3.0)), [None, None, Some(6.0)]),
        (sine_of_square, [None; 3]),
    ];
    for (case, (phi, expected)) in cases.into_iter().enumerate() {
        let found = Profile::of(&phi).unwrap().lipschitz;
        for (found, expected) in [found.value, found.first, found.second]
            .into_iter()
            .zip(expected)
        {
            assert_eq!(
                found.is_some(),
                expected.is_some(),
                "case {case}: {found:?}"
            );
            assert_near(found.unwrap_or(0.0), expected.unwrap_or(0.0), 1e-5);
        }
    }
}

#[test]
fn verdicts_follow_the_assumptions() {
    let holds = |phi: Phi| {
        Profile::of(&phi)
            .unwrap()
            .verdicts()
            .map(|verdict| verdict.holds)
    };
    assert_eq!(holds(TANH), [true, false, true, false]);
    assert_eq!(holds(SQUARE), [false, true, false, true]);
    assert_eq!(holds(COS), [true, true, false, true]);
    for phi in [RELU, ABS, ELU, LINEAR] {
        assert_eq!(holds(phi), [false; 4]);
    }
}

#[test]
fn a_verdict_gives_every_reason() {
    let profile = Profile::of(&RELU).unwrap();
    let expected = "Assumption 5.1 fails: φ is not even and φ′ is not Lipschitz.";
    assert_eq!(profile.assumption_5_1.text, expected);
    let expected = "Theorem 4.5 does not apply: E φ′(ρ) = 0.";
    assert_eq!(Profile::of(&COS).unwrap().theorem_4_5.text, expected);
}
