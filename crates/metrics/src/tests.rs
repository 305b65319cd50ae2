use faer::{Mat, mat};
use sharplaw_core::Evaluation;

use crate::sensitivity::tangent_sensitivities;
use crate::*;

fn with_gradient(gradient: Mat<f64>) -> Evaluation {
    Evaluation::new(gradient.ncols(), vec![0.0; gradient.ncols()], gradient)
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
    assert_eq!(
        values.map(|f| errors::class_of(&f)),
        [Some(0), None, Some(2), Some(0)]
    );
    assert_eq!(
        [2.0, 0.0, -2.0].map(|f| errors::class_of(&[f])),
        [Some(0), None, Some(1)]
    );
    let of_one = errors::margins(&[0.0, -2.0, -2.0], &[1.0, -1.0, 1.0], 1);
    assert_eq!(of_one, [0.0, 2.0, -2.0]);
}
