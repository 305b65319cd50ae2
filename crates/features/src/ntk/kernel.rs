//! K = 2(XᵀX)∘(HHᵀ), grown a block of neurons at a time.

use faer::MatRef;
use sharplaw_core::{Error, Meter};
use sharplaw_linalg::{Storage, add_scaled, add_weighted_gram, column, dot, map_columns};

use crate::feature_map::KernelSum;
use crate::hidden::Block;

/// One row of the kernel, summed by a route that shares no matrix product with K.
struct Witness {
    row: usize,
    /// Xᵀx_row.
    inner: Vec<f64>,
    /// H h_row.
    hidden: Vec<f64>,
}

pub(super) struct Kernel<'a> {
    lower: Storage<f64>,
    /// The lower triangle of XᵀX.
    gram: MatRef<'a, f64>,
    witnesses: [Witness; 4],
}

impl<'a> Kernel<'a> {
    pub fn new(x: MatRef<'_, f64>, gram: MatRef<'a, f64>) -> Self {
        let n = x.ncols();
        let witness = |row: usize| Witness {
            row,
            inner: map_columns(x, |point| dot(point, column(x, row))),
            hidden: vec![0.0; n],
        };
        Self {
            lower: Storage::zeros(n, n),
            gram,
            witnesses: [0, n / 5, n / 2, n - 1].map(witness),
        }
    }
}

impl KernelSum for Kernel<'_> {
    fn add(&mut self, block: Block<'_, f64>, meter: &dyn Meter) -> Result<(), Error> {
        add_weighted_gram(self.lower.view_mut(), 2.0, self.gram, block.h);
        for witness in &mut self.witnesses {
            for h in (0..block.h.ncols()).map(|j| column(block.h, j)) {
                add_scaled(&mut witness.hidden, h[witness.row], h);
            }
        }
        meter.spend((block.h.nrows().pow(2) * block.h.ncols()) as f64)
    }

    fn lower(&self) -> MatRef<'_, f64> {
        self.lower.view()
    }

    /// A few rows: all would cost 4ndk, far more than the solve that they check.
    fn witnessed(&self, alpha: &[f64]) -> Vec<(usize, f64)> {
        let value = |witness: &Witness| {
            let term = |i: usize| alpha[i] * witness.inner[i] * witness.hidden[i];
            (witness.row, 2.0 * (0..alpha.len()).map(term).sum::<f64>())
        };
        let within = self
            .witnesses
            .iter()
            .filter(|witness| witness.row < alpha.len());
        within.map(value).collect()
    }
}
