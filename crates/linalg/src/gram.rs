//! Gram matrices: formed, or applied to vectors without being formed.

use faer::reborrow::ReborrowMut;
use faer::{Mat, MatMut, MatRef};
use rayon::prelude::*;

use crate::product::{tasks, update};
use crate::real::Update;
use crate::skinny::{PANEL, longest_first, normalised};
use crate::{Real, Storage, add_scaled, column, column_mut};

/// dst += scale·aaᵀ, in the lower triangle.
pub fn add_gram<T: Real>(dst: MatMut<'_, T>, scale: f64, a: MatRef<'_, T>) {
    let tasks = tasks(a.nrows() * a.nrows() * a.ncols() / 2);
    add_gram_in(dst, scale, a, tasks);
}

fn add_gram_in<T: Real>(dst: MatMut<'_, T>, scale: f64, a: MatRef<'_, T>, tasks: usize) {
    if tasks <= 1 || a.nrows() < 64 {
        return T::gemm(
            dst,
            Update {
                lower_only: true,
                ..Update::add(scale)
            },
            a,
            a.transpose(),
        );
    }
    // The two small triangles together cost as much as the square between them.
    let half = (a.nrows() / 2).next_multiple_of(8);
    let ((first, _, square, second), (top, bottom)) =
        (dst.split_at_mut(half, half), a.split_at_row(half));
    rayon::join(
        || {
            update(
                square,
                Update::add(scale),
                bottom,
                top.transpose(),
                tasks.div_ceil(2),
            )
        },
        || {
            rayon::join(
                || add_gram_in(first, scale, top, tasks.div_ceil(4)),
                || add_gram_in(second, scale, bottom, tasks.div_ceil(4)),
            )
        },
    );
}

/// aᵀa, both triangles.
pub fn gram(a: MatRef<'_, f64>) -> Mat<f64> {
    let mut result = Mat::zeros(a.ncols(), a.ncols());
    add_gram(result.as_mut(), 1.0, a.transpose());
    for j in 0..a.ncols() {
        for i in 0..j {
            result[(i, j)] = result[(j, i)];
        }
    }
    result
}

/// dst += scale·weights ∘ (aaᵀ), in the lower triangle, a cache-sized tile of aaᵀ at a time.
pub fn add_weighted_gram(
    dst: MatMut<'_, f64>,
    scale: f64,
    weights: MatRef<'_, f64>,
    a: MatRef<'_, f64>,
) {
    let n = a.nrows();
    // A deep product needs wide tiles to repay its packing; a shallow one is bound by memory.
    let (height, width) = if a.ncols() > 64 {
        (480, 192)
    } else {
        (960, 16)
    };
    dst.par_col_chunks_mut(width).enumerate().for_each_init(
        || Storage::zeros(height.min(n), width),
        |tile, (strip, mut dst)| {
            let (first, count) = (strip * width, dst.ncols());
            for top in (first..n).step_by(height) {
                let rows = height.min(n - top);
                let mut tile = tile.view_mut().submatrix_mut(0, 0, rows, count);
                let (left, right) = (a.subrows(top, rows), a.subrows(first, count));
                f64::gemm(
                    tile.rb_mut(),
                    Update {
                        scale,
                        ..Update::REPLACE
                    },
                    left,
                    right.transpose(),
                );
                for j in 0..count {
                    let from = top.max(first + j);
                    let out = &mut column_mut(dst.rb_mut(), j)[from..top + rows];
                    let factors = column(weights, first + j)[from..].iter();
                    for ((out, weight), term) in out
                        .iter_mut()
                        .zip(factors)
                        .zip(&column(tile.as_ref(), j)[from - top..])
                    {
                        *out += weight * term;
                    }
                }
            }
        },
    );
}

/// Terms are summed in precision T over this many columns, and in f64 beyond.
const RUN: usize = 512;

