//! Solves the problems of one activation and ridge together, and checks each.
//!
//! The residual is that of rounded features, so it cannot show what the rounding did. With errors δ
//! in H, the model misses each label by about δ‖θ‖, which acts as label noise of that size would.
//! That noise and the residual make the estimate of α's error.

use std::collections::BTreeMap;

use faer::MatRef;
use sharplaw_core::Error;
use sharplaw_data::{Purpose, fill_normal};
use sharplaw_features::{Fit, Float, Hidden, Response, evaluate_rf, respond_rf};
use sharplaw_linalg::{Storage, add_scaled, cholesky_solve, dot, gram_times, norm};
use sharplaw_metrics::{Findings, TestSet, root_mean_square, sensitivities};
use sharplaw_solvers::{
    DIGITS_LOST, ErrorEstimate, Iterate, Products, Solution, conjugate_gradients,
    refined_gradients, tolerance_with_shift, unit_noise,
};

use super::precision::{PrecisionPolicy, Rounding};
use crate::accuracy::{Claim, Tolerance, verify};
use crate::layout::Layout;
use crate::outputs::{Output, Outputs};
use crate::problem::{Problem, largest_n};
use crate::trial::Trial;

/// Step sizes vary by this much even where the preconditioner is good.
const USUAL_STEP_SPREAD: f64 = 4.0;

pub(super) struct Solver<'t> {
    pub trial: &'t Trial<'t>,
    /// The preconditioner's Cholesky factor.
    pub factor: Storage<f64>,
    pub rounding: Rounding,
    pub policy: PrecisionPolicy,
}

/// One right-hand side on the kernel of a problem.
#[derive(Clone, Copy)]
struct System<'a> {
    problem: &'a Problem,
    y: &'a [f64],
}

/// A system on which conjugate gradients converged, with a fresh product to judge it by.
struct Converged<'a> {
    system: System<'a>,
    iterate: &'a Iterate,
    response: Response,
    fitted: Vec<f64>,
    relative_residual: f64,
    /// The residual that stands for what the steps left undone.
    unsolved: Vec<f64>,
}

