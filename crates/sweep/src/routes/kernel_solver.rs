//! Solves and measures the problems of one width, from its kernel.

use std::collections::{BTreeMap, VecDeque};

use faer::{Mat, MatRef};
use sharplaw_core::{Cost, Error};
use sharplaw_metrics::{Findings, KernelView};
use sharplaw_solvers::{
    Iteration, NestedSolver, Shifts, Solution, SolverOptions, System, descend, eigen_bytes,
    solve_tall, tall_bytes,
};

use crate::job::Job;
use crate::layout::Layout;
use crate::problem::{Problem, by_factor, by_width, largest_n, ridges_alike, split_by_ridge};
use crate::settings::Method;
use crate::trial::Trial;

/// Vectors of n entries that a solver holds for each right-hand side.
const VECTORS: f64 = 12.0;

/// E(z) at a test point for the first n samples, and what centring takes from each column.
pub(super) type LeadingInteraction<'a> =
    dyn Fn(usize, usize) -> Result<(Mat<f64>, Vec<f64>), Error> + 'a;

/// The matrices of one width.
pub(super) struct Matrices<'a> {
    pub kernel: MatRef<'a, f64>,
    /// The error of its entries, as [`System`] takes it.
    pub entry_error: f64,
    pub centred: Option<MatRef<'a, f64>>,
    pub interaction: Option<&'a LeadingInteraction<'a>>,
    /// H, if K = HHᵀ and some n is above the width.
    pub features: Option<MatRef<'a, f64>>,
}

impl<'a> Matrices<'a> {
    fn system(&self, shift: f64) -> System<'a> {
        System {
            entry_error: self.entry_error,
            ..System::new(self.kernel, shift)
        }
    }
}

/// A solved problem, and what was measured of its kernel.
pub(super) struct Solved<'p> {
    pub problem: &'p Problem,
    pub solution: Solution,
    pub findings: Findings,
}

/// The solvers of one kernel: one that follows the widths for each ridge.
pub(super) struct KernelSolver<'t> {
    trial: &'t Trial<'t>,
    options: SolverOptions,
    by_ridge: BTreeMap<Vec<u64>, NestedSolver>,
}

impl<'t> KernelSolver<'t> {
    pub fn new(trial: &'t Trial<'t>, iteration: Iteration, layout: Layout) -> Self {
        let options = SolverOptions {
            iteration,
            cache_factor: layout.cache_factors,
            spare_bytes: layout.spare_bytes,
        };
        Self {
            trial,
            options,
            by_ridge: BTreeMap::new(),
        }
    }

    /// The cost of solving and measuring every width of one kernel.
    pub fn cost(
        job: &Job<'_>,
        problems: &[&Problem],
        iteration: Iteration,
        cache_factors: bool,
    ) -> Cost {
        let n = largest_n(problems) as f64;
        let ridges = split_by_ridge(problems).len() as f64;
        let factor = NestedSolver::cost(Iteration::Never, n, 1.0);
        let caches =
            cache_factors && iteration != Iteration::Never && by_width(problems).count() > 1;
        let mut cost = Cost::default();
        let mut has_own_factors = false;
        for width in by_width(problems) {
            let groups: Vec<&[&Problem]> = by_factor(width).collect();
            let (n, alike) = (largest_n(groups[0]), ridges_alike(&groups));
            let is_shared =
                iteration != Iteration::Never && alike == groups.len() && Shifts::pays(n, alike);
            has_own_factors |= !is_shared;
            for group in &groups {
                let mut solving = factor_cost(job, group, iteration);
                if is_shared {
                    let shared = Shifts::cost(n as f64, alike as f64, group.len() as f64);
                    solving.work = shared.work / alike as f64;
                    solving.bytes = solving.bytes.max(shared.bytes);
                } else {
                    // A new factor replaces a cached one.
                    solving.bytes -= f64::from(caches) * factor.bytes;
                }
                cost = cost.then(solving).then(measuring_cost(job, group));
            }
        }
        let starts = iteration != Iteration::Never && has_own_factors;
        cost.beside(Cost {
            bytes: f64::from(caches) * (ridges * factor.bytes + NestedSolver::reuse_bytes(n)),
            work: f64::from(starts) * ridges * factor.work / 2.0,
        })
    }

