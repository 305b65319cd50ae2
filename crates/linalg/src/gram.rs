//! Forms Gram matrices.

use faer::reborrow::ReborrowMut;
use faer::{Mat, MatMut, MatRef};
use rayon::prelude::*;

use crate::product::{tasks, update};
use crate::real::Update;
use crate::{Real, Storage, column, column_mut};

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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{assert_near, outer, random};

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
}
