//! Choosing and writing a key's value.

use rand::RngExt;
use rand_chacha::ChaCha8Rng;

pub fn pick<T: Copy>(rng: &mut ChaCha8Rng, choices: &[T]) -> T {
    choices[rng.random_range(0..choices.len())]
}

pub fn quoted(text: &str) -> String {
    format!("'{text}'")
}