impl Solver<'_> {
    /// The problems worth trying and the rest, judged before any feature is computed.
    pub fn screen<'p>(&self, problems: &[&'p Problem]) -> (Vec<&'p Problem>, Vec<&'p Problem>) {
        let labels: Vec<&[f64]> = problems
            .iter()
            .map(|problem| self.trial.labels(problem))
            .collect();
        let limit_alphas = cholesky_solve(self.factor.view(), &labels);
        let noise = self.random_labels(largest_n(problems));
        let mut of_limit = BTreeMap::new();
        let (mut promising, mut doubtful) = (Vec::new(), Vec::new());
        for (c, &problem) in problems.iter().enumerate() {
            let of_limit = *of_limit.entry(problem.cell.n).or_insert_with(|| {
                let noise = &noise[..problem.cell.n];
                inverse_of_lambda_min(&cholesky_solve(self.factor.view(), &[noise])[0], noise)
            });
            let is_promising =
                self.rounding
                    .is_promising(&limit_alphas[c], labels[c], problem.k(), self.policy);
            match is_promising && self.is_likely_sound(problem, of_limit) {
                true => promising.push(problem),
                false => doubtful.push(problem),
            }
        }
        (promising, doubtful)
    }

    /// Answers what it can.
    pub fn answer<T: Float>(
        &self,
        hidden: &Hidden<T>,
        problems: &[&Problem],
        layout: Layout,
    ) -> Result<(), Error> {
        // For each n, random labels at its least width. They are fitted only if K is nonsingular,
        // and then it is so at every greater width too.
        let mut narrowest = problems.to_vec();
        narrowest.sort_by_key(|problem| (problem.cell.n, problem.k()));
        narrowest.dedup_by_key(|problem| problem.cell.n);
        let noise = self.random_labels(largest_n(problems));
        let probes = narrowest.iter().map(|&problem| System {
            problem,
            y: &noise[..problem.cell.n],
        });
        let labelled = problems.iter().map(|&problem| System {
            problem,
            y: self.trial.labels(problem),
        });
        let systems: Vec<System<'_>> = probes.chain(labelled).collect();
        let iterates = self.iterate(hidden, &systems)?;

        // For each n whose kernel is shown to be sound, how far it falls below the preconditioner.
        let mut step_sizes: Vec<Option<f64>> = vec![None; narrowest.len()];
        let place =
            |problem: &Problem| narrowest.partition_point(|one| one.cell.n < problem.cell.n);
        let converged: Vec<usize> = (0..systems.len())
            .filter(|&c| iterates[c].converged)
            .collect();
        let mut outputs = Outputs::default();
        for batch in converged.chunks(layout.fits) {
            let mut candidates = Vec::new();
            for (&c, one) in batch
                .iter()
                .zip(self.respond(hidden, batch, &systems, &iterates)?)
            {
                let Some(one) = one else { continue };
                let problem = one.system.problem;
                let k = problem.k() as f64;
                if c < narrowest.len() {
                    let step_size = one.iterate.largest_step_size * k / USUAL_STEP_SPREAD;
                    step_sizes[place(problem)] = self.shows_full_rank(&one).then_some(step_size);
                } else if let Some(step_size) = step_sizes[place(problem)]
                    && one.relative_residual <= self.policy.max_residual
                {
                    candidates.push((one.iterate.largest_step_size.max(step_size / k), one));
                }
            }
            self.verify_and_emit(hidden, candidates, &mut outputs)?;
        }
        Ok(())
    }

    fn iterate<T: Float>(
        &self,
        hidden: &Hidden<T>,
        systems: &[System<'_>],
    ) -> Result<Vec<Iterate>, Error> {
        let meter = self.trial.meter;
        let widths = |running: &[usize]| -> Vec<usize> {
            running.iter().map(|&c| systems[c].problem.k()).collect()
        };
        let shifted = |mut products: Vec<Vec<f64>>, vectors: &[&[f64]], running: &[usize]| {
            for ((product, vector), &c) in products.iter_mut().zip(vectors).zip(running) {
                add_scaled(product, systems[c].problem.shift(self.trial.d()), vector);
            }
            products
        };
        let times = |running: &[usize], vectors: &[&[f64]]| {
            Ok(shifted(
                hidden.gram_times(&widths(running), vectors, meter)?,
                vectors,
                running,
            ))
        };
        let precondition = |vectors: &[&[f64]]| cholesky_solve(self.factor.view(), vectors);
        let expected = systems
            .iter()
            .map(|system| self.policy.expected_steps(system.problem));
        let max_steps = 10 + 2 * expected.fold(0.0, f64::max) as usize;
        let tolerance = tolerance_with_shift(self.policy.tolerance, systems[0].problem.cell.ridge);
        let rhs: Vec<&[f64]> = systems.iter().map(|system| system.y).collect();
        let Some(copy) = self.policy.is_mixed().then(|| hidden.rounded()).flatten() else {
            return conjugate_gradients(&rhs, tolerance, max_steps, times, precondition);
        };
        let rounded = |running: &[usize], vectors: &[&[f64]]| {
            let widths = widths(running);
            let entries: usize = widths.iter().zip(vectors).map(|(k, v)| k * v.len()).sum();
            meter.spend(f32::COST * 4.0 * entries as f64)?;
            let mut products: Vec<Vec<f64>> = vectors.iter().map(|v| vec![0.0; v.len()]).collect();
            gram_times(copy.view(), &widths, vectors, &mut products);
            Ok(shifted(products, vectors, running))
        };
        refined_gradients(
            &rhs,
            tolerance,
            max_steps,
            Products {
                rounded: &rounded,
                exact: &times,
            },
            precondition,
        )
    }

    /// The systems of a batch, with none where the activation is unusable.
    fn respond<'a, T: Float>(
        &self,
        hidden: &Hidden<T>,
        batch: &[usize],
        systems: &[System<'a>],
        iterates: &'a [Iterate],
    ) -> Result<Vec<Option<Converged<'a>>>, Error> {
        let fit = |&c: &usize| Fit {
            k: systems[c].problem.k(),
            alpha: &iterates[c].x,
            entry_error: self.rounding.error,
        };
        let fits: Vec<Fit<'_>> = batch.iter().map(fit).collect();
        let responses = respond_rf::<T, T>(hidden, &fits, self.trial.test().z, self.trial.meter)?;
        let converged = |(&c, response): (&usize, Result<Response, Error>)| {
            let mut response = response.ok()?;
            let system = systems[c];
            let fitted = response.fitted.take()?;
            let mut residual = system.y.to_vec();
            add_scaled(&mut residual, -1.0, &fitted);
            add_scaled(
                &mut residual,
                -system.problem.shift(self.trial.d()),
                &iterates[c].x,
            );
            Some(Converged {
                system,
                iterate: &iterates[c],
                response,
                fitted,
                relative_residual: norm(&residual) / norm(system.y).max(f64::MIN_POSITIVE),
                // Steps on a rounded copy do not know their own residual.
                unsolved: match self.policy.is_mixed() {
                    true => residual,
                    false => iterates[c].residual.clone(),
                },
            })
        };
        Ok(batch.iter().zip(responses).map(converged).collect())
    }

    /// Whether the fit of random labels shows K to be nonsingular and to lose no digits.
    fn shows_full_rank(&self, probe: &Converged<'_>) -> bool {
        let problem = probe.system.problem;
        let trace = (problem.cell.n * problem.k()) as f64 * self.rounding.size.powi(2);
        let condition = trace * inverse_of_lambda_min(&probe.iterate.x, probe.system.y);
        probe.relative_residual < 20.0 * self.policy.max_residual && condition < DIGITS_LOST
    }

    /// Standard normal labels.
    fn random_labels(&self, n: usize) -> Vec<f64> {
        let mut labels = vec![0.0; n];
        fill_normal(self.trial.streams, Purpose::Probe, 0, &mut labels);
        labels
    }

    /// Whether the limit's kernel says that a problem's will lose no digits.
    fn is_likely_sound(&self, problem: &Problem, of_limit: f64) -> bool {
        let n = problem.cell.n as f64;
        let trace = n * self.rounding.size.powi(2);
        trace * of_limit / (1.0 - n / problem.k() as f64) < DIGITS_LOST
    }

    /// Each candidate comes with the factor that makes M⁻¹ at least about (K + shift·I)⁻¹.
    fn verify_and_emit<T: Float>(
        &self,
        hidden: &Hidden<T>,
        candidates: Vec<(f64, Converged<'_>)>,
        outputs: &mut Outputs,
    ) -> Result<(), Error> {
        let trial = self.trial;
        let perturbations: Vec<Vec<f64>> = candidates
            .iter()
            .map(|(_, one)| one.perturbation::<T>(trial.test()))
            .collect();
        let slices: Vec<&[f64]> = perturbations.iter().map(Vec::as_slice).collect();
        let mut errors = Vec::new();
        for (c, mut change) in cholesky_solve(self.factor.view(), &slices)
            .into_iter()
            .enumerate()
        {
            change
                .iter_mut()
                .for_each(|entry| *entry *= candidates[c].0);
            errors.push(ErrorEstimate::new(&perturbations[c], change));
        }
        let claims = candidates
            .iter()
            .zip(&errors)
            .map(|((_, one), error)| Claim {
                k: one.system.problem.k(),
                labels: one.system.y,
                error,
                response: &one.response,
                tolerance: Tolerance::of_shortcut(trial.job.settings.precision),
            });
        let evaluate = |fits: &[Fit<'_>], z: MatRef<'_, f64>| {
            evaluate_rf::<T, T>(hidden, fits, z, trial.meter)
        };
        let verdicts = verify(&claims.collect::<Vec<_>>(), trial.test(), &evaluate)?;

        for (((_, one), error), accurate) in candidates.into_iter().zip(errors).zip(verdicts) {
            if !accurate {
                continue;
            }
            let problem = one.system.problem;
            let solution = Solution {
                alpha: one.iterate.x.clone(),
                fitted: one.fitted,
                residual: one.relative_residual,
                error,
                rank: problem.cell.n,
                ill_conditioned: false,
                underflows: false,
                algorithm: self.policy.algorithm,
            };
            let output = Output {
                solution,
                evaluation: one.response.evaluation,
                findings: Findings::default(),
                dual: None,
            };
            outputs.push(trial, problem, output, &|_| Ok(None));
        }
        Ok(())
    }
}

/// About 1/λ_min, from the α of standard normal labels. ‖α‖ is that for one small eigenvalue, and
/// too much for many; the Rayleigh quotient of α is then within a small factor.
fn inverse_of_lambda_min(alpha: &[f64], labels: &[f64]) -> f64 {
    let length = norm(alpha);
    length.min(4.0 * length * length / dot(alpha, labels).abs())
}

impl Converged<'_> {
    /// The residual, plus the label noise that the rounding of H amounts to.
    fn perturbation<T: Float>(&self, test: TestSet<'_>) -> Vec<f64> {
        let theta_norm = dot(&self.iterate.x, &self.fitted).abs().sqrt();
        let of_entries = self.response.entry_error * theta_norm;
        // The rounding of X is the same for every neuron, so it adds up: it moves f by ∇f·δx.
        let sensitivity = root_mean_square(&sensitivities(&self.response.evaluation, test.lengths));
        let of_points = T::EPSILON / 2.0 * sensitivity / (test.z.nrows() as f64).sqrt();
        let noise = of_entries.hypot(of_points);
        let residual = self.unsolved.iter().enumerate();
        residual.map(|(i, r)| r + noise * unit_noise(i)).collect()
    }
}
