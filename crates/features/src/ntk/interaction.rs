//! Column i of E(z) is 2(u_i·x_i + (x_i·z)·W(φ″(Wᵀz)∘h_i)), with u = Hφ′(Wᵀz).

use faer::{Mat, MatRef};
use sharplaw_activation::Order;
use sharplaw_core::{Cost, Error, Meter, Sizes};
use sharplaw_linalg::{multiply_add, product};

use crate::fault::Faults;
use crate::feature_map::InteractionSum;
use crate::hidden::{Block, Hidden};
use crate::through_weights::ThroughWeights;

pub(super) struct Interaction<'a> {
    hidden: &'a Hidden<f64>,
    z: MatRef<'a, f64>,
    through_weights: ThroughWeights,
    /// n×T.
    u: Mat<f64>,
    faults: Faults,
}

pub(super) fn cost(sizes: Sizes, block: f64) -> Cost {
    ThroughWeights::cost(sizes, block).beside(Cost::of_entries(sizes.n * sizes.points, 0.0))
}

impl<'a> Interaction<'a> {
    pub fn new(hidden: &'a Hidden<f64>, z: MatRef<'a, f64>) -> Self {
        Self {
            hidden,
            z,
            through_weights: ThroughWeights::new(hidden.x(), z.ncols()),
            u: Mat::zeros(hidden.x().ncols(), z.ncols()),
            faults: Faults::default(),
        }
    }
}

impl InteractionSum for Interaction<'_> {
    fn add(
        &mut self,
        block: Block<'_, f64>,
        _means: &[f64],
        meter: &dyn Meter,
    ) -> Result<(), Error> {
        let pre = product(block.w.transpose(), self.z);
        let activation = &*self.hidden.activation;
        let at = |order| {
            self.faults
                .at_test_points(activation, order, block.first, pre.as_ref())
        };
        let curvatures = at(Order::Second);
        multiply_add(self.u.as_mut(), 1.0, block.h, at(Order::First).as_ref());
        self.through_weights.add(block, curvatures.as_ref(), meter)
    }

    fn check(&self, k: usize) -> Result<(), Error> {
        self.faults.check(1, k)
    }

    fn matrix(&self, t: usize, n: usize) -> Mat<f64> {
        let x = self.hidden.x().subcols(0, n);
        let through_weights = self.through_weights.at(t, n);
        let inner = product(x.transpose(), self.z.subcols(t, 1));
        Mat::from_fn(x.nrows(), n, |l, i| {
            2.0 * (x[(l, i)] * self.u[(i, t)] + through_weights[(l, i)] * inner[(i, 0)])
        })
    }

    fn offset(&self, _t: usize) -> &[f64] {
        &[]
    }
}
