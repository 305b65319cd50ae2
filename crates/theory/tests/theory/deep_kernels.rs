//! Deep kernels against closed forms, finite differences and the kernels of two layers.

use std::f64::consts::PI;
use std::sync::Arc;

use faer::Mat;
use sharplaw_core::Unmetered;
use sharplaw_theory::{ClosedForms, DeepLimitKernel, DeepSpec, Effort};

use crate::activations::*;
use crate::assert_near;
use crate::closed_forms::{D, kernel, vector};
use crate::deep_forms::*;

/// They differ from relu and sign only where no input falls, but have no closed form.
const GENERAL_RELU: Phi = Phi(|x| {
    if x < -15.9 {
        [x + 15.9, 1.0, 0.0]
    } else {
        RELU.0(x)
    }
});
const GENERAL_SIGN: Phi = Phi(|x| if x < -15.9 { [0.0; 3] } else { SIGN.0(x) });
const GELU: Phi = Phi(|x| {
    let below = 0.5 * libm::erfc(-x / 2f64.sqrt());
    let density = (-0.5 * x * x).exp() / (2.0 * PI).sqrt();
    [x * below, below + x * density, (2.0 - x * x) * density]
});
/// φ and φ′ both jump, and not at zero.
const THRESHOLD: Phi = Phi(|x| if x > 0.5 { [x, 1.0, 0.0] } else { [0.0; 3] });

const DEPTHS: [usize; 4] = [1, 2, 3, 4];
/// Weight scales and biases.
const SCALES: [(f64, f64); 4] = [(1.0, 0.0), (1.4, 0.0), (1.0, 0.5), (1.4, 0.1)];
/// With a duplicate, parallel and antipodal points, and the origin.
const POINTS: [Polar; 9] = [
    (1.0, 0.0),
    (1.0, 0.0),
    (0.4, 0.0),
    (0.9, 0.05),
    (2.0, 0.5),
    (1.0, PI / 2.0),
    (1e-3, 2.0),
    (1.0, PI),
    (0.0, 0.0),
];
const TESTS: [Polar; 6] = [
    (1.0, 0.0),
    (0.9, 0.05),
    (0.7, 0.0),
    (0.6, PI),
    (5.0, 1.0),
    (1e-9, 3.0),
];
const FEW_POINTS: [Polar; 4] = [(1.0, 0.0), (0.5, 0.1), (0.8, 2.0), (0.0, 0.0)];
const FEW_TESTS: [Polar; 3] = [(1.0, 0.0), (0.6, 0.0), (1.0, PI)];

#[test]
fn relu_follows_the_arc_cosine_recursion() {
    for spec in specs(&DEPTHS, &SCALES) {
        assert_follows(
            (RELU, relu_step),
            spec,
            Effort::Usual,
            [&POINTS, &TESTS],
            1e-12,
        );
    }
}

#[test]
fn erf_follows_the_arcsine_recursion() {
    for spec in specs(&DEPTHS, &SCALES) {
        assert_follows(
            (ERF, erf_step),
            spec,
            Effort::Usual,
            [&POINTS, &TESTS],
            1e-12,
        );
    }
    for spec in specs(&[4], &SCALES) {
        assert_follows(
            (ERF, erf_step),
            spec,
            Effort::Utmost,
            [&POINTS, &TESTS],
            1e-12,
        );
    }
}

#[test]
fn series_and_integrals_follow_the_arc_cosine_recursion() {
    let points = [&FEW_POINTS[..], &FEW_TESTS];
    for spec in specs(&DEPTHS, &SCALES) {
        assert_follows(
            (GENERAL_RELU, relu_step),
            spec,
            Effort::Usual,
            points,
            1e-11,
        );
    }
    for spec in specs(&[4], &SCALES[2..]) {
        assert_follows(
            (GENERAL_RELU, relu_step),
            spec,
            Effort::Utmost,
            points,
            1e-12,
        );
    }
}

