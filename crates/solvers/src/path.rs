//! Solves the kernels of one trial in order of width.
//!
//! Each new neuron adds a positive matrix to K. So a narrower kernel's smallest eigenvalue bounds
//! a wider one's from below, which settles its rank, and its factor is a close preconditioner. A
//! factor costs n³/3 and a step of conjugate gradients about 4n², so a factor is kept for as
//! long as that pays.

use sharplaw_linalg::{Storage, cholesky_in_place, cholesky_solve};

use crate::Error;
use crate::cg::tolerance_with_shift;
use crate::extremes::smallest_eigenvalue;
use crate::inverse::{Cholesky, Inverse};
use crate::refine::{Solved, in_double, in_single};
use crate::solution::{Algorithm, Conditioning, DIGITS_LOST, ROUNDING, Solution, System};

/// Below this order a factor costs less than the steps that would replace it.
const LEAST_ORDER: usize = 700;

/// A factor of order n takes about as long as n over this many steps.
const ORDER_PER_STEP: f64 = 70.0;

/// What a [`Path`] may do.
#[derive(Clone, Copy, Debug)]
pub struct PathOptions {
    /// Factor in f32 where the conditioning allows, and iterate to about 1e-6 instead of 1e-12.
    pub single: bool,
    /// Hold a factor from one width to the next.
    pub keep_factor: bool,
    /// The memory that a singular kernel may take.
    pub spare_bytes: f64,
}

enum Factor {
    Single(Storage<f32>),
    Double(Storage<f64>),
}

/// A kept factor, and what it has cost since it was made, in steps.
struct Anchor {
    factor: Factor,
    order: usize,
    cost: f64,
    widths: usize,
}

/// What is known of the smallest eigenvalue of every later kernel, up to some order.
#[derive(Clone, Copy)]
struct Floor {
    order: usize,
    smallest: f64,
    /// Its share of the largest diagonal entry, when it was estimated.
    share: f64,
}

/// A solver for kernels that only grow, with a shift that only grows.
pub struct Path {
    options: PathOptions,
    anchor: Option<Anchor>,
    floor: Option<Floor>,
    /// Widths to solve without an old factor, after one failed, and how many next time.
    pause: (usize, usize),
}

impl Path {
    /// A solver that has seen no kernel yet.
    pub fn new(options: PathOptions) -> Self {
        Self {
            options,
            anchor: None,
            floor: None,
            pause: (0, 1),
        }
    }

    /// Solves the leading blocks of the given sizes, which ascend.
    pub fn solve(&mut self, system: System<'_>, sizes: &[usize]) -> Vec<Result<Solution, Error>> {
        let Some(&n) = sizes.last() else {
            return Vec::new();
        };
        let system = system.leading(n);
        let iterated = self
            .with_old_factor(system, sizes)
            .or_else(|| self.with_single_factor(system, sizes));
        let solutions = match iterated {
            Some(solutions) => solutions.into_iter().map(Ok).collect(),
            None => self.directly(system, sizes),
        };
        if !self.options.keep_factor {
            self.anchor = None;
        }
        solutions
    }

    fn with_old_factor(&mut self, system: System<'_>, sizes: &[usize]) -> Option<Vec<Solution>> {
        let n = system.y.len();
        let mut anchor = self
            .anchor
            .take()
            .filter(|anchor| anchor.order >= n && n >= LEAST_ORDER)?;
        if self.pause.0 > 0 {
            self.pause.0 -= 1;
            return None;
        }
        let Some((solutions, steps)) = self.iterate(&anchor.factor, system, sizes) else {
            self.pause = (self.pause.1 - 1, 2 * self.pause.1);
            return None;
        };
        self.pause.1 = 1;
        (anchor.cost, anchor.widths) = (anchor.cost + steps, anchor.widths + 1);
        // Steps only rise as a factor ages, so it is spent once they pass its average cost.
        if steps < anchor.cost / anchor.widths as f64 {
            self.anchor = Some(anchor);
        }
        Some(solutions)
    }

