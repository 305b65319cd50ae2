use faer::{Mat, MatRef};
use sharplaw_core::Predictor;
use sharplaw_linalg::{add_scaled, column, dot, norm};

use super::largest_sensitivity;
use crate::attack::sphere::rescale;
use crate::sensitivities;
use crate::statistics::largest;
use crate::testing::{Function, STREAMS, evaluate, gaussian, model};
use crate::views::TestSet;

/// f_c(z) = Σ_j a_jc·relu(w_j·z), for the columns w_j of `w`.
fn relu_network<'a>(w: &'a Mat<f64>, a: &'a Mat<f64>) -> impl Predictor + 'a {
    Function::new(a.ncols(), |z: &[f64]| {
        let mut jacobian = Mat::zeros(z.len(), a.ncols());
        for j in (0..w.ncols()).filter(|&j| dot(w.col_as_slice(j), z) > 0.0) {
            for c in 0..a.ncols() {
                add_scaled(jacobian.col_as_slice_mut(c), a[(j, c)], w.col_as_slice(j));
            }
        }
        let values = (0..a.ncols()).map(|c| dot(jacobian.col_as_slice(c), z));
        (values.collect(), jacobian)
    })
}

fn search(f: &dyn Predictor, z: MatRef<'_, f64>) -> f64 {
    let lengths: Vec<f64> = (0..z.ncols()).map(|t| norm(column(z, t))).collect();
    let test = TestSet {
        z,
        lengths: &lengths,
        streams: STREAMS,
    };
    largest_sensitivity(model(f), test, &evaluate(f, z)).unwrap()
}

fn unit_point(d: usize) -> Mat<f64> {
    Mat::from_fn(d, 1, |i, _| f64::from(i == 0))
}

#[test]
fn the_steepest_of_all_the_pieces_is_found_in_three_dimensions() {
    for outputs in [1, 3] {
        let (w, a) = (gaussian(3, 40, 0), gaussian(40, outputs, 100));
        // Every piece touches a line in which two neurons' planes meet. Step off each, all four ways.
        let mut corners = Vec::new();
        for (i, j) in (0..40).flat_map(|i| (0..i).map(move |j| (i, j))) {
            let (u, v) = (w.col_as_slice(i), w.col_as_slice(j));
            let line = cross(u, v);
            for way in 0..8 {
                let sign = |bit: u8| if way >> bit & 1 == 1 { 1.0 } else { -1.0 };
                let mut point = line.map(|x| sign(0) * x);
                add_scaled(&mut point, 1e-8 * sign(1), &cross(&line, u));
                add_scaled(&mut point, 1e-8 * sign(2), &cross(&line, v));
                corners.push(point);
            }
        }
        let f = relu_network(&w, &a);
        let corners = Mat::from_fn(3, corners.len(), |i, t| corners[t][i]);
        let everywhere = evaluate(&f, corners.as_ref());
        let exact = largest(&sensitivities(&everywhere, &vec![1.0; corners.ncols()]));
        let found = search(&f, unit_point(3).as_ref());
        assert!((found / exact - 1.0).abs() < 1e-12, "{found}, {exact}");
    }
}

fn cross(u: &[f64], v: &[f64]) -> [f64; 3] {
    [(1, 2), (2, 0), (0, 1)].map(|(i, j)| u[i] * v[j] - u[j] * v[i])
}

#[test]
fn the_best_of_all_patterns_is_neared_where_each_can_occur() {
    // With fewer neurons than dimensions, any set of them can be on. The best is a hard problem even
    // with the weights in hand, so a search may end at a neighbour.
    for draw in 0..3 {
        let (w, a) = (
            gaussian(20, 16, 200 * draw),
            gaussian(16, 1, 200 * draw + 100),
        );
        let slope = |pattern: u32| {
            let mut gradient = [0.0; 20];
            for j in (0..16).filter(|j| pattern >> j & 1 == 1) {
                add_scaled(&mut gradient, a[(j, 0)], w.col_as_slice(j));
            }
            norm(&gradient)
        };
        let exact = (0..1 << 16).map(slope).fold(0.0, f64::max);
        let found = search(&relu_network(&w, &a), unit_point(20).as_ref());
        assert!(
            (0.97..1.0 + 1e-12).contains(&(found / exact)),
            "{found}, {exact}"
        );
    }
}

#[test]
fn one_orthant_in_2_to_the_200_is_found_on_the_largest_sphere() {
    // Σ relu(z_i) has ‖∇f‖ = √d only where every coordinate is positive.
    let d = 200;
    let orthants = Function::new(1, |z: &[f64]| {
        let gradient = Mat::from_fn(d, 1, |i, _| f64::from(z[i] > 0.0));
        (vec![dot(gradient.col_as_slice(0), z)], gradient)
    });
    let mut z = Mat::full(d, 300, -1.0);
    for t in 0..300 {
        rescale(z.col_as_slice_mut(t), 1.0 + t as f64 / 2990.0);
    }
    let found = search(&orthants, z.as_ref()) / (d as f64).sqrt();
    assert!((found - 1.1).abs() < 1e-12, "{found}");
}

#[test]
fn a_wide_network_of_equal_weights_reaches_its_known_slope() {
    // On the side of a unit v, Σ relu(w_j·z) has a slope of at least Σ relu(w_j·v), and at its
    // steepest the two are equal. Repeating v ← ∇f(v) climbs to such a point.
    let (w, a) = (gaussian(40, 200, 0), Mat::full(200, 1, 1.0));
    let f = relu_network(&w, &a);
    let mut points = gaussian(40, 50, 1000);
    for _ in 0..30 {
        points = evaluate(&f, points.as_ref()).gradients;
    }
    let known = largest(&sensitivities(&evaluate(&f, points.as_ref()), &[1.0; 50]));
    let found = search(&f, unit_point(40).as_ref());
    assert!(found >= known * (1.0 - 1e-12), "{found}, {known}");
}
