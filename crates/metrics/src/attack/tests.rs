use faer::{Mat, MatRef, mat};
use sharplaw_attack::{Norm, Threat};
use sharplaw_core::{Evaluation, Predictor};
use sharplaw_linalg::{column, dot, norm, operator_norm};

use super::found::{Found, Target};
use super::rounded::Rounded;
use super::stability::average_stability;
use super::{adaptive, pgd, sphere};
use crate::errors::margin;
use crate::statistics::mean;
use crate::testing::{Function, evaluate, gaussian, linear, model, normal};

const BOX: Option<[f64; 2]> = Some([0.0, 1.0]);

const THREATS: [Threat; 4] = [
    threat(Norm::L2, None),
    threat(Norm::L2, BOX),
    threat(Norm::Linf, None),
    threat(Norm::Linf, BOX),
];

const fn threat(norm: Norm, bounds: Option<[f64; 2]>) -> Threat {
    Threat { norm, bounds }
}

/// f(z) = (z₀² + 3z₁² + 5z₂²)/2.
fn bowl() -> impl Predictor {
    Function::new(1, |z: &[f64]| {
        let gradient = Mat::from_fn(3, 1, |i, _| (2 * i + 1) as f64 * z[i]);
        (vec![dot(gradient.col_as_slice(0), z) / 2.0], gradient)
    })
}

/// Points in the unit box, a third of whose coordinates are on each of its faces.
fn in_box(d: usize, count: usize) -> Mat<f64> {
    let normals = gaussian(d, count, 9000);
    Mat::from_fn(d, count, |i, t| (0.5 + normals[(i, t)]).clamp(0.0, 1.0))
}

/// Point t is of class t mod C.
fn labels(outputs: usize, count: usize) -> Vec<f64> {
    let is_own = |i: usize| i % outputs == i / outputs % outputs.max(2);
    let sign = |i| if is_own(i) { 1.0 } else { -1.0 };
    (0..outputs * count).map(sign).collect()
}

struct Outcome {
    shifts: Vec<f64>,
    margins: Vec<f64>,
}

/// Runs each method that takes this threat, and checks that its points are feasible and give what
/// is said of them.
fn attack(
    f: &dyn Predictor,
    z: MatRef<'_, f64>,
    labels: Option<&[f64]>,
    threat: Threat,
    radius: f64,
) -> Vec<Outcome> {
    let target = Target {
        z,
        clean: &evaluate(f, z),
        labels,
        threat,
        radii: &vec![radius; z.ncols()],
    };
    let mut all = vec![pgd::attack(model(f), target, &normal).unwrap()];
    if threat == Threat::default() && f.outputs() == 1 {
        all.push(adaptive::attack(model(f), target, &normal).unwrap());
    }
    let checked = |found: Found<'_>| {
        let there = evaluate(f, found.points.as_ref()).values;
        for t in 0..z.ncols() {
            let point = found.points.col_as_slice(t);
            let offset = difference(point, column(z, t));
            let size = match threat.norm {
                Norm::L2 => norm(&offset),
                Norm::Linf => offset.iter().fold(0.0, |size, x| x.abs().max(size)),
            };
            assert!(size <= radius * (1.0 + 1e-14), "{size} in {threat:?}");
            assert!(threat.bounds.is_none() || point.iter().all(|x| (0.0..=1.0).contains(x)));
            let (before, after) = (target.at(&target.clean.values, t), target.at(&there, t));
            match labels {
                Some(labels) => assert_near(margin(after, target.at(labels, t)), found.margins[t]),
                None => assert_near(norm(&difference(after, before)), found.shifts[t]),
            }
        }
        let (shifts, margins) = (found.shifts, found.margins);
        Outcome { shifts, margins }
    };
    all.into_iter().map(checked).collect()
}

fn difference(a: &[f64], b: &[f64]) -> Vec<f64> {
    a.iter().zip(b).map(|(a, b)| a - b).collect()
}

