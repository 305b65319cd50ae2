//! A symmetric matrix times a few vectors.

use std::ops::Range;

use faer::MatRef;
use pulp::{Simd, WithSimd};
use rayon::prelude::*;

use crate::lanes::{Lanes, prefetch};
use crate::ragged::normalised;
use crate::{Aligned, Real, column};

/// Columns read together.
const PANEL: usize = 4;

/// Below this order, one thread is faster.
const THREADED_ORDER: usize = 700;

/// (a + shift·I)x for each vector x, with a cut to the leading block of x's length.
pub fn symmetric_times<T: Real>(a: MatRef<'_, T>, shift: f64, vectors: &[&[f64]]) -> Vec<Vec<f64>> {
    let (xs, scales): (Vec<Aligned<T>>, Vec<f64>) = vectors.iter().map(|x| normalised(x)).unzip();
    let n = vectors.iter().map(|x| x.len()).max().unwrap_or(0);
    let parts = if n < THREADED_ORDER {
        1
    } else {
        rayon::current_num_threads().max(2)
    };
    // Columns are cut so that each part holds an equal area of the triangle.
    let edge = |part: usize| {
        let share = 1.0 - (1.0 - part as f64 / parts as f64).sqrt();
        ((share * n as f64) as usize).next_multiple_of(PANEL).min(n)
    };
    let columns = |part| {
        T::symmetric(Columns {
            a,
            columns: edge(part)..edge(part + 1),
            xs: &xs,
        })
    };
    let partial: Vec<_> = (0..parts).into_par_iter().map(columns).collect();
    let mut results: Vec<Vec<f64>> = vectors
        .iter()
        .map(|x| x.iter().map(|x| shift * x).collect())
        .collect();
    for part in partial {
        for ((result, y), scale) in results.iter_mut().zip(part).zip(&scales) {
            result
                .iter_mut()
                .zip(y.entries())
                .for_each(|(result, &y)| *result += scale * y.into());
        }
    }
    results
}

/// The terms that come from some columns of the lower triangle and from their mirror image. Each
/// entry is read once for both.
pub struct Columns<'a, T> {
    a: MatRef<'a, T>,
    columns: Range<usize>,
    xs: &'a [Aligned<T>],
}

impl<T: Lanes> WithSimd for Columns<'_, T> {
    type Output = Vec<Aligned<T>>;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> Self::Output {
        let Self { a, columns, xs } = self;
        let xs: Vec<&[T]> = xs.iter().map(Aligned::entries).collect();
        let mut sums: Vec<Aligned<T>> = xs.iter().map(|x| Aligned::zeros(x.len(), 1)).collect();
        let mut ys: Vec<&mut [T]> = sums.iter_mut().map(Aligned::entries_mut).collect();
        for first in columns.step_by(PANEL) {
            for (x, y) in xs.iter().zip(&mut ys) {
                // The panel's own triangle, and the rows that do not fill a pack.
                let end = (first + PANEL).min(x.len());
                let packed_start = end + T::split::<S>(&x[end..]).1.len();
                for j in first..end {
                    let entries = column(a, j);
                    let mut sum = entries[j] * x[j];
                    for i in j + 1..packed_start {
                        y[i] += entries[i] * x[j];
                        sum += entries[i] * x[i];
                    }
                    y[j] += sum;
                }
                if packed_start < x.len() {
                    below(simd, a, first, packed_start..x.len(), x, y);
                }
            }
        }
        sums
    }
}

/// The terms from some rows under the triangle of the panel that starts at `first`.
#[inline(always)]
#[allow(
    clippy::needless_range_loop,
    reason = "constant bounds unroll into registers"
)]
fn below<T: Lanes, S: Simd>(
    simd: S,
    a: MatRef<'_, T>,
    first: usize,
    rows: Range<usize>,
    x: &[T],
    y: &mut [T],
) {
    let (mut columns, mut weights) = ([&[][..]; PANEL], [T::splat(simd, T::ZERO); PANEL]);
    let mut sums = weights;
    let x_packs = T::split::<S>(&x[rows.clone()]).0;
    for l in 0..PANEL {
        columns[l] = &T::split::<S>(&column(a, first + l)[rows.clone()]).0[..x_packs.len()];
        weights[l] = T::splat(simd, x[first + l]);
    }
    let y_packs = &mut T::split_mut::<S>(&mut y[rows]).0[..x_packs.len()];
    let next_panel = (PANEL * size_of::<T>()) as isize * a.col_stride();
    for i in 0..x_packs.len() {
        let mut total = y_packs[i];
        for l in 0..PANEL {
            prefetch(std::ptr::from_ref(&columns[l][i]).wrapping_byte_offset(next_panel));
            sums[l] = T::fma(simd, columns[l][i], x_packs[i], sums[l]);
            total = T::fma(simd, columns[l][i], weights[l], total);
        }
        y_packs[i] = total;
    }
    for l in 0..PANEL {
        y[first + l] += T::total(simd, sums[l]);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Storage;
    use crate::testing::{assert_near, leading_times, outer, ragged, random};

    #[test]
    fn each_vector_meets_its_own_leading_block() {
        let root = random(733, 3, 1);
        let full = outer(&root, &root);
        let lower = Storage::<f64>::lower_of(full.as_ref(), -0.5);
        let vectors = ragged(&[5, 733, 64, 401, 733]);
        let slices: Vec<&[f64]> = vectors.iter().map(Vec::as_slice).collect();
        for (x, y) in vectors
            .iter()
            .zip(symmetric_times(lower.view(), 0.5, &slices))
        {
            assert_near(&y, &leading_times(&full, x), 1e-11);
        }
        let narrow = Storage::<f32>::lower_of(full.as_ref(), 0.0);
        for (x, y) in vectors
            .iter()
            .zip(symmetric_times(narrow.view(), 0.0, &slices))
        {
            assert_near(&y, &leading_times(&full, x), 1e-4);
        }
    }
}
