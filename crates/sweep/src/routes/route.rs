//! What the planner needs to know of a way to fit problems.

use sharplaw_core::Cost;

use crate::job::Job;
use crate::layout::{Layout, MemoryBudget};
use crate::problem::Problem;
use crate::trial::Trial;

/// The problems that a route takes, and how it will run them.
pub(crate) struct Assignment<'p> {
    /// In order.
    pub problems: Vec<&'p Problem>,
    pub layout: Layout,
    pub cost: Cost,
    /// For a dry run.
    pub description: String,
}

impl<'p> Assignment<'p> {
    /// Those of `problems` that it does not take.
    pub fn rest_of(&self, problems: &[&'p Problem]) -> Vec<&'p Problem> {
        let taken = |problem: &Problem| {
            let found = self
                .problems
                .binary_search_by_key(&problem.index, |own| own.index);
            found.is_ok()
        };
        problems
            .iter()
            .copied()
            .filter(|problem| !taken(problem))
            .collect()
    }
}

/// A way to fit some kinds of problem.
pub(crate) trait Route: Sync {
    /// Whether it may hand problems on. A shortcut is passed over where it does not fit in memory;
    /// any other route must fit, or the sweep is refused.
    fn is_shortcut(&self) -> bool;

    /// Whether it is likely to answer what it takes, for the estimate of time.
    fn is_likely(&self, _job: &Job<'_>) -> bool {
        true
    }

    /// Which of these problems it would take, if any, and at what cost.
    fn plan<'p>(
        &self,
        job: &Job<'_>,
        problems: &[&'p Problem],
        budget: MemoryBudget,
    ) -> Option<Assignment<'p>>;

    /// Emits the rows of the problems that it can answer. The others go to the next route.
    fn run(&self, trial: &Trial<'_>, assignment: &Assignment<'_>);
}

/// Those of `problems` that are `wanted`, unless there are none.
pub(super) fn select<'p>(
    problems: &[&'p Problem],
    wanted: impl Fn(&Problem) -> bool,
) -> Option<Vec<&'p Problem>> {
    let selected: Vec<&Problem> = problems.iter().copied().filter(|one| wanted(one)).collect();
    (!selected.is_empty()).then_some(selected)
}
