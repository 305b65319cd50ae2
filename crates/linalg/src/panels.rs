//! A lower triangle in half the memory of its square, and its Cholesky factor in the same place.

use faer::reborrow::{Reborrow, ReborrowMut};
use faer::{MatMut, MatRef};

use crate::cholesky::solve_lower_threaded;
use crate::{Error, Storage, cholesky_in_place, column, column_mut, multiply_add};

/// The columns of a panel. Each panel holds their rows from the diagonal down.
const WIDTH: usize = 384;

/// A lower triangle, by panels of columns.
pub struct Panels {
    order: usize,
    /// One column, which holds each panel after the one before.
    entries: Storage<f64>,
}

/// The first column, the rows and the columns of each panel.
fn shapes(order: usize) -> impl DoubleEndedIterator<Item = (usize, usize, usize)> {
    let shape = move |first: usize| (first, order - first, WIDTH.min(order - first));
    (0..order).step_by(WIDTH).map(shape)
}

/// An odd number of cache lines.
fn stride(rows: usize) -> usize {
    (rows.div_ceil(8) | 1) * 8
}

fn entries(order: usize) -> usize {
    shapes(order)
        .map(|(_, rows, columns)| stride(rows) * columns)
        .sum()
}

impl Panels {
    /// A triangle of arbitrary values, to be written before it is read.
    pub fn scratch(order: usize) -> Self {
        let entries = Storage::scratch(entries(order), 1);
        Self { order, entries }
    }

    /// The memory that it takes, with what its factoring does.
    pub fn bytes(order: usize) -> f64 {
        Storage::<f64>::bytes(entries(order) as f64, 1.0) + 32.0 * (WIDTH * WIDTH) as f64
    }

    /// Each panel, with the index of its first row and column.
    pub fn panels_mut(&mut self) -> Vec<(usize, MatMut<'_, f64>)> {
        let mut rest = column_mut(self.entries.view_mut(), 0);
        let panel = |(first, rows, columns)| {
            let own;
            (own, rest) = std::mem::take(&mut rest).split_at_mut(stride(rows) * columns);
            let padded = MatMut::from_column_major_slice_mut(own, stride(rows), columns);
            (first, padded.subrows_mut(0, rows))
        };
        shapes(self.order).map(panel).collect()
    }

    fn panels(&self) -> Vec<(usize, MatRef<'_, f64>)> {
        let mut rest = column(self.entries.view(), 0);
        let panel = |(first, rows, columns)| {
            let own;
            (own, rest) = rest.split_at(stride(rows) * columns);
            let padded = MatRef::from_column_major_slice(own, stride(rows), columns);
            (first, padded.subrows(0, rows))
        };
        shapes(self.order).map(panel).collect()
    }

    /// Overwrites the triangle with L. It tells `spend` of the work of each product, and ends with
    /// the first error of that.
    pub fn factor<E>(
        &mut self,
        spend: impl Fn(f64) -> Result<(), E>,
    ) -> Result<Result<(), Error>, E> {
        let mut panels = self.panels_mut();
        for index in 0..panels.len() {
            let (done, rest) = panels.split_at_mut(index);
            let (first, mut panel) = (rest[0].0, rest[0].1.rb_mut());
            let columns = panel.ncols();
            for (start, earlier) in done.iter() {
                let below = earlier.rb().subrows(first - start, panel.nrows());
                multiply_add(
                    panel.rb_mut(),
                    -1.0,
                    below,
                    below.subrows(0, columns).transpose(),
                );
                spend(2.0 * (panel.nrows() * columns * WIDTH) as f64)?;
            }
            let (mut corner, below) = panel.split_at_row_mut(columns);
            if let Err(error) = cholesky_in_place(corner.rb_mut()) {
                return Ok(Err(match error {
                    Error::Pivot(pivot) => Error::Pivot(first + pivot),
                    other => other,
                }));
            }
            solve_lower_threaded(corner.rb(), below.transpose_mut());
        }
        Ok(Ok(()))
    }

    /// b ← (LLᵀ)⁻¹b, once it is factored.
    pub fn solve(&self, mut b: MatMut<'_, f64>) {
        let panels = self.panels();
        for &(first, panel) in &panels {
            let (corner, below) = panel.split_at_row(panel.ncols());
            let (mut own, rest) = b
                .rb_mut()
                .get_mut(first.., ..)
                .split_at_row_mut(panel.ncols());
            solve_lower_threaded(corner, own.rb_mut());
            multiply_add(rest, -1.0, below, own.rb());
        }
        for &(first, panel) in panels.iter().rev() {
            let (corner, below) = panel.split_at_row(panel.ncols());
            let (mut own, rest) = b
                .rb_mut()
                .get_mut(first.., ..)
                .split_at_row_mut(panel.ncols());
            multiply_add(own.rb_mut(), -1.0, below.transpose(), rest.rb());
            // Lᵀ with its rows and columns reversed is lower triangular.
            solve_lower_threaded(
                corner.transpose().reverse_rows_and_cols(),
                own.reverse_rows_mut(),
            );
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{assert_near, leading_times, random};

    #[test]
    fn a_factor_by_panels_undoes_the_product() {
        let (root, b) = (random(1000, 801, 1), random(801, 3, 2));
        let a = crate::gram(root.as_ref());
        let mut panels = Panels::scratch(801);
        for (first, mut panel) in panels.panels_mut() {
            let columns = first..first + panel.ncols();
            panel.copy_from(a.get(first.., columns));
        }
        assert_eq!(panels.factor(|_| Ok::<_, ()>(())), Ok(Ok(())));
        let mut x = b.clone();
        panels.solve(x.as_mut());
        for j in 0..3 {
            assert_near(
                &leading_times(&a, x.col_as_slice(j)),
                b.col_as_slice(j),
                1e-11,
            );
        }
    }
}
