//! A rough count of the arithmetic in a set of cells, for dividing a sweep.
//!
//! The planner's estimate is finer, but it depends on the machine. Shards on different machines
//! must divide a sweep identically, so this count depends on the cells alone.

use sharplaw_core::Sizes;
use sharplaw_features::schedule::{epochs, is_trained};
use sharplaw_features::{Training, TrainingOptions};

use crate::cell::{Cell, FitKey};

/// The neurons that cost as much as the quadrature of an infinite width.
const INFINITE_WIDTH: f64 = 2000.0;

/// The steps of gradient descent that a model without epochs is taken to need.
const DESCENT_STEPS: f64 = 1000.0;

/// The operations that a draw, a call or a row costs beside its products.
const OVERHEAD: f64 = 1e4;

/// The cost of cells of one trial on one set of points, added in [`Cell::sharing_order`].
#[derive(Clone, Debug)]
pub struct ShareCost {
    d: f64,
    nested: bool,
    total: f64,
    /// The last cell, and what has been paid for its kernel, its factor and its training.
    last: Option<FitKey>,
    kernel_rows: f64,
    kernel: f64,
    factor: f64,
    training: f64,
}

impl ShareCost {
    /// The cost of no cells. Unless draws are `nested`, cells share nothing.
    pub fn new(d: usize, nested: bool) -> Self {
        Self {
            d: d as f64,
            nested,
            total: 0.0,
            last: None,
            kernel_rows: 0.0,
            kernel: 0.0,
            factor: 0.0,
            training: 0.0,
        }
    }

    /// The cost of these cells, in any order.
    pub fn of<'a>(d: usize, nested: bool, cells: impl IntoIterator<Item = &'a Cell>) -> f64 {
        let mut cells: Vec<_> = cells.into_iter().collect();
        cells.sort_by_cached_key(|cell| cell.sharing_order());
        let mut cost = Self::new(d, nested);
        for cell in cells {
            cost.add(cell);
        }
        cost.total
    }

    /// Adds a cell, and returns what it costs on top of those before it.
    pub fn add(&mut self, cell: &Cell) -> f64 {
        let key = cell.fit_key();
        let last = self
            .last
            .take()
            .filter(|last| self.nested && last.kernel == key.kernel);
        if last.is_none() {
            self.kernel_rows = 0.0;
            self.kernel = 0.0;
        }
        let last = last.filter(|last| last.k == key.k && last.solver_keys == key.solver_keys);
        if last.is_none() {
            self.factor = 0.0;
        }
        if last.is_none_or(|last| last.n != key.n || last.labels != key.labels) {
            self.training = 0.0;
        }
        self.last = Some(key);

        let n = cell.n as f64;
        let k = cell.k.finite().map_or(INFINITE_WIDTH, |k| k as f64);
        let mut extra = OVERHEAD + 4.0 * n * (n + k + self.d);
        match cell.family.training(&cell.keys) {
            Training::Descent(trainer) if is_trained(&cell.keys) => {
                let sizes = Sizes {
                    d: self.d,
                    n,
                    k,
                    points: 0.0,
                    outputs: 1.0,
                };
                let options = TrainingOptions {
                    keep_features: true,
                    ..TrainingOptions::default()
                };
                let run = trainer.training_cost(sizes, epochs(&cell.keys), options);
                extra += pay(&mut self.training, run.work) + trainer.checkpoint_cost(sizes).work;
            }
            Training::Descent(_) => extra += DESCENT_STEPS * 8.0 * n * k * self.d,
            Training::Penalised(penalty) => {
                let sizes = Sizes {
                    d: self.d,
                    n,
                    k,
                    ..Sizes::default()
                };
                let [formed, applied] =
                    [true, false].map(|formed| penalty.cost(sizes, 1.0, formed));
                extra += formed.work.min(applied.work);
            }
            Training::Kernel(_) | Training::Whole(_) => {
                self.kernel_rows = self.kernel_rows.max(n);
                let kernel = self.kernel_rows * k * (2.0 * self.d + self.kernel_rows);
                extra += pay(&mut self.kernel, kernel);
                extra += pay(&mut self.factor, n * n * n / 3.0);
            }
        }
        self.total += extra;
        extra
    }
}

/// What is still to pay of `due`.
fn pay(paid: &mut f64, due: f64) -> f64 {
    let rest = (due - *paid).max(0.0);
    *paid += rest;
    rest
}
