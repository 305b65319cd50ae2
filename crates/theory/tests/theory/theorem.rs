use sharplaw_theory::{ClosedForms, Setting, theorem};

use crate::activations::*;

const RF: Setting = Setting {
    forms: ClosedForms::Rf,
    d: 100,
    n: 200,
    k: 2000.0,
    ridge: 0.0,
    noise: Some(1.0),
};
const NTK: Setting = Setting {
    forms: ClosedForms::Ntk,
    k: 50.0,
    ..RF
};

#[test]
fn each_theorem_needs_its_own_kind_of_activation() {
    let named = |phi: Phi| [RF, NTK].map(|setting| theorem(&phi.properties(), &setting));
    assert_eq!(named(TANH), [Some("4.5"), None]);
    assert_eq!(named(ERF), [Some("4.5"), None]);
    assert_eq!(named(SQUARE), [None, Some("5.4")]);
    assert_eq!(named(COS), [None, Some("5.4")]);
    let (quartic, constant) = (Phi(|x| power(x, 4.0)), Phi(|_| [1.0, 0.0, 0.0]));
    let cubic = Phi(|x| [x * x * x, 3.0 * x * x, 6.0 * x]);
    for phi in [LINEAR, RELU, ABS, ELU, SIGN, quartic, cubic, constant] {
        assert_eq!(named(phi), [None, None]);
    }
}

#[test]
fn theorem_4_5_needs_noisy_labels_fitted_exactly() {
    let properties = TANH.properties();
    let outside = [
        Setting {
            noise: Some(0.0),
            ..RF
        },
        Setting { noise: None, ..RF },
        Setting { ridge: 1e-6, ..RF },
        Setting { k: 200.0, ..RF },
    ];
    for setting in outside {
        assert_eq!(theorem(&properties, &setting), None, "{setting:?}");
    }
    let widest = Setting {
        k: f64::INFINITY,
        ..RF
    };
    assert_eq!(theorem(&properties, &widest), Some("4.5"));
}

#[test]
fn theorem_5_4_needs_a_moderate_width_but_no_noise() {
    let properties = SQUARE.properties();
    let outside = [
        Setting {
            k: 1.0,
            n: 10,
            ..NTK
        },
        Setting { k: 2.0, ..NTK },
        Setting { k: 6400.0, ..NTK },
        Setting {
            k: f64::INFINITY,
            ..NTK
        },
        Setting { ridge: 1e-6, ..NTK },
    ];
    for setting in outside {
        assert_eq!(theorem(&properties, &setting), None, "{setting:?}");
    }
    for noise in [None, Some(0.0)] {
        assert_eq!(theorem(&properties, &Setting { noise, ..NTK }), Some("5.4"));
    }
}

#[test]
fn piecewise_linear_means_kinks_and_no_curvature() {
    for phi in [RELU, ABS, HARD_TANH, SIGN] {
        assert!(phi.properties().piecewise_linear);
    }
    for phi in [LINEAR, TANH, ELU, SQUARE] {
        assert!(!phi.properties().piecewise_linear);
    }
}
