//! Applies the Gram matrix hhᵀ to vectors without forming it.
//!
//! Both products read a panel of h while it is in cache, so h crosses the memory bus once.

use faer::MatRef;
use rayon::prelude::*;

use crate::lanes::Ahead;
use crate::ragged::{longest_first, normalised};
use crate::skinny::PANEL;
use crate::{Aligned, Real, add_scaled};

/// Terms are summed in precision T over this many columns, and in f64 beyond.
const RUN: usize = 512;

/// Adds hhᵀx to `sums` for each vector x, with h cut to x's length and to its entry of `widths`.
pub fn gram_times<T: Real>(
    h: MatRef<'_, T>,
    widths: &[usize],
    vectors: &[&[f64]],
    sums: &mut [Vec<f64>],
) {
    apply(h, widths, vectors, Some(sums), false);
}

/// [`gram_times`], which also returns each hᵀx.
pub fn gram_times_with_inner<T: Real>(
    h: MatRef<'_, T>,
    widths: &[usize],
    vectors: &[&[f64]],
    sums: &mut [Vec<f64>],
) -> Vec<Vec<f64>> {
    apply(h, widths, vectors, Some(sums), true)
}

/// Each hᵀx alone, with h cut likewise.
pub fn transpose_times<T: Real>(
    h: MatRef<'_, T>,
    widths: &[usize],
    vectors: &[&[f64]],
) -> Vec<Vec<f64>> {
    apply(h, widths, vectors, None, true)
}

/// One thread's share of the work: sums by vector, and pieces of hᵀx as (vector, start, values).
struct Part<T> {
    totals: Vec<Vec<f64>>,
    pieces: Vec<(usize, usize, Vec<T>)>,
}

fn apply<T: Real>(
    h: MatRef<'_, T>,
    widths: &[usize],
    vectors: &[&[f64]],
    mut sums: Option<&mut [Vec<f64>]>,
    keep_inner: bool,
) -> Vec<Vec<f64>> {
    let narrow: Vec<(Aligned<T>, f64)> = vectors
        .par_iter()
        .with_min_len(16)
        .map(|x| normalised(x))
        .collect();
    let widths: Vec<usize> = widths.iter().map(|&width| width.min(h.ncols())).collect();
    let with_products = sums.is_some();
    let order = longest_first(vectors);
    let runs = widths.iter().max().map_or(0, |width| width.div_ceil(RUN));
    // Dealing the runs out in turn balances the parts, and fixes the order of every sum.
    let count = runs.min(4 * rayon::current_num_threads().max(2));
    let work = |index: usize| {
        let mut part = Part {
            totals: vectors.iter().map(|x| vec![0.0; x.len()]).collect(),
            pieces: Vec::new(),
        };
        for first in (index..runs).step_by(count).map(|run| run * RUN) {
            let active: Vec<usize> = order
                .iter()
                .copied()
                .filter(|&c| widths[c] > first)
                .collect();
            let xs: Vec<&[T]> = active.iter().map(|&c| narrow[c].0.entries()).collect();
            let left: Vec<usize> = active.iter().map(|&c| RUN.min(widths[c] - first)).collect();
            for (&c, (inner, y)) in
                active
                    .iter()
                    .zip(run_times(h.get(.., first..), &left, &xs, with_products))
            {
                part.totals[c]
                    .iter_mut()
                    .zip(y.entries())
                    .for_each(|(total, &y)| *total += y.into());
                if keep_inner {
                    part.pieces.push((c, first, inner));
                }
            }
        }
        part
    };
    let parts: Vec<Part<T>> = (0..count)
        .into_par_iter()
        .with_max_len(1)
        .map(work)
        .collect();
    let mut inners: Vec<Vec<f64>> = widths
        .iter()
        .filter(|_| keep_inner)
        .map(|&width| vec![0.0; width])
        .collect();
    for Part { totals, pieces } in parts {
        for (c, sum) in sums.iter_mut().flat_map(|sums| sums.iter_mut()).enumerate() {
            add_scaled(sum, narrow[c].1, &totals[c]);
        }
        for (c, first, values) in pieces {
            inners[c][first..]
                .iter_mut()
                .zip(values)
                .for_each(|(out, value)| *out = narrow[c].1 * value.into());
        }
    }
    inners
}

