//! Solves with a Cholesky factor L, or with its leading blocks.

use faer::reborrow::ReborrowMut;
use faer::{MatMut, MatRef};
use rayon::prelude::*;

use crate::cholesky::solve_lower_threaded;
use crate::lanes::Ahead;
use crate::ragged::{longest_first, normalised};
use crate::{Real, column};

/// Columns of L read together.
const PANEL: usize = 16;

/// The most vectors that one thread carries through L at once.
const BATCH: usize = 12;

/// (LLᵀ)⁻¹b for each vector b, with L cut to the leading block of b's length.
pub fn cholesky_solve<T: Real>(l: MatRef<'_, T>, vectors: &[&[f64]]) -> Vec<Vec<f64>> {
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
            let (mut xs, scales): (Vec<Vec<T>>, Vec<f64>) =
                members.iter().map(|&c| normalised(vectors[c])).unzip();
            forward(l, &mut xs);
            backward(l, &mut xs);
            let widen =
                |(x, scale): (Vec<T>, f64)| x.into_iter().map(|x| scale * x.into()).collect();
            members
                .into_iter()
                .zip(xs.into_iter().zip(scales).map(widen))
                .collect()
        })
        .collect();
    let mut results = vec![Vec::new(); vectors.len()];
    for (c, x) in solved.into_iter().flatten() {
        results[c] = x;
    }
    results
}

/// x ← L⁻¹x.
fn forward<T: Real>(l: MatRef<'_, T>, xs: &mut [Vec<T>]) {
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
fn backward<T: Real>(l: MatRef<'_, T>, xs: &mut [Vec<T>]) {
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
            Ahead::none(&xs[0]),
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
