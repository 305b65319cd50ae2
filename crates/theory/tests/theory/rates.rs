use sharplaw_theory::{ClosedForms, Measured, Setting, rate_columns, rates};

use crate::activations::*;
use crate::assert_near;

const MEASURED: Measured = Measured {
    spectrum: true,
    interaction: true,
    scaled_a_fro: Some(10.0),
    interaction_fro: Some(1200.0),
    centered_lambda_min: Some(20.0),
    centered_lambda_max: Some(600.0),
};

const RF: Setting = Setting {
    forms: ClosedForms::Rf,
    d: 16,
    n: 64,
    k: 400.0,
    ridge: 0.0,
    noise: Some(3.0),
};

const NTK: Setting = Setting {
    forms: ClosedForms::Ntk,
    ..RF
};

fn column(phi: Phi, setting: Setting, measured: Measured, name: &str) -> Option<f64> {
    let mut row = rates(&phi.properties(), &setting, &measured).into_iter();
    row.find(|column| column.0.name == name)
        .map(|column| column.1)
}

#[test]
fn each_column_is_its_theorems_formula() {
    let log_k = 400f64.ln();
    let rf = [
        ("universal_rate", 1.6),
        ("rf_lower_rate", 2.0),
        ("noise_bound", 15.0),
        ("a_lower_bound", 2.0),
        ("a_upper_bound", 60.0),
        ("centering_rate", 80f64.sqrt() / 16.0),
        ("interaction_ratio", 1.5),
        ("interaction_limit", 0.25),
        ("lambda_min_rate", 400.0),
        ("centered_lambda_max_rate", 2000.0),
    ];
    let ntk = [
        ("universal_rate", 0.08f64.sqrt()),
        ("ntk_upper_rate", log_k * 1.4 * 0.4),
        ("interaction_op_rate", log_k * 28.0 * 4.0),
        ("lambda_min_rate", 6400.0),
    ];
    let ratios = [
        ("n_over_k", 0.16),
        ("d_over_k", 0.04),
        ("n_over_d1_5", 1.0),
        ("n_over_kd", 0.01),
    ];
    for (phi, setting, own) in [(RELU, RF, &rf[..]), (SQUARE, NTK, &ntk[..])] {
        let found = rates(&phi.properties(), &setting, &MEASURED);
        let expected = [own, &ratios].concat();
        let names: Vec<_> = expected.iter().map(|column| column.0).collect();
        assert_eq!(
            found
                .iter()
                .map(|column| &column.0.name)
                .collect::<Vec<_>>(),
            names
        );
        assert_eq!(
            Vec::from_iter(
                rate_columns(true, true, &[setting.forms])
                    .iter()
                    .map(|column| &column.name)
            ),
            names
        );
        for (found, expected) in found.iter().zip(&expected) {
            assert_near(found.1, expected.1, 1e-12);
        }
    }
}

#[test]
fn a_theorem_that_does_not_cover_the_cell_leaves_no_column() {
    assert_eq!(column(SQUARE, RF, MEASURED, "rf_lower_rate"), None);
    assert_eq!(column(TANH, NTK, MEASURED, "ntk_upper_rate"), None);
    assert_eq!(
        column(TANH, RF, Measured::default(), "lambda_min_rate"),
        None
    );
    assert_eq!(
        column(TANH, Setting { noise: None, ..RF }, MEASURED, "noise_bound"),
        None
    );
    let singular = Measured {
        centered_lambda_min: Some(1e-13),
        ..MEASURED
    };
    assert_eq!(column(TANH, RF, singular, "a_upper_bound"), None);
}

#[test]
fn a_ridge_shifts_the_eigenvalues_in_the_bounds() {
    let ridged = Setting { ridge: 0.1, ..RF };
    assert_eq!(column(TANH, ridged, MEASURED, "a_upper_bound"), Some(20.0));
}

#[test]
fn at_infinite_width_the_rates_are_per_parameter() {
    let k = f64::INFINITY;
    let at = |setting, name| column(SQUARE, Setting { k, ..setting }, MEASURED, name);
    assert_eq!(at(RF, "lambda_min_rate"), Some(1.0));
    assert_eq!(at(NTK, "lambda_min_rate"), Some(0.5));
    assert_eq!(at(RF, "interaction_ratio"), Some(600.0));
    assert_eq!(at(NTK, "ntk_upper_rate"), None);
}
