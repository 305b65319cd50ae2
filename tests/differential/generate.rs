//! The config of a seed.
//!
//! A new route is a variant of [`Route`] with its place in [`EXTENDED_MIX`]. A new key is one call
//! of `set` or `sweep`: in `data` if it describes the points or their labels, else in `models`.

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use sharplaw_linalg::add_scaled;

use crate::case::Case;
use crate::choose::{pick, quoted};
use crate::data::{files, sampler};
use crate::models;
use crate::reference::WITH_CLOSED_FORM;
use crate::sizes::Route::{self, *};
use crate::sizes::{Sizes, sizes};

/// Seeds take the two mixes in turn. This is prime to the number of ways in which configs are run.
pub const MIX_LENGTH: u64 = (PAPER_MIX.len() + EXTENDED_MIX.len()) as u64;
/// The paper's models, with one output.
const PAPER_MIX: [Route; 20] = [
    Iterated, Implicit, Direct, Limit, Singular, Direct, Descent, Iterated, Direct, Limit,
    Implicit, Direct, Network, Singular, Iterated, Direct, Limit, Direct, Singular, Direct,
];

/// Here the routes of the paper's models get classes, or a weight scale and biases, or both.
#[rustfmt::skip]
const EXTENDED_MIX: [Route; 23] = [
    Iterated, ImplicitOnce, Deep, DeepLimit, Penalty, Trained, Direct, Attack, WidePenalty, Deep,
    Singular, Trained, Penalty, Limit, Descent, Trained, DeepLimit, LargeLimit, Tall, VeryTall,
    Ridges, Mixed, LargeAttack,
];

const SMOOTH: [&str; 3] = ["tanh", "erf", "cos"];
const QUICK_AT_DEPTH: [&str; 6] = ["relu", "relu", "abs", "erf", "square", "linear"];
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

