//! Solves the problems of one activation and ridge together.

use faer::MatRef;
use sharplaw_data::{Purpose, fill_normal};
use sharplaw_features::{Fit, Float, Hidden, respond_rf};
use sharplaw_linalg::{Storage, add_scaled, cholesky_solve};
use sharplaw_solvers::{Iterate, conjugate_gradients, tolerance_with_shift};

use super::accuracy::{Check, Grade, Rounding};
use crate::Error;
use crate::cost::{self, Layout};
use crate::measure::{self, Extras, Solved};
use crate::problem::{Problem, extent};
use crate::trial::Trial;

pub(super) struct Solver<'t> {
    pub trial: &'t Trial<'t>,
    /// The preconditioner's Cholesky factor.
    pub factor: Storage<f64>,
    pub rounding: Rounding,
    pub grade: Grade,
}

impl Solver<'_> {
    /// The problems worth trying and the rest, judged before any feature is computed.
    pub fn screen<'p>(&self, problems: &[&'p Problem]) -> (Vec<&'p Problem>, Vec<&'p Problem>) {
        let labels: Vec<&[f64]> = problems
            .iter()
            .map(|problem| &self.trial.sample.y[..problem.cell.n])
            .collect();
        let mut alphas = cholesky_solve(self.factor.view(), &labels)
            .into_iter()
            .zip(labels);
        problems.iter().partition(|problem| {
            alphas.next().is_some_and(|(alpha, y)| {
                self.rounding
                    .is_promising(&alpha, y, problem.k(), self.grade)
            })
        })
    }

    /// Answers what it can, and returns the first cell of each problem that it answered.
    pub fn answer<T: Float>(
        &self,
        hidden: &Hidden<'_, T>,
        problems: &[&Problem],
        layout: Layout,
    ) -> Result<Vec<usize>, Error> {
        let Self {
            trial,
            rounding,
            grade,
            ..
        } = *self;
        // For each n, random labels at its least width. They are fitted only if K is nonsingular,
        // at every greater width too, and their gradient shows what noise in the labels does.
        let mut probes: Vec<&Problem> = problems.to_vec();
        probes.sort_by_key(|problem| (problem.cell.n, problem.k()));
        probes.dedup_by_key(|problem| problem.cell.n);
        let mut noise = vec![0.0; extent(problems).0];
        fill_normal(trial.key, Purpose::Probe, 0, &mut noise);
        let systems: Vec<&Problem> = [&probes, problems].concat();
        let probe_labels = probes.iter().map(|probe| &noise[..probe.cell.n]);
        let rights: Vec<&[f64]> = probe_labels
            .chain(
                problems
                    .iter()
                    .map(|problem| &trial.sample.y[..problem.cell.n]),
            )
            .collect();
        let iterates = self.iterate(hidden, &systems, &rights)?;

        let (mut answered, mut noise_gains) = (Vec::new(), vec![None; probes.len()]);
        let converged: Vec<usize> = (0..systems.len())
            .filter(|&c| iterates[c].converged)
            .collect();
        for batch in converged.chunks(layout.fits) {
            let fits: Vec<Fit<'_>> = batch
                .iter()
                .map(|&c| Fit {
                    k: systems[c].k(),
                    alpha: &iterates[c].x,
                })
                .collect();
            let mut results = Vec::new();
            for (&c, response) in batch.iter().zip(respond_rf(hidden, &fits, trial.z())?) {
                let (problem, Ok(response)) = (systems[c], &response) else {
                    continue;
                };
                let check = Check {
                    alpha: &iterates[c].x,
                    y: rights[c],
                    shift: problem.shift(trial.d()),
                    response,
                    rounding,
                    grade,
                };
                let gains =
                    &mut noise_gains[probes.partition_point(|probe| probe.cell.n < problem.cell.n)];
                if c < probes.len() {
                    *gains = check.noise_gains(problem.k());
                } else if let Some(solution) =
                    gains.as_ref().and_then(|gains| check.solution(gains))
                {
                    let solved = Solved {
                        problem,
                        solution,
                        extras: Extras::default(),
                    };
                    let no_attacks =
                        |_: MatRef<'_, f64>| unreachable!("attacks take the formed route");
                    results.push((
                        problem,
                        measure::outcomes(trial, &solved, response, &no_attacks),
                    ));
                    answered.push(problem.members[0]);
                }
            }
            trial.emit(results);
        }
        Ok(answered)
    }

    fn iterate<T: Float>(
        &self,
        hidden: &Hidden<'_, T>,
        systems: &[&Problem],
        rights: &[&[f64]],
    ) -> Result<Vec<Iterate>, Error> {
        let times = |running: &[usize], vectors: &[&[f64]]| {
            let widths: Vec<usize> = running.iter().map(|&c| systems[c].k()).collect();
            let mut images = hidden.kernel_times(&widths, vectors)?;
            for ((image, vector), &c) in images.iter_mut().zip(vectors).zip(running) {
                add_scaled(image, systems[c].shift(self.trial.d()), vector);
            }
            Ok(images)
        };
        let expected = systems
            .iter()
            .map(|system| cost::steps(system, self.grade))
            .fold(0.0, f64::max);
        let precondition = |vectors: &[&[f64]]| cholesky_solve(self.factor.view(), vectors);
        let tolerance = tolerance_with_shift(self.grade.tolerance, systems[0].cell.ridge);
        conjugate_gradients(
            rights,
            tolerance,
            10 + 2 * expected as usize,
            times,
            precondition,
        )
    }
}
