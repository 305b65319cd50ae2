//! E(z) = W·diag(φ′(Wᵀz))·Hᵀ.

use faer::{Mat, MatRef};
use sharplaw_activation::Order;
use sharplaw_core::{Cost, Error, Meter, Sizes};
use sharplaw_linalg::multiply_add;

use crate::fault::Faults;
use crate::feature_map::InteractionSum;
use crate::hidden::{Block, Hidden};
use crate::through_weights::ThroughWeights;

pub(super) struct Interaction<'a> {
    hidden: &'a Hidden<f64>,
    z: MatRef<'a, f64>,
    sums: ThroughWeights,
    /// ∇Φ(z)ᵀ E Φ, d×T.
    offsets: Mat<f64>,
    faults: Faults,
}

pub(super) fn cost(sizes: Sizes, block: f64) -> Cost {
    ThroughWeights::cost(sizes, block).beside(Cost::of_entries(sizes.d * sizes.points, 0.0))
}

impl<'a> Interaction<'a> {
    pub fn new(hidden: &'a Hidden<f64>, z: MatRef<'a, f64>) -> Self {
        Self {
            hidden,
            z,
            sums: ThroughWeights::new(hidden.x(), z.ncols()),
            offsets: Mat::zeros(z.nrows(), z.ncols()),
            faults: Faults::default(),
        }
    }
}

impl InteractionSum for Interaction<'_> {
    fn add(
        &mut self,
        block: Block<'_, f64>,
        means: &[f64],
        meter: &dyn Meter,
    ) -> Result<(), Error> {
        let pre = self.hidden.neurons().at(block.first, block.w, self.z);
        let activation = &*self.hidden.activation;
        let slopes =
            self.faults
                .at_test_points(activation, Order::First, block.first, pre.as_ref());
        if !means.is_empty() {
            let weighted = Mat::from_fn(means.len(), pre.ncols(), |j, t| means[j] * slopes[(j, t)]);
            multiply_add(self.offsets.as_mut(), 1.0, block.w, weighted.as_ref());
        }
        self.sums.add(block, slopes.as_ref(), meter)
    }

    fn check(&self, k: usize) -> Result<(), Error> {
        self.faults.check(1, k)
    }

    fn matrix(&self, t: usize, n: usize) -> Mat<f64> {
        self.sums.at(t, n).to_owned()
    }

    fn offset(&self, t: usize) -> &[f64] {
        self.offsets.col_as_slice(t)
    }
}
