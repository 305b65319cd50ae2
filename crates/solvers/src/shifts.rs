//! Solves one kernel at many shifts, from the factors of a few.
//!
//! With M = (K + s·I)⁻¹, the solution at s + δ is Mu, where (I + δM)u = y. These matrices share one
//! Krylov space, so conjugate gradients on the largest δ give all the others for a few vector
//! updates. The residual of u is that of the system itself.

use sharplaw_core::Cost;
use sharplaw_linalg::{add_scaled, cholesky_solve, dot, norm};

use crate::inverse::Cholesky;
use crate::nested::{Iteration, NestedSolver, factor_cost};
use crate::solution::{Algorithm, Candidate, Conditioning, ROUNDING, Solution, solve_directly};
use crate::system::{System, slices};

/// With fewer shifts, or a smaller matrix, a factor for each is as quick.
const LEAST_SHIFTS: usize = 4;
const LEAST_ORDER: usize = 400;

/// The factor overstates the errors at larger shifts, so it needs digits to spare.
const MAX_CONDITION: f64 = 1e8;

/// What a direct solve costs besides its factor, in steps.
const STEPS_TO_CHECK: f64 = 6.0;

/// The factors that a long run of shifts takes, with the steps between them counted as factors.
const USUAL_FACTORS: f64 = 3.0;

/// One matrix and its right-hand sides, to be solved at many shifts.
#[derive(Clone, Copy)]
pub struct Shifts<'a> {
    /// Its own shift is not read.
    pub system: System<'a>,
    /// Each belongs to the leading block of its length. The lengths ascend.
    pub rhs: &'a [&'a [f64]],
    /// The relative residual to reach.
    pub tolerance: f64,
}

impl Shifts<'_> {
    /// Whether so many shifts of a matrix of order `n` gain by being solved together.
    pub fn pays(n: usize, shifts: usize) -> bool {
        n >= LEAST_ORDER && shifts >= LEAST_SHIFTS
    }

    /// The cost of so many shifts, each with `count` right-hand sides.
    pub fn cost(n: f64, shifts: f64, count: f64) -> Cost {
        let one = NestedSolver::cost(Iteration::Never, n, count);
        let checks = 10.0 * shifts * count * n * n;
        let shared = USUAL_FACTORS * one.work * (count / 2.0).max(1.0) + checks;
        Cost {
            bytes: one.bytes + 8.0 * 8.0 * n * shifts * count,
            work: shared.min(shifts * one.work),
        }
    }

    /// The solutions at the first of these ascending shifts, and at as many of the next as its factor
    /// serves. There are none if that factor is ill conditioned.
    pub fn solve_leading(self, shifts: &[f64]) -> Vec<Vec<Solution>> {
        let n = self.rhs.last().map_or(0, |y| y.len());
        let at = |shift: f64| System {
            shift,
            ..self.system.leading(n)
        };
        let factor = Cholesky::new(at(shifts[0]));
        let Some(factor) = factor.filter(|own| own.conditioning.condition <= MAX_CONDITION) else {
            return Vec::new();
        };
        let inverse = |vectors: &[&[f64]]| cholesky_solve(factor.l.view(), vectors);
        let conditioning = factor.conditioning;
        let direct = solve_directly(
            at(shifts[0]),
            self.rhs,
            conditioning,
            Algorithm::Cholesky,
            &inverse,
        );
        let Ok(direct) = direct.into_iter().collect() else {
            return Vec::new();
        };

        let gaps = shifts[1..].iter().map(|shift| shift - shifts[0]);
        let mut gaps: Vec<f64> = gaps.map(|gap| gap / conditioning.lambda_min).collect();
        gaps.truncate(self.reach(n, &gaps));
        let us = self.iterate(&factor, &gaps);
        let mut alphas = inverse(&slices(&us)).into_iter();
        let further = shifts[1..=gaps.len()].iter().map_while(|&shift| {
            let own = alphas.by_ref().take(self.rhs.len()).collect();
            let candidates = Candidate::measure(at(shift), self.rhs, own, conditioning, &inverse);
            self.accept(at(shift), candidates, conditioning)
        });
        std::iter::once(direct).chain(further).collect()
    }

    /// The steps that reach the tolerance at a gap of so many λ_min.
    fn steps(self, gap: f64) -> f64 {
        let root = (1.0 + gap).sqrt();
        (self.tolerance / 2.0).ln() / ((root - 1.0) / (root + 1.0)).ln()
    }

    /// How many of the gaps to serve: each saves a factor, and the last decides the steps.
    fn reach(self, n: usize, gaps: &[f64]) -> usize {
        // A new factor would serve the shifts after its own too, so half of it is what one saves.
        let saved = (factor_cost(n, self.rhs) + STEPS_TO_CHECK) / 2.0;
        let gain = |count: usize| match count {
            0 => 0.0,
            _ => count as f64 * saved - self.steps(gaps[count - 1]),
        };
        let counts = (0..=gaps.len()).filter(|&count| gain(count).is_finite());
        counts
            .max_by(|&a, &b| gain(a).total_cmp(&gain(b)))
            .unwrap_or(0)
    }

    /// u for each gap, and within a gap for each right-hand side.
    fn iterate(self, factor: &Cholesky, gaps: &[f64]) -> Vec<Vec<f64>> {
        let Some(&widest) = gaps.last() else {
            return Vec::new();
        };
        let mut spaces: Vec<KrylovSpace> =
            self.rhs.iter().map(|y| KrylovSpace::new(y, gaps)).collect();
        // λ_min is estimated from above, so the steps may be more than it says.
        for _ in 0..10 + 2 * self.steps(widest) as usize {
            let open = spaces
                .iter_mut()
                .filter(|space| space.is_open(self.tolerance));
            let open: Vec<&mut KrylovSpace> = open.collect();
            if open.is_empty() {
                break;
            }
            let directions: Vec<&[f64]> = open.iter().map(|space| &space.direction[..]).collect();
            let solved = cholesky_solve(factor.l.view(), &directions);
            for (space, mut product) in open.into_iter().zip(solved) {
                let scale = factor.conditioning.lambda_min;
                product.iter_mut().for_each(|entry| *entry *= scale);
                add_scaled(&mut product, widest.recip(), &space.direction);
                space.step(&product, self.tolerance);
            }
        }
        let of_gap = |(j, gap): (usize, &f64)| {
            let u = move |space: &KrylovSpace| space.solution(j, space.size / *gap);
            spaces.iter().map(u).collect::<Vec<_>>()
        };
        gaps.iter().enumerate().flat_map(of_gap).collect()
    }

    fn accept(
        self,
        system: System<'_>,
        candidates: Vec<Candidate>,
        conditioning: Conditioning,
    ) -> Option<Vec<Solution>> {
        let allowed = (10.0 * self.tolerance).max(ROUNDING);
        let floor = 100.0 * f64::EPSILON * conditioning.condition;
        let accept = |(candidate, y): (Candidate, &&[f64])| {
            let found = candidate.accept(system, y, conditioning, Algorithm::CgShifts, allowed);
            found
                .ok()
                .filter(|found| found.residual <= 10.0 * self.tolerance + floor)
        };
        candidates.into_iter().zip(self.rhs).map(accept).collect()
    }
}

