//! The points and labels of a config, many of them awkward.

use rand::RngExt;
use rand_chacha::ChaCha8Rng;
use sharplaw_linalg::norm;

use crate::case::Case;
use crate::choose::{pick, quoted};
use crate::common::draws::{Arrays, normal};
use crate::sizes::Route::{self, *};
use crate::sizes::Sizes;

/// The operations that the dense computation may take for a cell.
const REFERENCE_WORK: usize = 300_000_000;

pub fn sampler(
    rng: &mut ChaCha8Rng,
    case: &mut Case,
    d: usize,
    is_plain: bool,
    has_label_sets: bool,
) {
    let sources = ["gaussian", "sphere", "cube", "hypercube"];
    let source = pick(rng, &sources[..if is_plain { 3 } else { 4 }]);
    case.set("data.source", quoted(source));
    case.set("data.d", d);
    if source == "gaussian" && !is_plain && rng.random() {
        case.set("data.covariance", "{ power_law = 2 }");
    }
    let teachers = ["none", "linear", "quadratic", "sign(x)"];
    let first = rng.random_range(0..teachers.len());
    let count = if has_label_sets { 2 } else { 1 };
    let teachers = teachers.iter().cycle().skip(first).take(count);
    case.sweep("data.teacher", teachers.map(|teacher| quoted(teacher)));
    let noise = match first {
        0 => 1.0,
        _ => pick(rng, &[0.0, 0.3]),
    };
    // Without a teacher or noise every label is zero, which must not disturb the other sets.
    let other = if noise == 0.0 { 0.3 } else { 0.0 };
    case.sweep("data.noise", &[noise, other][..count]);
    // A plain config is to take every shortcut, and only nested widths share a factor.
    let draws = pick(rng, &["'nested'", "'independent'"]);
    case.set("draws", if is_plain { "'nested'" } else { draws });
}

pub fn files(
    rng: &mut ChaCha8Rng,
    case: &mut Case,
    sizes: &Sizes,
    test_points: usize,
    route: Route,
    is_plain: bool,
) {
    let (d, n) = (sizes.d, *sizes.n.iter().max().unwrap());
    let n = n.max(case.penalty_points.unwrap_or(0));
    let mut x = normal(rng, n, d, 1.0);
    let mut z = normal(rng, test_points, d, 1.0);
    let mut y = match rng.random_range(0..4) {
        0 => x.iter().map(|x| x[0]).collect(),
        1 => x.iter().map(|x| x[0].signum()).collect(),
        _ => normal(rng, 1, n, 1.0).remove(0),
    };
    if route == Mixed {
        x.iter_mut()
            .chain(&mut z)
            .flatten()
            .for_each(|entry| *entry = 0.3 + 0.2 * *entry);
    }
    if !is_plain {
        case.test_share = distort(
            rng,
            &mut x,
            &mut z,
            matches!(route, Limit | DeepLimit | LargeLimit),
        );
        let offset = pick(rng, &[0.0, 0.0, 0.0, 0.0, 100.0]);
        let scale = pick(rng, &[1.0, 1.0, 1.0, 1.0, 1e-42, 1e-6, 1e6, 1e40]);
        y.iter_mut()
            .for_each(|label| *label = scale * (*label + offset));
    }
    case.label_size = norm(&y) / (n as f64).sqrt();
    if case.outputs > 1 {
        y = classes(rng, &x, case.outputs);
        case.label_size = 1.0;
        case.set("data.classes", "'all'");
    }

    let k = sizes.k.iter().copied().max().unwrap_or(0);
    let features = if sizes.kinds.contains(&"ntk") {
        k * d
    } else {
        k
    };
    let rows = match route {
        Penalty | WidePenalty => n + case.penalty_points.unwrap_or(n) * d,
        _ => n,
    };
    let work = case.outputs * rows.min(features).pow(2) * rows.max(features);
    case.has_reference = match route {
        Network | ImplicitOnce | Deep | DeepLimit | Trained | VeryTall | Mixed | LargeAttack => {
            false
        }
        LargeLimit => rng.random_bool(0.1),
        Tall | Ridges => work < REFERENCE_WORK / 3 || rng.random_bool(0.1),
        _ if sizes.kinds == ["mlp_ntk"] => false,
        Limit => case.weight_scale == 1.0,
        Penalty | WidePenalty => work < REFERENCE_WORK / 20,
        Iterated | Implicit if work < REFERENCE_WORK => rng.random_bool(0.3),
        Iterated | Implicit => work < 10 * REFERENCE_WORK && rng.random_bool(0.04),
        _ => true,
    };
    // Given neurons may take another path than drawn ones, so the reference cannot have all.
    let given = if case.has_reference { k } else { 0 };
    if given > 0 {
        case.set("model.weights", "'w.npy'");
    }
    let neurons = normal(rng, given, d, (d as f64).sqrt().recip());
    case.arrays = Some(Arrays { x, y, z, neurons });
}

/// Every class has a sample. The rest are random, or follow one coordinate, which leaves some rare.
fn classes(rng: &mut ChaCha8Rng, x: &[Vec<f64>], count: usize) -> Vec<f64> {
    let is_random: bool = rng.random();
    let class = |(i, point): (usize, &Vec<f64>)| match i {
        _ if i < count => i,
        _ if is_random => rng.random_range(0..count),
        _ => usize::from(point[0] > x[0][0]),
    };
    x.iter().enumerate().map(class).map(|c| c as f64).collect()
}

/// Moves, scales or repeats points. Returns the share to which the test points alone shrank.
fn distort(rng: &mut ChaCha8Rng, x: &mut [Vec<f64>], z: &mut [Vec<f64>], is_limit: bool) -> f64 {
    let map = |points: &mut [Vec<f64>], scale: f64, offset: f64| {
        let entries = points.iter_mut().flatten();
        entries.for_each(|entry| *entry = scale * *entry + offset);
    };
    // At infinite width an oscillating φ is integrated, at a cost that grows with the norms.
    let (scales, offsets): (&[f64], &[f64]) = match is_limit {
        true => (&[1e-20, 1e-3, 0.1, 4.0], &[1.0, 3.0]),
        false => (&[1e-20, 1e-3, 0.1, 4.0, 30.0, 1e6], &[1.0, 10.0, 1e4]),
    };
    let (scale, offset) = match rng.random_range(0..10) {
        0 | 1 => (pick(rng, scales), 0.0),
        2 | 3 => (1.0, pick(rng, offsets)),
        4 => {
            for point in x.chunks_mut(1).chain(z.chunks_mut(1)) {
                map(point, 10f64.powf(rng.random_range(-2.0..0.7)), 0.0);
            }
            (1.0, 0.0)
        }
        5 => {
            x[1] = x[0].clone();
            x[3] = x[2]
                .iter()
                .map(|entry| entry * pick(rng, &[1.0, 1.001]))
                .collect();
            (1.0, 0.0)
        }
        6 => {
            let share = pick(rng, &[1e-44, 1e-10, 1e-3]);
            map(z, share, 0.0);
            return share;
        }
        _ => (1.0, 0.0),
    };
    map(x, scale, offset);
    map(z, scale, offset);
    1.0
}