#[track_caller]
fn assert_near(found: f64, expected: f64) {
    assert!((found - expected).abs() < 1e-10, "{found}, not {expected}");
}

/// The largest g·Δ, from the dual problem: the least over λ ≥ 0 of λr² + max of g·Δ − λ‖Δ‖² in the box.
fn optimum(g: &[f64], z: &[f64], threat: Threat, radius: f64) -> f64 {
    let reach = |(&g, &z): (&f64, &f64)| match threat.bounds {
        None => (g.abs(), radius),
        Some(_) => (g.abs(), radius.min(if g > 0.0 { 1.0 - z } else { z })),
    };
    let sides: Vec<(f64, f64)> = g.iter().zip(z).map(reach).collect();
    let dual = |lambda: f64| {
        let term = |&(g, room): &(f64, f64)| {
            let step = room.min(g / (2.0 * lambda));
            g * step - lambda * step * step
        };
        lambda * radius * radius + sides.iter().map(term).sum::<f64>()
    };
    if threat.norm == Norm::Linf {
        return dual(0.0);
    }
    let (mut low, mut high) = (0.0, 1e3);
    for _ in 0..120 {
        let third = (high - low) / 3.0;
        match dual(low + third) < dual(high - third) {
            true => high -= third,
            false => low += third,
        }
    }
    dual(low)
}

#[test]
fn one_linear_output_is_attacked_exactly() {
    let (g, z) = (gaussian(12, 1, 0), in_box(12, 6));
    let up = g.col_as_slice(0);
    let down = difference(&[0.0; 12], up);
    let labels = labels(1, 6);
    for (threat, radius) in THREATS.into_iter().flat_map(|t| [(t, 0.4), (t, 9.0)]) {
        for found in attack(&linear(&g), z.as_ref(), Some(&labels), threat, radius) {
            for (t, y) in labels.iter().enumerate() {
                let z = z.col_as_slice(t);
                let [rise, fall] = [up, &down].map(|g| optimum(g, z, threat, radius));
                assert_near(found.shifts[t], rise.max(fall));
                let against = if *y > 0.0 { fall } else { rise };
                assert_near(found.margins[t], y * dot(up, z) - against);
            }
        }
    }
}

#[test]
fn the_margin_of_many_linear_outputs_is_attacked_exactly() {
    // More classes than are climbed against, and more points than are held at once.
    for (outputs, count) in [(3, 6), (14, 25)] {
        let (g, z) = (gaussian(8, outputs, 0), in_box(8, count));
        let labels = labels(outputs, count);
        for threat in THREATS {
            let found = attack(&linear(&g), z.as_ref(), Some(&labels), threat, 0.7).remove(0);
            for t in 0..count {
                let (z, class) = (z.col_as_slice(t), t % outputs);
                let against = |rival| {
                    let gain = difference(g.col_as_slice(rival), g.col_as_slice(class));
                    -dot(&gain, z) - optimum(&gain, z, threat, 0.7)
                };
                let rivals = (0..outputs).filter(|&rival| rival != class);
                assert_near(found.margins[t], rivals.map(against).fold(1e9, f64::min));
            }
        }
    }
}

#[test]
fn the_shift_of_several_linear_outputs_is_the_operator_norm_in_a_whole_ball() {
    let (g, z) = (gaussian(9, 5, 0), in_box(9, 3));
    let found = attack(&linear(&g), z.as_ref(), None, THREATS[0], 0.3).remove(0);
    for shift in found.shifts {
        assert_near(shift, 0.3 * operator_norm(g.as_ref()).unwrap());
    }
}

