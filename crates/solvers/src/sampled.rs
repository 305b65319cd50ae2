//! The normal equations (HᵀH + shift·I)θ = Hᵀy of far more samples than features.
//!
//! HᵀH costs nk², and applying it 4nk. The same matrix over m of the samples is a preconditioner
//! with which each step of conjugate gradients shrinks the error by about √(k/m).

use faer::MatRef;
use sharplaw_linalg::{add_scaled, cholesky_solve, norm};

use crate::cg::{Iterate, conjugate_gradients};
use crate::inverse::Cholesky;
use crate::solution::{Algorithm, DIGITS_LOST, ErrorEstimate, Solution};
use crate::spectrum::least_single_share;
use crate::system::System;

/// The relative error of f at which the steps end.
const TOLERANCE: f64 = 1e-7;

/// Step sizes can miss the largest eigenvalue of A⁻¹M by this much.
const STEP_SIZE_MARGIN: f64 = 2.0;

/// HᵀH over some of the samples, which may have been summed in f32, with their share of the shift.
pub struct SampledGram {
    factor: Cholesky,
    shift: f64,
}

impl SampledGram {
    /// From the lower triangle `gram` over a `share` of the samples, unless that leaves it in doubt
    /// that the whole matrix, whose trace is `trace`, is well conditioned.
    pub fn new(gram: MatRef<'_, f64>, share: f64, shift: f64, trace: f64) -> Option<Self> {
        let system = System::new(gram, share * shift);
        let diagonal = system.largest_diagonal();
        let factor = (1e-20..1e20)
            .contains(&diagonal)
            .then(|| Cholesky::new(system))??;
        // The other samples can only raise λ_min.
        let lambda_min = factor.conditioning.lambda_min;
        let is_resolved = lambda_min > least_single_share(system.order()) * diagonal;
        (is_resolved && (trace + shift) / lambda_min < DIGITS_LOST / 10.0)
            .then_some(Self { factor, shift })
    }

    /// The steps to expect with `k` features and `m` of the `n` samples.
    pub fn expected_steps(k: f64, m: f64, n: f64) -> f64 {
        let rate = (k / m * (1.0 - m / n)).max(1e-6).sqrt();
        1.0 + TOLERANCE.ln() / rate.ln()
    }

    /// θ for each Hᵀy, where the steps converge. `times` applies HᵀH to each vector.
    pub fn solve<E>(
        &self,
        rhs: &[&[f64]],
        max_steps: usize,
        times: impl Fn(&[&[f64]]) -> Result<Vec<Vec<f64>>, E>,
    ) -> Result<Vec<Option<Solution>>, E> {
        let shifted = |_: &[usize], vectors: &[&[f64]]| {
            let mut products = times(vectors)?;
            for (product, vector) in products.iter_mut().zip(vectors) {
                add_scaled(product, self.shift, vector);
            }
            Ok(products)
        };
        let precondition = |vectors: &[&[f64]]| cholesky_solve(self.factor.l.view(), vectors);
        let iterates = conjugate_gradients(rhs, TOLERANCE, max_steps, shifted, precondition)?;
        let residuals: Vec<&[f64]> = iterates.iter().map(|one| &one.residual[..]).collect();
        let changes = precondition(&residuals);
        let solutions = itertools::izip!(iterates, changes, rhs);
        let solution = |(iterate, change, b): (Iterate, Vec<f64>, &&[f64])| {
            iterate.converged.then(|| self.solution(iterate, change, b))
        };
        Ok(solutions.map(solution).collect())
    }

    /// `change` is the preconditioner's inverse applied to the residual.
    fn solution(&self, iterate: Iterate, mut change: Vec<f64>, b: &[f64]) -> Solution {
        let scale = STEP_SIZE_MARGIN * iterate.largest_step_size;
        change.iter_mut().for_each(|entry| *entry *= scale);
        let mut fitted = b.to_vec();
        add_scaled(&mut fitted, -1.0, &iterate.residual);
        add_scaled(&mut fitted, -self.shift, &iterate.x);
        Solution {
            residual: norm(&iterate.residual) / norm(b).max(f64::MIN_POSITIVE),
            error: ErrorEstimate::new(&iterate.residual, change),
            alpha: iterate.x,
            fitted,
            rank: b.len(),
            ill_conditioned: false,
            underflows: false,
            algorithm: Algorithm::NormalPcg,
        }
    }
}
