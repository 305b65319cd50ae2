//! Runs one trial: each draw's problems go down the routes until none is left.

use sharplaw_data::Key;
use sharplaw_linalg::release_memory;

use crate::job::Job;
use crate::observer::{Observer, Progress};
use crate::plan::{Forecast, Plan, assign};
use crate::problem::Problem;
use crate::routes::ROUTES;
use crate::trial::Trial;
use crate::unfitted;

/// Validation starts from this trial, which is far beyond any that a run can have.
const FIRST_VALIDATION_TRIAL: u64 = 1 << 40;

impl Job<'_> {
    /// Runs one trial of every cell, on the current rayon pool.
    pub fn run(&self, plan: &Plan, trial: u64, observer: &dyn Observer) {
        let problems = self.problems();
        let draws = self.draws(&problems);
        let work = |draw: &Vec<&Problem>| Forecast::expected(self, draw, plan.budget).cost.work;
        let progress = Progress::new(observer, draws.iter().map(work).sum());
        for draw in &draws {
            if observer.should_stop() {
                return;
            }
            let streams = Key {
                seed: self.settings.seed,
                trial: trial + u64::from(self.settings.validating) * FIRST_VALIDATION_TRIAL,
                salt: self.salt(draw[0]),
            };
            let budget = plan.budget.less(Trial::cost(self, draw).bytes);
            let Some((mut trial, mut rest)) =
                Trial::draw(*self, streams, draw, &progress, &plan.shared)
            else {
                continue;
            };
            match unfitted::measure(&trial, &rest) {
                Ok(found) => trial.unfitted = found,
                Err(error) => {
                    rest.iter()
                        .for_each(|problem| trial.emit(problem, Err(error.clone())));
                    continue;
                }
            }
            if self.settings.predict_only {
                unfitted::emit(&trial, &rest);
                continue;
            }
            let mut is_first = trial.unfitted.is_empty();
            let mut is_roomy = is_first;
            for &route in ROUTES {
                let assignment = assign(route, self, &rest, budget);
                let Some(assignment) = assignment.filter(|_| !observer.should_stop()) else {
                    continue;
                };
                is_roomy &= assignment.layout.is_roomy;
                if !std::mem::take(&mut is_first) && !is_roomy {
                    // The buffers that earlier routes left are not in this one's budget.
                    release_memory();
                }
                route.run(&trial, &assignment);
                rest.retain(|problem| !trial.is_answered(problem));
            }
        }
        progress.complete();
    }

    pub(crate) fn salt(&self, problem: &Problem) -> u64 {
        match self.settings.independent {
            true => problem
                .cell
                .salt(&self.activation(problem).label, self.source().d()),
            false => 0,
        }
    }
}
