//! A rough count of the arithmetic in a set of cells, for dividing a sweep.
//!
//! The planner's estimate is finer, but it depends on the machine. Shards on different machines
//! must divide a sweep identically, so this count depends on the cells alone.

use sharplaw_sweep::{Cell, Model};

/// The neurons that cost as much as the quadrature of an infinite width.
const INFINITE_WIDTH: f64 = 2000.0;

/// The steps of gradient descent that a trained network is taken to need.
const NETWORK_STEPS: f64 = 1000.0;

/// The operations that a draw, a call or a row costs beside its products.
const OVERHEAD: f64 = 1e4;

/// Puts cells that share work side by side: a kernel serves a model and an activation, and a
/// factor serves a width and a ridge.
pub(crate) fn sharing_order(cell: &Cell) -> impl Ord + use<> {
    let ridge = cell.ridge.to_bits();
    (cell.model, cell.activation, cell.k, ridge, cell.n)
}

/// The cost of cells of one trial and one dimension, added in [`sharing_order`].
#[derive(Clone, Copy, Debug)]
pub(crate) struct Cost {
    d: f64,
    nested: bool,
    total: f64,
    /// The last cell, and what has been paid for its kernel and its factor.
    last: Option<Cell>,
    kernel_rows: f64,
    kernel: f64,
    factor: f64,
}

impl Cost {
    pub fn new(d: usize, nested: bool) -> Self {
        Self {
            d: d as f64,
            nested,
            total: 0.0,
            last: None,
            kernel_rows: 0.0,
            kernel: 0.0,
            factor: 0.0,
        }
    }

    /// The cost of these cells, in any order.
    pub fn of(d: usize, nested: bool, cells: impl IntoIterator<Item = Cell>) -> f64 {
        let mut cells: Vec<_> = cells.into_iter().collect();
        cells.sort_by_key(sharing_order);
        let mut cost = Self::new(d, nested);
        cells.iter().for_each(|cell| _ = cost.add(cell));
        cost.total
    }

    /// Adds a cell, and returns what it costs on top of those before it.
    pub fn add(&mut self, cell: &Cell) -> f64 {
        let n = cell.n as f64;
        let k = cell.k.finite().map_or(INFINITE_WIDTH, |k| k as f64);
        let last = self.last.replace(*cell).filter(|_| self.nested);
        let last =
            last.filter(|last| (last.model, last.activation) == (cell.model, cell.activation));
        if last.is_none() {
            (self.kernel_rows, self.kernel) = (0.0, 0.0);
        }
        if last.is_none_or(|last| (last.k, last.ridge) != (cell.k, cell.ridge)) {
            self.factor = 0.0;
        }
        let mut extra = OVERHEAD + 4.0 * n * (n + k + self.d);
        if cell.model == Model::Network {
            extra += NETWORK_STEPS * 8.0 * n * k * self.d;
        } else {
            self.kernel_rows = self.kernel_rows.max(n);
            let kernel = self.kernel_rows * k * (2.0 * self.d + self.kernel_rows);
            for (paid, due) in [
                (&mut self.kernel, kernel),
                (&mut self.factor, n * n * n / 3.0),
            ] {
                extra += (due - *paid).max(0.0);
                *paid = paid.max(due);
            }
        }
        self.total += extra;
        extra
    }
}
