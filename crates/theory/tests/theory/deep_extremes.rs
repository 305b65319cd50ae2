//! Deep kernels whose variances vanish, die out or explode; bad input; and stopping.

use std::sync::atomic::{AtomicUsize, Ordering};

use sharplaw_core::{Meter, Unmetered};
use sharplaw_theory::{DeepLimitKernel, DeepSpec, Effort, Error};

use crate::activations::*;
use crate::assert_near;
use crate::closed_forms::vector;
use crate::deep_forms::*;

const POINTS: [Polar; 3] = [(1.0, 0.0), (0.5, 0.7), (0.0, 0.0)];
const EXP: Phi = Phi(|x| [x.exp(); 3]);
const FAR_RELU: Phi = Phi(|x| RELU.0(x - 15.0));

fn failure(phi: Phi, spec: DeepSpec, points: &[Polar]) -> Error {
    try_kernel(phi, spec, points, Effort::Usual).err().unwrap()
}

#[test]
fn a_function_that_vanishes_leaves_only_the_bias() {
    for phi in [FAR_RELU, Phi(|_| [0.0; 3])] {
        for spec in specs(&[1, 3], &[(1.0, 0.0), (1.0, 0.3)]) {
            let kernel = try_kernel(phi, spec, &POINTS, Effort::Usual).unwrap();
            let expected = f64::from(spec.tangent) * spec.bias.powi(2);
            let gram = kernel.gram(&Unmetered).unwrap();
            let cross = kernel.cross(&vector((0.8, 0.2))).unwrap();
            for i in 0..POINTS.len() {
                assert_eq!(
                    [gram[(i, 0)], cross.values[i], cross.diagonal],
                    [expected; 3]
                );
                assert_eq!([cross.along_x[i], cross.along_z[i]], [0.0; 2]);
            }
            assert!(kernel.relative_error() < 1e-15);
        }
    }
}

#[test]
fn a_point_may_vanish_in_a_later_layer_while_another_does_not() {
    let spec = specs(&[3], &[(1.0, 0.0)])[1];
    let points = [(8.0, 0.0), (1e3, 0.5)];
    let kernel = try_kernel(FAR_RELU, spec, &points, Effort::Usual).unwrap();
    let gram = kernel.gram(&Unmetered).unwrap();
    assert_eq!([gram[(0, 0)], gram[(0, 1)]], [0.0; 2]);
    let alone = try_kernel(FAR_RELU, spec, &points[1..], Effort::Usual).unwrap();
    assert!(gram[(1, 1)] > 1e5);
    assert_near(gram[(1, 1)], alone.gram(&Unmetered).unwrap()[(0, 0)], 1e-12);
    let cross = kernel.cross(&vector(points[0])).unwrap();
    assert_eq!(
        [cross.values, cross.along_x, cross.along_z].concat(),
        [0.0; 6]
    );
    assert!(kernel.relative_error() < 1e-12);
}

#[test]
fn variances_keep_their_digits_while_they_shrink_or_grow() {
    let points = [&POINTS[..], &[(1.0, 0.0), (0.8, 2.0)]];
    for spec in specs(&[10], &[(1e-6, 0.0), (1e6, 0.0), (1e-6, 1.0)]) {
        assert_follows((RELU, relu_step), spec, Effort::Usual, points, 1e-9);
    }
    for spec in specs(&[10], &[(1e-6, 0.0), (1e-6, 1.0)]) {
        assert_follows((ERF, erf_step), spec, Effort::Usual, points, 1e-11);
    }
    for spec in specs(&[6], &[(0.3, 0.0), (2.0, 0.0)]) {
        assert_follows((SQUARE, square_step), spec, Effort::Usual, points, 1e-9);
    }
}

#[test]
fn a_variance_that_explodes_is_an_error_that_names_the_layer() {
    for spec in specs(&[12], &[(1.0, 0.0)]) {
        // A deviation a becomes √3·a² and exp a², so 8e121 at layer 10 and 1618 at layer 3.
        for (phi, layer) in [(SQUARE, 10), (EXP, 3)] {
            assert_eq!(failure(phi, spec, &POINTS), Error::Explodes { layer });
        }
        let message = failure(EXP, spec, &[(8.0, 0.0)]).to_string();
        assert!(message.starts_with("at layer 1,") && message.contains("too fast"));
    }
    let spec = specs(&[4], &[(1e50, 0.0)])[0];
    assert_eq!(failure(RELU, spec, &POINTS), Error::Explodes { layer: 3 });

    let spec = specs(&[6], &[(1.0, 0.0)])[0];
    let kernel = try_kernel(SQUARE, spec, &POINTS, Effort::Usual).unwrap();
    let message = kernel.cross(&[1e3, 0.0]).unwrap_err().to_string();
    assert!(message.contains("layer 6"), "{message}");
}

