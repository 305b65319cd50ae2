use faer::{Mat, MatRef, mat};
use sharplaw_core::{Error, Evaluation};
use sharplaw_data::{Key, Purpose, fill_normal};
use sharplaw_linalg::norm;

use crate::attack::average_stability;
use crate::attack::ball::attack;
use crate::attack::sphere::ascend;
use crate::sensitivity::tangent_sensitivities;
use crate::*;

const STREAMS: Key = Key {
    seed: 1,
    trial: 0,
    salt: 0,
};

fn normal(index: usize, out: &mut [f64]) {
    fill_normal(STREAMS, Purpose::Attack, index as u64, out);
}

/// f(z) = (z₀² + 3z₁² + 5z₂²)/2.
fn bowl(z: MatRef<'_, f64>) -> Result<Evaluation, Error> {
    let gradients = Mat::from_fn(3, z.ncols(), |i, t| (2 * i + 1) as f64 * z[(i, t)]);
    let value = |t| (0..3).map(|i| gradients[(i, t)] * z[(i, t)] / 2.0).sum();
    let values = (0..z.ncols()).map(value).collect();
    Ok(Evaluation::scalar(values, gradients))
}

fn with_gradient(gradient: Mat<f64>) -> Evaluation {
    Evaluation::new(gradient.ncols(), vec![0.0; gradient.ncols()], gradient)
}

#[test]
fn restarts_leave_a_stationary_point_and_find_the_steepest_axis() {
    let found = attack(&bowl, Mat::zeros(3, 1).as_ref(), &[2.0], &normal).unwrap();
    assert!((found.shift() / 10.0 - 1.0).abs() < 1e-4, "{found:?}");
    assert_eq!(found.falls, [0.0]);
}

#[test]
fn an_attack_finds_a_minimum_inside_the_ball() {
    let found = attack(&bowl, mat![[0.0], [1.0], [0.0]].as_ref(), &[1.7], &normal).unwrap();
    assert!((found.falls[0] - 1.5).abs() < 1e-3, "{found:?}");
    assert!(found.worst_outputs(&[1.5], &[1.0])[0] < 1e-3);
}

#[test]
fn ascent_on_the_sphere_approaches_the_top_eigenvalue_from_below() {
    let (_, reached) = ascend(&bowl, mat![[2.0], [2.0], [1.0]].as_ref()).unwrap();
    let found = sensitivities(&reached, &[3.0])[0];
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
    let exact = average_stability(
        &with_gradient(mat![[3.0], [4.0], [0.0], [0.0], [0.0]]),
        &[2.0],
    );
    assert!(
        (sampled / exact - 1.0).abs() < 0.015,
        "{sampled} against {exact}"
    );
}

#[test]
fn the_tangent_measure_drops_the_radial_part() {
    let (z, gradient) = (mat![[2.0], [0.0]], with_gradient(mat![[3.0], [4.0]]));
    assert_eq!(sensitivities(&gradient, &[2.0]), [10.0]);
    assert_eq!(tangent_sensitivities(z.as_ref(), &gradient, &[2.0]), [8.0]);
}

#[test]
fn several_outputs_give_the_operator_norm_of_the_jacobian() {
    // Its singular values are 3√5 and √5.
    let jacobian = with_gradient(mat![[3.0, 0.0], [4.0, 5.0]]);
    let found = sensitivities(&jacobian, &[2.0])[0];
    assert!((found - 6.0 * 5.0_f64.sqrt()).abs() < 1e-13, "{found}");
}

#[test]
fn the_search_finds_the_steepest_orthant_of_a_piecewise_linear_function() {
    // f(z) = Σ relu(z_i) has ‖∇f‖ = √d only where every coordinate is positive: one point in 2^d.
    let d = 24;
    let orthants = |z: MatRef<'_, f64>| {
        let gradients = Mat::from_fn(d, z.ncols(), |i, t| f64::from(z[(i, t)] > 0.0));
        Ok(Evaluation::scalar(vec![0.0; z.ncols()], gradients))
    };
    let z = Mat::full(d, 1, -1.0);
    let test = TestSet {
        z: z.as_ref(),
        lengths: &[2.0],
        streams: STREAMS,
    };
    let found = lipschitz::search(&orthants, test, &orthants(z.as_ref()).unwrap());
    assert_eq!(found, Ok(2.0 * (d as f64).sqrt()));
}

#[test]
fn the_largest_output_is_the_prediction_and_a_tie_is_wrong() {
    let labels = [[1.0, -1.0, -1.0]; 4].concat();
    let values = [
        [-1.0, -3.0, -2.0],
        [2.0, 2.0, 0.0],
        [1.0, 0.0, 4.0],
        [0.5, 0.25, 0.0],
    ];
    let margins = errors::margins(values.as_flattened(), &labels, 3);
    assert_eq!(margins, [1.0, 0.0, -3.0, 0.25]);
    assert_eq!(errors::accuracy(&margins), 0.5);
    let of_one = errors::margins(&[0.0, -2.0, -2.0], &[1.0, -1.0, 1.0], 1);
    assert_eq!(of_one, [0.0, 2.0, -2.0]);
}
