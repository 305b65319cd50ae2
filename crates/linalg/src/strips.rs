//! Products whose every digit is the same on any number of threads.
//!
//! faer chooses its kernel by the shape, so a product that is cut by the number of threads can round
//! differently. Training would amplify that. Here the cuts depend on the shape alone.

use faer::{Accum, MatMut, MatRef};
use rayon::prelude::*;

use crate::Real;
use crate::real::Update;

/// The least multiply-adds that repay handing a task to another thread.
const TASK: usize = 1 << 22;

/// dst = scale·ab, or dst += scale·ab, by strips of rows.
pub fn multiply_in_strips<T: Real>(
    dst: MatMut<'_, T>,
    accumulate: Accum,
    scale: f64,
    a: MatRef<'_, T>,
    b: MatRef<'_, T>,
) {
    let update = Update {
        accumulate,
        scale,
        lower_only: false,
    };
    // The height of faer's widest kernel.
    let kernel_rows = 384 / size_of::<T>();
    let row_work = (a.ncols() * b.ncols()).max(1);
    let rows = TASK.div_ceil(row_work).next_multiple_of(kernel_rows);
    if rows >= a.nrows() {
        return T::gemm(dst, update, a, b);
    }
    let strips = dst.par_row_chunks_mut(rows).zip(a.par_row_chunks(rows));
    strips.for_each(|(dst, a)| T::gemm(dst, update, a, b));
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{assert_near, outer, random};

    #[test]
    fn strips_add_up_to_the_product() {
        let (a, b) = (random(97, 300, 1), random(300, 300, 2));
        let mut result = random(97, 300, 3);
        multiply_in_strips(
            result.as_mut(),
            Accum::Replace,
            3.0,
            a.as_ref(),
            b.transpose(),
        );
        multiply_in_strips(result.as_mut(), Accum::Add, -2.0, a.as_ref(), b.transpose());
        let expected = outer(&a, &b);
        for j in 0..300 {
            assert_near(result.col_as_slice(j), expected.col_as_slice(j), 1e-12);
        }
    }
}
