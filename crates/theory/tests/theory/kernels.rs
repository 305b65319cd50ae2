use std::f64::consts::PI;

use faer::Mat;
use sharplaw_theory::{ClosedForms, Effort, series_kernel};

use crate::activations::*;
use crate::assert_near;
use crate::closed_forms::*;

/// Points of the plane, as (‖x‖/√d, angle). Their cosines come as near to ±1 as f64 allows.
const POINTS: [(f64, f64); 13] = [
    (1.0, 0.0),
    (1.0, 0.0),
    (0.4, 0.0),
    (0.7, 1e-6),
    (1.1, 1e-3),
    (0.2, 0.05),
    (0.9, 0.2),
    (3.0, 0.5),
    (1.0, PI / 2.0),
    (1e-3, 2.0),
    (1.3, PI - 0.01),
    (1.0, PI),
    (0.0, 0.0),
];

fn assert_matches(phi: Phi, forms: ClosedForms, form: ClosedForm, points: &[(f64, f64)]) {
    let (properties, x) = (phi.properties(), matrix(points));
    let kernel = kernel(phi, forms, points, Effort::Usual);
    let gram = kernel.gram().unwrap();
    let far = (5.0, 0.1);
    for (j, &z) in points.iter().chain([&far]).enumerate() {
        let cross = kernel.cross(&vector(z)).unwrap();
        for (i, &point) in points.iter().enumerate() {
            println!("x = {point:?}, z = {z:?}");
            let (value, gradient) = expected(form, forms, point, z);
            assert_near(cross.values[i], value, 1e-9);
            if z != far {
                assert_near(gram[(i, j)], value, 1e-9);
            }
            // The relu kernel has no gradient at the origin.
            if z.0 > 0.0 || properties.kinks.is_empty() {
                for axis in 0..D {
                    let found =
                        cross.along_x[i] * x[(axis, i)] + cross.along_z[i] * vector(z)[axis];
                    assert_near(found, gradient[axis], 1e-6);
                }
            }
        }
    }
}

#[test]
fn relu_features_give_the_arc_cosine_kernel() {
    assert_matches(RELU, ClosedForms::Rf, arc_cosine_1, &POINTS);
}

#[test]
fn relu_tangents_give_the_arc_cosine_kernel() {
    assert_matches(RELU, ClosedForms::Ntk, arc_cosine_0, &POINTS);
}

#[test]
fn erf_gives_the_arcsine_kernel() {
    assert_matches(ERF, ClosedForms::Rf, arcsine, &POINTS);
    assert_matches(ERF, ClosedForms::Ntk, arcsine_slope, &POINTS);
}

#[test]
fn inputs_far_from_unit_scale_keep_their_accuracy() {
    let points = [(40.0, 0.0), (41.0, 0.01), (25.0, 1.0)];
    assert_matches(ERF, ClosedForms::Rf, arcsine, &points);
    assert_matches(COS, ClosedForms::Rf, cosh, &points);
}

#[test]
fn the_gradient_counts_jumps_away_from_zero() {
    let points = [(0.8, 0.0), (1.2, 0.5), (1.0, 2.0)];
    let x = matrix(&points);
    let kernel = kernel(HARD_TANH, ClosedForms::Ntk, &points, Effort::Usual);
    let (z, step) = (vector((0.9, 0.03)), 1e-4);
    let cross = kernel.cross(&z).unwrap();
    for axis in 0..D {
        let [up, down] = [step, -step].map(|step| {
            let mut moved = z;
            moved[axis] += step;
            kernel.cross(&moved).unwrap().values
        });
        for i in 0..3 {
            let found = cross.along_x[i] * x[(axis, i)] + cross.along_z[i] * z[axis];
            assert_near(found, (up[i] - down[i]) / (2.0 * step), 1e-6);
        }
    }
}

#[test]
fn a_repeated_point_gives_a_repeated_row() {
    let points = [(0.77, 0.3), (0.77, 0.3), (1.0, 1.0)];
    let kernel = kernel(RELU, ClosedForms::Ntk, &points, Effort::Usual);
    let gram = kernel.gram().unwrap();
    assert!((0..3).all(|j| gram[(0, j)] == gram[(1, j)]));
}

#[test]
fn the_series_kernel_is_near_the_limit_definite_and_exact_on_the_diagonal() {
    let mut points: Vec<_> = (0..150)
        .map(|i| (0.2 + 0.01 * f64::from(i), 0.02 * f64::from(i)))
        .collect();
    points.push((0.0, 0.0));
    let (n, x) = (points.len(), matrix(&points));
    let mut kernel = Mat::from_fn(n, n, |i, j| {
        let inner = (x[(0, i)] * x[(0, j)] + x[(1, i)] * x[(1, j)]) / D as f64;
        if i >= j { inner } else { f64::NAN }
    });
    series_kernel(&RELU, &RELU.properties(), kernel.as_mut()).unwrap();
    for j in 0..n {
        for i in j..n {
            let (exact, _) = expected(arc_cosine_1, ClosedForms::Rf, points[i], points[j]);
            assert_near(kernel[(i, j)], exact, if i == j { 1e-11 } else { 5e-3 });
        }
        assert!((0..j).all(|i| kernel[(i, j)].is_nan()));
    }
    let nonzero = Mat::from_fn(n - 1, n - 1, |i, j| kernel[(i.max(j), i.min(j))]);
    assert!(sharplaw_linalg::eigenvalues(nonzero.as_ref()).unwrap()[0] > 1e-6);
}