#[test]
fn even_functions_and_jumps_follow_their_recursions() {
    for spec in specs(&[1, 3], &SCALES[1..3]) {
        assert_follows(
            (ABS, abs_step),
            spec,
            Effort::Usual,
            [&POINTS[..8], &TESTS],
            1e-10,
        );
        assert_follows(
            (SQUARE, square_step),
            spec,
            Effort::Usual,
            [&POINTS, &TESTS],
            1e-10,
        );
        for phi in [SIGN, GENERAL_SIGN] {
            let points = [&FEW_POINTS[..3], &FEW_TESTS];
            assert_follows((phi, sign_step), spec, Effort::Usual, points, 1e-10);
        }
    }
}

#[test]
fn nearly_equal_points_keep_their_angle() {
    for angle in [1e-3, 1e-5, 1e-8] {
        let points = [(1.0, 0.3), (1.0, 0.3 + angle), (1.0 + angle, 0.3 - angle)];
        for spec in specs(&[4], &SCALES[1..3]) {
            assert_follows(
                (ERF, erf_step),
                spec,
                Effort::Usual,
                [&points, &points],
                1e-11,
            );
            for phi in [RELU, GENERAL_RELU] {
                assert_follows((phi, relu_step), spec, Effort::Usual, [&points, &[]], 1e-12);
                // The gradient's two parts cancel to the size of the angle.
                let tests = [&points[1..], &points[..1]];
                assert_follows((phi, relu_step), spec, Effort::Usual, tests, 1e-13 / angle);
            }
        }
    }
}

#[test]
fn errors_do_not_compound_over_many_layers() {
    let points = [&FEW_POINTS[..], &FEW_TESTS];
    // Cosines tend to 1 slowly, then fast, and for erf in the last case they do not.
    for spec in specs(&[30], &[(2f64.sqrt(), 0.0), (1.0, 0.5), (2.0, 0.1)]) {
        assert_follows((RELU, relu_step), spec, Effort::Usual, points, 1e-9);
        assert_follows((ERF, erf_step), spec, Effort::Usual, points, 1e-9);
    }
}

#[test]
fn gradients_match_finite_differences() {
    const STEP: f64 = 1e-5;
    let points = [(1.0, 0.0), (0.7, 0.9), (1.3, 3.0)];
    let z = vector((0.8, 0.8));
    for (index, phi) in [TANH, GELU, COS, ELU, HARD_TANH, THRESHOLD]
        .into_iter()
        .enumerate()
    {
        for spec in specs(&[3], &[(1.3, 0.0), (1.1, 0.3)]) {
            let kernel = try_kernel(phi, spec, &points, Effort::Usual).unwrap();
            let cross = kernel.cross(&z).unwrap();
            for axis in 0..D {
                let [above, below] = [STEP, -STEP].map(|step| {
                    let mut moved = z;
                    moved[axis] += step;
                    kernel.cross(&moved).unwrap().values
                });
                for (i, &x) in points.iter().enumerate() {
                    let expected = (above[i] - below[i]) / (2.0 * STEP);
                    assert_near(gradient(&cross, i, vector(x), z)[axis], expected, 1e-7);
                }
            }
            let stated = kernel.relative_error();
            println!("{stated:.1e}: φ {index}, {spec:?}");
            assert!(stated < 1e-10, "{stated:e}");
        }
    }
}

#[test]
fn gradients_at_the_origin_match_finite_differences() {
    const STEP: f64 = 1e-6;
    let points = [(1.0, 0.4), (0.0, 0.0)];
    let cases = [
        (TANH, 0.0),
        (GELU, 0.0),
        (COS, 0.0),
        (LINEAR, 0.0),
        (TANH, 0.3),
        (RELU, 0.3),
    ];
    for (phi, bias) in cases {
        for spec in specs(&[1, 3], &[(1.2, bias)]) {
            let kernel = try_kernel(phi, spec, &points, Effort::Usual).unwrap();
            let cross = kernel.cross(&[0.0; D]).unwrap();
            let [above, below] =
                [STEP, -STEP].map(|step| kernel.cross(&[step, 0.0]).unwrap().values);
            for (i, &x) in points.iter().enumerate() {
                let expected = (above[i] - below[i]) / (2.0 * STEP);
                assert_near(gradient(&cross, i, vector(x), [0.0; D])[0], expected, 1e-7);
            }
        }
    }
}

