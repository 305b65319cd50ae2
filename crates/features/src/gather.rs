//! Evaluates several columns in one call, for an activation that asks for whole blocks.

use faer::reborrow::{Reborrow, ReborrowMut};
use faer::{MatMut, MatRef};
use rayon::prelude::*;
use sharplaw_activation::{Activation, Order};
use sharplaw_linalg::{column, column_mut, for_each_column};

use crate::float::Float;

/// Writes the activation of `x`, or else of what `y` holds, into `y`.
///
/// Columns that were not gathered, or whose block has an unusable value, are left to `fill_column`,
/// which finds the fault.
pub(crate) fn activate_columns<T: Float>(
    activation: &dyn Activation,
    order: Order,
    x: Option<MatRef<'_, T>>,
    y: MatMut<'_, T>,
    fill_column: impl Fn(usize, &mut [T]) + Sync,
) {
    let step = columns_a_call(activation, y.nrows());
    if step == 1 {
        return for_each_column(y, fill_column);
    }
    let blocks = y.par_col_chunks_mut(step).enumerate();
    blocks.for_each(|(index, mut block)| {
        let first = index * step;
        let x = x.map(|x| x.subcols(first, block.ncols()));
        if !fill_block(activation, order, x, block.rb_mut()) {
            for j in 0..block.ncols() {
                fill_column(first + j, column_mut(block.rb_mut(), j));
            }
        }
    });
}

/// The same on this thread alone. It says whether it has filled all of `y`.
pub(crate) fn fill_blocks<T: Float>(
    activation: &dyn Activation,
    order: Order,
    x: MatRef<'_, T>,
    mut y: MatMut<'_, T>,
) -> bool {
    let step = columns_a_call(activation, x.nrows());
    let fill = |first: usize| {
        let count = step.min(x.ncols() - first);
        let block = y.rb_mut().subcols_mut(first, count);
        fill_block(activation, order, Some(x.subcols(first, count)), block)
    };
    step > 1 && (0..x.ncols()).step_by(step).all(fill)
}

fn columns_a_call(activation: &dyn Activation, rows: usize) -> usize {
    activation.block_len().checked_div(rows).unwrap_or(0).max(1)
}

/// Leaves `y` as it is, and says so, unless every value is usable.
fn fill_block<T: Float>(
    activation: &dyn Activation,
    order: Order,
    x: Option<MatRef<'_, T>>,
    mut y: MatMut<'_, T>,
) -> bool {
    let (rows, columns) = y.shape();
    let mut inputs = Vec::with_capacity(rows * columns);
    for j in 0..columns {
        inputs.extend_from_slice(column(x.unwrap_or(y.rb()), j));
    }
    let mut values = vec![T::ZERO; inputs.len()];
    let outcome = T::eval(activation, order, &inputs, &mut values);
    if outcome.is_err() || !T::all_within(&values, T::LIMIT) {
        return false;
    }
    for (j, values) in values.chunks(rows).enumerate() {
        column_mut(y.rb_mut(), j).copy_from_slice(values);
    }
    true
}
