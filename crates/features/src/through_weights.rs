//! The term of E(z) that comes from differentiating the activation: W·diag(g(Wᵀz))·Hᵀ.

use faer::{Mat, MatRef};
use sharplaw_core::{Cost, Error, Meter, Sizes};
use sharplaw_linalg::{Storage, multiply_add};

use crate::hidden::Block;

/// That sum at each test point, d×n.
pub(crate) struct ThroughWeights(Vec<Storage<f64>>);

impl ThroughWeights {
    pub fn new(x: MatRef<'_, f64>, points: usize) -> Self {
        let zeros = |_| Storage::zeros(x.nrows(), x.ncols());
        Self((0..points).map(zeros).collect())
    }

    pub fn cost(
        Sizes {
            d, n, k, points, ..
        }: Sizes,
        block: f64,
    ) -> Cost {
        let sums = points * Storage::<f64>::bytes(d, n) / 8.0;
        Cost::of_entries(sums + block * (d + 3.0 * points), 2.0 * points * d * n * k)
    }

    /// Adds a block, given g(Wᵀz) with a column for each point.
    pub fn add(
        &mut self,
        block: Block<'_, f64>,
        factors: MatRef<'_, f64>,
        meter: &dyn Meter,
    ) -> Result<(), Error> {
        let (d, count) = block.w.shape();
        for (t, sum) in self.0.iter_mut().enumerate() {
            let scaled = Mat::from_fn(d, count, |i, j| block.w[(i, j)] * factors[(j, t)]);
            multiply_add(sum.view_mut(), 1.0, scaled.as_ref(), block.h.transpose());
            meter.spend(2.0 * (d * count * block.h.nrows()) as f64)?;
        }
        Ok(())
    }

    /// The sum at test point `t`, for the first `n` samples.
    pub fn at(&self, t: usize, n: usize) -> MatRef<'_, f64> {
        self.0[t].view().subcols(0, n)
    }
}