#[test]
fn the_shift_of_several_linear_outputs_beats_a_fine_grid_elsewhere() {
    // ‖JΔ‖ is the largest w·JΔ over unit w, and 2,000 of those cover the sphere to 0.2% in value.
    let spiral = |i: u32| {
        let height = (f64::from(i) + 0.5) / 1000.0 - 1.0;
        let (sin, cos) = (2.399_963_229_728_653 * f64::from(i)).sin_cos();
        let width = (1.0 - height * height).sqrt();
        [width * sin, width * cos, height]
    };
    let (g, z) = (gaussian(10, 3, 0), in_box(10, 6));
    for threat in &THREATS[1..] {
        let found = attack(&linear(&g), z.as_ref(), None, *threat, 0.6).remove(0);
        for (t, shift) in found.shifts.into_iter().enumerate() {
            let along = |i| {
                let gradient = crate::jacobian::combine(g.as_ref(), &spiral(i));
                optimum(&gradient, z.col_as_slice(t), *threat, 0.6)
            };
            let best = (0..2000).map(along).fold(0.0, f64::max);
            assert!((1.0..1.003).contains(&(shift / best)), "{shift}, {best}");
        }
    }
}

#[test]
fn random_starts_leave_a_stationary_point_and_find_the_steepest_way() {
    let origin = Mat::zeros(3, 1);
    for (threat, largest) in [(THREATS[0], 10.0), (THREATS[2], 18.0)] {
        for found in attack(&bowl(), origin.as_ref(), Some(&[1.0]), threat, 2.0) {
            assert!((found.shifts[0] / largest - 1.0).abs() < 1e-4);
            assert_eq!(found.margins, [0.0]);
        }
    }
}

#[test]
fn an_attack_finds_a_minimum_inside_the_ball() {
    let z = mat![[0.2], [1.0], [0.0]];
    for threat in [THREATS[0], THREATS[2]] {
        for found in attack(&bowl(), z.as_ref(), Some(&[1.0]), threat, 1.7) {
            assert!(found.margins[0] < 1e-3, "{:?}", found.margins);
        }
    }
}

#[test]
fn ascent_on_the_sphere_approaches_the_top_eigenvalue_from_below() {
    let z = mat![[2.0], [2.0], [1.0]];
    let found = sphere::ascend(model(&bowl()), None, z.as_ref(), &[3.0]).unwrap()[0];
    assert!((44.99..=45.0 + 1e-9).contains(&found), "{found}");
}

#[test]
fn ascent_turns_the_weights_of_several_outputs() {
    // The top singular vector of its Jacobian turns along the circle.
    let f = Function::new(2, |z: &[f64]| {
        let values = vec![(z[0] * z[0] - z[1] * z[1]) / 2.0, 2.0 * z[0] * z[1] + z[0]];
        (values, mat![[z[0], 2.0 * z[1] + 1.0], [-z[1], 2.0 * z[0]]])
    });
    let on_circle = |count: usize| {
        let angle = |t| std::f64::consts::TAU * t as f64 / count as f64 + 0.1;
        Mat::from_fn(2, count, |i, t| [angle(t).cos(), angle(t).sin()][i])
    };
    let everywhere = evaluate(&f, on_circle(2000).as_ref());
    let largest = crate::statistics::largest(&crate::sensitivities(&everywhere, &[1.0; 2000]));
    let found = sphere::ascend(model(&f), None, on_circle(2).subcols(0, 1), &[1.0]).unwrap()[0];
    assert!((found / largest - 1.0).abs() < 1e-4, "{found}, {largest}");
}

fn stability(jacobian: Mat<f64>, threat: Threat) -> Option<f64> {
    let (d, outputs) = jacobian.shape();
    average_stability(Target {
        z: Mat::zeros(d, 1).as_ref(),
        clean: &Evaluation::new(outputs, vec![0.0; outputs], jacobian),
        labels: None,
        threat,
        radii: &[2.0],
    })
}

