//! The models and sizes that aim at each route.

use rand::RngExt;
use rand_chacha::ChaCha8Rng;

use crate::choose::pick;

/// What a config's sizes aim at. sharplaw may well choose otherwise.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Route {
    Direct,
    Singular,
    Limit,
    Descent,
    Network,
    /// Iterations on K, from n = 700.
    Iterated,
    /// Iterations on the features, for rf with k ≥ 2n and over 2e9 operations.
    Implicit,
    /// The same with one ridge, for which iterating pays in f64 too.
    ImplicitOnce,
    /// Deep rf, and mlp_ntk.
    Deep,
    DeepLimit,
    /// The gradient penalty, with its matrix formed.
    Penalty,
    /// The same without the matrix, from k = 1025.
    WidePenalty,
    /// mlp and rf under sgd or adam.
    Trained,
    /// An attack in ℓ∞ within bounds, on any model.
    Attack,
    /// So many points at infinite width that the kernel is read from a table, and is factored in
    /// place under a tight budget.
    LargeLimit,
    /// The normal equations, for rf with k < n from n = 512.
    Tall,
    /// The same by conjugate gradients, for n far above k.
    VeryTall,
    /// Many ridges on one factor, from n = 400.
    Ridges,
    /// Iterations in f32 on features that need f64, as those of data off the origin do.
    Mixed,
    /// An attack large enough to be searched in f32.
    LargeAttack,
}

use Route::*;

pub struct Sizes {
    pub kinds: Vec<&'static str>,
    pub d: usize,
    pub n: Vec<usize>,
    /// Empty at infinite width.
    pub k: Vec<usize>,
}

pub fn sizes(rng: &mut ChaCha8Rng, route: Route, is_plain: bool, is_scaled: bool) -> Sizes {
    let is_large = !is_plain && rng.random_bool(0.04);
    // The paper's ntk has no weight scale and no biases.
    let (both, one) = match is_scaled {
        true => (vec!["rf"], vec!["rf"]),
        false => (vec!["rf", "ntk"], vec![pick(rng, &["rf", "ntk", "ntk"])]),
    };
    let deep = vec!["rf", "mlp_ntk"];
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
        Iterated if is_plain && is_scaled => (one, 100, vec![800], vec![1500, 1510]),
        // From n = 2048 the factor of an earlier width has its blocks inverted.
        Iterated if is_plain => (vec!["ntk"], 200, vec![2050], vec![100, 101, 102]),
        Iterated => {
            let n = if is_large {
                rng.random_range(1400..2600)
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
        ImplicitOnce => {
            let d = if is_plain {
                100
            } else {
                pick(rng, &[few, 30, 60])
            };
            (vec!["rf"], d, vec![500 + n], vec![9000])
        }
        Deep => {
            let k = vec![rng.random_range(1..n), pick(rng, &[n + 1, 2 * n])];
            (deep, few, vec![n / 2, n], k)
        }
        DeepLimit => (deep, few, vec![4, 5 + n / 16], vec![]),
        Penalty => {
            let n = 6 + n / 3;
            let k = vec![rng.random_range(1..n), pick(rng, &[n + 1, 2 * n, 100])];
            (vec!["rf"], few.min(16), vec![n / 2, n], k)
        }
        WidePenalty => {
            let d = if is_plain { 40 } else { few.max(8) };
            (vec!["rf"], d, vec![8 + n / 5], vec![1025 + n])
        }
        Trained => {
            // A batch of the larger sizes is shared among threads.
            let n = pick(rng, &[n, n, n, 300]);
            let k = vec![rng.random_range(1..20), pick(rng, &[24, 130])];
            (vec![pick(rng, &["rf", "mlp"])], few, vec![n / 2, n], k)
        }
        Attack => {
            let kinds = vec![pick(rng, &["rf", "ntk", "mlp_ntk"])];
            (kinds, few.min(16), vec![4 + n / 8, 8 + n / 4], vec![40])
        }
        LargeLimit => (one, few.max(8), vec![256 + n, 1400 + n], vec![]),
        Tall => {
            let k = vec![rng.random_range(1..n), pick(rng, &[100, 130, 420])];
            (vec!["rf"], pick(rng, &[few, 30]), vec![512 + n, 900], k)
        }
        VeryTall => (
            vec!["rf"],
            pick(rng, &[12, 20]),
            vec![14_000 + n],
            vec![700],
        ),
        Ridges => (one, pick(rng, &[16, 40]), vec![400, 420 + n], vec![30, 800]),
        Mixed => (
            vec!["rf"],
            pick(rng, &[30, 60]),
            vec![700 + n],
            vec![14_000],
        ),
        LargeAttack => (vec!["rf"], 500, vec![32 + n], vec![6250]),
    };
    Sizes { kinds, d, n, k }
}
