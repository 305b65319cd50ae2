//! Grows one kernel through its widths, and solves at each.

use std::ops::Range;

use faer::Mat;
use sharplaw_core::{Cost, Error, Sizes};
use sharplaw_features::{Centring, Hidden, InteractionSum, KernelSum};
use sharplaw_solvers::{Iteration, SUMMED_ENTRY_ERROR};

use super::answer::Answerer;
use super::means::{self, population_means};
use crate::job::Job;
use crate::layout::Layout;
use crate::problem::{Problem, by_width, largest_k};
use crate::routes::kernel_solver::{KernelSolver, Matrices, Solved};
use crate::trial::Trial;

/// Solved cells wait for one pass over the neurons together, but for no more work than this, about
/// half a minute's, unless the pass itself costs a good part of it.
const MAX_DEFERRED_FLOPS: f64 = 1.5e12;

/// Everything that is a sum over neurons, for one model and activation.
pub(super) struct Sums<'a> {
    trial: &'a Trial<'a>,
    hidden: &'a Hidden<f64>,
    kernel: Box<dyn KernelSum + 'a>,
    centring: Option<Centring>,
    interaction: Option<Box<dyn InteractionSum + 'a>>,
    /// The columns of H, for the widths below n at which it is all the features.
    narrow: Mat<f64>,
}

fn is_centred(job: &Job<'_>, problems: &[&Problem]) -> bool {
    job.settings.needs().centring && problems[0].features().is_hidden_layer()
}

fn widest_below_n(problems: &[&Problem]) -> usize {
    let is_narrow = |problem: &&&Problem| {
        problem.features().is_hidden_layer()
            && problem.k() < problem.cell.n
            && problem.cell.ridge == 0.0
    };
    let narrow = problems.iter().filter(is_narrow);
    narrow.map(|problem| problem.k()).max().unwrap_or(0)
}

impl<'a> Sums<'a> {
    pub fn new(
        trial: &'a Trial<'a>,
        problems: &[&Problem],
        hidden: &'a Hidden<f64>,
        kernel: Box<dyn KernelSum + 'a>,
    ) -> Self {
        let n = hidden.x().ncols();
        let interaction = || problems[0].features().interaction(hidden, trial.test().z);
        Self {
            trial,
            hidden,
            kernel,
            centring: is_centred(&trial.job, problems).then(|| Centring::new(n)),
            interaction: trial.job.settings.needs().interaction.then(interaction),
            narrow: Mat::zeros(n, widest_below_n(problems)),
        }
    }

    /// The cost of these sums over all the neurons, given H.
    pub fn cost(job: &Job<'_>, problems: &[&Problem], sizes: Sizes, block: f64) -> Cost {
        let features = problems[0].features();
        let narrow = Cost::of_entries(sizes.n * widest_below_n(problems) as f64, 0.0);
        let mut cost = features.kernel_cost(sizes).beside(narrow);
        if is_centred(job, problems) {
            cost = cost.beside(Centring::cost(sizes, block));
            cost = cost.beside(means::cost(job.source(), problems[0], sizes, block));
        }
        if job.settings.needs().interaction {
            cost = cost.beside(features.interaction_cost(sizes, block));
        }
        cost
    }

    /// Whether solved cells can be answered before the last width, for the time that has passed.
    pub fn may_answer_early(Sizes { n, k, .. }: Sizes, solving: Cost) -> bool {
        n * n * k + solving.work > MAX_DEFERRED_FLOPS / 2.0
    }

    /// Answers the problems, but for those that an iteration did not solve well enough.
    pub fn sweep(mut self, problems: &[&Problem], iteration: Iteration, layout: Layout) {
        let trial = self.trial;
        let n = self.hidden.x().ncols() as f64;
        let mut solver = KernelSolver::new(trial, iteration, layout);
        let mut answerer = Answerer::new(trial, self.hidden, layout);
        let mut grown = Ok(());
        let widest = largest_k(problems);
        let mut width = 0;
        // Counted from the sizes, so that what is answered together never depends on timing.
        let mut deferred_work = 0.0;
        for group in by_width(problems) {
            let k = group[0].k();
            grown = grown.and_then(|()| self.grow(group[0], width..k));
            let usable = self.usable(group, &grown);
            for solved in self.solve(&mut solver, &usable) {
                answerer.push(solved, &*self.kernel);
            }
            deferred_work += n * n * (k - width) as f64;
            deferred_work += KernelSolver::cost(&trial.job, group, iteration, false).work;
            width = k;
            let pass_work = f64::from(!layout.keep) * 2.0 * n * (trial.d() * k) as f64;
            let overdue = deferred_work > MAX_DEFERRED_FLOPS.max(4.0 * pass_work);
            if k < widest && (answerer.is_full() || overdue) {
                answerer.answer();
                deferred_work = 0.0;
            }
        }
        drop(solver);
        layout.release_factors();
        answerer.answer();
    }

    fn grow(&mut self, problem: &Problem, neurons: Range<usize>) -> Result<(), Error> {
        let trial = self.trial;
        self.hidden.for_each_block(neurons, trial.meter, |block| {
            self.kernel.add(block, trial.meter)?;
            let count = block.h.ncols();
            if block.first + count <= self.narrow.ncols() {
                self.narrow
                    .subcols_mut(block.first, count)
                    .copy_from(block.h);
            }
            let mut means = Vec::new();
            if let Some(centring) = &mut self.centring {
                means = population_means(trial, problem, block)?;
                centring.add(block, &means);
            }
            match &mut self.interaction {
                Some(interaction) => interaction.add(block, &means, trial.meter),
                None => Ok(()),
            }
        })
    }

    /// The problems of one width that no fault has spoilt. The others are emitted.
    fn usable<'p>(&self, problems: &[&'p Problem], grown: &Result<(), Error>) -> Vec<&'p Problem> {
        let check = |problem: &Problem| {
            self.hidden.check(problem.cell.n, problem.k())?;
            if let Some(interaction) = &self.interaction {
                interaction.check(problem.k())?;
            }
            grown.clone()
        };
        let mut usable = Vec::new();
        for &problem in problems {
            match check(problem) {
                Ok(()) => usable.push(problem),
                Err(error) => self.trial.emit(problem, Err(error)),
            }
        }
        usable
    }

    fn solve<'p>(
        &self,
        solver: &mut KernelSolver<'_>,
        problems: &[&'p Problem],
    ) -> Vec<Solved<'p>> {
        let k = largest_k(problems);
        let interaction = self.interaction.as_deref();
        let interaction =
            interaction.map(|sums| |t, n| Ok((sums.matrix(t, n), sums.offset(t).to_vec())));
        let matrices = Matrices {
            kernel: self.kernel.lower(),
            entry_error: SUMMED_ENTRY_ERROR,
            centred: self.centring.as_ref().map(Centring::lower),
            interaction: interaction.as_ref().map(|at| at as _),
            features: (k <= self.narrow.ncols()).then(|| self.narrow.subcols(0, k)),
        };
        solver.solve(problems, &matrices)
    }
}
