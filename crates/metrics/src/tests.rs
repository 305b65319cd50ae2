use std::convert::Infallible;

use faer::{Mat, MatRef, mat};
use sharplaw_data::{Key, Purpose, fill_normal};
use sharplaw_linalg::norm;

use crate::*;

fn normal(index: usize, out: &mut [f64]) {
    fill_normal(
        Key {
            seed: 1,
            trial: 0,
            salt: 0,
        },
        Purpose::Attack,
        index as u64,
        out,
    );
}

/// f(z) = (z₀² + 3z₁² + 5z₂²)/2.
fn bowl(z: MatRef<'_, f64>) -> Result<(Vec<f64>, Mat<f64>), Infallible> {
    let gradients = Mat::from_fn(3, z.ncols(), |i, t| (2 * i + 1) as f64 * z[(i, t)]);
    let value = |t| (0..3).map(|i| gradients[(i, t)] * z[(i, t)] / 2.0).sum();
    Ok(((0..z.ncols()).map(value).collect(), gradients))
}

#[test]
fn restarts_leave_a_stationary_point_and_find_the_steepest_axis() {
    let Ok(found) = attack(&bowl, Mat::zeros(3, 1).as_ref(), &[2.0], normal);
    assert!((found.shift() / 10.0 - 1.0).abs() < 1e-4, "{found:?}");
    assert_eq!(found.falls, [0.0]);
}

#[test]
fn an_attack_finds_a_minimum_inside_the_ball() {
    let Ok(found) = attack(&bowl, mat![[0.0], [1.0], [0.0]].as_ref(), &[1.7], normal);
    assert!((found.falls[0] - 1.5).abs() < 1e-3, "{found:?}");
    assert!(found.worst_outputs(&[1.5], &[1.0])[0] < 1e-3);
}

#[test]
fn ascent_on_the_sphere_approaches_the_top_eigenvalue_from_below() {
    let Ok(found) = lipschitz_lower(&bowl, mat![[2.0], [2.0], [1.0]].as_ref(), &[3.0]);
    assert!((44.99..=45.0 + 1e-9).contains(&found), "{found}");
}

#[test]
fn average_stability_matches_sampling_the_ball() {
    // The first d coordinates of a point on the sphere in d + 2 dimensions are uniform in the ball.
    let draw = |index| {
        let mut u = [0.0; 7];
        normal(index, &mut u);
        (3.0 * u[0] + 4.0 * u[1]).abs() * 2.0 / norm(&u)
    };
    let sampled = mean(&(0..40_000).map(draw).collect::<Vec<_>>());
    let exact = average_stability(mat![[3.0], [4.0], [0.0], [0.0], [0.0]].as_ref(), &[2.0]);
    assert!(
        (sampled / exact - 1.0).abs() < 0.015,
        "{sampled} against {exact}"
    );
}

#[test]
fn the_tangent_measure_drops_the_radial_part() {
    let (z, gradient) = (mat![[2.0], [0.0]], mat![[3.0], [4.0]]);
    assert_eq!(sensitivities(gradient.as_ref(), &[2.0]), [10.0]);
    assert_eq!(
        tangent_sensitivities(z.as_ref(), gradient.as_ref(), &[2.0]),
        [8.0]
    );
}
