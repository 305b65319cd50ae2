//! The route that forms K in f64, adding neurons from one width to the next.

mod answer;
mod cost;
mod means;
mod sums;

use std::collections::HashMap;
use std::sync::Arc;

use rayon::prelude::*;
use sharplaw_features::{Hidden, Layer};
use sharplaw_linalg::Storage;
use sharplaw_solvers::Iteration;

use super::route::{Assignment, Route, select};
use crate::job::Job;
use crate::layout::MemoryBudget;
use crate::problem::{Problem, by_kernel, largest_k, largest_n};
use crate::settings::Method;
use crate::trial::Trial;
use sums::Sums;

pub(super) struct Formed {
    /// Whether an earlier width's factor, or one in f32, may stand in for a new one.
    pub iterate: bool,
}

impl Formed {
    fn iteration(&self, job: &Job<'_>) -> Iteration {
        if !self.iterate {
            Iteration::Never
        } else if job.settings.allows_single() {
            Iteration::Single
        } else {
            Iteration::Double
        }
    }
}

impl Route for Formed {
    fn is_shortcut(&self) -> bool {
        self.iterate
    }

    fn plan<'p>(
        &self,
        job: &Job<'_>,
        problems: &[&'p Problem],
        budget: MemoryBudget,
    ) -> Option<Assignment<'p>> {
        if self.iterate && job.settings.method == Method::Gd {
            return None;
        }
        let problems = select(problems, Problem::has_finite_kernel)?;
        let (layout, cost) = cost::best_layout(job, &problems, self.iteration(job), budget);
        Some(Assignment {
            problems,
            layout,
            cost,
            description: format!("kernels in f64, {layout}"),
        })
    }

    fn run(&self, trial: &Trial<'_>, assignment: &Assignment<'_>) {
        let Assignment {
            problems, layout, ..
        } = assignment;
        let points = trial.points(largest_n(problems));
        let neurons = trial.shared_layer.clone().in_blocks_of(layout.block);
        let mut layer = Layer::new(points.clone(), neurons);
        if layout.keep && layer.keep(largest_k(problems), trial.meter).is_err() {
            return;
        }
        let layer = Arc::new(layer);

        let groups: Vec<&[&Problem]> = by_kernel(problems).collect();
        let mut point_kernels = HashMap::new();
        for group in &groups {
            let make = || group[0].features().point_kernel(&points);
            point_kernels
                .entry(group[0].cell.family.name())
                .or_insert_with(make);
        }
        let sweep = |group: &&[&Problem]| {
            let features = group[0].features();
            let activation = &trial.job.activation(group[0]).function;
            let hidden = Hidden::new(&layer, activation, features.order());
            let point_kernel = point_kernels[group[0].cell.family.name()].as_ref();
            let kernel = features.kernel(&points, point_kernel.map(Storage::view));
            Sums::new(trial, group, &hidden, kernel).sweep(
                group,
                self.iteration(&trial.job),
                *layout,
            );
        };
        let lanes = groups.par_chunks(groups.len().div_ceil(layout.lanes));
        lanes.for_each(|lane| lane.iter().for_each(sweep));
    }
}
