//! A symmetric matrix times a few vectors.

use std::ops::Range;

use faer::MatRef;
use pulp::{Simd, WithSimd};
use rayon::prelude::*;

use crate::lanes::prefetch;
use crate::{add_scaled, column};

/// Columns read together.
const PANEL: usize = 4;

/// Below this order, one thread is faster.
const THREADED_ORDER: usize = 700;

/// (a + shift·I)x for each vector x, with a cut to the leading block of x's length.
pub fn symmetric_times(a: MatRef<'_, f64>, shift: f64, vectors: &[&[f64]]) -> Vec<Vec<f64>> {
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
    let partial: Vec<_> = (0..parts)
        .into_par_iter()
        .map(|part| {
            pulp::Arch::new().dispatch(Columns {
                a,
                columns: edge(part)..edge(part + 1),
                xs: vectors,
            })
        })
        .collect();
    let mut results: Vec<Vec<f64>> = vectors
        .iter()
        .map(|x| x.iter().map(|x| shift * x).collect())
        .collect();
    for part in &partial {
        for (result, y) in results.iter_mut().zip(part) {
            add_scaled(result, 1.0, y);
        }
    }
    results
}

/// The terms that come from some columns of the lower triangle and from their mirror image. Each
/// entry is read once for both.
struct Columns<'a> {
    a: MatRef<'a, f64>,
    columns: Range<usize>,
    xs: &'a [&'a [f64]],
}

impl WithSimd for Columns<'_> {
    type Output = Vec<Vec<f64>>;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> Self::Output {
        let Self { a, columns, xs } = self;
        let mut ys: Vec<Vec<f64>> = xs.iter().map(|x| vec![0.0; x.len()]).collect();
        for first in columns.step_by(PANEL) {
            for (x, y) in xs.iter().zip(&mut ys) {
                // The panel's own triangle, and the rows that do not fill a pack.
                let end = (first + PANEL).min(x.len());
                let packed_end = x.len() - S::as_simd_f64s(&x[end..]).1.len();
                for j in first..end {
                    let entries = column(a, j);
                    let mut sum = entries[j] * x[j];
                    for i in (j + 1..end).chain(packed_end..x.len()) {
                        y[i] += entries[i] * x[j];
                        sum += entries[i] * x[i];
                    }
                    y[j] += sum;
                }
                if packed_end > end {
                    below(simd, a, first, &x[..packed_end], y);
                }
            }
        }
        ys
    }
}

/// The terms from under the triangle of the panel that starts at `first`.
#[inline(always)]
#[allow(
    clippy::needless_range_loop,
    reason = "constant bounds unroll into registers"
)]
fn below<S: Simd>(simd: S, a: MatRef<'_, f64>, first: usize, x: &[f64], y: &mut [f64]) {
    let rows = first + PANEL..x.len();
    let (mut columns, mut weights) = ([&[][..]; PANEL], [simd.splat_f64s(0.0); PANEL]);
    let mut sums = weights;
    let x_packs = S::as_simd_f64s(&x[rows.clone()]).0;
    for l in 0..PANEL {
        columns[l] = &S::as_simd_f64s(&column(a, first + l)[rows.clone()]).0[..x_packs.len()];
        weights[l] = simd.splat_f64s(x[first + l]);
    }
    let y_packs = &mut S::as_mut_simd_f64s(&mut y[rows]).0[..x_packs.len()];
    let next_panel = PANEL as isize * a.col_stride() * 8;
    for i in 0..x_packs.len() {
        let mut total = y_packs[i];
        for l in 0..PANEL {
            prefetch(std::ptr::from_ref(&columns[l][i]).wrapping_byte_offset(next_panel));
            sums[l] = simd.mul_add_e_f64s(columns[l][i], x_packs[i], sums[l]);
            total = simd.mul_add_e_f64s(columns[l][i], weights[l], total);
        }
        y_packs[i] = total;
    }
    for l in 0..PANEL {
        y[first + l] += simd.reduce_sum_f64s(sums[l]);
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
    }
}
