//! The config of a seed.
//!
//! A new route is a variant of [`Route`] with its place in [`MIX`]. A new key is one call of
//! `set` or `sweep`: in [`sampler`] if it describes a sampler or its labels, else in [`case`].

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use sharplaw_linalg::{add_scaled, norm};

use crate::case::Case;
use crate::common::draws::{Arrays, normal};

/// What a config's sizes aim at. sharplaw may well choose otherwise.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Route {
    Direct,
    Singular,
    Limit,
    Descent,
    Network,
    /// Iterations on K, from n = 700.
    Iterated,
    /// Iterations on the features, for rf with k ≥ 2n and over 2e9 operations.
    Implicit,
}

use Route::*;

/// Seeds take these in turn. Its length is prime to the number of ways in which configs are run.
pub const MIX_LENGTH: u64 = MIX.len() as u64;
const MIX: [Route; 20] = [
    Iterated, Implicit, Direct, Limit, Singular, Direct, Descent, Iterated, Direct, Limit,
    Implicit, Direct, Network, Singular, Iterated, Direct, Limit, Direct, Singular, Direct,
];

const SMOOTH: [&str; 3] = ["tanh", "erf", "cos"];
const WITH_CLOSED_FORM: [&str; 6] = ["relu", "erf", "cos", "square", "linear", "erf(20*x)"];
const OF_LOW_RANK: [&str; 5] = ["linear", "square", "relu", "max(x-2,0)", "abs"];
const ANY: [&str; 11] = [
    "tanh",
    "tanh",
    "erf",
    "cos",
    "relu",
    "abs",
    "square",
    "linear",
    "30+tanh(x)",
    "erf(20*x)",
    "max(x-2,0)",
];
const RIDGES: [f64; 10] = [0.0, 0.0, 0.0, 1e-8, 1e-5, 1e-3, 1e-3, 1e-2, 1.0, 1e3];

/// The operations that the dense computation may take for a cell.
const REFERENCE_WORK: usize = 300_000_000;

fn pick<T: Copy>(rng: &mut ChaCha8Rng, choices: &[T]) -> T {
    choices[rng.random_range(0..choices.len())]
}

fn quoted(text: &str) -> String {
    format!("'{text}'")
}

struct Sizes {
    kinds: Vec<&'static str>,
    d: usize,
    n: Vec<usize>,
    /// Empty at infinite width.
    k: Vec<usize>,
}

fn sizes(rng: &mut ChaCha8Rng, route: Route, is_plain: bool) -> Sizes {
    let is_large = !is_plain && rng.random_bool(0.04);
    let (both, one) = (vec!["rf", "ntk"], vec![pick(rng, &["rf", "ntk", "ntk"])]);
    let few = pick(rng, &[2, 2, 3, 5, 8, 16, 40]);
    let n = rng.random_range(8..100);
    let (kinds, d, n, k) = match route {
        Direct => {
            let k = pick(rng, &[n + 1, 2 * n, 200]);
            (
                both,
                few.min(16),
                vec![n / 2, n],
                vec![rng.random_range(1..k), k],
            )
        }
        Singular => {
            let k = vec![rng.random_range(1..3), rng.random_range(3..6)];
            (both, few.min(16), vec![n, pick(rng, &[129, 257, 300])], k)
        }
        Limit => (both, few, vec![5, rng.random_range(6..30)], vec![]),
        Descent => (one, 30, vec![4, 4 + n / 8], vec![3, 200]),
        Network => (vec!["network"], 20, vec![4, 4 + n / 12], vec![30]),
        Iterated if is_plain => (vec!["ntk"], 100, vec![1100], vec![100, 101, 102]),
        Iterated => {
            let n = if is_large {
                rng.random_range(1400..2200)
            } else {
                700 + n / 2
            };
            let k = pick(
                rng,
                if one == ["rf"] {
                    &[60, 900, 1300]
                } else {
                    &[10, 20, 100]
                },
            );
            (
                one,
                few.min(pick(rng, &[3, 40])),
                vec![n],
                vec![k, k + 1 + k / 50],
            )
        }
        Implicit if is_plain => (vec!["rf"], 100, vec![400], vec![12_000]),
        Implicit => {
            let n = if is_large {
                1200
            } else {
                pick(rng, &[300, 450, 701])
            };
            let k = (2_100_000_000 / (n * n)).max(if is_large { 12 * n } else { 0 });
            (vec!["rf"], pick(rng, &[few, 30, 60]), vec![n], vec![k])
        }
    };
    Sizes { kinds, d, n, k }
}

