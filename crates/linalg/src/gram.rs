//! Forms Gram matrices.

use faer::{Mat, MatMut, MatRef};

use crate::product::{tasks, update};
use crate::real::Update;
use crate::{Real, transpose};

/// dst += scale·aaᵀ, in the lower triangle.
pub fn add_gram<T: Real>(dst: MatMut<'_, T>, scale: f64, a: MatRef<'_, T>) {
    let (n, depth) = a.shape();
    // faer would pass over dst even to add nothing.
    if depth > 0 {
        add_lower(dst, scale, a, a.transpose(), tasks(n * n * depth / 2));
    }
}

/// dst += scale·ab, in the lower triangle.
fn add_lower<T: Real>(
    dst: MatMut<'_, T>,
    scale: f64,
    a: MatRef<'_, T>,
    b: MatRef<'_, T>,
    tasks: usize,
) {
    if tasks <= 1 || a.nrows() < 96 {
        return T::gemm(
            dst,
            Update {
                lower_only: true,
                ..Update::add(scale)
            },
            a,
            b,
        );
    }
    // The two small triangles together cost as much as the square between them.
    let half = (a.nrows() / 2).next_multiple_of(24);
    let (first, _, square, second) = dst.split_at_mut(half, half);
    let ((top, bottom), (left, right)) = (a.split_at_row(half), b.split_at_col(half));
    rayon::join(
        || update(square, Update::add(scale), bottom, left, tasks.div_ceil(2)),
        || {
            rayon::join(
                || add_lower(first, scale, top, left, tasks.div_ceil(4)),
                || add_lower(second, scale, bottom, right, tasks.div_ceil(4)),
            )
        },
    );
}

/// aᵀa, both triangles.
pub fn gram(a: MatRef<'_, f64>) -> Mat<f64> {
    let mut result = Mat::zeros(a.ncols(), a.ncols());
    add_gram(result.as_mut(), 1.0, a.transpose());
    mirror(result.as_mut());
    result
}

/// Copies the lower triangle into the upper.
pub fn mirror(mut a: MatMut<'_, f64>) {
    let n = a.nrows();
    if n <= 64 {
        for j in 0..n {
            (0..j).for_each(|i| a[(i, j)] = a[(j, i)]);
        }
        return;
    }
    let (first, above, below, second) = a.split_at_mut(n / 2, n / 2);
    transpose(above, below.as_ref(), |entry| entry);
    rayon::join(|| mirror(first), || mirror(second));
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::add_weighted_gram;
    use crate::testing::{assert_near, outer, random};

    #[test]
    fn formed_grams_match_the_definition() {
        for depth in [5, 32, 530] {
            let (a, weights) = (random(501, depth, 1), random(501, 501, 2));
            let expected = outer(&a, &a);
            let (mut plain, mut weighted) = (Mat::zeros(501, 501), Mat::zeros(501, 501));
            add_gram(plain.as_mut(), 0.5, a.as_ref());
            add_lower(plain.as_mut(), 0.5, a.as_ref(), a.transpose(), 6);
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
