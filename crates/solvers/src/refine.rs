//! Iterative solves with a Cholesky factor that is only close to the kernel's.

use std::convert::Infallible;

use faer::MatRef;
use sharplaw_linalg::{Factor, Real, Storage, add_scaled, dot, symmetric_times};

use crate::cg::conjugate_gradients;
use crate::solution::{Candidate, Conditioning};
use crate::system::{System, slices};

/// Rounds of refinement before giving up.
const ROUNDS: usize = 3;

/// Systems to iterate on, and when to stop.
#[derive(Clone, Copy)]
pub(crate) struct Refinement<'a> {
    pub system: System<'a>,
    pub rhs: &'a [&'a [f64]],
    pub conditioning: Conditioning,
    /// The relative error of θ to reach.
    pub tolerance: f64,
    pub max_steps: usize,
}

/// A candidate for each right-hand side, and the steps that the slowest took.
pub(crate) struct Refined {
    pub candidates: Vec<Candidate>,
    pub steps: usize,
}

/// Conjugate gradients on (a + shift·I)x = b for each b, preconditioned by the factor `l`.
fn iterate<T: Real>(
    a: MatRef<'_, T>,
    shift: f64,
    l: &Factor<T>,
    rhs: &[&[f64]],
    tolerance: f64,
    max_steps: usize,
) -> Option<(Vec<Vec<f64>>, usize)> {
    let times =
        |_: &[usize], vectors: &[&[f64]]| Ok::<_, Infallible>(symmetric_times(a, shift, vectors));
    let precondition = |vectors: &[&[f64]]| l.solve(vectors);
    let Ok(iterates) = conjugate_gradients(rhs, tolerance, max_steps, times, precondition);
    if !iterates.iter().all(|iterate| iterate.converged) {
        return None;
    }
    let steps = iterates.iter().map(|iterate| iterate.steps).max()?;
    let solutions = iterates.into_iter().map(|iterate| iterate.x).collect();
    Some((solutions, steps))
}

impl Refinement<'_> {
    /// Solves in f64.
    pub fn in_double(self, l: &Factor<f64>) -> Option<Refined> {
        let System { kernel, shift, .. } = self.system;
        let (alphas, steps) = iterate(kernel, shift, l, self.rhs, self.tolerance, self.max_steps)?;
        let candidates = self.measure(alphas, l);
        Some(Refined { candidates, steps })
    }

    /// Solves on an f32 copy of the kernel, which stays in cache where the kernel would not, and
    /// refines until the residual of the f64 kernel meets the tolerance.
    pub fn in_single(self, l: &Factor<f32>) -> Option<Refined> {
        let copy = Storage::<f32>::lower_of(self.system.kernel, self.system.shift);
        let mut residuals: Vec<Vec<f64>> = self.rhs.iter().map(|y| y.to_vec()).collect();
        let mut alphas: Vec<Vec<f64>> = self.rhs.iter().map(|y| vec![0.0; y.len()]).collect();
        let mut error = 1.0;
        let mut steps = 0;
        for _ in 0..ROUNDS {
            let aim = 0.5 * self.tolerance / error;
            let rhs = slices(&residuals);
            let (corrections, taken) = iterate(copy.view(), 0.0, l, &rhs, aim, self.max_steps)?;
            steps += taken;
            for (alpha, correction) in alphas.iter_mut().zip(&corrections) {
                add_scaled(alpha, 1.0, correction);
            }
            let candidates = self.measure(alphas, l);
            let relative_error = |(candidate, y): (&Candidate, &&[f64])| {
                candidate.error.theta / dot(y, &candidate.alpha).abs().sqrt()
            };
            let errors = candidates.iter().zip(self.rhs).map(relative_error);
            error = errors.fold(0.0, f64::max);
            if error <= 2.0 * self.tolerance {
                return Some(Refined { candidates, steps });
            }
            let parts = candidates.into_iter().map(|one| (one.alpha, one.residual));
            (alphas, residuals) = parts.unzip();
        }
        None
    }

    /// The factor is of a smaller kernel, so it overstates each error.
    fn measure<T: Real>(self, alphas: Vec<Vec<f64>>, l: &Factor<T>) -> Vec<Candidate> {
        let inverse = |vectors: &[&[f64]]| l.solve(vectors);
        Candidate::measure(self.system, self.rhs, alphas, self.conditioning, &inverse)
    }
}