#[test]
fn a_variance_that_dies_out_is_an_error_that_names_the_layer() {
    for spec in specs(&[12], &[(0.1, 0.0)]) {
        assert_eq!(failure(SQUARE, spec, &POINTS), Error::DiesOut { layer: 7 });
    }
    let spec = specs(&[4], &[(1e-50, 0.0)])[0];
    for phi in [RELU, TANH] {
        assert_eq!(failure(phi, spec, &POINTS), Error::DiesOut { layer: 3 });
    }
}

#[test]
fn a_bad_depth_scale_or_bias_is_refused_by_name() {
    for (key, depth, scales) in [
        ("depth", 0, (1.0, 0.0)),
        ("weight_scale", 1, (0.0, 0.0)),
        ("weight_scale", 1, (f64::NAN, 0.0)),
        ("bias", 1, (1.0, -0.1)),
        ("bias", 1, (1.0, f64::INFINITY)),
    ] {
        let message = failure(TANH, specs(&[depth], &[scales])[0], &POINTS).to_string();
        assert!(message.starts_with(key), "{message}");
    }
}

#[test]
fn memory_stays_within_the_stated_bytes() {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(1);
    let pool = pool.build().unwrap();
    // The peak, and the bound on it, for `n` orthogonal or nearly parallel points.
    let measure = |phi: Phi, norm: f64, n: usize, angle: f64| {
        let spec = specs(&[2], &[(1.0, 0.0)])[1];
        let point = |i: usize| (norm * (1.0 + 0.01 * i as f64), angle * (i % 2) as f64);
        let points: Vec<Polar> = (0..n).map(point).collect();
        let run = || {
            if let Ok(kernel) = try_kernel(phi, spec, &points, Effort::Utmost) {
                kernel.gram(&Unmetered).unwrap();
                kernel.cross(&vector((1.3 * norm, 1.0))).unwrap();
            }
        };
        pool.install(|| {
            // The buffers of the matrix product stay with the thread.
            drop(sharplaw_linalg::gram(
                crate::closed_forms::matrix(&points).as_ref(),
            ));
            let peak = allocation_counter::measure(run).bytes_max as f64;
            (peak, DeepLimitKernel::bytes(spec, n))
        })
    };
    // A fine mesh, a mesh too fine, a survey that fails, and a very wide one.
    for (phi, norm) in [(COS, 120.0), (COS, 1e3), (COS, 1e6), (RELU, 1e100)] {
        let (peak, bound) = measure(phi, norm, 2, 1.5);
        println!("{peak:e} of {bound:e}");
        assert!(peak <= bound, "{peak} exceeds {bound}");
    }
    // Each of these points needs its longest series.
    let (few, more) = (measure(TANH, 2.0, 4, 0.01), measure(TANH, 2.0, 24, 0.01));
    println!("{few:?} {more:?}");
    assert!(more.0 - few.0 <= more.1 - few.1);
}

#[test]
fn a_function_that_oscillates_too_fast_is_refused() {
    let message = failure(COS, specs(&[2], &[(1e3, 0.0)])[0], &POINTS).to_string();
    assert!(message.starts_with("at layer 1,") && message.contains("oscillates"));
}

/// Stops at the given call.
struct Countdown(AtomicUsize);

impl Meter for Countdown {
    fn spend(&self, _work: f64) -> Result<(), sharplaw_core::Error> {
        let left = self
            .0
            .fetch_update(Ordering::Relaxed, Ordering::Relaxed, |left| {
                left.checked_sub(1)
            });
        left.map(drop).map_err(|_| sharplaw_core::Error::Stopped)
    }
}

#[test]
fn a_matrix_can_be_stopped_midway_from_any_thread() {
    fn is_shareable<T: Send + Sync + 'static>(_: &T) {}
    let points: Vec<Polar> = (0..64).map(|i| (1.0, 0.1 * f64::from(i))).collect();
    let spec = specs(&[4], &[(1.0, 0.1)])[0];
    let kernel: DeepLimitKernel = try_kernel(RELU, spec, &points, Effort::Usual).unwrap();
    is_shareable(&kernel);
    let stopped = kernel.gram(&Countdown(AtomicUsize::new(100)));
    assert_eq!(stopped.err(), Some(sharplaw_core::Error::Stopped));
}
