//! Makes an experiment ready to run, on as many threads as its memory allows.

use crate::error::Error;
use crate::experiment::Experiment;
use crate::limits::ULIMIT;
use crate::page;
use crate::resources::{Options, start_pool};
use crate::run::Run;
use crate::schedule::Schedule;
use crate::shard::Unit;
use crate::watcher::Watcher;
use crate::wording::count;

impl<'a> Run<'a> {
    /// Opens the data, fetching it first if need be, and checks the sweep's sizes against it.
    pub fn prepare(
        experiment: &'a Experiment,
        options: &Options,
        watcher: &dyn Watcher,
    ) -> Result<Self, Error> {
        let mut run = Self::open(experiment, None, options, watcher)?;
        page::rehearse(&run)?;
        run.notes().for_each(|note| watcher.note(note));
        run.warnings().for_each(|warning| watcher.warn(warning));

        let asked = run.resources.threads();
        if asked == 1 || run.fits() {
            return Ok(run);
        }
        if run.resources.memory_origin.contains(ULIMIT) {
            watcher.warn("each thread reserves part of what ulimit allows: lower --threads, or raise the ulimit");
        }
        let fewer = std::iter::successors(Some(asked / 2), |&threads| {
            (threads > 1).then_some(threads / 2)
        });
        for threads in fewer {
            run.resources.pool = start_pool(threads)?.into();
            if run.fits() {
                let threads = count(threads, "thread");
                watcher.warn(&format!(
                    "the memory budget has room for {threads}, not {asked}"
                ));
                break;
            }
        }
        Ok(run)
    }

    /// Whether one trial at a time, and the report, fit in the budget.
    fn fits(&self) -> bool {
        let memory = self.resources.memory;
        let one_trial = |stage: usize| Unit {
            stage,
            trial: 0,
            cells: Vec::new(),
        };
        let units: Vec<Unit> = (0..self.stages.len()).map(one_trial).collect();
        let page = || self.resources.pool.install(|| page::of(self));
        Schedule::check_tables(self, memory).is_ok()
            && Schedule::new(self, &[&units], Some(&page()), memory).is_ok()
    }
}