#[test]
fn one_layer_without_bias_is_the_kernel_of_two_layers() {
    for phi in [TANH, ELU, HARD_TANH, THRESHOLD, RELU] {
        let [rf, ntk] = [ClosedForms::Rf, ClosedForms::Ntk]
            .map(|forms| kernel(phi, forms, &FEW_POINTS, Effort::Usual));
        for spec in specs(&[1], &[(1.0, 0.0)]) {
            // Θ² also has the output layer's part, which is rf's kernel.
            let share = f64::from(spec.tangent);
            let deep = try_kernel(phi, spec, &FEW_POINTS, Effort::Usual).unwrap();
            let expected = rf.gram().unwrap() + ntk.gram().unwrap() * share;
            assert!((deep.gram(&Unmetered).unwrap() - expected).norm_max() < 1e-11);
            for z in FEW_TESTS.map(vector) {
                let crosses = [deep.cross(&z), rf.cross(&z), ntk.cross(&z)].map(Result::unwrap);
                for (i, &x) in FEW_POINTS.iter().enumerate() {
                    let [found, rf, ntk] = crosses.each_ref().map(|cross| {
                        let [first, second] = gradient(cross, i, vector(x), z);
                        [cross.values[i], cross.diagonal, first, second]
                    });
                    for part in 0..4 {
                        assert_near(found[part], rf[part] + share * ntk[part], 1e-8);
                    }
                }
            }
        }
    }
}

#[test]
fn a_far_kink_is_not_mistaken_for_relu() {
    const CAPPED: Phi = Phi(|x| if x < 1.0 { RELU.0(x) } else { [1.0, 0.0, 0.0] });
    const WIDE_CAPPED: Phi = Phi(|x| {
        if x < 50.0 {
            RELU.0(x)
        } else {
            [50.0, 0.0, 0.0]
        }
    });
    // Only the test point's inputs reach the cap.
    let (x, z) = ((0.02, 0.0), (1.2, 0.5));
    for spec in specs(&[2], &[(1.0, 0.0)]) {
        let [narrow, wide] = [(CAPPED, 1.0), (WIDE_CAPPED, 50.0)].map(|(phi, scale)| {
            let kernel = try_kernel(phi, spec, &[(scale * x.0, x.1)], Effort::Usual).unwrap();
            kernel.cross(&vector((scale * z.0, z.1))).unwrap()
        });
        assert_near(wide.values[0], 2500.0 * narrow.values[0], 1e-11);
        assert_near(wide.along_x[0], narrow.along_x[0], 1e-11);
        assert_near(wide.along_z[0], narrow.along_z[0], 1e-11);
    }
}

#[test]
fn only_norms_and_angles_matter_in_any_dimension() {
    const COPIES: usize = 150;
    let repeated = |point| vector(point).repeat(COPIES);
    let spec = DeepSpec {
        depth: 3,
        weight_scale: 1.4,
        bias: 0.2,
        tangent: true,
    };
    for phi in [RELU, TANH] {
        let flat = try_kernel(phi, spec, &POINTS[..7], Effort::Usual).unwrap();
        let columns = POINTS.map(repeated);
        let x = Arc::new(Mat::from_fn(D * COPIES, POINTS.len(), |i, j| columns[j][i]));
        let properties = Arc::new(phi.properties());
        let tall =
            DeepLimitKernel::new(Arc::new(phi), properties, spec, x, 7, Effort::Usual).unwrap();
        let [flat_gram, tall_gram] = [&flat, &tall].map(|kernel| kernel.gram(&Unmetered).unwrap());
        assert!((flat_gram - tall_gram).norm_max() < 1e-12);
        for z in TESTS {
            let (flat, tall) = (
                flat.cross(&vector(z)).unwrap(),
                tall.cross(&repeated(z)).unwrap(),
            );
            for (i, &x) in POINTS[..7].iter().enumerate() {
                let [expected, found] =
                    [&flat, &tall].map(|cross| gradient(cross, i, vector(x), vector(z)));
                assert_near(tall.values[i], flat.values[i], 1e-12);
                (0..D).for_each(|axis| {
                    assert_near(found[axis] * COPIES as f64, expected[axis], 1e-10)
                });
            }
        }
    }
}
