//! Gradient descent from zero: α ← α − η((K + shift·I)α − y), with η = 1/λ_max.

use sharplaw_linalg::{add_scaled, norm};

use crate::Error;
use crate::extremes::largest_eigenvalue;
use crate::inverse::Inverse;
use crate::solution::{Algorithm, Solution, Stop, System};

/// Descends until the relative residual is below `tolerance`. `go_on` is asked before each step.
///
/// The matrix is also decomposed once, for its rank alone: a singular system is judged by its
/// normal equations, which would stop a merely ill-conditioned one too early.
pub fn descend(
    system: System<'_>,
    max_steps: usize,
    tolerance: f64,
    spare_bytes: f64,
    go_on: impl Fn() -> bool,
) -> Result<Solution, Error> {
    let n = system.y.len();
    let conditioning = Inverse::new(system.kernel, system.shift, spare_bytes)?.conditioning;
    let singular = conditioning.rank < n;
    let rate = 1.0 / largest_eigenvalue(n, 40, |vector| system.times(vector));
    // The residual y − (K + shift·I)α is updated, not recomputed, so a step is one product.
    let (mut alpha, mut gap) = (vec![0.0; n], system.y.to_vec());
    let mut first_size = 0.0;
    let mut steps = 0;
    let (stop, residual) = loop {
        let image = system.times(&gap);
        let size = norm(if singular { &image } else { &gap });
        if steps == 0 {
            first_size = size;
        }
        let stop = match size {
            size if size <= tolerance * first_size && singular => Some(Stop::Stationary),
            size if size <= tolerance * first_size => Some(Stop::Converged),
            size if !size.is_finite() || size > 1e3 * first_size => Some(Stop::Diverged),
            _ if steps == max_steps => Some(Stop::OutOfSteps),
            _ if !go_on() => Some(Stop::Interrupted),
            _ => None,
        };
        if let Some(stop) = stop {
            break (stop, size / first_size);
        }
        add_scaled(&mut alpha, rate, &gap);
        add_scaled(&mut gap, -rate, &image);
        steps += 1;
    };
    if !matches!(stop, Stop::Converged | Stop::Stationary) {
        return Err(Error::Descent {
            stop,
            steps,
            residual,
        });
    }
    let allowed = 10.0 * tolerance + crate::solution::ROUNDING;
    Solution::check(
        system,
        alpha,
        conditioning,
        Algorithm::Descent { steps, stop },
        allowed,
    )
}
