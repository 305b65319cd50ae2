//! The rows that a process has still to compute, and the folder that they go to.

use std::collections::BTreeSet;
use std::fmt;
use std::path::Path;

use sharplaw_report::Published;

use crate::error::Error;
use crate::holdings::{Holdings, Store};
use crate::results::Results;
use crate::run::Run;
use crate::schedule::Schedule;
use crate::shard::{Shard, Unit};
use crate::watcher::Watcher;
use crate::wording::{self, count};
use crate::{execute, limits};

/// Starting, and writing the report.
const OVERHEAD_SECONDS: f64 = 0.1;

/// A core's time to touch fresh memory. It runs from 0.1 s a gigabyte to 4 s on virtual machines
/// whose host takes free pages back.
const FRESH_SECONDS_A_BYTE: f64 = 2e-9;

/// The planned remainder of a run or of one shard. It displays as the answer to a dry run.
pub struct Work<'a> {
    holdings: Holdings<'a>,
    shard: Shard,
    /// All of the shard, and the part of it that is not finished.
    share: Vec<Unit>,
    pending: Vec<Unit>,
    schedule: Schedule,
    is_claimed: bool,
}

impl Run<'_> {
    /// Plans the rows of `shard` that the folder `out` lacks, or all of them without a folder.
    /// This writes nothing.
    pub fn work(&self, out: Option<&Path>, shard: Shard) -> Result<Work<'_>, Error> {
        Schedule::check_tables(self, self.resources.memory)?;
        let holdings = Holdings::read(self, out)?;
        let share = self.divide(shard.count).units(shard.index);
        let pending = holdings.lacking(share.clone());
        let page = holdings.store.as_ref().map(|store| &store.page);
        Ok(Work {
            schedule: Schedule::new(self, &[&pending], page, self.resources.memory)?,
            holdings,
            shard,
            share,
            pending,
            is_claimed: false,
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
        let of_memory = FRESH_SECONDS_A_BYTE * self.schedule.bytes() as f64;
        OVERHEAD_SECONDS + (total + of_memory) / run.resources.threads().min(limits::cores()) as f64
    }

    /// Makes the folder and records the experiment in it, with points to draw over its figures.
    pub fn claim(&mut self, published: Vec<Published>) -> Result<(), Error> {
        if let Some(store) = &mut self.holdings.store {
            store.page.published = published;
        }
        self.holdings.claim()?;
        self.is_claimed = true;
        Ok(())
    }

    /// Computes the rows and stores them. The whole sweep then writes its report; a shard writes
    /// none, and returns only its own rows.
    pub fn execute(mut self, watcher: &dyn Watcher) -> Result<Results, Error> {
        if !self.is_claimed {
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
        let (Some(Store { folder, page, .. }), Shard::WHOLE) = (store, self.shard) else {
            return Ok(results);
        };
        let mut gathered = folder.present(&run.outline, results, page);
        let write = || gathered.write_within(folder.path(), self.schedule.drawing_budget);
        let warnings = run.resources.pool.install(write)?;
        warnings.iter().for_each(|warning| watcher.warn(warning));
        gathered.results.warnings.extend(warnings);
        Ok(gathered.results)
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
        writeln!(f, "Plan:   {}", count(run.resources.threads(), "thread"))?;
        for planned in &self.schedule.planned {
            let stage = &run.stages[planned.stage];
            let source = match run.experiment.data.len() {
                1 => String::new(),
                _ => format!("{}, ", stage.data.name),
            };
            writeln!(f, "  {source}d = {}: {}", stage.d(), planned.plan)?;
        }
        let (peak, budget) = (
            wording::bytes(self.schedule.bytes()),
            wording::bytes(run.resources.memory),
        );
        writeln!(
            f,
            "Memory: about {peak} (the budget is {budget}, {})",
            run.resources.memory_origin
        )?;
        writeln!(f, "Time:   about {}", wording::duration(self.seconds()))
    }
}
