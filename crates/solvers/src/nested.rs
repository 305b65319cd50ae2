//! Solves the kernels of one trial in order of width.
//!
//! Each new neuron adds a positive matrix to K. So a narrower kernel's smallest eigenvalue bounds
//! a wider one's from below, which settles its rank, and its factor is a close preconditioner. A
//! factor costs n³/3 and a step of conjugate gradients about 4n², so a factor is kept for as
//! long as that pays.

use sharplaw_core::Cost;
use sharplaw_linalg::{Factor, Storage, cholesky_in_place, cholesky_solve};

use crate::cg::tolerance_with_shift;
use crate::error::Error;
use crate::inverse::{Cholesky, Inverse};
use crate::refine::{Refined, Refinement};
use crate::solution::{Algorithm, Conditioning, DIGITS_LOST, Solution, solve_directly};
use crate::spectrum::{least_single_share, smallest_eigenvalue};
use crate::system::System;

/// Below this order a factor costs less than the steps that would replace it.
const LEAST_ORDER: usize = 700;

/// A factor of order n takes about as long as n over this many steps.
const ORDER_PER_STEP: f64 = 70.0;

/// A step waits for memory, and so takes no longer, with up to this many right-hand sides.
const FREE_RHS: f64 = 2.0;

/// Whether, and how far, a solver may iterate in place of factoring.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Iteration {
    /// Every kernel is factored in f64.
    Never,
    /// In f64, to about 1e-12.
    Double,
    /// With an f32 factor where the conditioning allows, to about 1e-6.
    Single,
}

/// What a [`NestedSolver`] may do.
#[derive(Clone, Copy, Debug)]
pub struct SolverOptions {
    /// How it may iterate.
    pub iteration: Iteration,
    /// Hold a factor from one width to the next.
    pub cache_factor: bool,
    /// The memory that the eigenvectors of a singular kernel may take.
    pub spare_bytes: f64,
}

enum Preconditioner {
    Single(Factor<f32>),
    Double(Factor<f64>),
}

struct CachedFactor {
    factor: Preconditioner,
    order: usize,
    /// What it has cost since it was made, in steps, and the widths that it has served.
    cost: f64,
    widths: usize,
}

/// A lower bound on the smallest eigenvalue of every later kernel, up to some order.
#[derive(Clone, Copy)]
struct LambdaMinBound {
    order: usize,
    lambda_min: f64,
    /// Its share of the largest diagonal entry, when it was estimated.
    share: f64,
}

/// Spaces out the attempts with a cached factor after one has failed.
struct Backoff {
    /// Widths still to solve without trying.
    skip: usize,
    /// One more than the widths to skip after the next failure.
    next: usize,
}

/// A solver for kernels that only grow, with a shift that only grows.
pub struct NestedSolver {
    options: SolverOptions,
    cached: Option<CachedFactor>,
    bound: Option<LambdaMinBound>,
    backoff: Backoff,
}

impl NestedSolver {
    /// A solver that has seen no kernel yet.
    pub fn new(options: SolverOptions) -> Self {
        Self {
            options,
            cached: None,
            bound: None,
            backoff: Backoff { skip: 0, next: 1 },
        }
    }

    /// The cost of one width of order `n`, with `count` right-hand sides. The memory is that of a
    /// factor, which may be held afterwards.
    pub fn cost(iteration: Iteration, n: f64, count: f64) -> Cost {
        let substitutions = 40.0 * count * n * n;
        let factoring = n * n * (n / 3.0 + 100.0) + substitutions / 4.0;
        let iterating = n * n * (200.0 + n / 15.0) + substitutions;
        let work = match iteration {
            Iteration::Never => factoring,
            Iteration::Double => factoring.min(iterating),
            Iteration::Single => factoring.min(iterating / 2.0),
        };
        Cost::of_entries(n * n, work)
    }

    /// The memory that a factor of order `n` takes beyond its own, when it first serves another width.
    pub fn reuse_bytes(n: f64) -> f64 {
        Factor::<f64>::inverting_bytes(n as usize)
    }

    /// Solves for each right-hand side, in the leading block of its length. The lengths ascend.
    pub fn solve(&mut self, system: System<'_>, rhs: &[&[f64]]) -> Vec<Result<Solution, Error>> {
        let Some(longest) = rhs.last() else {
            return Vec::new();
        };
        let system = system.leading(longest.len());
        let iterated = self
            .with_cached_factor(system, rhs)
            .or_else(|| self.with_single_factor(system, rhs));
        let solutions = match iterated {
            Some(solutions) => solutions.into_iter().map(Ok).collect(),
            None => self.directly(system, rhs),
        };
        if !self.options.cache_factor || self.options.iteration == Iteration::Never {
            self.cached = None;
        }
        solutions
    }

    fn with_cached_factor(&mut self, system: System<'_>, rhs: &[&[f64]]) -> Option<Vec<Solution>> {
        let n = system.order();
        let mut cached = self.cached.take()?;
        if cached.order < n || n < LEAST_ORDER {
            return None;
        }
        if self.backoff.skip > 0 {
            self.backoff.skip -= 1;
            return None;
        }
        match &mut cached.factor {
            Preconditioner::Single(l) => l.invert_blocks(),
            Preconditioner::Double(l) => l.invert_blocks(),
        }
        let max_steps = factor_cost(n, rhs) as usize;
        let Some((solutions, steps)) = self.iterate(&cached.factor, system, rhs, max_steps) else {
            self.backoff.skip = self.backoff.next - 1;
            self.backoff.next *= 2;
            return None;
        };
        self.backoff.next = 1;
        cached.cost += steps;
        cached.widths += 1;
        // Steps only rise as a factor ages, so it is spent once they pass its average cost.
        if steps < cached.cost / cached.widths as f64 {
            self.cached = Some(cached);
        }
        Some(solutions)
    }

