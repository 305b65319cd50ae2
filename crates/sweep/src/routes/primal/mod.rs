//! The route for random features with fewer neurons than samples: (HᵀH + shift·I)θ = HᵀY.
//!
//! Its sums are over blocks of samples, so its memory goes as k² and not as n². HᵀH has the nonzero
//! eigenvalues of K, so it is no worse conditioned. One sum serves every width through its leading
//! blocks, and every n on its way.

mod answer;
mod cost;
mod moments;
mod solve;

use sharplaw_core::Error;
use sharplaw_features::SampleFeatures;

use super::route::{Assignment, Route, select};
use crate::job::Job;
use crate::layout::{Layout, MemoryBudget};
use crate::problem::{Problem, by_kernel, by_width, largest_k, largest_n};
use crate::settings::Method;
use crate::trial::Trial;
use answer::Answerer;
use moments::Moments;

/// With fewer samples, K itself takes no time and no memory to speak of.
const LEAST_SAMPLES: usize = 512;

/// The samples of a preconditioner, for each neuron.
const SAMPLES_A_NEURON: usize = 8;

pub(super) struct Primal {
    /// Whether HᵀH is summed over a part of the samples, in f32, and serves as a preconditioner.
    pub sampled: bool,
}

/// Whether this route takes a problem.
pub(crate) fn is_primal(job: &Job<'_>, problem: &Problem) -> bool {
    let n = problem.cell.n;
    let is_allowed = job.settings.method == Method::Direct && !job.settings.needs().kernel;
    let is_layer = problem.has_finite_kernel() && problem.features().is_hidden_layer();
    is_allowed && is_layer && problem.k() < n && n >= LEAST_SAMPLES
}

/// The problems of one kernel in order of n, and for each n still in order.
fn by_samples<'p>(problems: &[&'p Problem]) -> Vec<Vec<&'p Problem>> {
    let mut sorted = problems.to_vec();
    sorted.sort_by_key(|problem| problem.cell.n);
    let groups = sorted.chunk_by(|a, b| a.cell.n == b.cell.n);
    groups.map(<[_]>::to_vec).collect()
}

impl Route for Primal {
    fn is_shortcut(&self) -> bool {
        self.sampled
    }

    fn plan<'p>(
        &self,
        job: &Job<'_>,
        problems: &[&'p Problem],
        budget: MemoryBudget,
    ) -> Option<Assignment<'p>> {
        let problems = select(problems, |problem| is_primal(job, problem))?;
        let (mut layout, mut cost) = cost::best_layout(job, &problems, false, budget);
        let mut description = "normal equations, summed over blocks of samples";
        if self.sampled {
            let formed = cost;
            (layout, cost) = cost::best_layout(job, &problems, true, budget);
            description = "conjugate gradients on the normal equations, with H kept in f32";
            if !job.settings.allows_single() || !layout.keep || cost.work >= formed.work {
                return None;
            }
        }
        Some(Assignment {
            problems,
            layout,
            cost,
            description: description.into(),
        })
    }

    fn run(&self, trial: &Trial<'_>, assignment: &Assignment<'_>) {
        for problems in by_kernel(&assignment.problems) {
            if let Err(error) = self.answer(trial, problems, assignment.layout) {
                for problem in problems {
                    trial.emit(problem, Err(error.clone()));
                }
            }
        }
    }
}

impl Primal {
    /// The samples in a block. Rounded features are widened into it, so it should stay in cache.
    fn block(&self, layout: Layout) -> usize {
        if self.sampled {
            layout.block.div_ceil(2)
        } else {
            layout.block
        }
    }

    /// The samples of HᵀH, for problems of `n` samples on a layer of `k` neurons.
    fn summed_samples(&self, n: usize, k: usize) -> usize {
        match self.sampled {
            true => n.min(SAMPLES_A_NEURON * k),
            false => n,
        }
    }

    fn answer(
        &self,
        trial: &Trial<'_>,
        problems: &[&Problem],
        layout: Layout,
    ) -> Result<(), Error> {
        let k = largest_k(problems);
        let mut features = SampleFeatures::new(
            trial.points(largest_n(problems)),
            trial.shared_layer.clone(),
            &trial.job.activation(problems[0]).function,
            k,
            self.block(layout),
        );
        if self.sampled {
            features.keep_rounded(trial.meter)?;
        } else if layout.keep {
            features.keep(trial.meter)?;
        }
        let mut moments = Moments::new(trial, problems, self.sampled);
        let mut answerer = Answerer::new(trial, &features, layout);
        for same_n in by_samples(problems) {
            let n = same_n[0].cell.n;
            moments.grow(&features, n, self.summed_samples(n, k))?;
            for width in by_width(&same_n) {
                if let Err(fault) = features.check(n, width[0].k()) {
                    width
                        .iter()
                        .for_each(|problem| trial.emit(problem, Err(fault.clone())));
                    continue;
                }
                let solved = match self.sampled {
                    true => solve::by_steps(trial, &features, &moments, width)?,
                    false => solve::directly(trial, &moments, width, layout)?,
                };
                answerer.push(solved)?;
            }
        }
        answerer.answer()
    }
}
