//! Streams and samplers against theory. Tolerances are about five standard errors.

use std::fmt::Write;

use rand::Rng;
use sharplaw_data::*;

use crate::support::*;

const GENERATOR: Sampler = Sampler::Generator {
    latent: 6,
    depth: 3,
};

fn all() -> Vec<Sampler> {
    let shaped = [
        Covariance::PowerLaw(1.0),
        Covariance::Spikes(vec![9.0, 4.0]),
    ]
    .map(Sampler::Gaussian);
    [&ISOTROPIC[..], &shaped, &[GENERATOR]].concat()
}

fn points(of: Sampler, d: usize, n: usize) -> Vec<Vec<f64>> {
    rows(&sampler(of, d).draw(KEY, n, 0).unwrap().x)
}

#[test]
fn what_a_seed_draws_never_changes() {
    let mut text = String::new();
    let key = Key {
        seed: 1,
        trial: 2,
        salt: 3,
    };
    for purpose in [Purpose::Probe, Purpose::Attack] {
        writeln!(
            text,
            "{purpose:?} {:016x}",
            key.stream(purpose, 4).next_u64()
        )
        .unwrap();
    }
    let mut neuron = [0.0; 4];
    draw_neuron(key, 5, &mut neuron);
    writeln!(text, "neuron {neuron:.9?}").unwrap();
    for of in all() {
        let source = labelled(of.clone(), Teacher::Linear, 0.5, 4, &[]).unwrap();
        let Sample { x, y, z, test_y } = source.draw(key, 2, 1).unwrap();
        writeln!(
            text,
            "{of:?}\n  x {:.9?}\n  y {y:.9?}\n  z {:.9?} {test_y:.9?}",
            rows(&x),
            rows(&z)
        )
        .unwrap();
        writeln!(
            text,
            "  population {:.9?}\n  {}",
            rows(&source.population(0..1)),
            source.fingerprint()
        )
        .unwrap();
    }
    insta::assert_snapshot!(text);
}

#[test]
fn every_part_of_a_key_changes_the_stream() {
    let first = |seed, trial, salt, purpose, index| {
        Key { seed, trial, salt }.stream(purpose, index).next_u64()
    };
    let mut words = vec![
        first(0, 0, 0, Purpose::Train, 0),
        first(1, 0, 0, Purpose::Train, 0),
        first(0, 1, 0, Purpose::Train, 0),
        first(0, 0, 1, Purpose::Train, 0),
        first(0, 0, 0, Purpose::Test, 0),
        first(0, 0, 0, Purpose::Train, 1),
    ];
    words.sort_unstable();
    words.dedup();
    assert_eq!(words.len(), 6);
}

#[test]
fn neurons_have_variance_one_over_d() {
    let mut neuron = vec![0.0; 100_000];
    draw_neuron(KEY, 0, &mut neuron);
    assert_near(square(&neuron), 1.0, 0.025);
    assert_near(neuron.iter().sum(), 0.0, 5.0);
}

#[test]
fn a_smaller_draw_is_the_start_of_a_larger_one() {
    for of in all() {
        let source = labelled(of, Teacher::Quadratic, 0.3, 9, &[]).unwrap();
        let (small, large) = (
            source.draw(KEY, 5, 2).unwrap(),
            source.draw(KEY, 40, 7).unwrap(),
        );
        let flat = |s: &Sample| {
            [
                rows(&s.x)[..5].concat(),
                rows(&s.z)[..2].concat(),
                s.y[..5].to_vec(),
                s.test_y[..2].to_vec(),
            ]
            .concat()
        };
        flat(&small)
            .into_iter()
            .zip(flat(&large))
            .for_each(|(a, b)| assert_near(a, b, 1e-12));
        assert_ne!(rows(&large.x)[0], rows(&large.z)[0]);
    }
}

#[test]
fn isotropic_samplers_have_their_first_four_moments() {
    let d = 10;
    for (of, fourth) in ISOTROPIC
        .into_iter()
        .zip([3.0, 3.0 * 10.0 / 12.0, 1.0, 1.8])
    {
        let points = points(of, d, 20_000);
        for i in 0..d {
            assert_near(mean(points.iter().map(|x| x[i])), 0.0, 0.035);
            assert_near(mean(points.iter().map(|x| x[i] * x[i])), 1.0, 0.05);
            assert_near(
                mean(points.iter().map(|x| x[i] * x[(i + 1) % d])),
                0.0,
                0.035,
            );
        }
        assert_near(
            mean(points.concat().iter().map(|x| x.powi(4))),
            fourth,
            0.11,
        );
    }
}

