//! The largest ‖JΔ‖ over a region that is not a whole ℓ₂ ball.
//!
//! That is the largest w·JΔ over unit w. Each of w and Δ has an exact optimum given the other, but
//! taking them in turn finds only a local maximum, so it is done from many w.

use faer::MatRef;
use sharplaw_core::Sizes;
use sharplaw_linalg::{column, dot, norm};

use super::climb::Region;
use crate::jacobian::combine;

/// The random w that are tried, the best of them that go on, and the most turns that those take.
pub(super) const TRIES: usize = 128;
const KEPT: usize = 16;
const TURNS: usize = 20;

/// The work at one point. Most w settle within half of their turns.
pub(super) fn work(Sizes { d, outputs, .. }: Sizes) -> f64 {
    (TRIES + KEPT * TURNS / 2) as f64 * d * (200.0 + 30.0 * outputs)
}

/// The best w that is reached from [`TRIES`] of them, which `starts` holds one after another.
pub(super) fn best_weights(
    jacobian: MatRef<'_, f64>,
    region: Region<'_>,
    starts: &[f64],
) -> Vec<f64> {
    let outputs = jacobian.ncols();
    // JΔ for the best Δ along w, which is itself the best w for that Δ.
    let turn = |weights: &[f64]| -> Vec<f64> {
        let offset = region.farthest(combine(jacobian, &unit_along(weights)));
        let change = |c| dot(column(jacobian, c), &offset);
        (0..outputs).map(change).collect()
    };
    let longest_first = |a: &Vec<f64>, b: &Vec<f64>| norm(b).total_cmp(&norm(a));
    let mut changes: Vec<Vec<f64>> = starts.chunks(outputs).map(turn).collect();
    changes.sort_by(longest_first);
    changes.truncate(KEPT);
    for change in &mut changes {
        for _ in 0..TURNS {
            let before = norm(change);
            *change = turn(change);
            if norm(change) <= before * (1.0 + 1e-9) {
                break;
            }
        }
    }
    changes.sort_by(longest_first);
    unit_along(&changes[0])
}

/// Zero stays zero.
fn unit_along(vector: &[f64]) -> Vec<f64> {
    let length = norm(vector).max(f64::MIN_POSITIVE);
    vector.iter().map(|entry| entry / length).collect()
}