    fn with_single_factor(&mut self, system: System<'_>, rhs: &[&[f64]]) -> Option<Vec<Solution>> {
        let n = system.order();
        let least_share = least_single_share(n);
        let diagonal = system.largest_diagonal();
        let allowed = self.options.iteration == Iteration::Single && n >= LEAST_ORDER;
        let hopeless = self.bound.is_some_and(|bound| bound.share < least_share);
        if !allowed || hopeless || !(1e-20..1e20).contains(&diagonal) {
            return None;
        }
        let mut l = Storage::<f32>::lower_of(system.kernel, system.shift);
        cholesky_in_place(l.view_mut()).ok()?;
        let settles =
            |bound: LambdaMinBound| bound.order >= n && bound.lambda_min > least_share * diagonal;
        if !self.bound.is_some_and(settles) {
            let lambda_min = smallest_eigenvalue(l.view());
            let share = lambda_min / diagonal;
            if share.is_nan() || share <= least_share {
                return None;
            }
            self.bound = Some(LambdaMinBound {
                order: n,
                lambda_min,
                share,
            });
        }
        let factor = Preconditioner::Single(Factor::new(l));
        let max_steps = (n as f64 / ORDER_PER_STEP) as usize;
        let (solutions, steps) = self.iterate(&factor, system, rhs, max_steps)?;
        self.cached = Some(CachedFactor {
            factor,
            order: n,
            cost: factor_cost(n, rhs) + steps,
            widths: 1,
        });
        Some(solutions)
    }

    /// Every checked solution and the steps taken, or nothing.
    fn iterate(
        &self,
        factor: &Preconditioner,
        system: System<'_>,
        rhs: &[&[f64]],
        max_steps: usize,
    ) -> Option<(Vec<Solution>, f64)> {
        let n = system.order();
        let lambda_min = self.bound.filter(|bound| bound.order >= n)?.lambda_min;
        let conditioning = Conditioning {
            rank: n,
            condition: system.trace() / lambda_min,
            lambda_min,
        };
        if conditioning.condition > DIGITS_LOST {
            return None;
        }
        // A kernel too ill conditioned for f32 carries more of θ's error into f, so it goes further.
        let (tolerance, algorithm) = match (factor, self.options.iteration) {
            (Preconditioner::Single(_), _) => (1e-6, Algorithm::PcgF32Factor),
            (Preconditioner::Double(_), Iteration::Single) => (1e-7, Algorithm::Pcg),
            (Preconditioner::Double(_), Iteration::Double | Iteration::Never) => {
                (1e-12, Algorithm::Pcg)
            }
        };
        let refinement = Refinement {
            system,
            rhs,
            conditioning,
            tolerance: tolerance_with_shift(tolerance, system.shift),
            max_steps,
        };
        let Refined { candidates, steps } = match factor {
            Preconditioner::Single(l) => refinement.in_single(l),
            Preconditioner::Double(l) => refinement.in_double(l),
        }?;
        let mut solutions = Vec::new();
        for (candidate, y) in candidates.into_iter().zip(rhs) {
            let accepted = candidate.accept(system, y, conditioning, algorithm, 10.0 * tolerance);
            solutions.push(accepted.ok()?);
        }
        Some((solutions, steps as f64))
    }

    fn directly(&mut self, system: System<'_>, rhs: &[&[f64]]) -> Vec<Result<Solution, Error>> {
        let Some(n) = rhs.last().map(|y| y.len()) else {
            return Vec::new();
        };
        let system = system.leading(n);
        let (shorter, longest) = rhs.split_at(rhs.partition_point(|y| y.len() < n));
        let with_factor = |factor: &Cholesky, rhs: &[&[f64]]| {
            let inverse = |vectors: &[&[f64]]| cholesky_solve(factor.l.view(), vectors);
            solve_directly(
                system,
                rhs,
                factor.conditioning,
                Algorithm::Cholesky,
                &inverse,
            )
        };
        let last = match Cholesky::new(system) {
            Some(factor) if factor.conditioning.condition <= DIGITS_LOST => {
                let solutions = with_factor(&factor, rhs);
                self.cache(factor, system, rhs);
                return solutions;
            }
            Some(factor) => with_factor(&factor, longest),
            None => match Inverse::singular(system, self.options.spare_bytes) {
                Ok(inverse) => inverse.solve(system, longest),
                Err(error) => vec![Err(error); longest.len()],
            },
        };
        // A leading block is no worse conditioned, but may be spared a warning of its own.
        let mut solutions = self.directly(system, shorter);
        solutions.extend(last);
        solutions
    }

    fn cache(&mut self, factor: Cholesky, system: System<'_>, rhs: &[&[f64]]) {
        let order = system.order();
        let lambda_min = factor.conditioning.lambda_min;
        self.bound = Some(LambdaMinBound {
            order,
            lambda_min,
            share: lambda_min / system.largest_diagonal(),
        });
        self.cached = Some(CachedFactor {
            factor: Preconditioner::Double(Factor::new(factor.l)),
            order,
            cost: factor_cost(order, rhs),
            widths: 1,
        });
    }
}

/// The time of a factor of order `n`, in steps on these right-hand sides.
pub(crate) fn factor_cost(n: usize, rhs: &[&[f64]]) -> f64 {
    let entries: usize = rhs.iter().map(|y| y.len().pow(2)).sum();
    let full_rhs = entries as f64 / n.pow(2) as f64;
    n as f64 / ORDER_PER_STEP / (full_rhs / FREE_RHS).max(1.0)
}