    /// What the eigenvectors of a singular kernel take beyond the factor that they replace.
    pub fn singular_bytes(n: f64) -> f64 {
        eigen_bytes(n as usize) - NestedSolver::cost(Iteration::Never, n, 1.0).bytes
    }

    /// Solves problems of one width, in their order. Those that fail are emitted.
    pub fn solve<'p>(
        &mut self,
        problems: &[&'p Problem],
        matrices: &Matrices<'_>,
    ) -> Vec<Solved<'p>> {
        let mut solved = Vec::new();
        let groups: Vec<&[&Problem]> = by_factor(problems).collect();
        let mut ahead = VecDeque::new();
        for (index, group) in groups.iter().enumerate() {
            if ahead.is_empty() {
                ahead = self.at_many_ridges(&groups[index..], matrices).into();
            }
            let solutions = match ahead.pop_front() {
                Some(solutions) => solutions.into_iter().map(Ok).collect(),
                None => self.solutions(group, matrices),
            };
            for (&problem, solution) in group.iter().zip(solutions) {
                match solution {
                    Ok(solution) => solved.push(Solved {
                        problem,
                        solution,
                        findings: Findings::default(),
                    }),
                    Err(error) => self.trial.emit(problem, Err(error)),
                }
            }
        }
        if self.trial.job.settings.needs().kernel {
            self.measure(&mut solved, matrices);
        }
        solved
    }

    /// The solutions of as many of the first groups as share one factor, which may be none.
    fn at_many_ridges(
        &self,
        groups: &[&[&Problem]],
        matrices: &Matrices<'_>,
    ) -> Vec<Vec<Solution>> {
        let (trial, group) = (self.trial, groups[0]);
        let ridges = ridges_alike(groups);
        let is_singular = group[0].cell.ridge == 0.0 && matrices.features.is_some();
        let tolerance = match self.options.iteration {
            Iteration::Never => return Vec::new(),
            Iteration::Double => 1e-13,
            Iteration::Single => 1e-8,
        };
        if is_singular || !Shifts::pays(largest_n(group), ridges) {
            return Vec::new();
        }
        let shift = |group: &&[&Problem]| group[0].shift(trial.d());
        let shifts: Vec<f64> = groups[..ridges].iter().map(shift).collect();
        let rhs: Vec<&[f64]> = group.iter().map(|problem| trial.labels(problem)).collect();
        let cost = Shifts::cost(largest_n(group) as f64, ridges as f64, rhs.len() as f64);
        if trial.meter.spend(cost.work / 2.0).is_err() {
            return Vec::new();
        }
        let together = Shifts {
            system: matrices.system(0.0),
            rhs: &rhs,
            tolerance,
        };
        together.solve_leading(&shifts)
    }

    /// The solutions of problems that share a factor, and ascend in n.
    fn solutions(
        &mut self,
        group: &[&Problem],
        matrices: &Matrices<'_>,
    ) -> Vec<Result<Solution, Error>> {
        let trial = self.trial;
        let settings = trial.job.settings;
        let system = matrices.system(group[0].shift(trial.d()));
        let rhs: Vec<&[f64]> = group.iter().map(|problem| trial.labels(problem)).collect();
        let by_n = || rhs.chunk_by(|a, b| a.len() == b.len());
        if settings.method == Method::Gd {
            let descend_all = |rhs: &[&[f64]]| {
                let system = system.leading(rhs[0].len());
                descend(
                    system,
                    rhs,
                    settings.descent,
                    self.options.spare_bytes,
                    trial.meter,
                )
            };
            return by_n()
                .flat_map(descend_all)
                .map(|found| Ok(found?))
                .collect();
        }
        let work = factor_cost(&trial.job, group, self.options.iteration).work;
        if let Err(stopped) = trial.meter.spend(work) {
            return vec![Err(stopped); rhs.len()];
        }

        let mut tall: Vec<Solution> = Vec::new();
        for rhs in by_n().rev() {
            let n = rhs[0].len();
            let features = matrices
                .features
                .filter(|h| n > h.ncols() && system.shift == 0.0);
            match features.and_then(|h| solve_tall(system.leading(n), h.subrows(0, n), rhs)) {
                Some(solutions) => _ = tall.splice(0..0, solutions),
                None => break,
            }
        }
        let solver = self.by_ridge.entry(group[0].solver_keys().to_vec());
        let solver = solver.or_insert_with(|| NestedSolver::new(self.options));
        let square = solver.solve(system, &rhs[..rhs.len() - tall.len()]);
        let square = square.into_iter().map(|found| Ok(found?));
        square.chain(tall.into_iter().map(Ok)).collect()
    }

    /// Measures the kernel once for each n. Problems whose kernel cannot be measured are emitted.
    fn measure(&self, solved: &mut Vec<Solved<'_>>, matrices: &Matrices<'_>) {
        let d = self.trial.d();
        let mut shifts: BTreeMap<usize, Vec<(f64, Findings)>> = BTreeMap::new();
        for Solved { problem, .. } in solved.iter() {
            let own = shifts.entry(problem.cell.n).or_default();
            if own.iter().all(|(shift, _)| *shift != problem.shift(d)) {
                own.push((problem.shift(d), Findings::default()));
            }
        }
        let measure = |(n, mut by_shift): (usize, Vec<(f64, Findings)>)| {
            let measured = self.measure_leading(n, matrices, &mut by_shift);
            (n, measured.map(|()| by_shift))
        };
        let by_n: BTreeMap<usize, _> = shifts.into_iter().map(measure).collect();
        solved.retain_mut(|one| match &by_n[&one.problem.cell.n] {
            Ok(by_shift) => {
                let own = by_shift
                    .iter()
                    .find(|(shift, _)| *shift == one.problem.shift(d));
                one.findings = own.expect("every shift was measured").1.clone();
                true
            }
            Err(error) => {
                self.trial.emit(one.problem, Err(error.clone()));
                false
            }
        });
    }

    fn measure_leading(
        &self,
        n: usize,
        matrices: &Matrices<'_>,
        by_shift: &mut [(f64, Findings)],
    ) -> Result<(), Error> {
        let interaction = matrices.interaction.map(|at| move |t: usize| at(t, n));
        let view = KernelView {
            kernel: matrices.kernel.get(..n, ..n),
            centred: matrices.centred.map(|centred| centred.get(..n, ..n)),
            interaction: interaction.as_ref().map(|at| at as _),
            test: self.trial.test(),
            spare_bytes: self.options.spare_bytes,
            meter: self.trial.meter,
        };
        let mut metrics = self.trial.job.settings.metrics.iter();
        metrics.try_for_each(|metric| metric.measure_kernel(&view, by_shift))
    }
}

