//! The error that a kernel states bounds its true error, and is small.

use std::f64::consts::PI;

use sharplaw_theory::{ClosedForms, Effort, LimitKernel};

use crate::activations::*;
use crate::closed_forms::*;

const SHARP_ERF: Phi = Phi(|x| {
    let [value, first, second] = ERF.0(20.0 * x);
    [value, 20.0 * first, 400.0 * second]
});
const SINGLE_ERF: Phi = Phi(|x| ERF.0(x).map(|value| f64::from(value as f32)));
const SHARP_ARCSINE: ClosedForm = |a, b, angle| {
    let [value, radial, turn] = arcsine(20.0 * a, 20.0 * b, angle);
    [value, 20.0 * radial, 20.0 * turn]
};
const ANGLES: [f64; 10] = [
    0.0,
    1e-9,
    1e-5,
    3e-3,
    0.05,
    0.2,
    0.4,
    1.5,
    PI - 0.1,
    PI - 1e-3,
];

/// The true and the stated error, for x at angle 0 and z at `angle`.
fn errors(
    (phi, forms, form): (Phi, ClosedForms, ClosedForm),
    [a, b, angle]: [f64; 3],
    effort: Effort,
) -> (f64, f64) {
    let (x, z) = ((a, 0.0), (b, angle));
    let diagonal = |point| expected(form, forms, point, point).0;
    let size = diagonal(x).sqrt() * diagonal(z).sqrt();
    let (value, gradient) = expected(form, forms, x, z);

    let kernel = kernel(phi, forms, &[x, z], effort);
    let gram = kernel.gram().unwrap();
    let in_gram =
        ((gram[(1, 0)] - value).abs() / size).max((gram[(0, 0)] / diagonal(x) - 1.0).abs());
    assert!(
        in_gram <= kernel.relative_error(),
        "{in_gram:e} at {x:?}, {z:?}"
    );

    let cross = kernel.cross(&vector(z)).unwrap();
    let [first, second] = [0, 1].map(|axis| {
        cross.along_x[0] * vector(x)[axis] + cross.along_z[0] * vector(z)[axis] - gradient[axis]
    });
    let in_gradient = first.hypot(second) * b * (D as f64).sqrt();
    let in_cross = in_gradient.max((cross.values[0] - value).abs()) / size;
    (in_gram.max(in_cross), kernel.relative_error())
}

/// `most` limits the stated error for each effort.
fn assert_bounded(
    case: (Phi, ClosedForms, ClosedForm),
    norms: &[(f64, f64)],
    angles: &[f64],
    most: [f64; 2],
) {
    for (effort, most) in [Effort::Usual, Effort::Utmost].into_iter().zip(most) {
        for &(a, b) in norms {
            for &angle in angles {
                let (found, stated) = errors(case, [a, b, angle], effort);
                let place = format!("{effort:?}, norms {a:e} and {b:e}, angle {angle:e}");
                println!("{found:.1e} of {stated:.1e}: {place}");
                assert!(found <= stated, "{found:e} exceeds {stated:e}: {place}");
                assert!(stated <= most, "{stated:e} is too large: {place}");
            }
        }
    }
}

#[test]
fn smooth_kernels_reach_rounding() {
    let norms = [
        (1.0, 1.0),
        (0.3, 1.7),
        (1e-3, 2.0),
        (2.0, 1e-12),
        (1e-30, 1e-30),
    ];
    assert_bounded(
        (COS, ClosedForms::Rf, cosh),
        &norms,
        &ANGLES,
        [2e-11, 2e-13],
    );
    assert_bounded(
        (ERF, ClosedForms::Rf, arcsine),
        &norms,
        &ANGLES,
        [2e-11, 2e-13],
    );
    assert_bounded(
        (ERF, ClosedForms::Ntk, arcsine_slope),
        &norms,
        &ANGLES,
        [2e-11, 2e-13],
    );
}