/// Adds hhᵀx to `sums` for each vector x, with h cut to x's length and to its entry of `widths`.
///
/// Both products read a panel of h while it is in cache, so h crosses the memory bus once.
pub fn gram_times<T: Real>(
    h: MatRef<'_, T>,
    widths: &[usize],
    vectors: &[&[f64]],
    sums: &mut [Vec<f64>],
) {
    let narrow: Vec<(Vec<T>, f64)> = vectors.iter().map(|x| normalised(x)).collect();
    let order = longest_first(vectors);
    let runs = widths
        .iter()
        .max()
        .map_or(0, |&width| width.min(h.ncols()).div_ceil(RUN));
    // Dealing the runs out in turn balances the parts, and fixes the order of every sum.
    let parts = runs.min(2 * rayon::current_num_threads().max(2));
    let partial_sums: Vec<Vec<Vec<f64>>> = (0..parts)
        .into_par_iter()
        .map(|part| {
            let mut totals: Vec<Vec<f64>> = vectors.iter().map(|x| vec![0.0; x.len()]).collect();
            for first in (part..runs).step_by(parts).map(|run| run * RUN) {
                let active: Vec<usize> = order
                    .iter()
                    .copied()
                    .filter(|&c| widths[c] > first)
                    .collect();
                let xs: Vec<&[T]> = active.iter().map(|&c| narrow[c].0.as_slice()).collect();
                let left: Vec<usize> = active.iter().map(|&c| widths[c] - first).collect();
                let run = h.subcols(first, RUN.min(h.ncols() - first));
                for (&c, y) in active.iter().zip(run_times(run, &left, &xs)) {
                    totals[c]
                        .iter_mut()
                        .zip(y)
                        .for_each(|(total, y)| *total += y.into());
                }
            }
            totals
        })
        .collect();
    for totals in &partial_sums {
        for (c, total) in totals.iter().enumerate() {
            add_scaled(&mut sums[c], narrow[c].1, total);
        }
    }
}

fn run_times<T: Real>(h: MatRef<'_, T>, widths: &[usize], xs: &[&[T]]) -> Vec<Vec<T>> {
    let mut results: Vec<Vec<T>> = xs.iter().map(|x| vec![T::ZERO; x.len()]).collect();
    let mut weights = vec![T::ZERO; PANEL * xs.len()];
    let end = widths.iter().max().map_or(0, |&width| width.min(h.ncols()));
    let mut first = 0;
    while first < end {
        // A panel stops at the next width, so that each vector takes all of it or none.
        let next_width = widths
            .iter()
            .copied()
            .filter(|&width| width > first)
            .fold(end, usize::min);
        let panel = h.subcols(first, PANEL.min(next_width - first));
        let wanted = |c: usize| widths[c] > first;
        let xs: Vec<&[T]> = (0..xs.len())
            .filter(|&c| wanted(c))
            .map(|c| xs[c])
            .collect();
        let ys = results.iter_mut().enumerate().filter(|(c, _)| wanted(*c));
        let mut ys: Vec<&mut [T]> = ys.map(|(_, y)| y.as_mut_slice()).collect();
        let weights = &mut weights[..panel.ncols() * xs.len()];
        T::dots(panel, &xs, weights);
        T::axpys(panel, weights, &mut ys);
        first += panel.ncols();
    }
    results
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::convert;
    use crate::testing::{assert_near, leading_times, outer, ragged, random};

    #[test]
    fn formed_grams_match_the_definition() {
        for depth in [5, 70] {
            let (a, weights) = (random(501, depth, 1), random(501, 501, 2));
            let expected = outer(&a, &a);
            let (mut plain, mut weighted) = (Mat::zeros(501, 501), Mat::zeros(501, 501));
            add_gram_in(plain.as_mut(), 1.0, a.as_ref(), 6);
            add_weighted_gram(weighted.as_mut(), 2.0, weights.as_ref(), a.as_ref());
            for j in 0..501 {
                assert_near(
                    &plain.col_as_slice(j)[j..],
                    &expected.col_as_slice(j)[j..],
                    1e-12,
                );
                let entries: Vec<f64> = (j..501)
                    .map(|i| 2.0 * weights[(i, j)] * expected[(i, j)])
                    .collect();
                assert_near(&weighted.col_as_slice(j)[j..], &entries, 1e-12);
            }
        }
    }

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
            gram_times(narrow.view(), &widths, &slices, &mut sums);
            for ((x, width), sum) in vectors.iter().zip(widths).zip(&sums) {
                let cut = h.subcols(0, width).to_owned();
                assert_near(sum, &leading_times(&outer(&cut, &cut), x), tolerance);
            }
        }
        check::<f64>(1e-11);
        check::<f32>(1e-3);
    }
}
