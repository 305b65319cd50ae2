//! Fits tangent features with an activation written in Rust, and asks for their sensitivity.

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use sharplaw::{Activation, Error, Model};

const D: usize = 200;
const N: usize = 100;

/// √(1 + x²) + t·x, a smooth |x| whose odd part grows with t.
fn tilted(t: f64) -> Result<Activation, Error> {
    Activation::from_fn("tilted", move |x| {
        let root = x.hypot(1.0);
        [root + t * x, x / root + t, root.powi(-3)]
    })
}

fn main() -> Result<(), Error> {
    let mut rng = ChaCha8Rng::seed_from_u64(0);
    let mut signs = |count| -> Vec<f64> {
        let sign = |_| if rng.random() { 1.0 } else { -1.0 };
        (0..count).map(sign).collect()
    };
    let points: Vec<Vec<f64>> = (0..N).map(|_| signs(D)).collect();
    let (labels, z) = (signs(N), signs(D));

    for t in [0.0, 0.25, 0.5, 1.0] {
        let fitted = Model::neural_tangent(tilted(t)?, 200).fit(&points, &labels)?;
        println!("t = {t:4}  S = {:.2}", fitted.sensitivity(&z)?);
    }
    Ok(())
}