#[test]
fn sharp_activations_and_huge_norms_keep_their_digits() {
    let norms = [(6.4, 2.8), (0.01, 4.7), (3.3, 0.1)];
    assert_bounded(
        (SHARP_ERF, ClosedForms::Rf, SHARP_ARCSINE),
        &norms,
        &ANGLES,
        [1e-9, 1e-11],
    );
    let norms = [(1e4, 3e3), (1.0, 1e6), (50.0, 50.0)];
    assert_bounded(
        (ERF, ClosedForms::Rf, arcsine),
        &norms,
        &ANGLES,
        [1e-9, 1e-10],
    );
    let tangent: (_, _, ClosedForm) = (ERF, ClosedForms::Ntk, arcsine_slope);
    assert_bounded(tangent, &norms, &ANGLES[3..9], [1e-7, 1e-10]);
    // Within the kernel's peak, the gradient's two parts are as large as the norms' product.
    assert_bounded(tangent, &norms, &[0.0, 1e-9, 1e-5, PI - 1e-3], [1e-7; 2]);
    assert_bounded(
        (COS, ClosedForms::Rf, cosh),
        &[(20.0, 21.0)],
        &ANGLES,
        [1e-9; 2],
    );
}

#[test]
fn kinks_keep_their_digits_at_any_scale() {
    let norms = [(1.0, 1.0), (1e-44, 1.0), (2.0, 1e-44), (1e30, 1e-5)];
    assert_bounded(
        (RELU, ClosedForms::Rf, arc_cosine_1),
        &norms,
        &ANGLES,
        [2e-11, 2e-13],
    );
    let (close, apart) = (&ANGLES[1..3], &ANGLES[3..]);
    let tangent: (_, _, ClosedForm) = (RELU, ClosedForms::Ntk, arc_cosine_0);
    assert_bounded(tangent, &norms, apart, [2e-11, 2e-12]);
    assert_bounded(tangent, &norms, &[0.0], [2e-11, 2e-12]);
    // The gradient's two parts cancel to the size of the angle.
    assert_bounded(tangent, &norms, close, [1e-6; 2]);
}

#[test]
fn the_noise_of_an_activation_is_counted() {
    assert_bounded(
        (SINGLE_ERF, ClosedForms::Rf, arcsine),
        &[(1.0, 0.7)],
        &ANGLES,
        [1e-5; 2],
    );
}

/// So many points that most pairs are read from the table.
#[test]
fn a_tabulated_kernel_is_within_its_stated_error() {
    let place = |i: usize| {
        (
            0.6 + (i as f64 * 0.618).fract(),
            (i as f64 * 0.414).fract() * PI,
        )
    };
    let points: Vec<(f64, f64)> = (0..1100).map(place).collect();
    let cases: [(_, _, ClosedForm); 4] = [
        (RELU, ClosedForms::Rf, arc_cosine_1),
        (RELU, ClosedForms::Ntk, arc_cosine_0),
        (ERF, ClosedForms::Rf, arcsine),
        (ERF, ClosedForms::Ntk, arcsine_slope),
    ];
    for (phi, forms, form) in cases {
        let size = |x, z| (expected(form, forms, x, x).0 * expected(form, forms, z, z).0).sqrt();
        let kernel = kernel(phi, forms, &points, Effort::Usual);
        let gram = kernel.gram().unwrap();
        let mut worst = 0.0_f64;
        for (i, &x) in points.iter().enumerate() {
            for (j, &z) in points.iter().enumerate().skip(i % 7).step_by(7) {
                worst =
                    worst.max((gram[(i, j)] - expected(form, forms, x, z).0).abs() / size(x, z));
            }
        }
        assert!(worst <= kernel.relative_error(), "{worst:e}");

        for z in [(0.7, 0.3), (1.3, 2.0), (2.5, 1.0)] {
            let cross = kernel.cross(&vector(z)).unwrap();
            for (i, &x) in points.iter().enumerate() {
                let (value, gradient) = expected(form, forms, x, z);
                let [first, second] = [0, 1].map(|axis| {
                    cross.along_x[i] * vector(x)[axis] + cross.along_z[i] * vector(z)[axis]
                        - gradient[axis]
                });
                let in_gradient = first.hypot(second) * z.0 * (D as f64).sqrt();
                worst = worst.max(in_gradient.max((cross.values[i] - value).abs()) / size(x, z));
            }
        }
        let stated = kernel.relative_error();
        assert!(worst <= stated && stated < 1e-9, "{worst:e} of {stated:e}");
    }
}

#[test]
fn a_kernel_can_be_shared_between_threads() {
    fn is_shareable<T: Send + Sync + 'static>(_: &T) {}
    let kernel: LimitKernel = kernel(RELU, ClosedForms::Rf, &[(1.0, 0.0)], Effort::Usual);
    is_shareable(&kernel);
    assert_eq!(kernel.relative_error(), 0.0);
    std::thread::scope(|scope| drop(scope.spawn(|| kernel.cross(&[1.0, 1.0]))));
    assert!(kernel.relative_error() > 0.0);
}
