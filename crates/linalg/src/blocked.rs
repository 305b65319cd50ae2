//! The general product of large matrices, on one thread.
//!
//! Blocks of both factors are packed so that a tile of the result, held in registers, reads them in
//! order from cache. So the rate does not depend on how the factors lie in memory, as faer's does.

use std::array::from_fn;
use std::cell::RefCell;

use faer::reborrow::ReborrowMut;
use faer::{Accum, MatMut, MatRef};
use pulp::{Simd, WithSimd};

use crate::lanes::{Lanes, prefetch};
use crate::real::Update;
use crate::{column, column_mut};

/// The columns of a tile. Its rows are two packs, or four where there are 32 registers.
const COLUMNS: usize = 6;

/// The terms summed in registers.
const DEPTH: usize = 320;

/// The packed block of the left factor stays in the second cache, and that of the right in the third.
const LEFT_BYTES: usize = 240 << 10;
const RIGHT_BYTES: usize = 1440 << 10;

thread_local! {
    static PACKED: RefCell<Vec<u8>> = const { RefCell::new(Vec::new()) };
}

/// dst = scale·ab, or dst += scale·ab.
pub struct Blocked<'a, T> {
    pub dst: MatMut<'a, T>,
    pub update: Update,
    pub a: MatRef<'a, T>,
    pub b: MatRef<'a, T>,
}

impl<T: Lanes> Blocked<'_, T> {
    /// Whether packing pays, on a processor that these tiles are tuned for.
    pub(crate) fn pays(&self) -> bool {
        // Packing a row-major factor transposes it.
        let least_columns = if self.a.row_stride() == 1 { 96 } else { 384 };
        let is_large =
            self.dst.nrows() >= 192 && self.dst.ncols() >= least_columns && self.a.ncols() >= 16;
        let has_packs =
            cfg!(target_arch = "x86_64") && !matches!(pulp::Arch::new(), pulp::Arch::Scalar);
        is_large && has_packs && self.dst.row_stride() == 1
    }

    pub(crate) fn multiply(self) {
        PACKED.with_borrow_mut(|bytes| {
            bytes.resize(LEFT_BYTES + RIGHT_BYTES + 64, 0);
            let skipped = bytes.as_ptr().align_offset(64);
            let packed =
                bytemuck::cast_slice_mut(&mut bytes[skipped..][..LEFT_BYTES + RIGHT_BYTES]);
            pulp::Arch::new().dispatch(WithBuffer(self, packed));
        });
    }

    #[inline(always)]
    fn by_blocks<S: Simd, const R: usize>(self, simd: S, packed: &mut [T]) {
        let Self {
            mut dst,
            mut update,
            a,
            b,
        } = self;
        let (left, right) = packed.split_at_mut(LEFT_BYTES / size_of::<T>());
        let height = R * size_of::<T::Pack<S>>() / size_of::<T>();
        let depth = even_part(a.ncols(), DEPTH, 1);
        let rows = even_part(dst.nrows(), left.len() / DEPTH, height);
        let columns = even_part(dst.ncols(), right.len() / DEPTH, COLUMNS);
        for start in (0..a.ncols()).step_by(depth) {
            let depth = depth.min(a.ncols() - start);
            for first in (0..dst.ncols()).step_by(columns) {
                let columns = columns.min(dst.ncols() - first);
                pack(
                    right,
                    b.submatrix(start, first, depth, columns).transpose(),
                    COLUMNS,
                );
                let highest = if update.lower_only { first } else { 0 };
                for top in (highest..dst.nrows()).step_by(rows) {
                    let rows = rows.min(dst.nrows() - top);
                    pack(left, a.submatrix(top, start, rows, depth), height);
                    let block = Block {
                        dst: dst.rb_mut().submatrix_mut(top, first, rows, columns),
                        update,
                        below: if update.lower_only {
                            top - first
                        } else {
                            columns
                        },
                    };
                    block.add::<S, R>(simd, left, right, depth);
                }
            }
            update.accumulate = Accum::Add;
        }
    }
}

struct WithBuffer<'a, 'b, T>(Blocked<'a, T>, &'b mut [T]);

impl<T: Lanes> WithSimd for WithBuffer<'_, '_, T> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        if S::REGISTER_COUNT >= 32 {
            self.0.by_blocks::<S, 4>(simd, self.1);
        } else {
            self.0.by_blocks::<S, 2>(simd, self.1);
        }
    }
}

