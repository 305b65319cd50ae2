use faer::Mat;
use sharplaw_data::check::{Aspect, Report, check};
use sharplaw_data::*;

use crate::support::*;

/// Checks Gaussian points after `change(row, coordinate, x)`.
fn changed(change: impl Fn(usize, usize, &Mat<f64>) -> f64) -> Report {
    let Sample { x, y, .. } = Source::gaussian(60).draw(KEY, 1000, 0).unwrap();
    let points = Mat::from_fn(60, 1000, |j, i| change(i, j, &x));
    check(&Source::from_arrays(points.as_ref(), &y, points.as_ref(), &y).unwrap()).unwrap()
}

#[test]
fn isotropic_samplers_are_close_in_any_dimension() {
    for (of, d) in ISOTROPIC
        .into_iter()
        .flat_map(|of| [1, 3, 50].map(|d| (of.clone(), d)))
    {
        let report = check(&sampler(of.clone(), d)).unwrap();
        assert_eq!(report.measures.faults(), [], "{of:?} {report:?}");
        assert!(report.remedy.is_none());
    }
}

#[test]
fn a_gaussian_gives_about_the_reference_values() {
    let measures = check(&Source::gaussian(50)).unwrap().measures;
    for (aspect, share) in Aspect::ALL.into_iter().zip([0.005, 0.04, 0.4, 0.05, 0.3]) {
        assert_near(
            measures.value(aspect) / measures.gaussian(aspect),
            1.0,
            share,
        );
    }
}

#[test]
fn spikes_show_at_their_size_and_standardizing_removes_them() {
    let report = check(&sampler(
        Sampler::Gaussian(Covariance::Spikes(vec![40.0, 12.0])),
        50,
    ))
    .unwrap();
    assert_near(report.measures.spectrum[0], 20.0, 1.5);
    assert_near(report.measures.spectrum[1], 6.0, 0.5);
    let (steps, after) = report.remedy.unwrap();
    assert_eq!((steps, after.faults()), (&[Step::Standardize][..], vec![]));
}

#[test]
fn each_defect_gets_its_own_remedy() {
    let shifted = changed(|i, j, x| x[(j, i)] + 1.0);
    assert_near(shifted.measures.mean, 0.5_f64.sqrt(), 0.01);
    assert_eq!(shifted.remedy.unwrap().0, [Step::Center]);

    let small = changed(|i, j, x| 1e-9 * x[(j, i)]);
    assert_eq!(small.measures.faults(), [Aspect::Length]);

    let outliers = changed(|i, j, x| x[(j, i)] * if i % 100 == 0 { 8.0 } else { 1.0 });
    assert!(outliers.measures.is_far(Aspect::Tails));
    assert_eq!(outliers.remedy.unwrap().0, [Step::Sphere]);
}

#[test]
fn repeated_rows_are_counted_even_when_all_are_one() {
    assert_eq!(changed(|i, j, x| x[(j, i % 990)]).repeats, 10);
    let zeros = changed(|_, _, _| 0.0);
    assert_eq!(zeros.repeats, 999);
    assert!(
        Aspect::ALL
            .iter()
            .all(|&aspect| !zeros.measures.value(aspect).is_nan())
    );
}