/// The cost of the problems that share a factor.
fn factor_cost(job: &Job<'_>, group: &[&Problem], iteration: Iteration) -> Cost {
    let sizes = job.sizes(group);
    let mut cost = NestedSolver::cost(iteration, sizes.n, group.len() as f64);
    cost.bytes += 8.0 * VECTORS * sizes.n * group.len() as f64;
    for same_n in group.chunk_by(|a, b| a.cell.n == b.cell.n) {
        let problem = same_n[0];
        let n = problem.cell.n as f64;
        let descends = job.settings.method == Method::Gd;
        if descends {
            cost.work += same_n.len() as f64 * job.settings.descent.work(n);
        }
        if problem.cell.ridge == 0.0 && problem.has_too_few_features(sizes.d) {
            let is_tall = problem.has_neurons_as_features() && !descends;
            cost.work += if is_tall {
                2.0 * n * sizes.k.powi(2)
            } else {
                12.0 * n.powi(3)
            };
            cost.bytes += f64::from(is_tall) * (tall_bytes(sizes.k) - 8.0 * n * n).max(0.0);
        }
    }
    cost
}

/// The cost of the metrics of a kernel, for the problems that share a factor.
fn measuring_cost(job: &Job<'_>, group: &[&Problem]) -> Cost {
    let metrics = || {
        job.settings
            .metrics
            .iter()
            .filter(|metric| metric.needs().kernel)
    };
    let sizes = group
        .chunk_by(|a, b| a.cell.n == b.cell.n)
        .map(|same_n| job.sizes(same_n));
    let costs = sizes.flat_map(|sizes| metrics().map(move |metric| metric.cost(sizes).own));
    costs.fold(Cost::default(), Cost::then)
}