/// The length of equal parts of `len` that are multiples of `unit`, and at most `most`.
fn even_part(len: usize, most: usize, unit: usize) -> usize {
    len.div_ceil(len.div_ceil(most / unit * unit))
        .next_multiple_of(unit)
}

/// Lays out each strip of `height` rows by columns. What fills up the last strip is never stored.
#[inline(always)]
fn pack<T: Lanes>(out: &mut [T], a: MatRef<'_, T>, height: usize) {
    let (rows, depth) = a.shape();
    let whole = rows / height * height;
    if a.row_stride() == 1 {
        for l in 0..depth {
            let pieces = column(a, l).chunks_exact(height);
            for (strip, piece) in pieces.enumerate() {
                out[(strip * depth + l) * height..][..height].copy_from_slice(piece);
            }
        }
    } else if a.col_stride() == 1 {
        for top in (0..whole).step_by(height) {
            let strip = &mut out[top * depth..][..height * depth];
            match height {
                COLUMNS => interleave::<T, COLUMNS>(strip, a.subrows(top, height), 0),
                _ => (0..height / 8)
                    .for_each(|part| interleave::<T, 8>(strip, a.subrows(top, height), 8 * part)),
            }
        }
    }
    let done = if a.row_stride() == 1 || a.col_stride() == 1 {
        whole
    } else {
        0
    };
    for top in (done..rows).step_by(height) {
        for (l, piece) in out[top * depth..][..height * depth]
            .chunks_exact_mut(height)
            .enumerate()
        {
            for (i, entry) in piece.iter_mut().enumerate() {
                *entry = if top + i < rows {
                    a[(top + i, l)]
                } else {
                    T::ZERO
                };
            }
        }
    }
}

/// Packs N rows of a row-major strip, from row `first` on.
#[inline(always)]
fn interleave<T: Lanes, const N: usize>(out: &mut [T], strip: MatRef<'_, T>, first: usize) {
    let (height, depth) = strip.shape();
    let rows: [&[T]; N] = from_fn(|i| &column(strip.transpose(), first + i)[..depth]);
    for l in 0..depth {
        let piece = &mut out[l * height + first..][..N];
        for i in 0..N {
            piece[i] = rows[i][l];
        }
    }
}

/// The part of the result that one pair of packed blocks adds to.
struct Block<'a, T> {
    dst: MatMut<'a, T>,
    update: Update,
    /// Entry (i, j) is written if i + `below` ≥ j.
    below: usize,
}

impl<T: Lanes> Block<'_, T> {
    #[inline(always)]
    fn add<S: Simd, const R: usize>(mut self, simd: S, left: &[T], right: &[T], depth: usize) {
        let (rows, columns) = self.dst.shape();
        let height = R * size_of::<T::Pack<S>>() / size_of::<T>();
        for first in (0..columns).step_by(COLUMNS) {
            let right = right[first * depth..][..COLUMNS * depth].as_chunks().0;
            let highest = first.saturating_sub(self.below) / height * height;
            for top in (highest..rows).step_by(height) {
                for j in first..columns.min(first + COLUMNS) {
                    let start = self.dst.as_ref().ptr_at(top, j);
                    (0..=height)
                        .step_by(64 / size_of::<T>())
                        .for_each(|i| prefetch(start.wrapping_add(i)));
                }
                let left = T::split::<S>(&left[top * depth..][..height * depth]).0;
                let sums = tile::<T, S, R>(simd, left.as_chunks().0, right);
                self.store(simd, &sums, top, first);
            }
        }
    }

    #[inline(always)]
    fn store<S: Simd, const R: usize>(
        &mut self,
        simd: S,
        sums: &[[T::Pack<S>; R]; COLUMNS],
        top: usize,
        first: usize,
    ) {
        let height = R * size_of::<T::Pack<S>>() / size_of::<T>();
        let scale = T::round_from(self.update.scale);
        let adds = self.update.accumulate == Accum::Add;
        for (j, sums) in (first..self.dst.ncols()).zip(sums) {
            let out = &mut column_mut(self.dst.rb_mut(), j)[top..];
            let skipped = j.saturating_sub(self.below + top);
            if skipped == 0 && out.len() >= height {
                for (out, &sum) in T::split_mut::<S>(&mut out[..height]).0.iter_mut().zip(sums) {
                    let before = if adds { *out } else { T::splat(simd, T::ZERO) };
                    *out = T::fma(simd, T::splat(simd, scale), sum, before);
                }
            } else {
                let sums: &[T] = bytemuck::cast_slice(sums);
                for (out, &sum) in out.iter_mut().zip(sums).skip(skipped) {
                    *out = scale * sum + if adds { *out } else { T::ZERO };
                }
            }
        }
    }
}

