//! The kernel of centred random features.

use faer::{Mat, MatRef};
use sharplaw_core::{Cost, Sizes};
use sharplaw_linalg::{Storage, add_gram};

use crate::hidden::Block;

/// K̃ = H̃H̃ᵀ, with H̃ the hidden layer less each neuron's population mean.
///
/// It is summed anew: subtracting the means from K would cancel its leading digits.
pub struct Centring(Storage<f64>);

impl Centring {
    /// The kernel of `n` samples and no neurons.
    pub fn new(n: usize) -> Self {
        Self(Storage::zeros(n, n))
    }

    /// The cost of summing it over all the neurons, in blocks of `block`.
    pub fn cost(Sizes { n, k, .. }: Sizes, block: f64) -> Cost {
        Cost::of_entries(n * (n + block), n * n * k)
    }

    /// Adds the next neurons, given their means.
    pub fn add(&mut self, block: Block<'_, f64>, means: &[f64]) {
        let centred = Mat::from_fn(block.h.nrows(), block.h.ncols(), |i, j| {
            block.h[(i, j)] - means[j]
        });
        add_gram(self.0.view_mut(), 1.0, centred.as_ref());
    }

    /// The lower triangle of K̃.
    pub fn lower(&self) -> MatRef<'_, f64> {
        self.0.view()
    }
}
