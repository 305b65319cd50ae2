//! Proposes points: a first survey, then Nelder–Mead, started again until the budget is spent.
//!
//! Nelder–Mead only compares costs, so neither a failed candidate nor the step between the feasible
//! and the infeasible misleads it. The path does not depend on the budget, so a larger one extends it.

use std::cell::RefCell;
use std::ops::ControlFlow::{self, Break, Continue};

use argmin::core::{CostFunction, Executor};
use argmin::solver::neldermead::NelderMead;
use argmin_math::{ArgminAdd, ArgminMul, ArgminSub};
use rand::RngExt;
use rand_chacha::ChaCha8Rng;

use crate::space::Space;

/// Random points in a survey, for each degree of freedom.
const SURVEY: usize = 8;

/// The most steps of one descent, for each degree of freedom.
const STEPS: usize = 20;

/// A descent ends when the costs on its simplex, which are logarithms, differ by this much.
const TOLERANCE: f64 = 1e-4;

/// The edges of a first simplex: around a surveyed point, and around the best point so far.
const WIDE: f64 = 0.25;
const NARROW: f64 = 0.05;

/// Asks for the cost of point after point, until `cost` breaks off.
pub(crate) fn minimise<B>(
    space: &Space,
    landmarks: Vec<Vec<f64>>,
    mut stream: ChaCha8Rng,
    cost: impl FnMut(&[f64]) -> ControlFlow<B, f64>,
) -> B {
    let tracker = RefCell::new(Tracker {
        cost,
        best: None,
        end: None,
    });
    let mut points = landmarks;
    loop {
        points.extend((0..SURVEY * space.dimension()).map(|_| space.random_point(&mut stream)));
        let surveyed = points
            .drain(..)
            .map(|point| (tracker.borrow_mut().ask(&point), point));
        let (_, start) = surveyed
            .min_by(|a, b| a.0.total_cmp(&b.0))
            .expect("a space has a degree of freedom");
        let mut descend_from = |start: &[f64], edge: f64| {
            let simplex = space.simplex(start, || if stream.random() { edge } else { -edge });
            descend(&tracker, simplex);
        };
        descend_from(&start, WIDE);
        // A simplex can collapse short of the minimum, above all against a constraint.
        let best = tracker.borrow().best.clone();
        best.inspect(|(_, point)| descend_from(point, NARROW));
        if let Some(end) = tracker.borrow_mut().end.take() {
            return end;
        }
    }
}

struct Tracker<B, F> {
    cost: F,
    best: Option<(f64, Vec<f64>)>,
    end: Option<B>,
}

impl<B, F: FnMut(&[f64]) -> ControlFlow<B, f64>> Tracker<B, F> {
    /// After the end every point costs the same, on which a descent stops. argmin would panic at
    /// an error in its first simplex.
    fn ask(&mut self, point: &[f64]) -> f64 {
        if self.end.is_some() {
            return 0.0;
        }
        match (self.cost)(point) {
            Continue(cost) => {
                if self.best.as_ref().is_none_or(|(best, _)| cost < *best) {
                    self.best = Some((cost, point.to_vec()));
                }
                cost
            }
            Break(end) => {
                self.end = Some(end);
                0.0
            }
        }
    }
}

fn descend<B>(
    tracker: &RefCell<Tracker<B, impl FnMut(&[f64]) -> ControlFlow<B, f64>>>,
    simplex: Vec<Vec<f64>>,
) {
    let steps = STEPS * (simplex.len() - 1);
    let solver = NelderMead::new(simplex.into_iter().map(Point).collect());
    let solver = solver.with_sd_tolerance(TOLERANCE);
    let problem = Problem(|point: &[f64]| tracker.borrow_mut().ask(point));
    let executor = Executor::new(problem, solver.expect("the tolerance is positive"));
    let ended = executor
        .configure(|state| state.max_iters(steps as u64))
        .run();
    ended.expect("every cost is a finite number");
}

struct Problem<F>(F);

impl<F: Fn(&[f64]) -> f64> CostFunction for Problem<F> {
    type Param = Point;
    type Output = f64;

    fn cost(&self, point: &Point) -> Result<f64, argmin::core::Error> {
        Ok(self.0(&point.0))
    }
}

/// argmin's own arithmetic on vectors would bring in a second version of `rand`.
#[derive(Clone)]
struct Point(Vec<f64>);

impl ArgminAdd<Self, Self> for Point {
    fn add(&self, other: &Self) -> Self {
        Self(self.0.iter().zip(&other.0).map(|(a, b)| a + b).collect())
    }
}

impl ArgminSub<Self, Self> for Point {
    fn sub(&self, other: &Self) -> Self {
        Self(self.0.iter().zip(&other.0).map(|(a, b)| a - b).collect())
    }
}

impl ArgminMul<f64, Self> for Point {
    fn mul(&self, factor: &f64) -> Self {
        Self(self.0.iter().map(|entry| entry * factor).collect())
    }
}

#[cfg(test)]
mod tests {
    use rand::SeedableRng;

    use super::*;

    #[test]
    fn it_finds_a_direction_and_a_larger_budget_extends_its_path() {
        let space = Space::hermite(4);
        let target = space.params(&[0.2, 0.7, -0.5, 0.1, 0.4]);
        let distances = |budget: usize| {
            let mut distances = Vec::new();
            minimise(&space, Vec::new(), ChaCha8Rng::seed_from_u64(1), |point| {
                if distances.len() == budget {
                    return Break(());
                }
                let params = space.params(point);
                let squares = params.iter().map(|(name, c)| (c - target[name]).powi(2));
                let distance = squares.sum::<f64>().sqrt();
                distances.push(distance);
                Continue((distance + 1e-9).ln())
            });
            distances
        };
        let path = distances(300);
        assert!(path.iter().any(|&distance| distance < 1e-3));
        for budget in [1, 33, 35, 100] {
            assert_eq!(distances(budget), path[..budget]);
        }
    }
}
