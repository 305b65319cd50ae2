//! The keys of layers, of the gradient penalty, of training and of attacks.

use rand::RngExt;
use rand_chacha::ChaCha8Rng;

use crate::case::Case;
use crate::choose::{pick, quoted};
use crate::sizes::Route::{self, *};

/// A weight scale and biases, from vanishing to chaotic.
pub fn scales(rng: &mut ChaCha8Rng, case: &mut Case, route: Route, is_plain: bool) {
    let (weights, biases): (&[f64], &[f64]) = match route {
        _ if is_plain => (&[0.8, 1.3], &[0.2, 0.5]),
        // Wide pre-activations take nested integrals, which are slow.
        Limit | DeepLimit => (&[0.05, 0.7, 1.0, 1.4], &[1e-8, 0.1, 1.0]),
        _ => (&[1e-4, 0.3, 1.0, 1.4, 1.4, 4.0], &[1e-8, 0.1, 1.0, 30.0]),
    };
    case.weight_scale = pick(rng, weights);
    case.set("model.weight_scale", case.weight_scale);
    let bias = pick(rng, biases);
    match route {
        // Only rows without biases have a reference.
        Direct | Singular => case.sweep("model.bias", [0.0, bias]),
        _ if is_plain || rng.random_bool(0.6) => case.sweep("model.bias", [bias]),
        _ => {}
    }
}

pub fn depths(rng: &mut ChaCha8Rng, case: &mut Case, route: Route) {
    let deepest = match route {
        Deep => pick(rng, &[3, 3, 4, 8, 25]),
        DeepLimit => pick(rng, &[3, 3, 4]),
        _ => 3,
    };
    case.sweep("model.depth", [rng.random_range(1..3), deepest]);
    case.set("model.normalize", rng.random_bool(0.3));
    case.may_overflow = true;
}

pub fn penalty(rng: &mut ChaCha8Rng, case: &mut Case, route: Route, n: usize) {
    let usual = pick(rng, &[1e-3, 0.1, 1.0]);
    let extreme = pick(rng, &[1e-14, 1e-8, 1e-5, 100.0, 1e6]);
    let gammas = match route {
        Penalty => vec![usual, extreme],
        _ => vec![pick(rng, &[usual, usual, extreme])],
    };
    case.sweep("solver.gradient_penalty", gammas);
    case.penalty_points = pick(rng, &[None, None, Some(2), Some(n / 3), Some(2 * n)]);
    if let Some(m) = case.penalty_points {
        case.set("solver.penalty_points", m);
    }
}

pub fn training(rng: &mut ChaCha8Rng, case: &mut Case) {
    case.set("solver.method", quoted(pick(rng, &["sgd", "adam"])));
    case.set("solver.learning_rate", pick(rng, &[1e-4, 1e-3, 1e-2]));
    case.sweep("solver.epochs", [rng.random_range(0..2), 3]);
    if rng.random() {
        case.set("solver.batch", pick(rng, &[7, 32, 100]));
    }
}

/// The keys that only `mlp` has.
pub fn mlp(rng: &mut ChaCha8Rng, case: &mut Case) {
    let parametrization = pick(rng, &["standard", "ntk"]);
    case.set("model.parametrization", quoted(parametrization));
    case.set("model.zero_start", rng.random::<bool>());
    case.set(
        "model.output_scale",
        pick(rng, &[1.0, 1.0, 0.1, 3.0, 200.0]),
    );
}

/// Budgets in ℓ∞ under this key, within the least box that holds the points.
pub fn threat(rng: &mut ChaCha8Rng, case: &mut Case, key: &'static str) {
    let arrays = case.arrays.as_ref().expect("points from files");
    let entries = || arrays.x.iter().chain(&arrays.z).flatten().copied();
    let low = entries().fold(f64::INFINITY, f64::min);
    let high = entries().fold(f64::NEG_INFINITY, f64::max);
    case.set("measure.norm", "'linf'");
    case.set("measure.bounds", format!("[{low:e}, {high:e}]"));
    let shares = [pick(rng, &[1e-3, 0.02]), pick(rng, &[0.05, 0.2])];
    case.sweep(
        key,
        shares.map(|share| format!("{:e}", share * (high - low))),
    );
}
