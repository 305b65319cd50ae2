//! Prepares vectors of different lengths for the SIMD kernels.

use crate::{Aligned, Real};

/// The order that puts the longest vector first, as the kernels need.
pub fn longest_first(vectors: &[&[f64]]) -> Vec<usize> {
    let mut order: Vec<usize> = (0..vectors.len()).collect();
    order.sort_by_key(|&c| std::cmp::Reverse(vectors[c].len()));
    order
}

/// A vector in precision T, scaled to size about one so that it can neither overflow nor vanish,
/// and the power of two that undoes the scaling.
pub fn normalised<T: Real>(vector: &[f64]) -> (Aligned<T>, f64) {
    let size = crate::norm(vector);
    let scale = if size.is_normal() {
        size.log2().round().exp2()
    } else {
        1.0
    };
    let inverse = 1.0 / scale;
    let mut rounded = Aligned::zeros(vector.len(), 1);
    for (entry, value) in rounded.entries_mut().iter_mut().zip(vector) {
        *entry = T::round_from(value * inverse);
    }
    (rounded, scale)
}