    fn with_single_factor(&mut self, system: System<'_>, sizes: &[usize]) -> Option<Vec<Solution>> {
        let n = system.y.len();
        // Rounding in an f32 factor moves eigenvalues by about ε·√n of the diagonal.
        let least_share = 50.0 * f64::from(f32::EPSILON) * (n as f64).sqrt();
        let diagonal = system.diagonal().fold(0.0, f64::max);
        let hopeless = self.floor.is_some_and(|floor| floor.share < least_share);
        if !self.options.single || n < LEAST_ORDER || hopeless || !(1e-20..1e20).contains(&diagonal)
        {
            return None;
        }
        let mut l = Storage::<f32>::lower_of(system.kernel, system.shift);
        cholesky_in_place(l.view_mut()).ok()?;
        if !self
            .floor
            .is_some_and(|floor| floor.order >= n && floor.smallest > least_share * diagonal)
        {
            let smallest = smallest_eigenvalue(l.view());
            let share = smallest / diagonal;
            self.floor = Some((share > least_share).then_some(Floor {
                order: n,
                smallest,
                share,
            })?);
        }
        let factor = Factor::Single(l);
        let (solutions, steps) = self.iterate(&factor, system, sizes)?;
        self.anchor = Some(Anchor {
            factor,
            order: n,
            cost: n as f64 / ORDER_PER_STEP + steps,
            widths: 1,
        });
        Some(solutions)
    }

    /// Every size's checked solution and the steps taken, or nothing.
    fn iterate(
        &self,
        factor: &Factor,
        system: System<'_>,
        sizes: &[usize],
    ) -> Option<(Vec<Solution>, f64)> {
        let n = system.y.len();
        let condition = system.trace() / self.floor.filter(|floor| floor.order >= n)?.smallest;
        if condition > DIGITS_LOST {
            return None;
        }
        let max_steps = (n as f64 / ORDER_PER_STEP) as usize;
        // A kernel too ill conditioned for f32 carries more of θ's error into f, so it goes further.
        let (tolerance, algorithm) = match factor {
            Factor::Single(_) => (1e-6, Algorithm::PcgF32Factor),
            Factor::Double(_) => (
                if self.options.single { 1e-7 } else { 1e-12 },
                Algorithm::Pcg,
            ),
        };
        let aim = tolerance_with_shift(tolerance, system.shift);
        let Solved {
            alphas,
            fitted,
            steps,
        } = match factor {
            Factor::Single(l) => in_single(system, sizes, l.view(), aim, max_steps),
            Factor::Double(l) => in_double(system, sizes, l.view(), aim, max_steps),
        }?;
        let check = |(alpha, fitted): (Vec<f64>, Vec<f64>)| {
            let conditioning = Conditioning {
                rank: alpha.len(),
                condition,
            };
            Solution::check_fitted(
                system,
                alpha,
                fitted,
                conditioning,
                algorithm,
                10.0 * tolerance,
            )
            .ok()
        };
        Some((
            alphas
                .into_iter()
                .zip(fitted)
                .map(check)
                .collect::<Option<_>>()?,
            steps as f64,
        ))
    }

    fn directly(&mut self, system: System<'_>, sizes: &[usize]) -> Vec<Result<Solution, Error>> {
        let Some((&n, smaller)) = sizes.split_last() else {
            return Vec::new();
        };
        let system = system.leading(n);
        let Some(Cholesky {
            l,
            smallest,
            condition,
        }) = Cholesky::new(system.kernel, system.shift)
        else {
            let solution = Inverse::spectral(system.kernel, system.shift, self.options.spare_bytes)
                .and_then(|inverse| {
                    Solution::check(
                        system,
                        inverse.solve(system.y),
                        inverse.conditioning,
                        inverse.algorithm(),
                        ROUNDING,
                    )
                });
            let mut solutions = self.directly(system, smaller);
            solutions.push(solution);
            return solutions;
        };
        // A leading block is no worse conditioned, but may be spared a warning of its own.
        let (apart, together) = sizes.split_at(if condition > DIGITS_LOST {
            smaller.len()
        } else {
            0
        });
        let check = |alpha: Vec<f64>| {
            let conditioning = Conditioning {
                rank: alpha.len(),
                condition,
            };
            Solution::check(system, alpha, conditioning, Algorithm::Cholesky, ROUNDING)
        };
        let checked: Vec<_> = cholesky_solve(l.view(), &system.labels(together))
            .into_iter()
            .map(check)
            .collect();
        if apart.is_empty() {
            self.floor = Some(Floor {
                order: n,
                smallest,
                share: smallest / system.diagonal().fold(0.0, f64::max),
            });
            self.anchor = Some(Anchor {
                factor: Factor::Double(l),
                order: n,
                cost: n as f64 / ORDER_PER_STEP,
                widths: 1,
            });
            return checked;
        }
        drop(l);
        let mut solutions = self.directly(system, apart);
        solutions.extend(checked);
        solutions
    }
}