#[test]
fn average_stability_matches_sampling_the_ball() {
    for outputs in [1, 3] {
        let g = gaussian(5, outputs, 50_000);
        // The first d coordinates of a point on the sphere in d + 2 dimensions are uniform in the ball.
        let draw = |index| {
            let mut u = [0.0; 7];
            normal(index, &mut u);
            let change = Vec::from_iter((0..outputs).map(|c| dot(g.col_as_slice(c), &u[..5])));
            2.0 * norm(&change) / norm(&u)
        };
        let sampled = mean(&(0..40_000).map(draw).collect::<Vec<_>>());
        let exact = stability(g.clone(), THREATS[0]).unwrap();
        assert!((sampled / exact - 1.0).abs() < 0.015, "{sampled}, {exact}");
    }
}

#[test]
fn average_stability_meets_its_closed_forms() {
    // E‖Δ‖ is d/(d + 1) of the radius.
    assert_near(stability(Mat::identity(4, 4), THREATS[0]).unwrap(), 1.6);
    let in_cube = |gradient| stability(gradient, THREATS[2]).unwrap() / 2.0;
    assert!((in_cube(mat![[0.0], [-3.0]]) - 1.5).abs() < 3e-8);
    // E|a·u + b·v| = a/2 + b²/(6a) for a ≥ b.
    assert!((in_cube(mat![[3.0], [-2.0]]) - (1.5 + 4.0 / 18.0)).abs() < 4e-8);
    // The normal limit, with the first term of Edgeworth's series.
    let limit = (2.0 * 1000.0 / 3.0 / std::f64::consts::PI).sqrt() * (1.0 + 1.0 / 20_000.0);
    assert!((in_cube(Mat::full(1000, 1, 1.0)) / limit - 1.0).abs() < 1e-7);

    assert_eq!(stability(Mat::zeros(3, 2), THREATS[0]), Some(0.0));
    assert_eq!(stability(Mat::identity(2, 2), THREATS[2]), None);
    assert_eq!(stability(Mat::identity(2, 1), THREATS[1]), None);
}

/// The bowl, with values and gradients too large by this share.
fn rounded_bowl(error: f64) -> impl Predictor {
    Function::new(1, move |z: &[f64]| {
        let gradient = Mat::from_fn(3, 1, |i, _| (1.0 + error) * (2 * i + 1) as f64 * z[i]);
        (vec![dot(gradient.col_as_slice(0), z) / 2.0], gradient)
    })
}

#[test]
fn a_search_on_a_rounded_model_reports_the_exact_one_or_nothing() {
    let (f, z) = (bowl(), gaussian(3, 5, 0));
    let target = Target {
        z: z.as_ref(),
        clean: &evaluate(&f, z.as_ref()),
        labels: Some(&labels(1, 5)),
        threat: Threat::default(),
        radii: &[0.3; 5],
    };
    let expected = adaptive::attack(model(&f), target, &normal).unwrap();
    let reached = sphere::ascend(model(&f), None, z.as_ref(), &[1.0; 5]).unwrap();
    for (error, is_trusted) in [(1e-5, true), (1e-3, false), (f64::NAN, false)] {
        let rough = rounded_bowl(error);
        let rounded = Rounded {
            exact: model(&f),
            single: model(&rough),
        };
        let found = rounded
            .attack(|on| adaptive::attack(on, target, &normal))
            .unwrap();
        assert_eq!(found.is_some(), is_trusted, "{error}");
        for (t, found) in (0..5).flat_map(|t| found.iter().map(move |found| (t, found))) {
            assert!((found.shifts[t] - expected.shifts[t]).abs() < 1e-12);
            assert!((found.margins[t] - expected.margins[t]).abs() < 1e-12);
        }
        let at_start = rounded.ascent(|_| Ok(z.clone())).unwrap();
        assert_eq!(at_start.is_some(), is_trusted, "{error}");
        let found = sphere::ascend(model(&f), Some(rounded), z.as_ref(), &[1.0; 5]).unwrap();
        assert!((mean(&found) / mean(&reached) - 1.0).abs() < 1e-8);
    }
}