/// The product of a strip of each packed block.
#[inline(always)]
fn tile<T: Lanes, S: Simd, const R: usize>(
    simd: S,
    left: &[[T::Pack<S>; R]],
    right: &[[T; COLUMNS]],
) -> [[T::Pack<S>; R]; COLUMNS] {
    let mut sums = [[T::splat(simd, T::ZERO); R]; COLUMNS];
    let ((left, left_rest), (right, right_rest)) = (left.as_chunks::<4>(), right.as_chunks::<4>());
    for (left, right) in left.iter().zip(right) {
        for l in 0..4 {
            add_outer::<T, S, R>(simd, &mut sums, &left[l], &right[l]);
        }
    }
    for (left, right) in left_rest.iter().zip(right_rest) {
        add_outer::<T, S, R>(simd, &mut sums, left, right);
    }
    sums
}

#[inline(always)]
fn add_outer<T: Lanes, S: Simd, const R: usize>(
    simd: S,
    sums: &mut [[T::Pack<S>; R]; COLUMNS],
    left: &[T::Pack<S>; R],
    right: &[T; COLUMNS],
) {
    for c in 0..COLUMNS {
        let factor = T::splat(simd, right[c]);
        for r in 0..R {
            sums[c][r] = T::fma(simd, left[r], factor, sums[c][r]);
        }
    }
}

#[cfg(test)]
mod tests {
    use faer::Mat;

    use super::*;
    use crate::testing::{outer, random};

    /// The tiles of processors with 32 registers, on whatever packs this one has.
    struct Tall<'a, 'b, T>(Blocked<'a, T>, &'b mut [T]);

    impl<T: Lanes> WithSimd for Tall<'_, '_, T> {
        type Output = ();

        fn with_simd<S: Simd>(self, simd: S) {
            self.0.by_blocks::<S, 4>(simd, self.1);
        }
    }

    fn check<T: Lanes>([rows, columns, depth]: [usize; 3], tolerance: f64) {
        let (a, b, before) = (
            random(rows, depth, 1),
            random(columns, depth, 2),
            random(rows, columns, 3),
        );
        let expected = outer(&a, &b);
        let rounded = |m: MatRef<'_, f64>| {
            Mat::from_fn(m.nrows(), m.ncols(), |i, j| T::round_from(m[(i, j)]))
        };
        let [a, a_t, b, b_t] = [a.as_ref(), a.transpose(), b.as_ref(), b.transpose()].map(rounded);
        let layouts = [
            (a.as_ref(), b_t.as_ref()),
            (a_t.transpose(), b.transpose()),
            (a.reverse_cols(), b_t.reverse_rows()),
            (a_t.transpose().reverse_cols(), b.transpose().reverse_rows()),
        ];
        for (case, (a, b)) in layouts.into_iter().cycle().take(8).enumerate() {
            let update = Update {
                lower_only: case % 3 == 1,
                ..if case % 2 == case / 4 {
                    Update::add(-0.5)
                } else {
                    Update::REPLACE
                }
            };
            let mut result = rounded(before.as_ref());
            let product = Blocked {
                dst: result.as_mut(),
                update,
                a,
                b,
            };
            match case < 5 {
                true => product.multiply(),
                false => pulp::Arch::new().dispatch(Tall(
                    product,
                    &mut vec![T::ZERO; (LEFT_BYTES + RIGHT_BYTES) / size_of::<T>()],
                )),
            }
            for (i, j) in (0..rows).flat_map(|i| (0..columns).map(move |j| (i, j))) {
                let expected = match update.accumulate {
                    _ if update.lower_only && i < j => before[(i, j)],
                    Accum::Add => before[(i, j)] - 0.5 * expected[(i, j)],
                    Accum::Replace => expected[(i, j)],
                };
                assert!(
                    (result[(i, j)].into() - expected).abs() < tolerance,
                    "({i}, {j}) in case {case}"
                );
            }
        }
    }

    #[test]
    fn every_layout_and_remainder_gives_the_product() {
        for shape in [
            [48, 18, 16],
            [211, 49, 333],
            [1201, 1190, 17],
            [53, 53, 700],
        ] {
            check::<f64>(shape, 1e-12);
            check::<f32>(shape, 1e-4);
        }
    }
}
