//! When a run has diverged.

use crate::error::Error;

/// The growth of the loss that counts as divergence. Unstable SGD grows geometrically and soon
/// passes any bound, while the spikes from which a run recovers stay far below this one. It is
/// reached before f32 overflows, so both precisions name the same epoch.
const MOST_GROWTH: f64 = 1e12;

/// Holds each loss against the size of the problem at the start.
pub(crate) struct DivergenceTest {
    loss_of_zero: f64,
    first_loss: Option<f64>,
}

impl DivergenceTest {
    /// For labels on which the model f = 0 has this loss.
    pub fn new(loss_of_zero: f64) -> Self {
        Self {
            loss_of_zero,
            first_loss: None,
        }
    }

    /// Checks the loss of a step.
    pub fn observe(&mut self, loss: f64) -> Result<(), Error> {
        self.first_loss.get_or_insert(loss);
        self.check(loss)
    }

    /// Checks a loss, and leaves no trace of it.
    pub fn check(&self, loss: f64) -> Result<(), Error> {
        let reference = self.first_loss.unwrap_or(loss).max(self.loss_of_zero);
        if !loss.is_finite() {
            Err(Error::Overflow)
        } else if reference > 0.0 && loss > MOST_GROWTH * reference {
            Err(Error::Growth(loss / reference))
        } else {
            Ok(())
        }
    }
}