/// Conjugate gradients on A = λ_min·M + I/gap for the widest gap, with one right-hand side.
struct KrylovSpace {
    /// ‖y‖. The vectors here belong to y/‖y‖.
    size: f64,
    residual: Vec<f64>,
    direction: Vec<f64>,
    residual_square: f64,
    /// The last step's length, and the share of its direction that the next keeps.
    step_size: f64,
    momentum: f64,
    shifted: Vec<Shifted>,
}

/// The iterate of A + σI. Its residual is a multiple of A's.
struct Shifted {
    sigma: f64,
    x: Vec<f64>,
    direction: Vec<f64>,
    /// That multiple, now and a step earlier.
    ratio: f64,
    last_ratio: f64,
}

impl KrylovSpace {
    fn new(y: &[f64], gaps: &[f64]) -> Self {
        let size = norm(y);
        let unit: Vec<f64> = y.iter().map(|y| y / size.max(f64::MIN_POSITIVE)).collect();
        let shifted = gaps.iter().map(|gap| Shifted {
            sigma: gap.recip() - gaps[gaps.len() - 1].recip(),
            x: vec![0.0; y.len()],
            direction: unit.clone(),
            ratio: 1.0,
            last_ratio: 1.0,
        });
        Self {
            size,
            shifted: shifted.collect(),
            residual_square: dot(&unit, &unit),
            residual: unit.clone(),
            direction: unit,
            step_size: 1.0,
            momentum: 0.0,
        }
    }

    fn is_open(&self, tolerance: f64) -> bool {
        self.residual_square.sqrt() > tolerance
    }

    /// Takes a step, given A times the direction.
    fn step(&mut self, product: &[f64], tolerance: f64) {
        let residual_norm = self.residual_square.sqrt();
        let step_size = self.residual_square / dot(&self.direction, product);
        add_scaled(&mut self.residual, -step_size, product);
        let residual_square = dot(&self.residual, &self.residual);
        let momentum = residual_square / self.residual_square;

        let is_open = |own: &&mut Shifted| own.ratio.abs() * residual_norm > tolerance;
        for own in self.shifted.iter_mut().filter(is_open) {
            let carried =
                step_size * self.momentum / self.step_size * (1.0 - own.ratio / own.last_ratio);
            let shrink = (1.0 + own.sigma * step_size + carried).recip();
            add_scaled(&mut own.x, step_size * shrink, &own.direction);
            (own.last_ratio, own.ratio) = (own.ratio, own.ratio * shrink);
            let kept = momentum * shrink * shrink;
            for (entry, residual) in own.direction.iter_mut().zip(&self.residual) {
                *entry = own.ratio * residual + kept * *entry;
            }
        }
        for (entry, residual) in self.direction.iter_mut().zip(&self.residual) {
            *entry = residual + momentum * *entry;
        }
        (self.residual_square, self.step_size, self.momentum) =
            (residual_square, step_size, momentum);
    }

    fn solution(&self, gap: usize, scale: f64) -> Vec<f64> {
        self.shifted[gap].x.iter().map(|x| scale * x).collect()
    }
}
