//! A Cholesky factor that is kept for many solves.
//!
//! Substitution takes the blocks on the diagonal one after another, on one thread. With a few wide
//! blocks inverted, every step of a solve is a product, which all threads share. An inverse rounds
//! worse than substitution, so this is for preconditioners.

use faer::reborrow::{Reborrow, ReborrowMut};
use faer::{MatMut, MatRef};
use rayon::prelude::*;

use crate::lanes::Ahead;
use crate::triangular::{PANEL, THREADED_ORDER, by_blocks, solve_in_batches};
use crate::{Real, Storage, cholesky_solve, column, for_each_column, transpose};

/// Columns of an inverse that one task finds.
const STRIP: usize = 64;

/// L, for solves with LLᵀ.
pub struct Factor<T> {
    entries: Storage<T>,
    /// Whether each block on the diagonal holds its inverse, with the transpose of that above it.
    is_inverted: bool,
}

/// The width of the blocks, if a factor is large enough for threads. Inverting six costs a
/// thirty-sixth of the factor.
fn block_width(order: usize) -> Option<usize> {
    (order >= THREADED_ORDER).then(|| order.div_ceil(6).next_multiple_of(STRIP).min(1024))
}

impl<T: Real> Factor<T> {
    /// From L in a lower triangle.
    pub fn new(l: Storage<T>) -> Self {
        Self {
            entries: l,
            is_inverted: false,
        }
    }

    /// The memory that [`Self::invert_blocks`] takes while it runs.
    pub fn inverting_bytes(order: usize) -> f64 {
        let width = block_width(order).unwrap_or(0) as f64;
        Storage::<T>::bytes(width, width)
    }

    /// Prepares a large factor for many solves, unless that is done.
    pub fn invert_blocks(&mut self) {
        let order = self.entries.view().nrows();
        let Some(width) = block_width(order).filter(|_| !self.is_inverted) else {
            return;
        };
        let mut scratch = Storage::scratch(width, width);
        for first in (0..order).step_by(width) {
            let size = width.min(order - first);
            let mut block = self
                .entries
                .view_mut()
                .submatrix_mut(first, first, size, size);
            let mut inverse = scratch.view_mut().get_mut(..size, ..size);
            invert(inverse.rb_mut(), block.rb());
            transpose(block.rb_mut(), inverse.rb(), |entry| entry);
            for_each_column(block, |j, entries| {
                entries[j..].copy_from_slice(&column(inverse.rb(), j)[j..]);
            });
        }
        self.is_inverted = true;
    }

    /// As [`cholesky_solve`].
    pub fn solve(&self, vectors: &[&[f64]]) -> Vec<Vec<f64>> {
        let l = self.entries.view();
        let Some(width) = block_width(l.nrows()).filter(|_| self.is_inverted) else {
            return cholesky_solve(l, vectors);
        };
        solve_in_batches(vectors, |xs| {
            by_blocks(
                l,
                width,
                xs,
                |block, xs| times_half(block, Half::Upper, xs),
                |block, xs| times_half(block, Half::Lower, xs),
            );
        })
    }
}

/// dst = L⁻¹.
fn invert<T: Real>(mut dst: MatMut<'_, T>, l: MatRef<'_, T>) {
    for_each_column(dst.rb_mut(), |j, entries| {
        entries.fill(T::ZERO);
        entries[j] = T::round_from(1.0);
    });
    let strips = dst.par_col_chunks_mut(STRIP).enumerate().with_max_len(1);
    strips.for_each(|(index, strip)| {
        let first = index * STRIP;
        T::solve_lower(l.get(first.., first..), strip.get_mut(first.., ..));
    });
}

/// A triangle of a square, with the diagonal.
#[derive(Clone, Copy)]
enum Half {
    Upper,
    Lower,
}

/// x ← Aᵀx for one half of A, cut to the length of x. The vectors come longest first.
fn times_half<T: Real>(a: MatRef<'_, T>, half: Half, xs: &mut [&mut [T]]) {
    let (n, count) = (a.ncols(), xs.len());
    let mut sums = vec![T::ZERO; n * count];
    let panels = sums.par_chunks_mut(PANEL * count).enumerate();
    panels.with_max_len(4).for_each(|(panel, sums)| {
        let (first, width) = (panel * PANEL, sums.len() / count);
        let end = first + width;
        let reaching = || xs.iter().take_while(|x| x.len() > first);
        let rows = match half {
            Half::Upper => 0..first,
            Half::Lower => end..n,
        };
        let cut = reaching().map(|x| &x[rows.start.min(x.len())..rows.end.min(x.len())]);
        let cut: Vec<&[T]> = cut.collect();
        T::dots(a.get(rows, first..end), &cut, sums, Ahead::none(xs[0]));
        for (x, sums) in reaching().zip(sums.chunks_mut(width)) {
            let end = end.min(x.len());
            for (j, sum) in (first..end).zip(sums) {
                let rows = match half {
                    Half::Upper => first..j + 1,
                    Half::Lower => j..end,
                };
                for (&entry, &x) in column(a, j)[rows.clone()].iter().zip(&x[rows]) {
                    *sum += entry * x;
                }
            }
        }
    });
    for (panel, sums) in sums.chunks(PANEL * count).enumerate() {
        for (x, sums) in xs.iter_mut().zip(sums.chunks(sums.len() / count)) {
            let entries = x.iter_mut().skip(panel * PANEL);
            entries.zip(sums).for_each(|(x, &sum)| *x = sum);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{assert_near, ragged, random};
    use crate::{add_scaled, dot};

    #[test]
    fn inverted_blocks_solve_every_leading_block() {
        fn check<T: Real>(order: usize, tolerance: f64) {
            let mut l = random(order, order, 1);
            (0..order).for_each(|i| l[(i, i)] = 100.0);
            let mut entries = Storage::<T>::lower_of(l.as_ref(), 0.0);
            for_each_column(entries.view_mut(), |j, above| {
                above[..j].fill(T::round_from(f64::NAN))
            });
            let mut factor = Factor::new(entries);
            factor.invert_blocks();
            factor.invert_blocks();
            assert!(factor.is_inverted);
            let lengths = [order, 1, 16, 17, 383, 384, 385, 768, 1500, 1921, order - 1];
            for lengths in [&lengths[..], &lengths[1..6]] {
                let vectors = ragged(lengths);
                let slices: Vec<&[f64]> = vectors.iter().map(Vec::as_slice).collect();
                for (b, x) in vectors.iter().zip(factor.solve(&slices)) {
                    let mut product = vec![0.0; x.len()];
                    for j in 0..x.len() {
                        let entries = &l.col_as_slice(j)[j..];
                        add_scaled(&mut product[j..], dot(entries, &x[j..]), entries);
                    }
                    assert_near(&product, b, tolerance);
                }
            }
        }
        check::<f64>(2048, 1e-13);
        check::<f64>(2101, 1e-13);
        check::<f32>(2101, 1e-5);
    }
}
