//! SIMD products of a narrow panel with a few vectors of different lengths.
//!
//! A general matrix product packs its operands first, which costs as much as the arithmetic when
//! there are few vectors. These kernels read the panel where it lies. The vectors come longest
//! first, and each meets only as many rows as it has entries.

use std::array::from_fn;
use std::ops::Range;

use faer::MatRef;
use pulp::{Simd, WithSimd};

use crate::column;
use crate::lanes::{Ahead, Lanes};

/// The most columns that a panel may have.
pub const PANEL: usize = 32;

/// Rows in one running sum. Its rounding grows as the root of its length, and would otherwise pass
/// that of the entries.
const STRETCH: usize = 1024;

/// The columns of a panel as slices.
#[inline(always)]
pub(crate) fn slices<T>(a: MatRef<'_, T>) -> [&[T]; PANEL] {
    assert!(a.ncols() <= PANEL);
    from_fn(|j| if j < a.ncols() { column(a, j) } else { &[] })
}

/// out[c·b + j] = (column j of a)·xs[c], for a panel of b columns.
pub struct Dots<'a, T> {
    pub a: MatRef<'a, T>,
    pub xs: &'a [&'a [T]],
    pub out: &'a mut [T],
    pub ahead: Ahead,
}

impl<T: Lanes> WithSimd for Dots<'_, T> {
    type Output = Ahead;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> Ahead {
        let Self {
            a,
            xs,
            out,
            mut ahead,
        } = self;
        let (columns, width) = (slices(a), a.ncols());
        out.fill(T::ZERO);
        for j in (0..width).step_by(4) {
            // A last short group repeats its last column, and the repeats are dropped.
            let group: [&[T]; 4] = from_fn(|l| columns[(j + l).min(width - 1)]);
            let (mut start, mut active) = (0, xs.len());
            while active > 0 {
                let rows = start..xs[active - 1].len().min(start + STRETCH);
                start = rows.end;
                if rows.is_empty() {
                    active -= 1;
                    continue;
                }
                for c in (0..active).step_by(3) {
                    let (xs, out) = (&xs[c..active], &mut out[c * width + j..]);
                    let used = 4.min(width - j);
                    match xs.len() {
                        1 => dot_tile::<T, S, 1>(
                            simd,
                            group,
                            xs,
                            &rows,
                            out,
                            (used, width),
                            &mut ahead,
                        ),
                        2 => dot_tile::<T, S, 2>(
                            simd,
                            group,
                            xs,
                            &rows,
                            out,
                            (used, width),
                            &mut ahead,
                        ),
                        _ => dot_tile::<T, S, 3>(
                            simd,
                            group,
                            xs,
                            &rows,
                            out,
                            (used, width),
                            &mut ahead,
                        ),
                    }
                }
            }
        }
        ahead
    }
}

/// Four columns against C vectors: at most twelve sums, which fit AVX2's registers.
#[inline(always)]
#[allow(
    clippy::needless_range_loop,
    reason = "constant bounds unroll into registers"
)]
fn dot_tile<T: Lanes, S: Simd, const C: usize>(
    simd: S,
    group: [&[T]; 4],
    xs: &[&[T]],
    rows: &Range<usize>,
    out: &mut [T],
    (used, width): (usize, usize),
    ahead: &mut Ahead,
) {
    let a: [_; 4] = from_fn(|l| T::split::<S>(&group[l][rows.clone()]));
    let x: [_; C] = from_fn(|c| T::split::<S>(&xs[c][rows.clone()]));
    let mut sums = [[T::splat(simd, T::ZERO); 4]; C];
    for i in 0..a[0].0.len() {
        ahead.advance::<S>();
        for l in 0..4 {
            let entry = a[l].0[i];
            for c in 0..C {
                sums[c][l] = T::fma(simd, entry, x[c].0[i], sums[c][l]);
            }
        }
    }
    // The loop over the tails is not unrolled. If it read the sums, every turn above would store them.
    let mut totals = [[T::ZERO; 4]; C];
    for c in 0..C {
        for l in 0..4 {
            totals[c][l] = T::total(simd, sums[c][l]);
        }
    }
    for c in 0..C {
        for l in 0..4 {
            let mut sum = totals[c][l];
            for (&a, &x) in a[l].1.iter().zip(x[c].1) {
                sum += a * x;
            }
            if l < used {
                out[c * width + l] += sum;
            }
        }
    }
}