pub fn case(seed: u64) -> Case {
    let rng = &mut ChaCha8Rng::seed_from_u64(seed);
    let route = MIX[(seed % MIX_LENGTH) as usize];
    let is_heavy = matches!(route, Iterated | Implicit);
    // Some heavy configs are well conditioned, so that every shortcut is also taken.
    let is_plain = matches!(route, Descent | Network) || (is_heavy && seed % 60 < 2);
    let sizes = sizes(rng, route, is_plain);
    let mut case = Case {
        settings: Vec::new(),
        axes: Vec::new(),
        arrays: None,
        label_size: 1.0,
        test_share: 1.0,
        has_reference: false,
    };
    case.set("seed", seed);
    case.set("trials", 1);
    case.set("plot", "[{ x = 'n' }]");
    case.sweep("model.kind", sizes.kinds.iter().map(|kind| quoted(kind)));
    case.sweep("data.n", &sizes.n);
    match route {
        Limit => case.sweep("model.k", ["'inf'"]),
        _ => case.sweep("model.k", &sizes.k),
    }

    let activations: &[&str] = match route {
        _ if is_plain => &SMOOTH,
        Limit => &WITH_CLOSED_FORM,
        Singular => &OF_LOW_RANK,
        // Where most of the labels are not fitted, α is large and the gradient cancels.
        Iterated if rng.random() => &OF_LOW_RANK,
        _ => &ANY,
    };
    let count = if route == Direct || route == Singular {
        2
    } else {
        1
    };
    case.sweep(
        "model.activation",
        (0..count).map(|_| quoted(pick(rng, activations))),
    );
    // Two points so close that an eigenvalue counts as zero, under a ridge too small to hide it.
    let has_twins = route == Direct && seed % 13 == 2;
    let ridges = match route {
        _ if has_twins => vec![1e-14, 1e-3],
        Network | Singular => vec![0.0],
        _ if is_plain => vec![0.0, 0.1],
        // In few dimensions a large K without a ridge is singular, and no shortcut is tried.
        _ if is_heavy => vec![pick(rng, &RIDGES[2..]), pick(rng, &[1e-4, 1e-3, 1e-2])],
        _ => vec![pick(rng, &RIDGES), pick(rng, &RIDGES)],
    };
    case.sweep(
        "solver.ridge",
        ridges.iter().map(|ridge| format!("{ridge:e}")),
    );
    match route {
        Descent => case.set("solver.method", "'gd'"),
        Network => case.sweep("model.output_scale", [1, 8]),
        _ => {}
    }

    let test_points = rng.random_range(1..5);
    case.set("data.test_points", test_points);
    // Seven is prime to the length of the mix and to the number of ways in which configs are run.
    let has_label_sets = matches!(seed % 7, 0 | 3 | 5 | 6);
    if rng.random_bool(0.2) || (is_heavy && is_plain) {
        sampler(rng, &mut case, sizes.d, is_plain, has_label_sets);
    } else {
        files(rng, &mut case, &sizes, test_points, route);
        if let Some(arrays) = case.arrays.as_mut().filter(|_| has_twins) {
            let offset = std::mem::take(&mut arrays.x[1]);
            arrays.x[1] = arrays.x[0].clone();
            add_scaled(&mut arrays.x[1], 1e-7, &offset);
        }
        if has_label_sets {
            let shares = [0.0, pick(rng, &[1e-6, 0.01]), pick(rng, &[1.0, 1e4])];
            let shares = if route == Network {
                &shares[..2]
            } else {
                &shares
            };
            let size = case.label_size;
            case.sweep(
                "data.noise",
                shares.iter().map(|share| format!("{:e}", share * size)),
            );
        }
    }
    case
}

fn sampler(rng: &mut ChaCha8Rng, case: &mut Case, d: usize, is_plain: bool, has_label_sets: bool) {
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
    case.set("draws", pick(rng, &["'nested'", "'independent'"]));
}

fn files(rng: &mut ChaCha8Rng, case: &mut Case, sizes: &Sizes, test_points: usize, route: Route) {
    let (d, n) = (sizes.d, *sizes.n.iter().max().unwrap());
    let mut x = normal(rng, n, d, 1.0);
    let mut z = normal(rng, test_points, d, 1.0);
    let mut y = match rng.random_range(0..4) {
        0 => x.iter().map(|x| x[0]).collect(),
        1 => x.iter().map(|x| x[0].signum()).collect(),
        _ => normal(rng, 1, n, 1.0).remove(0),
    };
    if !matches!(route, Descent | Network) {
        case.test_share = distort(rng, &mut x, &mut z, route == Limit);
        let offset = pick(rng, &[0.0, 0.0, 0.0, 0.0, 100.0]);
        let scale = pick(rng, &[1.0, 1.0, 1.0, 1.0, 1e-42, 1e-6, 1e6, 1e40]);
        y.iter_mut()
            .for_each(|label| *label = scale * (*label + offset));
    }
    case.label_size = norm(&y) / (n as f64).sqrt();

    let k = sizes.k.iter().copied().max().unwrap_or(0);
    let features = if sizes.kinds.contains(&"ntk") {
        k * d
    } else {
        k
    };
    let work = n.min(features).pow(2) * n.max(features);
    case.has_reference = match route {
        Network => false,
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
