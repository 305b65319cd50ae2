//! f at every training point, in f64.
//!
//! There can be far more of them than test points, and no gradient is wanted. So they go through two
//! buffers that are used again, where a pass of the predictor would allocate three for each layer.

use faer::MatRef;
use faer::reborrow::{Reborrow, ReborrowMut};
use rayon::prelude::*;
use sharplaw_activation::Order;
use sharplaw_core::{Cost, Error, Meter, Sizes};
use sharplaw_linalg::{Storage, column, column_mut, dot, multiply};

use crate::architecture::Architecture;
use crate::deep::Readout;
use crate::fault::{ACTIVATION_WORK, fill_in_turn};

/// The points in the buffers.
const PIECE: usize = 256;

/// The fewest values of φ that repay handing them to another thread.
const TASK: usize = 1 << 14;

/// The cost of [`fitted`], and of the residuals that are made of it.
pub(crate) fn fitted_cost(architecture: Architecture, sizes: Sizes) -> Cost {
    let Sizes {
        d, n, k, outputs, ..
    } = sizes;
    let weights = architecture.hidden_weights(d, k) + k * outputs;
    let units = architecture.depth as f64 * k;
    Cost {
        bytes: 2.0 * Storage::<f64>::bytes(k, n.min(PIECE as f64)) + 24.0 * n * outputs,
        work: n * (2.0 * weights + ACTIVATION_WORK * units),
    }
}

/// A model's outputs at the columns of `x`, point by point.
pub(crate) fn fitted(
    model: &Readout,
    x: MatRef<'_, f64>,
    meter: &dyn Meter,
) -> Result<Vec<f64>, Error> {
    let Readout {
        stack,
        theta,
        offsets,
    } = model;
    let Architecture {
        weight_scale, bias, ..
    } = stack.architecture;
    let (k, n) = (stack.width(), x.ncols());
    let mut preactivations = Storage::scratch(k, n.min(PIECE));
    let mut activations = Storage::scratch(k, n.min(PIECE));
    let mut values = Vec::with_capacity(n * offsets.len());
    for first in (0..n).step_by(PIECE) {
        let count = PIECE.min(n - first);
        let mut u = preactivations.view_mut().subcols_mut(0, count);
        let mut a = activations.view_mut().subcols_mut(0, count);
        for (index, layer) in stack.layers.iter().enumerate() {
            let inputs = if index == 0 {
                x.subcols(first, count)
            } else {
                a.rb()
            };
            meter.spend((k * count) as f64 * (2.0 * inputs.nrows() as f64 + ACTIVATION_WORK))?;
            multiply(u.rb_mut(), layer.weights.transpose(), inputs);
            let step = TASK.div_ceil(k);
            let tasks = u
                .rb_mut()
                .par_col_chunks_mut(step)
                .zip(a.rb_mut().par_col_chunks_mut(step));
            let fault = tasks.find_map_first(|(mut u, a)| {
                for t in 0..u.ncols() {
                    for (sum, b) in column_mut(u.rb_mut(), t).iter_mut().zip(&layer.biases) {
                        *sum = weight_scale * *sum + bias * b;
                    }
                }
                fill_in_turn(&*stack.activation, Order::Value, u.rb(), a)
            });
            if let Some(fault) = fault {
                return Err(Error::Activation(fault.to_string()));
            }
        }
        for t in 0..count {
            let output = |(c, offset)| dot(theta.col_as_slice(c), column(a.rb(), t)) + offset;
            values.extend(offsets.iter().enumerate().map(output));
        }
    }
    Ok(values)
}
