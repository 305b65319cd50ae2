//! E(z) = ∇Φ(z)ᵀΦᵀ, and the kernel of centred random features, grown by blocks of neurons.

use faer::{Mat, MatRef};
use sharplaw_activation::Order;
use sharplaw_linalg::{Storage, add_gram, add_scaled, column, multiply_add, product};

use crate::fault::Faults;
use crate::{Block, Error, Fault, Features, Hidden};

/// The sums behind E(z), at every test point.
pub struct Interaction<'a> {
    hidden: &'a Hidden<'a, f64>,
    z: MatRef<'a, f64>,
    /// W diag(φ′(Wᵀz)) Hᵀ for random features, and the same with φ″ for tangent ones.
    through_weights: Vec<Storage<f64>>,
    /// Hφ′(Wᵀz), n×T, for tangent features.
    through_points: Mat<f64>,
    /// ∇Φ(z)ᵀ E Φ, d×T, for centred random features.
    with_means: Mat<f64>,
    faults: Faults,
}

impl<'a> Interaction<'a> {
    /// The sums over no neurons.
    pub fn new(hidden: &'a Hidden<'a, f64>, z: MatRef<'a, f64>) -> Self {
        let ((d, n), points) = (hidden.layer.inputs.x.shape(), z.ncols());
        Self {
            hidden,
            z,
            through_weights: (0..points).map(|_| Storage::zeros(d, n)).collect(),
            through_points: Mat::zeros(n, points),
            with_means: Mat::zeros(d, points),
            faults: Faults::default(),
        }
    }

    /// Adds the next neurons. `means` holds their population means, for random features.
    pub fn add(&mut self, block: Block<'_, f64>, means: &[f64]) -> Result<(), Error> {
        let Hidden {
            activation,
            features,
            layer,
            ..
        } = self.hidden;
        let pre = product(block.w.transpose(), self.z);
        let at = |order| {
            self.faults
                .at_test_points(*activation, order, block.first, pre.as_ref())
        };
        let factors = at(features.next_order());
        if *features == Features::Tangent {
            multiply_add(
                self.through_points.as_mut(),
                1.0,
                block.h,
                at(Order::First).as_ref(),
            );
        }
        for (t, sum) in self.through_weights.iter_mut().enumerate() {
            let scaled = Mat::from_fn(block.w.nrows(), block.w.ncols(), |i, j| {
                block.w[(i, j)] * factors[(j, t)]
            });
            multiply_add(sum.view_mut(), 1.0, scaled.as_ref(), block.h.transpose());
            for (j, &mean) in means.iter().enumerate() {
                add_scaled(
                    self.with_means.col_as_slice_mut(t),
                    mean,
                    scaled.col_as_slice(j),
                );
            }
            layer
                .inputs
                .spend(2.0 * (block.w.nrows() * block.h.nrows() * block.h.ncols()) as f64)?;
        }
        Ok(())
    }

    /// Whether the activation is usable at the test points, over the first `k` neurons.
    pub fn check(&self, k: usize) -> Result<(), Fault> {
        self.faults.check(1, k)
    }

    /// E(z) at test point `t` for the first `n` samples, d×n.
    pub fn matrix(&self, t: usize, n: usize) -> Mat<f64> {
        let (x, sum) = (
            self.hidden.layer.inputs.x.subcols(0, n),
            self.through_weights[t].view().subcols(0, n),
        );
        match self.hidden.features {
            Features::Random => sum.to_owned(),
            Features::Tangent => {
                let inner = product(x.transpose(), self.z.subcols(t, 1));
                let entry = |l, i| {
                    2.0 * (x[(l, i)] * self.through_points[(i, t)] + sum[(l, i)] * inner[(i, 0)])
                };
                Mat::from_fn(x.nrows(), n, entry)
            }
        }
    }

    /// What centring the features takes from each column of E(z) at test point `t`.
    pub fn offset(&self, t: usize) -> &[f64] {
        column(self.with_means.as_ref(), t)
    }
}

/// K̃ = H̃H̃ᵀ, with H̃ the hidden layer less each neuron's population mean.
///
/// It is summed anew: subtracting the means from K would cancel its leading digits.
pub struct Centring(Storage<f64>);

impl Centring {
    /// The kernel of `n` samples and no neurons.
    pub fn new(n: usize) -> Self {
        Self(Storage::zeros(n, n))
    }

    /// Adds the next neurons, given their means.
    pub fn add(&mut self, block: Block<'_, f64>, means: &[f64]) {
        let centred = Mat::from_fn(block.h.nrows(), block.h.ncols(), |i, j| {
            block.h[(i, j)] - means[j]
        });
        add_gram(self.0.view_mut(), 1.0, centred.as_ref());
    }

    /// The lower triangle of K̃.
    pub fn lower(&self) -> MatRef<'_, f64> {
        self.0.view()
    }
}
