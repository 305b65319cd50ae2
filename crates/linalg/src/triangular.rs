//! Solves with a Cholesky factor L, or with its leading blocks.

use std::ops::Range;

use faer::reborrow::ReborrowMut;
use faer::{MatMut, MatRef};
use rayon::prelude::*;

use crate::cholesky::solve_lower_threaded;
use crate::lanes::Ahead;
use crate::ragged::{longest_first, normalised};
use crate::{Aligned, Real, column};

/// Columns of L read together.
pub(crate) const PANEL: usize = 16;

/// The most vectors that one thread carries through L at once.
const BATCH: usize = 12;

/// From this order on, L is taken in blocks of columns, whose rows below the diagonal are shared
/// among threads.
pub(crate) const THREADED_ORDER: usize = 2048;
const BLOCK: usize = 128;

/// The least rows in one thread's share, and the most that a turn of any SIMD kernel takes.
const LEAST_ROWS: usize = 256;
const TURN: usize = 64;

/// (LLᵀ)⁻¹b for each vector b, with L cut to the leading block of b's length.
pub fn cholesky_solve<T: Real>(l: MatRef<'_, T>, vectors: &[&[f64]]) -> Vec<Vec<f64>> {
    solve_in_batches(vectors, |xs| {
        let n = xs[0].len();
        let block = if n < THREADED_ORDER { n.max(1) } else { BLOCK };
        by_blocks(l, block, xs, forward, backward);
    })
}

/// What `solve` makes of each vector in precision T. It is given a few at a time, longest first.
pub(crate) fn solve_in_batches<T: Real>(
    vectors: &[&[f64]],
    solve: impl Fn(&mut [&mut [T]]) + Sync,
) -> Vec<Vec<f64>> {
    let order = longest_first(vectors);
    let batches = order
        .len()
        .div_ceil(BATCH)
        .next_power_of_two()
        .min(order.len());
    let solved: Vec<Vec<(usize, Vec<f64>)>> = (0..batches)
        .into_par_iter()
        .map(|batch| {
            let members: Vec<usize> = order[batch..].iter().copied().step_by(batches).collect();
            let (mut xs, scales): (Vec<Aligned<T>>, Vec<f64>) =
                members.iter().map(|&c| normalised(vectors[c])).unzip();
            let mut entries: Vec<&mut [T]> = xs.iter_mut().map(Aligned::entries_mut).collect();
            solve(&mut entries);
            let widen = |(x, scale): (&mut [T], f64)| x.iter().map(|&x| scale * x.into()).collect();
            members
                .into_iter()
                .zip(entries.into_iter().zip(scales).map(widen))
                .collect()
        })
        .collect();
    let mut results = vec![Vec::new(); vectors.len()];
    for (c, x) in solved.into_iter().flatten() {
        results[c] = x;
    }
    results
}

