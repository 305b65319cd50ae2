//! The normal equations (HᵀH + shift·I)θ = Hᵀy of far more samples than features.
//!
//! HᵀH costs nk², and applying it 4nk. The same matrix over m of the samples is a preconditioner
//! with which each step of conjugate gradients shrinks the error by about √(k/m).

use faer::MatRef;
use sharplaw_linalg::{add_scaled, cholesky_solve, norm};

use crate::cg::Iterate;
use crate::inverse::Cholesky;
use crate::mixed::{Products, refined_gradients};
use crate::solution::{Algorithm, DIGITS_LOST, ErrorEstimate, Solution};
use crate::spectrum::least_single_share;
use crate::system::{System, unit_noise};

/// The relative error of f at which the steps end.
const TOLERANCE: f64 = 1e-7;

/// Step sizes can miss the largest eigenvalue of A⁻¹M by this much.
const STEP_SIZE_MARGIN: f64 = 2.0;

type GramTimes<'a, E> = dyn Fn(&[&[f64]]) -> Result<Vec<Vec<f64>>, E> + 'a;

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

    /// θ for each Hᵀy, where the steps converge. `times` apply HᵀH to each vector.
    /// `noise` is the error of each equation of a system, given its θ.
    pub fn solve<E>(
        &self,
        rhs: &[&[f64]],
        max_steps: usize,
        times: Products<'_, GramTimes<'_, E>>,
        noise: impl Fn(usize, &[f64]) -> f64,
    ) -> Result<Vec<Option<Solution>>, E> {
        let [rounded, exact] = [times.rounded, times.exact].map(|times| {
            move |_: &[usize], vectors: &[&[f64]]| {
                let mut products = times(vectors)?;
                for (product, vector) in products.iter_mut().zip(vectors) {
                    add_scaled(product, self.shift, vector);
                }
                Ok(products)
            }
        });
        let precondition = |vectors: &[&[f64]]| cholesky_solve(self.factor.l.view(), vectors);
        let iterates = refined_gradients(
            rhs,
            TOLERANCE,
            max_steps,
            Products {
                rounded: &rounded,
                exact: &exact,
            },
            precondition,
        )?;
        let thetas: Vec<&[f64]> = iterates.iter().map(|one| &one.x[..]).collect();
        let fitted = (times.exact)(&thetas)?;
        let solution = |(c, (iterate, fitted)): (usize, (Iterate, Vec<f64>))| {
            let noise = noise(c, &iterate.x);
            iterate
                .converged
                .then(|| self.solution(iterate, fitted, rhs[c], noise))
        };
        Ok(iterates
            .into_iter()
            .zip(fitted)
            .enumerate()
            .map(solution)
            .collect())
    }

    /// `fitted` is HᵀHθ.
    fn solution(&self, iterate: Iterate, fitted: Vec<f64>, b: &[f64], noise: f64) -> Solution {
        let mut residual = b.to_vec();
        add_scaled(&mut residual, -1.0, &fitted);
        add_scaled(&mut residual, -self.shift, &iterate.x);
        let perturbed = |(j, r): (usize, &f64)| r + noise * unit_noise(j);
        let perturbation: Vec<f64> = residual.iter().enumerate().map(perturbed).collect();
        let mut change = cholesky_solve(self.factor.l.view(), &[&perturbation]).swap_remove(0);
        let scale = STEP_SIZE_MARGIN * iterate.largest_step_size;
        change.iter_mut().for_each(|entry| *entry *= scale);
        Solution {
            residual: norm(&residual) / norm(b).max(f64::MIN_POSITIVE),
            error: ErrorEstimate::new(&perturbation, change),
            alpha: iterate.x,
            fitted,
            rank: b.len(),
            ill_conditioned: false,
            underflows: false,
            algorithm: Algorithm::NormalPcg,
        }
    }
}