/// ys[c] += Σ_j weights[c·b + j]·(column j of a), for a panel of b columns.
pub struct Axpys<'a, 'b, T> {
    pub a: MatRef<'a, T>,
    pub weights: &'a [T],
    pub ys: &'a mut [&'b mut [T]],
    pub ahead: Ahead,
}

impl<T: Lanes> WithSimd for Axpys<'_, '_, T> {
    type Output = Ahead;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> Ahead {
        let Self {
            a,
            weights,
            ys,
            mut ahead,
        } = self;
        let columns = slices(a);
        let columns = &columns[..a.ncols()];
        let lanes = size_of::<T::Pack<S>>() / size_of::<T>();
        let mut row = 0;
        for active in (1..=ys.len()).rev() {
            let ys = &mut ys[..active];
            let end = ys[active - 1].len();
            while row + 4 * lanes <= end {
                axpy_rows::<T, S, 4>(simd, columns, weights, ys, row, &mut ahead);
                row += 4 * lanes;
            }
            while row + lanes <= end {
                axpy_rows::<T, S, 1>(simd, columns, weights, ys, row, &mut ahead);
                row += lanes;
            }
            while row < end {
                for (y, weights) in ys.iter_mut().zip(weights.chunks(columns.len())) {
                    for (column, &weight) in columns.iter().zip(weights) {
                        y[row] += column[row] * weight;
                    }
                }
                row += 1;
            }
        }
        ahead
    }
}

#[inline(always)]
fn axpy_rows<T: Lanes, S: Simd, const R: usize>(
    simd: S,
    columns: &[&[T]],
    weights: &[T],
    ys: &mut [&mut [T]],
    row: usize,
    ahead: &mut Ahead,
) {
    for (group, ys) in ys.chunks_mut(3).enumerate() {
        let weights = &weights[3 * group * columns.len()..];
        match ys.len() {
            1 => axpy_tile::<T, S, R, 1>(simd, columns, weights, ys, row, ahead),
            2 => axpy_tile::<T, S, R, 2>(simd, columns, weights, ys, row, ahead),
            _ => axpy_tile::<T, S, R, 3>(simd, columns, weights, ys, row, ahead),
        }
    }
}

/// R packs of rows of C vectors, held in registers across the panel.
#[inline(always)]
#[allow(
    clippy::needless_range_loop,
    reason = "constant bounds unroll into registers"
)]
fn axpy_tile<T: Lanes, S: Simd, const R: usize, const C: usize>(
    simd: S,
    columns: &[&[T]],
    weights: &[T],
    ys: &mut [&mut [T]],
    row: usize,
    ahead: &mut Ahead,
) {
    let width = columns.len();
    let rows = row..row + R * size_of::<T::Pack<S>>() / size_of::<T>();
    let weights: [&[T]; C] = from_fn(|c| &weights[c * width..][..width]);
    let mut sums = [[T::splat(simd, T::ZERO); R]; C];
    for c in 0..C {
        sums[c].copy_from_slice(T::split::<S>(&ys[c][rows.clone()]).0);
    }
    for j in 0..width {
        ahead.advance::<S>();
        let a = T::split::<S>(&columns[j][rows.clone()]).0;
        for r in 0..R {
            for c in 0..C {
                sums[c][r] = T::fma(simd, a[r], T::splat(simd, weights[c][j]), sums[c][r]);
            }
        }
    }
    for c in 0..C {
        T::split_mut::<S>(&mut ys[c][rows.clone()])
            .0
            .copy_from_slice(&sums[c]);
    }
}
