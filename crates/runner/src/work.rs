//! The rows that a process has still to compute, and the folder that they go to.

use std::collections::BTreeSet;
use std::fmt;
use std::path::Path;

use sharplaw_report::{Published, Report};

use crate::folder::Parts;
use crate::ledger::Ledger;
use crate::schedule::Schedule;
use crate::shard::Unit;
use crate::wording::{self, count};
use crate::{Error, Folder, Results, Run, Shard, Watcher, execute, limits, page};

/// What a folder holds of a run, if there is a folder.
pub(crate) struct Holdings<'a> {
    run: &'a Run<'a>,
    pub ledger: Ledger<'a>,
    pub store: Option<(Folder, Parts)>,
}

impl<'a> Holdings<'a> {
    pub fn read(run: &'a Run<'a>, out: Option<&Path>) -> Result<Self, Error> {
        let mut ledger = Ledger::new(&run.outline);
        let mut store = None;
        if let Some(out) = out {
            let folder = Folder::inspect(out, &run.provenance())?;
            let mut parts = folder.parts(&run.outline);
            parts.load(&mut ledger)?;
            store = Some((folder, parts));
        }
        Ok(Self { run, ledger, store })
    }

    /// What is left of these units.
    pub fn lacking(&self, mut units: Vec<Unit>) -> Vec<Unit> {
        let store = self
            .store
            .as_ref()
            .filter(|_| self.run.experiment.settings.save);
        for unit in &mut units {
            let (first, trial) = (self.run.dimensions[unit.dimension].first, unit.trial);
            unit.cells.retain(|cell| {
                let name = &self.run.outline.cells[first + cell].name;
                let unsaved = |(folder, _): &(Folder, _)| !folder.arrays_path(name, trial).exists();
                !self.ledger.succeeded(first + cell, trial) || store.is_some_and(unsaved)
            });
        }
        units.retain(|unit| !unit.cells.is_empty());
        units
    }

    /// Writes what makes the folder this run's, and returns what its page will show.
    pub fn claim(&mut self, published: Vec<Published>) -> Result<Option<Report>, Error> {
        let Some((folder, parts)) = &mut self.store else {
            return Ok(None);
        };
        let page = self.run.pool.install(|| page::of(self.run, published));
        folder.claim(&self.run.outline, &page)?;
        parts.set_damaged_aside();
        Ok(Some(page))
    }
}

/// The planned remainder of a run or of one shard. It displays as the answer to a dry run.
pub struct Work<'a> {
    holdings: Holdings<'a>,
    shard: Shard,
    /// All of the shard, and the part of it that is not finished.
    share: Vec<Unit>,
    pending: Vec<Unit>,
    schedule: Schedule,
    /// Known once the folder is claimed.
    page: Option<Report>,
}

impl Run<'_> {
    /// Plans the rows of `shard` that the folder `out` lacks, or all of them without a folder.
    /// This writes nothing.
    pub fn work(&self, out: Option<&Path>, shard: Shard) -> Result<Work<'_>, Error> {
        Schedule::check_tables(self, self.memory.0)?;
        let holdings = Holdings::read(self, out)?;
        let share = self.divide(shard.count).units(shard.index);
        let pending = holdings.lacking(share.clone());
        Ok(Work {
            schedule: Schedule::new(self, &[&pending], self.memory.0)?,
            holdings,
            shard,
            share,
            pending,
            page: None,
        })
    }
}

impl Work<'_> {
    /// The rows that the folder holds already.
    pub fn rows_done(&self) -> usize {
        rows(&self.share) - self.rows_to_do()
    }

    /// The rows to compute.
    pub fn rows_to_do(&self) -> usize {
        rows(&self.pending)
    }

    /// The time to expect.
    pub fn seconds(&self) -> f64 {
        let run = self.holdings.run;
        let units = self.pending.iter();
        let total = units.fold(0.0, |sum, unit| sum + self.schedule.core_seconds(run, unit));
        total / run.pool.current_num_threads().min(limits::cores()) as f64
    }

    /// Makes the folder and records the experiment in it, with points to draw over its figures.
    pub fn claim(&mut self, published: Vec<Published>) -> Result<(), Error> {
        self.page = self.holdings.claim(published)?;
        Ok(())
    }

    /// Computes the rows and stores them. The whole sweep then writes its report; a shard writes
    /// none, and returns only its own rows.
    pub fn execute(mut self, watcher: &dyn Watcher) -> Result<Results, Error> {
        if self.page.is_none() {
            self.claim(Vec::new())?;
        }
        let run = self.holdings.run;
        self.holdings
            .ledger
            .warnings()
            .iter()
            .for_each(|warning| watcher.warn(warning));
        execute::compute(
            run,
            &self.schedule,
            &self.pending,
            &mut self.holdings,
            watcher,
        )?;

        let Holdings { ledger, store, .. } = self.holdings;
        let results = if self.shard == Shard::WHOLE {
            ledger.gather()
        } else {
            let rows = self.share.iter().flat_map(|unit| {
                unit.cells
                    .iter()
                    .map(|&cell| (run.place(unit, cell), unit.trial))
            });
            ledger.gather_rows(BTreeSet::from_iter(rows).into_iter())
        };
        results
            .warnings
            .iter()
            .for_each(|warning| watcher.warn(warning));
        if let (Some((folder, _)), Some(page), Shard::WHOLE) = (store, self.page, self.shard) {
            run.pool.install(|| folder.write_report(&page, &results))?;
        }
        Ok(results)
    }
}

fn rows(units: &[Unit]) -> usize {
    units.iter().map(|unit| unit.cells.len()).sum()
}

impl fmt::Display for Work<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let run = self.holdings.run;
        let (cells, trials) = (run.outline.cells.len(), run.outline.trials);
        let total = count(cells * trials, "row");
        writeln!(
            f,
            "Cells:  {} × {} = {total}",
            count(cells, "cell"),
            count(trials, "trial")
        )?;
        for (name, values) in run.outline.axes() {
            writeln!(f, "  {name}: {values}")?;
        }
        if self.shard != Shard::WHOLE {
            writeln!(
                f,
                "Shard:  {} has {}",
                self.shard,
                count(rows(&self.share), "row")
            )?;
        }
        writeln!(
            f,
            "To do:  {} ({} finished)",
            count(self.rows_to_do(), "row"),
            self.rows_done()
        )?;
        writeln!(
            f,
            "Plan:   {}",
            count(run.pool.current_num_threads(), "thread")
        )?;
        for stage in &self.schedule.stages {
            let plan = stage.plan.to_string().trim_end().replace('\n', "\n    ");
            writeln!(
                f,
                "  d = {}: {plan}",
                run.dimensions[stage.dimension].source.d()
            )?;
        }
        let (peak, budget) = (
            wording::bytes(self.schedule.bytes()),
            wording::bytes(run.memory.0),
        );
        writeln!(
            f,
            "Memory: about {peak} (the budget is {budget}, {})",
            run.memory.1
        )?;
        writeln!(f, "Time:   about {}", wording::duration(self.seconds()))
    }
}