/// hᵀx for each x, and hhᵀx if it is wanted, over the first `widths` columns.
fn run_times<T: Real>(
    h: MatRef<'_, T>,
    widths: &[usize],
    xs: &[&[T]],
    with_products: bool,
) -> Vec<(Vec<T>, Aligned<T>)> {
    let start =
        |(x, &width): (&&[T], &usize)| (Vec::with_capacity(width), Aligned::zeros(x.len(), 1));
    let mut results: Vec<(Vec<T>, Aligned<T>)> = xs.iter().zip(widths).map(start).collect();
    let mut weights = vec![T::ZERO; PANEL * xs.len()];
    let mut first = 0;
    // A panel stops at the next width, so that each vector takes all of it or none.
    while let Some(next_width) = widths.iter().copied().filter(|&width| width > first).min() {
        let panel = h.subcols(first, PANEL.min(next_width - first));
        let wanted = |c: usize| widths[c] > first;
        let xs: Vec<&[T]> = (0..xs.len())
            .filter(|&c| wanted(c))
            .map(|c| xs[c])
            .collect();
        let weights = &mut weights[..panel.ncols() * xs.len()];
        let ahead = T::dots(panel, &xs, weights, next_panel(panel, &xs));
        let mut ys = Vec::with_capacity(xs.len());
        let results = results.iter_mut().enumerate().filter(|(c, _)| wanted(*c));
        for ((_, (inner, y)), weights) in results.zip(weights.chunks(panel.ncols())) {
            inner.extend_from_slice(weights);
            ys.push(y.entries_mut());
        }
        if with_products {
            T::axpys(panel, weights, &mut ys, ahead);
        }
        first += panel.ncols();
    }
    results
}

/// A cursor that crosses the panel after this one in the turns that both kernels take on it.
fn next_panel<T>(panel: MatRef<'_, T>, xs: &[&[T]]) -> Ahead {
    // Each kernel takes a step for every 128 bytes of the panel that meet three vectors.
    let rows_of_turns: usize = xs.iter().step_by(3).map(|x| x.len()).sum();
    let stride = panel.col_stride().unsigned_abs();
    let step = (64 * stride).div_ceil(rows_of_turns.max(1)).min(64);
    Ahead::new(panel.as_ptr().wrapping_add(panel.ncols() * stride), step)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{assert_near, leading_times, outer, ragged, random};
    use crate::{Storage, convert, dot};

    #[test]
    fn an_applied_gram_matches_the_formed_one_for_every_shape() {
        fn check<T: Real>(tolerance: f64) {
            let h = random(77, 1100, 3);
            let mut narrow = Storage::<T>::zeros(77, 1100);
            convert(narrow.view_mut(), h.as_ref());
            let (vectors, widths) = (
                ragged(&[40, 77, 77, 1, 77, 77, 33]),
                [1100, 513, 1, 700, 1100, 37, 512],
            );
            let slices: Vec<&[f64]> = vectors.iter().map(Vec::as_slice).collect();
            let mut sums: Vec<Vec<f64>> = vectors.iter().map(|x| vec![0.0; x.len()]).collect();
            let inner = gram_times_with_inner(narrow.view(), &widths, &slices, &mut sums);
            assert_eq!(transpose_times(narrow.view(), &widths, &slices), inner);
            for (((x, width), sum), inner) in vectors.iter().zip(widths).zip(&sums).zip(&inner) {
                let expected: Vec<f64> = (0..width).map(|j| dot(h.col_as_slice(j), x)).collect();
                assert_near(inner, &expected, tolerance);
                let cut = h.subcols(0, width).to_owned();
                assert_near(sum, &leading_times(&outer(&cut, &cut), x), tolerance);
            }
        }
        check::<f64>(1e-11);
        check::<f32>(1e-3);
    }

    #[test]
    fn rounding_does_not_grow_with_the_number_of_rows() {
        let (h, x) = (random(40_000, 32, 9), ragged(&[40_000]).remove(0));
        let mut narrow = Storage::<f32>::zeros(40_000, 32);
        convert(narrow.view_mut(), h.as_ref());
        let mut errors =
            gram_times_with_inner(narrow.view(), &[32], &[&x], &mut [vec![0.0; 40_000]]).remove(0);
        let exact: Vec<f64> = (0..32).map(|j| dot(h.col_as_slice(j), &x)).collect();
        add_scaled(&mut errors, -1.0, &exact);
        assert!(crate::norm(&errors) < 3.0 * f64::from(f32::EPSILON) * crate::norm(&exact));
    }
}