/// x ← (LLᵀ)⁻¹x, for vectors that come longest first. `forward` solves with a block on the diagonal,
/// and `backward` with its transpose.
pub(crate) fn by_blocks<T: Real>(
    l: MatRef<'_, T>,
    block: usize,
    xs: &mut [&mut [T]],
    forward: impl Fn(MatRef<'_, T>, &mut [&mut [T]]),
    backward: impl Fn(MatRef<'_, T>, &mut [&mut [T]]),
) {
    let n = xs[0].len();
    let corner = |first: usize| first..n.min(first + block);
    for columns in (0..n).step_by(block).map(corner) {
        let (mut own, below) = split(xs, &columns);
        forward(l.get(columns.clone(), columns.clone()), &mut own);
        subtract_below(l.get(columns.end..n, columns), &own, below);
    }
    for columns in (0..n).step_by(block).map(corner).rev() {
        let (mut own, below) = split(xs, &columns);
        subtract_transposed(l.get(columns.end..n, columns.clone()), &below, &mut own);
        backward(l.get(columns.clone(), columns), &mut own);
    }
}

/// The entries of each vector within a range and after it, where it has any.
fn split<'a, T>(
    xs: &'a mut [&mut [T]],
    range: &Range<usize>,
) -> (Vec<&'a mut [T]>, Vec<&'a mut [T]>) {
    let reaching = xs.iter_mut().take_while(|x| x.len() > range.start);
    let halves = reaching.map(|x| {
        let within = range.end.min(x.len()) - range.start;
        x[range.start..].split_at_mut(within)
    });
    let (own, mut below): (Vec<_>, Vec<_>) = halves.unzip();
    below.retain(|x| !x.is_empty());
    (own, below)
}

/// y ← y − Ax.
fn subtract_below<T: Real>(a: MatRef<'_, T>, xs: &[&mut [T]], ys: Vec<&mut [T]>) {
    let rows = a
        .nrows()
        .div_ceil(rayon::current_num_threads())
        .next_multiple_of(TURN)
        .max(LEAST_ROWS);
    let mut shares: Vec<Vec<&mut [T]>> =
        (0..a.nrows().div_ceil(rows)).map(|_| Vec::new()).collect();
    for y in ys {
        shares
            .iter_mut()
            .zip(y.chunks_mut(rows))
            .for_each(|(share, piece)| share.push(piece));
    }
    shares
        .into_par_iter()
        .enumerate()
        .for_each(|(index, mut ys)| {
            for first in (0..a.ncols()).step_by(PANEL) {
                let entries = xs[..ys.len()].iter().flat_map(|x| &x[first..first + PANEL]);
                let weights: Vec<T> = entries.map(|&x| -x).collect();
                T::axpys(
                    a.get(index * rows.., first..first + PANEL),
                    &weights,
                    &mut ys,
                    Ahead::none(&weights),
                );
            }
        });
}

/// x ← x − Aᵀy.
fn subtract_transposed<T: Real>(a: MatRef<'_, T>, ys: &[&mut [T]], xs: &mut [&mut [T]]) {
    if ys.is_empty() {
        return;
    }
    let ys: Vec<&[T]> = ys.iter().map(|y| &**y).collect();
    let mut sums = vec![T::ZERO; a.ncols() * ys.len()];
    sums.par_chunks_mut(PANEL * ys.len())
        .enumerate()
        .with_max_len(4)
        .for_each(|(panel, sums)| {
            T::dots(
                a.subcols(panel * PANEL, PANEL),
                &ys,
                sums,
                Ahead::none(ys[0]),
            );
        });
    for (index, sums) in sums.chunks(PANEL).enumerate() {
        let entries = &mut xs[index % ys.len()][index / ys.len() * PANEL..];
        entries
            .iter_mut()
            .zip(sums)
            .for_each(|(x, &sum)| *x = *x - sum);
    }
}

/// x ← L⁻¹x.
fn forward<T: Real>(l: MatRef<'_, T>, xs: &mut [&mut [T]]) {
    let n = xs[0].len();
    let mut weights = Vec::with_capacity(PANEL * xs.len());
    for first in (0..n).step_by(PANEL) {
        let end = (first + PANEL).min(n);
        for j in first..end {
            let entries = column(l, j);
            for x in xs.iter_mut().take_while(|x| x.len() > j) {
                let (value, end) = (x[j] / entries[j], end.min(x.len()));
                x[j] = value;
                for (x, &entry) in x[j + 1..end].iter_mut().zip(&entries[j + 1..end]) {
                    *x = *x - entry * value;
                }
            }
        }
        weights.clear();
        let mut below = Vec::with_capacity(xs.len());
        for x in xs.iter_mut().take_while(|x| x.len() > end) {
            weights.extend(x[first..end].iter().map(|&x| -x));
            below.push(&mut x[end..]);
        }
        T::axpys(
            l.get(end.., first..end),
            &weights,
            &mut below,
            Ahead::none(&weights),
        );
    }
}

/// x ← L⁻ᵀx.
fn backward<T: Real>(l: MatRef<'_, T>, xs: &mut [&mut [T]]) {
    let n = xs[0].len();
    let mut sums = vec![T::ZERO; PANEL * xs.len()];
    for first in (0..n).step_by(PANEL).rev() {
        let end = (first + PANEL).min(n);
        let below: Vec<&[T]> = xs
            .iter()
            .take_while(|x| x.len() > end)
            .map(|x| &x[end..])
            .collect();
        T::dots(
            l.get(end.., first..end),
            &below,
            &mut sums,
            Ahead::none(xs[0]),
        );
        for j in (first..end).rev() {
            let entries = column(l, j);
            for (c, x) in xs.iter_mut().take_while(|x| x.len() > j).enumerate() {
                let end_here = end.min(x.len());
                let mut sum = sums[c * (end - first) + j - first];
                for (&x, &entry) in x[j + 1..end_here]
                    .iter()
                    .zip(&entries[j + 1..end_here])
                    .rev()
                {
                    sum += entry * x;
                }
                x[j] = (x[j] - sum) / entries[j];
            }
        }
    }
}

/// b ← (LLᵀ)⁻¹b, for many columns at once.
pub fn cholesky_solve_matrix(l: MatRef<'_, f64>, mut b: MatMut<'_, f64>) {
    solve_lower_threaded(l, b.rb_mut());
    // Lᵀ with its rows and columns reversed is lower triangular.
    solve_lower_threaded(l.transpose().reverse_rows_and_cols(), b.reverse_rows_mut());
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{assert_near, leading_times, outer, ragged, random};
    use crate::{Storage, cholesky_in_place};

    #[test]
    fn one_factor_solves_every_leading_block() {
        fn check<T: Real>(tolerance: f64) {
            let root = random(301, 700, 1);
            let a = outer(&root, &root);
            let mut l = Storage::<T>::lower_of(a.as_ref(), 0.0);
            cholesky_in_place(l.view_mut()).unwrap();
            let vectors = ragged(&[301, 1, 16, 17, 100, 301, 300, 288, 5, 6, 7, 8, 90, 91]);
            let slices: Vec<&[f64]> = vectors.iter().map(Vec::as_slice).collect();
            for (b, x) in vectors.iter().zip(cholesky_solve(l.view(), &slices)) {
                assert_near(&leading_times(&a, &x), b, tolerance);
            }
        }
        check::<f64>(1e-13);
        check::<f32>(1e-4);
    }

    #[test]
    fn a_solve_by_blocks_undoes_both_triangles() {
        let mut l = random(2100, 2100, 1);
        (0..2100).for_each(|i| l[(i, i)] = 100.0);
        let vectors = ragged(&[2100, 3, 128, 2048, 1500, 2100]);
        let slices: Vec<&[f64]> = vectors.iter().map(Vec::as_slice).collect();
        for (b, x) in vectors.iter().zip(cholesky_solve(l.as_ref(), &slices)) {
            let mut product = vec![0.0; x.len()];
            for j in 0..x.len() {
                let entries = &l.col_as_slice(j)[j..];
                crate::add_scaled(&mut product[j..], crate::dot(entries, &x[j..]), entries);
            }
            assert_near(&product, b, 1e-13);
        }
    }

    #[test]
    fn a_matrix_solve_undoes_the_product() {
        let (root, b) = (random(90, 200, 1), random(90, 40, 2));
        let a = outer(&root, &root);
        let (mut l, mut x) = (a.clone(), b.clone());
        cholesky_in_place(l.as_mut()).unwrap();
        cholesky_solve_matrix(l.as_ref(), x.as_mut());
        for j in 0..40 {
            assert_near(
                &leading_times(&a, x.col_as_slice(j)),
                b.col_as_slice(j),
                1e-13,
            );
        }
    }
}