#[test]
fn lengths_and_projections_concentrate() {
    // Var ‖x‖² is d·(E x⁴ − 1) for independent coordinates, and zero on the sphere.
    for (of, excess) in ISOTROPIC.into_iter().zip([2.0, 0.0, 0.0, 0.8]) {
        let points = points(of, 100, 5000);
        let variance = mean(points.iter().map(|x| (square(x) - 100.0).powi(2)));
        assert_near(variance / 100.0, excess, 0.1 * excess + 1e-20);
        for t in [1.0_f64, 2.0, 3.0] {
            let beyond = points
                .iter()
                .filter(|x| (x.iter().sum::<f64>() / 10.0).abs() > t)
                .count();
            assert!(beyond as f64 / 5000.0 <= 2.0 * (-t * t / 2.0).exp());
        }
    }
}

#[test]
fn covariances_have_their_shape_and_trace_d() {
    let cases = [
        (
            Covariance::PowerLaw(1.0),
            [48.0, 24.0, 16.0, 12.0].map(|v| v / 25.0),
        ),
        (Covariance::PowerLaw(-1.0), [0.4, 0.8, 1.2, 1.6]),
        (Covariance::Spikes(vec![10.0, 4.0]), [2.5, 1.0, 0.25, 0.25]),
    ];
    for (covariance, variances) in cases {
        let points = points(Sampler::Gaussian(covariance), 4, 20_000);
        for (i, variance) in variances.into_iter().enumerate() {
            assert_near(
                mean(points.iter().map(|x| x[i] * x[i])),
                variance,
                0.05 * variance,
            );
        }
        let spread = mean(points.iter().map(|x| (square(x) - 4.0).powi(2)));
        assert_near(spread / (2.0 * square(&variances)), 1.0, 0.13);
    }
}

#[test]
fn a_generator_is_centred_and_scaled_on_its_reference_sample() {
    let source = sampler(GENERATOR, 12);
    let reference = rows(&source.population(0..source.population_size()));
    let fresh = rows(&source.draw(KEY, 20_000, 0).unwrap().x);
    for (points, tolerance) in [(reference, 1e-10), (fresh, 0.08)] {
        assert_near(
            mean(points.iter().map(|x| square(x))) / 12.0,
            1.0,
            tolerance,
        );
        (0..12).for_each(|i| assert_near(mean(points.iter().map(|x| x[i])), 0.0, tolerance));
    }
}

#[test]
fn a_generator_is_linear_in_one_layer_and_bent_by_more() {
    let rank = |depth| {
        let x = sampler(Sampler::Generator { latent: 2, depth }, 8)
            .draw(KEY, 30, 0)
            .unwrap()
            .x;
        let spectrum =
            sharplaw_linalg::eigenvalues(sharplaw_linalg::gram(x.as_ref()).as_ref()).unwrap();
        spectrum.iter().filter(|&&value| value > 1e-8).count()
    };
    assert_eq!(rank(1), 2);
    assert!(rank(2) > 4);
}

#[test]
fn a_generator_concentrates_more_as_its_latent_grows() {
    let spread = |latent| {
        let points = points(Sampler::Generator { latent, depth: 1 }, 100, 4000);
        mean(points.iter().map(|x| (square(x) / 100.0 - 1.0).powi(2)))
    };
    // 2·tr Σ²/(tr Σ)² for a Wishart Σ.
    for latent in [10, 100] {
        let expected = 2.0 * (101.0 + latent as f64) / (100.0 * latent as f64);
        assert_near(spread(latent), expected, 0.2 * expected);
    }
}

#[test]
fn unusable_settings_name_their_key() {
    let with = |of, d| open(Origin::Sampler(of), d, &[]);
    let spikes = |spikes: &[f64]| Sampler::Gaussian(Covariance::Spikes(spikes.to_vec()));
    refused(with(GAUSSIAN, None), &["`d`"]);
    refused(with(GAUSSIAN, Some(0)), &["`d`"]);
    refused(with(spikes(&[2.0; 3]), Some(2)), &["3 spikes", "only 2"]);
    refused(with(spikes(&[-1.0]), Some(2)), &["positive"]);
    refused(
        with(
            Sampler::Generator {
                latent: 1,
                depth: 0,
            },
            Some(2),
        ),
        &["`depth`"],
    );
    refused(
        with(
            Sampler::Generator {
                latent: 1,
                depth: 9,
            },
            Some(1_000_000),
        ),
        &["limit"],
    );
}