pub fn case(seed: u64) -> Case {
    let rng = &mut ChaCha8Rng::seed_from_u64(seed);
    let (round, place) = (seed / MIX_LENGTH, (seed % MIX_LENGTH) as usize);
    let (route, place, is_extended) = match place.checked_sub(PAPER_MIX.len()) {
        None => (PAPER_MIX[place], place, false),
        Some(place) => (EXTENDED_MIX[place], place, true),
    };
    let is_heavy = matches!(route, Iterated | Implicit | ImplicitOnce | VeryTall | Mixed);
    // Some heavy configs are well conditioned, so that every shortcut is also taken.
    let may_be_plain =
        place < 2 || matches!(route, WidePenalty | LargeLimit | VeryTall | Ridges | Mixed);
    let is_plain =
        matches!(route, Descent | Network | LargeAttack) || (may_be_plain && round % 4 == 0);
    let (is_scaled, has_classes) = match route {
        _ if !is_extended => (false, false),
        LargeLimit => (false, rng.random()),
        LargeAttack => (false, false),
        VeryTall | Mixed if round == 0 => (route == VeryTall, false),
        // `cargo test` runs the first round alone, so that one takes the most at once.
        _ if round == 0 => (route != Attack, is_heavy || rng.random()),
        Attack => (false, rng.random()),
        Deep | DeepLimit | Penalty | WidePenalty | Trained => (rng.random_bool(0.7), rng.random()),
        _ => pick(rng, &[(true, false), (false, true), (true, true)]),
    };
    let sizes = sizes(rng, route, is_plain, is_scaled);
    let mut case = Case::default();
    case.set("seed", seed);
    case.set("trials", 1);
    case.set("plot", "[{ x = 'n' }]");
    case.sweep("model.kind", sizes.kinds.iter().map(|kind| quoted(kind)));
    case.sweep("data.n", &sizes.n);
    match route {
        Limit | DeepLimit | LargeLimit => case.sweep("model.k", ["'inf'"]),
        _ => case.sweep("model.k", &sizes.k),
    }

    let activations: &[&str] = match route {
        LargeLimit | VeryTall if is_plain => &["relu"],
        _ if is_plain => &SMOOTH,
        Limit | LargeLimit if !is_scaled => &WITH_CLOSED_FORM,
        Limit | DeepLimit => &QUICK_AT_DEPTH,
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
        Trained if sizes.kinds == ["mlp"] => vec![0.0],
        ImplicitOnce | VeryTall | LargeLimit if is_plain => vec![0.1],
        Mixed if is_plain => vec![0.0],
        Ridges => {
            let least = if is_plain {
                1e-4
            } else {
                pick(rng, &[1e-10, 1e-6, 1e-3])
            };
            (0..6).map(|step| least * 3_f64.powi(step)).collect()
        }
        ImplicitOnce | VeryTall | LargeLimit | Mixed | LargeAttack | WidePenalty | Trained
        | Attack => vec![pick(rng, &RIDGES)],
        _ if is_plain => vec![0.0, 0.1],
        // In few dimensions a large K without a ridge is singular, and no shortcut is tried.
        _ if is_heavy => vec![pick(rng, &RIDGES[2..]), pick(rng, &[1e-4, 1e-3, 1e-2])],
        _ => vec![pick(rng, &RIDGES), pick(rng, &RIDGES)],
    };
    case.sweep(
        "solver.ridge",
        ridges.iter().map(|ridge| format!("{ridge:e}")),
    );
    if is_scaled {
        models::scales(rng, &mut case, route, is_plain);
    }
    if has_classes {
        case.outputs = pick(rng, &[3, 3, 4, 5]).min(sizes.n[sizes.n.len() - 1]);
    }
    own_keys(rng, &mut case, route, &sizes);

    let test_points = if route == LargeAttack {
        32
    } else {
        rng.random_range(1..5)
    };
    case.set("data.test_points", test_points);
    // Seven is prime to the length of the mix and to the number of ways in which configs are run.
    let has_label_sets =
        matches!(seed % 7, 0 | 3 | 5 | 6) && !matches!(route, VeryTall | LargeAttack);
    // With classes they make up to 15 right-hand sides, each of which is iterated on.
    let is_costly = has_classes && (is_heavy || matches!(route, Penalty | WidePenalty));
    let has_label_sets = has_label_sets && (!is_costly || rng.random_bool(0.1));
    let has_box = route == Attack || (route == Trained && rng.random_bool(0.3));
    if (rng.random_bool(0.2) || (is_heavy && is_plain))
        && !has_classes
        && !has_box
        && route != Mixed
    {
        sampler(rng, &mut case, sizes.d, is_plain, has_label_sets);
    } else {
        files(rng, &mut case, &sizes, test_points, route, is_plain);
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
    match route {
        Attack => models::threat(rng, &mut case, "measure.epsilon"),
        _ if has_box => models::threat(rng, &mut case, "solver.train_epsilon"),
        _ => {}
    }
    // These routes have few other ways to the same number.
    if matches!(route, Deep | DeepLimit | Penalty | WidePenalty) {
        case.reversible = sizes.n[0].min(case.penalty_points.unwrap_or(usize::MAX));
    }
    case
}

/// The keys that only this route has.
fn own_keys(rng: &mut ChaCha8Rng, case: &mut Case, route: Route, sizes: &Sizes) {
    match route {
        Descent => case.set("solver.method", "'gd'"),
        Network => case.sweep("model.output_scale", [1, 8]),
        Deep | DeepLimit => models::depths(rng, case, route),
        Penalty | WidePenalty => models::penalty(rng, case, route, sizes.n[0]),
        Trained => {
            models::depths(rng, case, route);
            models::training(rng, case);
            if sizes.kinds == ["mlp"] {
                models::mlp(rng, case);
            }
        }
        Attack => case.set("measure.extra", "['attack']"),
        LargeAttack => {
            case.set("measure.extra", "['attack']");
            case.set("measure.delta", pick(rng, &[0.01, 0.1]));
        }
        Direct | Singular | Limit | Iterated | Implicit | ImplicitOnce | LargeLimit | Tall
        | VeryTall | Ridges | Mixed => {}
    }
}
