//! Carries the error of a whole kernel to the test points.

use sharplaw_core::{Error, Evaluation};
use sharplaw_features::KernelAtPoints;
use sharplaw_linalg::{column, norm};
use sharplaw_metrics::TestSet;
use sharplaw_solvers::Solution;

use crate::accuracy::{Tolerance, Uncertainty, change_of_length};

pub(super) struct ErrorCheck<'a> {
    pub test: TestSet<'a>,
    pub at_test_points: &'a dyn KernelAtPoints,
    /// The error of the kernel's entries, as a share of √(K(x, x)K(z, z)).
    pub entry_error: f64,
    pub tolerance: Tolerance,
}

impl ErrorCheck<'_> {
    /// The model at the test points, and whether it is accurate there. `term_size` is √(Σ α_i²K_ii).
    pub fn evaluate(
        &self,
        solution: &Solution,
        term_size: f64,
        labels: &[f64],
    ) -> Result<(Evaluation, bool), Error> {
        let evaluation = self.at_test_points.evaluate(&solution.alpha)?;
        let uncertainty = self.uncertainty(solution, term_size, &evaluation)?;
        let accurate =
            uncertainty.is_within(self.tolerance, &evaluation, self.test.lengths, labels);
        Ok((evaluation, accurate))
    }

    /// What the error of α does, and that of the kernel between the test and the training points.
    fn uncertainty(
        &self,
        solution: &Solution,
        term_size: f64,
        evaluation: &Evaluation,
    ) -> Result<Uncertainty, Error> {
        let effect = self.at_test_points.evaluate(&solution.error.alpha)?;
        let of_entries = self.entry_error * term_size;
        let mut values = Vec::new();
        let mut gradients = Vec::new();
        for t in 0..self.test.z.ncols() {
            let value_size = self.at_test_points.feature_norm(t);
            let z_norm = norm(column(self.test.z, t));
            // At the origin the gradient of a limit has a closed form.
            let gradient_size = if z_norm > 0.0 {
                value_size / z_norm
            } else {
                0.0
            };
            let gradient = evaluation.gradients.col_as_slice(t);
            let of_alpha = change_of_length(gradient, effect.gradients.col_as_slice(t));
            values.push(effect.values[t].abs() + of_entries * value_size);
            gradients.push(of_alpha + of_entries * gradient_size);
        }
        Ok(Uncertainty { values, gradients })
    }
}
