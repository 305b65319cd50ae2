//! Solves the problems of one width, from its kernel.

use faer::MatRef;
use sharplaw_solvers::{Path, PathOptions, Solution, System, descend, solve_tall};

use crate::cost::Layout;
use crate::measure::{Extras, Solved};
use crate::operators::Operators;
use crate::problem::{Problem, ridges};
use crate::trial::Trial;
use crate::{Error, Method, Precision};

/// The solvers of one activation: a path through the widths for each ridge.
pub(crate) struct Solver<'t> {
    trial: &'t Trial<'t>,
    paths: Vec<(f64, Path)>,
    spare_bytes: f64,
}

impl<'t> Solver<'t> {
    pub fn new(trial: &'t Trial<'t>, problems: &[&Problem], layout: Layout) -> Self {
        let settings = trial.job.settings;
        let options = PathOptions {
            // An attack's path can turn on the last digits of α, and saved arrays should have them all.
            single: settings.precision == Precision::Auto && !settings.attack && !settings.save,
            keep_factor: layout.keep_factors,
            spare_bytes: layout.spare_bytes,
        };
        let paths = ridges(problems)
            .into_iter()
            .map(|ridge| (ridge, Path::new(options)))
            .collect();
        Self {
            trial,
            paths,
            spare_bytes: layout.spare_bytes,
        }
    }

    /// Solves and measures problems of one width, ordered by ridge and n. `features` is H, if
    /// K = HHᵀ and some n is above the width.
    pub fn solve<'p>(
        &mut self,
        problems: &[&'p Problem],
        operators: &Operators<'_>,
        features: Option<MatRef<'_, f64>>,
    ) -> Vec<Result<Solved<'p>, Error>> {
        let trial = self.trial;
        let mut by_n: Vec<(usize, Result<Extras, Error>)> = Vec::new();
        let mut results = Vec::new();
        for group in problems.chunk_by(|a, b| a.cell.ridge == b.cell.ridge) {
            let shift = group[0].shift(trial.d());
            let system = System {
                kernel: operators.kernel,
                shift,
                y: &trial.sample.y,
            };
            for (&problem, solution) in group.iter().zip(self.solutions(group, system, features)) {
                let n = problem.cell.n;
                results.push(solution.and_then(|solution| {
                    let place = by_n
                        .iter()
                        .position(|known| known.0 == n)
                        .unwrap_or_else(|| {
                            by_n.push((n, operators.measure(trial, n)));
                            by_n.len() - 1
                        });
                    let mut extras = by_n[place].1.clone()?;
                    operators.add_inverse_norms(trial, n, shift, &mut extras)?;
                    Ok(Solved {
                        problem,
                        solution,
                        extras,
                    })
                }));
            }
        }
        results
    }

    fn solutions(
        &mut self,
        group: &[&Problem],
        system: System<'_>,
        features: Option<MatRef<'_, f64>>,
    ) -> Vec<Result<Solution, Error>> {
        let (trial, settings) = (self.trial, self.trial.job.settings);
        let mut sizes: Vec<usize> = group.iter().map(|problem| problem.cell.n).collect();
        if settings.method == Method::Gd {
            let (max_steps, tolerance) = (settings.descent.max_steps, settings.descent.tolerance);
            let one = |n: usize| {
                let go_on = || (trial.meter)(crate::cost::step_work(n as f64));
                Ok(descend(
                    system.leading(n),
                    max_steps,
                    tolerance,
                    self.spare_bytes,
                    go_on,
                )?)
            };
            return sizes.into_iter().map(one).collect();
        }
        let work = crate::cost::solve_work(
            sizes[sizes.len() - 1] as f64,
            crate::cost::likely_grade(&trial.job),
        );
        if let Err(stopped) = trial.spend(work) {
            return vec![Err(stopped); sizes.len()];
        }
        let mut tall = Vec::new();
        while let Some((&n, h)) = sizes
            .last()
            .zip(features)
            .filter(|(n, h)| **n > h.ncols() && system.shift == 0.0)
        {
            let Some(solution) = solve_tall(system.leading(n), h.subrows(0, n)) else {
                break;
            };
            tall.push(Ok(solution));
            sizes.pop();
        }
        let path = self
            .paths
            .iter_mut()
            .find(|path| path.0 == group[0].cell.ridge)
            .expect("a path for each ridge");
        path.1
            .solve(system, &sizes)
            .into_iter()
            .map(|solution| Ok(solution?))
            .chain(tall.into_iter().rev())
            .collect()
    }
}
