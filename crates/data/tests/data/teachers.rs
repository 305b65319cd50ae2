use sharplaw_data::*;

use crate::support::*;

fn taught(teacher: Teacher, noise: f64) -> Result<Source, Error> {
    labelled(GAUSSIAN, teacher, noise, 2, &[])
}

fn formula(text: &str) -> Teacher {
    let formula = sharplaw_formula::Formula::parse(text, &["x"]).unwrap();
    Teacher::function(text, move |x| formula.value(&[x]))
}

/// The u with u·x = y at the first two points.
fn direction(sample: &Sample) -> [f64; 2] {
    let (x, y) = (rows(&sample.x), &sample.y);
    let determinant = x[0][0] * x[1][1] - x[0][1] * x[1][0];
    [
        y[0] * x[1][1] - y[1] * x[0][1],
        y[1] * x[0][0] - y[0] * x[1][0],
    ]
    .map(|u| u / determinant)
}

#[test]
fn one_unit_vector_a_trial_labels_training_and_test_points() {
    for steps in [&[][..], &[Step::Sphere]] {
        let source = labelled(GAUSSIAN, Teacher::Linear, 0.0, 2, steps).unwrap();
        let sample = source.draw(KEY, 9, 4).unwrap();
        let u = direction(&sample);
        assert_near(square(&u), 1.0, 1e-12);
        for (points, labels) in [(&sample.x, &sample.y), (&sample.z, &sample.test_y)] {
            rows(points)
                .iter()
                .zip(labels)
                .for_each(|(x, &y)| assert_near(u[0] * x[0] + u[1] * x[1], y, 1e-12));
        }
        let other = direction(&source.draw(Key { trial: 1, ..KEY }, 2, 0).unwrap());
        assert!((other[0] - u[0]).abs() > 1e-3);
    }
}

#[test]
fn each_teacher_is_its_function_of_the_same_projection() {
    let labels = |teacher| taught(teacher, 0.0).unwrap().draw(KEY, 20, 0).unwrap().y;
    let (quadratic, custom) = (labels(Teacher::Quadratic), labels(formula("sin(2*x) - x")));
    for (i, t) in labels(Teacher::Linear).into_iter().enumerate() {
        assert_near(quadratic[i], (t * t - 1.0) / 2.0_f64.sqrt(), 1e-12);
        assert_near(custom[i], (2.0 * t).sin() - t, 1e-12);
    }
}

#[test]
fn noise_is_a_deviation_and_independent_between_training_and_test() {
    let draw = |noise| {
        taught(Teacher::Linear, noise)
            .unwrap()
            .draw(KEY, 20_000, 20_000)
            .unwrap()
    };
    let (clean, noisy) = (draw(0.0), draw(0.5));
    let train: Vec<f64> = noisy.y.iter().zip(&clean.y).map(|(a, b)| a - b).collect();
    let test: Vec<f64> = noisy
        .test_y
        .iter()
        .zip(&clean.test_y)
        .map(|(a, b)| a - b)
        .collect();
    assert_near(square(&train) / 20_000.0, 0.25, 0.0125);
    assert_near(square(&test) / 20_000.0, 0.25, 0.0125);
    assert_near(mean(train.iter().zip(&test).map(|(a, b)| a * b)), 0.0, 0.01);
    assert_near(
        mean(train.iter().zip(&clean.y).map(|(a, b)| a * b)),
        0.0,
        0.02,
    );
}

#[test]
fn labels_are_signed_only_when_all_are() {
    let signed = |text, noise| taught(formula(text), noise).unwrap().facts().signed_labels;
    assert_eq!(
        [
            signed("sign(x)", 0.0),
            signed("sign(x)", 0.1),
            signed("tanh(x)", 0.0)
        ],
        [true, false, false]
    );
}

#[test]
fn a_teacher_that_is_not_finite_is_refused_before_any_draw() {
    refused(
        taught(formula("log(x)"), 0.0),
        &["`teacher`", "NaN at x = -"],
    );
    refused(taught(Teacher::Linear, -1.0), &["`noise`"]);
}

#[test]
fn flips_meet_their_share_and_nest_in_it_and_in_n() {
    let signs = taught(formula("sign(x)"), 0.0).unwrap();
    let clean = signs.draw(KEY, 1000, 50).unwrap();
    let flipped_at = |flip: f64, n: usize| {
        let labelling = Labelling {
            teacher: formula("sign(x)"),
            noise: 0.0,
            flip,
        };
        let sample = signs
            .labelled(&labelling)
            .unwrap()
            .draw(KEY, n, 50)
            .unwrap();
        assert_eq!(sample.test_y, clean.test_y);
        Vec::from_iter((0..n).filter(|&i| sample.y[i] != clean.y[i]))
    };
    let (few, many) = (flipped_at(0.1, 1000), flipped_at(0.4, 1000));
    assert!(few.len().abs_diff(100) <= 3 && many.len().abs_diff(400) <= 3);
    assert!(few.iter().all(|row| many.contains(row)));
    assert!(many.starts_with(&flipped_at(0.4, 300)));
}

#[test]
fn noise_on_a_dataset_reaches_its_training_labels_alone() {
    let own = Source::gaussian(2).draw(KEY, 4000, 10).unwrap();
    let clean = Source::from_arrays(own.x.as_ref(), &own.y, own.z.as_ref(), &own.test_y).unwrap();
    let labelling = Labelling {
        noise: 0.5,
        ..Labelling::default()
    };
    let noisy = clean.labelled(&labelling).unwrap();
    let key = Key { trial: 1, ..KEY };
    let sample = noisy.draw(key, 4000, 10).unwrap();
    let squares = sample
        .y
        .iter()
        .zip(&own.y)
        .map(|(noisy, clean)| (noisy - clean).powi(2));
    assert_near(mean(squares).sqrt(), 0.5, 0.02);
    assert_eq!(sample.test_y, own.test_y);
    assert_eq!(noisy.draw(key, 7, 1).unwrap().y, sample.y[..7]);
    assert_ne!(noisy.fingerprint(), clean.fingerprint());
}
