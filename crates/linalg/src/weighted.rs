//! dst += scale·weights ∘ (aaᵀ), without holding aaᵀ.

use faer::reborrow::ReborrowMut;
use faer::{MatMut, MatRef};
use pulp::{Simd, WithSimd};
use rayon::prelude::*;

use crate::lanes::prefetch;
use crate::real::Update;
use crate::skinny::{PANEL, slices};
use crate::{Real, Storage, column, column_mut};

/// Columns of dst in one task, and rows in one product of a deep `a`.
const STRIP: usize = 96;
const TILE_ROWS: usize = 480;

/// dst += scale·weights ∘ (aaᵀ), in the lower triangle.
pub fn add_weighted_gram(
    dst: MatMut<'_, f64>,
    scale: f64,
    weights: MatRef<'_, f64>,
    a: MatRef<'_, f64>,
) {
    dst.par_col_chunks_mut(STRIP)
        .enumerate()
        .with_max_len(1)
        .for_each(|(index, dst)| {
            let (first, count) = (index * STRIP, dst.ncols());
            let strip = Strip {
                dst: dst.get_mut(first.., ..),
                scale,
                weights: weights.get(first.., first..first + count),
                a: a.get(first.., ..),
            };
            if a.ncols() <= PANEL {
                pulp::Arch::new().dispatch(strip)
            } else {
                strip.by_products()
            }
        });
}

/// Some columns of dst, from the diagonal down.
struct Strip<'a> {
    dst: MatMut<'a, f64>,
    scale: f64,
    weights: MatRef<'a, f64>,
    a: MatRef<'a, f64>,
}

impl Strip<'_> {
    fn by_products(self) {
        let Self {
            mut dst,
            scale,
            weights,
            a,
        } = self;
        let (n, count) = dst.shape();
        let (mut tile, right) = (
            Storage::zeros(TILE_ROWS.min(n), count),
            a.subrows(0, count).transpose().to_owned(),
        );
        for top in (0..n).step_by(TILE_ROWS) {
            let rows = TILE_ROWS.min(n - top);
            let mut tile = tile.view_mut().subrows_mut(0, rows);
            f64::gemm(
                tile.rb_mut(),
                Update {
                    scale,
                    ..Update::REPLACE
                },
                a.subrows(top, rows),
                right.as_ref(),
            );
            for j in 0..count {
                let from = top.max(j);
                let terms = column(weights, j)[from..]
                    .iter()
                    .zip(&column(tile.as_ref(), j)[from - top..]);
                for (out, (weight, term)) in
                    column_mut(dst.rb_mut(), j)[from..].iter_mut().zip(terms)
                {
                    *out += weight * term;
                }
            }
        }
    }
}

/// With few columns in `a` the update is bound by memory, so it is done in one sweep of dst.
impl WithSimd for Strip<'_> {
    type Output = ();

    #[inline(always)]
    #[allow(
        clippy::needless_range_loop,
        reason = "constant bounds unroll into registers"
    )]
    fn with_simd<S: Simd>(self, simd: S) {
        const PACKS: usize = 4;
        const COLUMNS: usize = 3;
        let Self {
            mut dst,
            scale,
            weights,
            a,
        } = self;
        let ((n, count), panel) = (dst.shape(), slices(a));
        let (panel, height) = (&panel[..a.ncols()], PACKS * size_of::<S::f64s>() / 8);
        let ahead =
            [dst.col_stride(), weights.col_stride()].map(|stride| 8 * COLUMNS as isize * stride);
        for first in (0..count).step_by(COLUMNS) {
            let end = (first + COLUMNS).min(count);
            let mut factors = [[0.0; COLUMNS]; PANEL];
            for j in first..end {
                panel
                    .iter()
                    .zip(&mut factors)
                    .for_each(|(entries, factors)| factors[j - first] = scale * entries[j]);
            }
            // Whole tiles end at the last row, and single entries fill up to the diagonal.
            let tiled = n - (n - end) / height * height;
            for j in first..end {
                let (out, weights) = (column_mut(dst.rb_mut(), j), column(weights, j));
                for i in j..tiled {
                    out[i] += weights[i]
                        * panel
                            .iter()
                            .zip(&factors)
                            .map(|(entries, factors)| entries[i] * factors[j - first])
                            .sum::<f64>();
                }
            }
            for top in (tiled..n).step_by(height) {
                let mut sums = [[simd.splat_f64s(0.0); PACKS]; COLUMNS];
                for (entries, factors) in panel.iter().zip(&factors) {
                    let entries = S::as_simd_f64s(&entries[top..top + height]).0;
                    for r in 0..PACKS {
                        for c in 0..COLUMNS {
                            sums[c][r] = simd.mul_add_e_f64s(
                                entries[r],
                                simd.splat_f64s(factors[c]),
                                sums[c][r],
                            );
                        }
                    }
                }
                for c in 0..COLUMNS {
                    if first + c < end {
                        let out = S::as_mut_simd_f64s(
                            &mut column_mut(dst.rb_mut(), first + c)[top..top + height],
                        )
                        .0;
                        let weights =
                            S::as_simd_f64s(&column(weights, first + c)[top..top + height]).0;
                        for r in 0..PACKS {
                            prefetch(std::ptr::from_ref(&out[r]).wrapping_byte_offset(ahead[0]));
                            prefetch(
                                std::ptr::from_ref(&weights[r]).wrapping_byte_offset(ahead[1]),
                            );
                            out[r] = simd.mul_add_e_f64s(weights[r], sums[c][r], out[r]);
                        }
                    }
                }
            }
        }
    }
}
