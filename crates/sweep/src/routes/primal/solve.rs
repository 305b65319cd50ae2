//! Solves the normal equations of one width and one n.

use std::collections::VecDeque;

use sharplaw_core::Error;
use sharplaw_features::SampleFeatures;
use sharplaw_linalg::{gram_times, norm};
use sharplaw_metrics::root_mean_square;
use sharplaw_solvers::{
    Algorithm, Iteration, NestedSolver, Products, SampledGram, Shifts, Solution, SolverOptions,
    System,
};

use super::moments::Moments;
use crate::layout::Layout;
use crate::problem::{Problem, by_factor, ridges_alike};
use crate::trial::Trial;

/// No route comes after this one, so ridges that share a factor are solved to rounding.
const TOLERANCE: f64 = 1e-13;

/// A problem solved through HᵀH in place of K: its `solution.alpha` is θ, and `solution.fitted` HᵀHθ.
pub(super) struct Solved<'p> {
    pub problem: &'p Problem,
    pub solution: Solution,
    /// At least that of its HᵀH.
    pub trace: f64,
    /// (HᵀH)⁺θ, from which H makes α. It is empty with a ridge, and unless α is saved.
    pub preimage: Vec<f64>,
}

impl<'p> Solved<'p> {
    fn new(problem: &'p Problem, mut solution: Solution, trace: f64) -> Self {
        solution.error.theta = norm(&solution.error.alpha);
        Self {
            problem,
            solution,
            trace,
            preimage: Vec::new(),
        }
    }
}

/// From HᵀH over all the samples. Problems that fail are emitted.
pub(super) fn directly<'p>(
    trial: &Trial<'_>,
    moments: &Moments<'_>,
    problems: &[&'p Problem],
    layout: Layout,
) -> Result<Vec<Solved<'p>>, Error> {
    let (k, n) = (problems[0].k(), problems[0].cell.n);
    let system = |shift: f64| System {
        samples: Some(n),
        ..System::new(moments.gram(k), shift)
    };
    let alone = |shift: f64, rhs: &[&[f64]]| {
        let mut solver = NestedSolver::new(SolverOptions {
            iteration: Iteration::Never,
            cache_factor: false,
            spare_bytes: layout.spare_bytes,
        });
        solver.solve(system(shift), rhs)
    };
    let groups: Vec<&[&Problem]> = by_factor(problems).collect();
    let shifts: Vec<f64> = groups
        .iter()
        .map(|group| group[0].shift(trial.d()))
        .collect();
    let mut ahead = VecDeque::new();
    let mut solved = Vec::new();
    for (index, group) in groups.iter().enumerate() {
        let rhs: Vec<&[f64]> = group.iter().map(|problem| moments.rhs(problem)).collect();
        if ahead.is_empty() {
            let work = NestedSolver::cost(Iteration::Never, k as f64, rhs.len() as f64).work;
            trial.meter.spend(work)?;
            let ridges = ridges_alike(&groups[index..]);
            if Shifts::pays(k, ridges) {
                let together = Shifts {
                    system: system(0.0),
                    rhs: &rhs,
                    tolerance: TOLERANCE,
                };
                ahead = together
                    .solve_leading(&shifts[index..index + ridges])
                    .into();
            }
        }
        let solutions = match ahead.pop_front() {
            Some(solutions) => solutions.into_iter().map(Ok).collect(),
            None => alone(shifts[index], &rhs),
        };
        let first = solved.len();
        for (&problem, solution) in group.iter().zip(solutions) {
            match solution {
                Ok(solution) => solved.push(Solved::new(
                    problem,
                    named(solution, problem),
                    system(0.0).trace(),
                )),
                Err(error) => trial.emit(problem, Err(error.into())),
            }
        }
        if shifts[index] == 0.0 && trial.job.settings.save.wants("alpha") {
            let thetas: Vec<&[f64]> = solved[first..]
                .iter()
                .map(|one| &one.solution.alpha[..])
                .collect();
            let preimages = alone(0.0, &thetas);
            for (one, preimage) in solved[first..].iter_mut().zip(preimages) {
                match preimage {
                    Ok(preimage) => one.preimage = preimage.alpha,
                    Err(error) => trial.emit(one.problem, Err(error.into())),
                }
            }
        }
    }
    solved.retain(|one| !trial.is_answered(one.problem));
    Ok(solved)
}

/// Without a ridge K is singular, and this is its solution of least norm.
fn named(solution: Solution, problem: &Problem) -> Solution {
    let algorithm = match solution.algorithm {
        _ if problem.cell.ridge == 0.0 => Algorithm::MinNorm,
        Algorithm::Cholesky => Algorithm::NormalCholesky,
        other => other,
    };
    Solution {
        algorithm,
        ..solution
    }
}

/// From HᵀH over a part of the samples. Problems that this does not solve are left out.
pub(super) fn by_steps<'p>(
    trial: &Trial<'_>,
    features: &SampleFeatures,
    moments: &Moments<'_>,
    problems: &[&'p Problem],
) -> Result<Vec<Solved<'p>>, Error> {
    let (k, n) = (problems[0].k(), problems[0].cell.n);
    let times = |vectors: &[&[f64]]| {
        let mut sums = vec![vec![0.0; k]; vectors.len()];
        features.for_each_block(0..n, k, trial.meter, |_, block| {
            gram_times(
                block,
                &vec![block.ncols(); vectors.len()],
                vectors,
                &mut sums,
            );
            trial
                .meter
                .spend(super::cost::step_work(vectors.len() as f64) * (k * block.ncols()) as f64)
        })?;
        Ok::<_, Error>(sums)
    };
    let rounded = features
        .rounded()
        .expect("this route keeps them")
        .get(..k, ..n);
    let rounded_times = |vectors: &[&[f64]]| {
        let mut sums = vec![vec![0.0; k]; vectors.len()];
        gram_times(rounded, &vec![n; vectors.len()], vectors, &mut sums);
        let work = super::cost::step_work(vectors.len() as f64) / 2.0;
        trial.meter.spend(work * (k * n) as f64).map(|()| sums)
    };
    let (share, trace) = (moments.summed as f64 / n as f64, moments.trace);
    let steps = SampledGram::expected_steps(k as f64, moments.summed as f64, n as f64);
    let mut solved = Vec::new();
    for group in by_factor(problems) {
        let Some(sampled) =
            SampledGram::new(moments.gram(k), share, group[0].shift(trial.d()), trace)
        else {
            continue;
        };
        let rhs: Vec<&[f64]> = group.iter().map(|problem| moments.rhs(problem)).collect();
        // With errors δ in H, the equations change by δᵀ(y − Hθ) − Hᵀδθ.
        let of_rounding = |c: usize, theta: &[f64]| {
            let diagonal = trace / k as f64;
            let of_values = (diagonal / n as f64).sqrt() * norm(theta);
            f64::from(f32::EPSILON)
                * diagonal.sqrt()
                * (root_mean_square(trial.labels(group[c])) + of_values)
        };
        let solutions = sampled.solve(
            &rhs,
            10 + 2 * steps as usize,
            Products {
                rounded: &rounded_times,
                exact: &times,
            },
            of_rounding,
        )?;
        let found = group.iter().zip(solutions);
        solved.extend(
            found.filter_map(|(problem, solution)| Some(Solved::new(problem, solution?, trace))),
        );
    }
    Ok(solved)
}
