//! The Cholesky factor, A = LLᵀ.

use faer::reborrow::{Reborrow, ReborrowMut};
use faer::{MatMut, MatRef};
use rayon::prelude::*;

use crate::product::tasks;
use crate::{Error, Real, add_gram};

/// Columns eliminated at a time.
const BLOCK: usize = 192;

/// Overwrites the lower triangle of `a` with L.
pub fn cholesky_in_place<T: Real>(mut a: MatMut<'_, T>) -> Result<(), Error> {
    let n = a.nrows();
    for first in (0..n).step_by(BLOCK) {
        let size = BLOCK.min(n - first);
        let (mut corner, _, mut below, rest) = a
            .rb_mut()
            .get_mut(first.., first..)
            .split_at_mut(size, size);
        T::factor(corner.rb_mut()).map_err(|error| match error {
            Error::Pivot(index) => Error::Pivot(first + index),
            other => other,
        })?;
        solve_lower_threaded(corner.rb(), below.rb_mut().transpose_mut());
        add_gram(rest, -1.0, below.rb());
    }
    Ok(())
}

/// b ← L⁻¹b.
pub(crate) fn solve_lower_threaded<T: Real>(l: MatRef<'_, T>, b: MatMut<'_, T>) {
    let columns = b
        .ncols()
        .div_ceil(tasks(l.nrows() * l.nrows() * b.ncols() / 2));
    if columns > 0 {
        b.par_col_chunks_mut(columns.next_multiple_of(8))
            .for_each(|b| T::solve_lower(l, b));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failure_names_its_pivot() {
        let mut a = faer::Mat::<f64>::identity(250, 250);
        a[(230, 230)] = -1.0;
        assert_eq!(cholesky_in_place(a.as_mut()), Err(Error::Pivot(230)));
    }
}
