//! Gradient descent from zero: α ← α − η((K + shift·I)α − y), with η = 1/λ_max.

use sharplaw_core::Meter;
use sharplaw_linalg::{add_scaled, norm};

use crate::error::{Error, Stop};
use crate::inverse::Inverse;
use crate::solution::{Algorithm, Candidate, ROUNDING, Solution};
use crate::spectrum::largest_eigenvalue;
use crate::system::System;

/// When gradient descent stops.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct DescentLimits {
    /// The cell fails after this many steps.
    pub max_steps: usize,
    /// The relative residual that counts as converged.
    pub tolerance: f64,
}

impl Default for DescentLimits {
    fn default() -> Self {
        Self {
            max_steps: 100_000,
            tolerance: 1e-8,
        }
    }
}

impl DescentLimits {
    /// The steps to plan for. The true number follows the condition number.
    pub fn expected_steps(&self) -> f64 {
        self.max_steps.min(1000) as f64
    }

    /// The work to plan for on a kernel of order `n`.
    pub fn work(&self, n: f64) -> f64 {
        n.powi(3) / 3.0 + self.expected_steps() * step_work(n)
    }
}

fn step_work(n: f64) -> f64 {
    8.0 * n * n + 1e5
}

/// Descends for each right-hand side, all of the system's order, until the relative residual is
/// below the tolerance.
///
/// The matrix is also decomposed once, for its rank and for the distance that is left: a singular
/// system is judged by its normal equations, which would stop a merely ill-conditioned one too early.
pub fn descend(
    system: System<'_>,
    rhs: &[&[f64]],
    limits: DescentLimits,
    spare_bytes: f64,
    meter: &dyn Meter,
) -> Vec<Result<Solution, Error>> {
    let inverse = match Inverse::new(system.kernel, system.shift, spare_bytes) {
        Ok(inverse) => inverse,
        Err(error) => return vec![Err(error); rhs.len()],
    };
    let conditioning = inverse.conditioning;
    let descent = Descent {
        system,
        limits,
        singular: conditioning.rank < system.order(),
        rate: largest_eigenvalue(system.order(), 40, |vector| system.times(vector)).recip(),
        meter,
    };
    let apply_inverse = |vectors: &[&[f64]]| inverse.times(vectors);
    let solve = |&y: &&[f64]| {
        let (alpha, algorithm) = descent.run(y)?;
        let mut measured =
            Candidate::measure(system, &[y], vec![alpha], conditioning, &apply_inverse);
        let allowed = 10.0 * limits.tolerance + ROUNDING;
        let candidate = measured.swap_remove(0);
        candidate.accept(system, y, conditioning, algorithm, allowed)
    };
    rhs.iter().map(solve).collect()
}

struct Descent<'a> {
    system: System<'a>,
    limits: DescentLimits,
    singular: bool,
    rate: f64,
    meter: &'a dyn Meter,
}

impl Descent<'_> {
    fn run(&self, y: &[f64]) -> Result<(Vec<f64>, Algorithm), Error> {
        let mut alpha = vec![0.0; y.len()];
        // The residual is updated, not recomputed, so a step is one product.
        let mut residual = y.to_vec();
        let mut first_size = 0.0;
        let mut steps = 0;
        loop {
            let a_r = self.system.times(&residual);
            let size = norm(if self.singular { &a_r } else { &residual });
            if steps == 0 {
                first_size = size;
            }
            match self.reason_to_stop(size, first_size, steps) {
                None => {}
                Some(stop @ (Stop::Converged | Stop::Stationary)) => {
                    return Ok((alpha, Algorithm::Descent { steps, stop }));
                }
                Some(stop) => {
                    return Err(Error::Descent {
                        stop,
                        steps,
                        residual: size / first_size,
                    });
                }
            }
            add_scaled(&mut alpha, self.rate, &residual);
            add_scaled(&mut residual, -self.rate, &a_r);
            steps += 1;
        }
    }

    fn reason_to_stop(&self, size: f64, first_size: f64, steps: usize) -> Option<Stop> {
        let converged = size <= self.limits.tolerance * first_size;
        if converged && self.singular {
            Some(Stop::Stationary)
        } else if converged {
            Some(Stop::Converged)
        } else if !size.is_finite() || size > 1e3 * first_size {
            Some(Stop::Diverged)
        } else if steps == self.limits.max_steps {
            Some(Stop::OutOfSteps)
        } else {
            let spent = self.meter.spend(step_work(self.system.order() as f64));
            spent.err().map(|_| Stop::Interrupted)
        }
    }
}
