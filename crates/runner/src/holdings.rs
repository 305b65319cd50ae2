//! What a folder holds of a run.

use std::path::Path;

use sharplaw_report::Report;

use crate::error::Error;
use crate::folder::{Folder, Parts};
use crate::ledger::Ledger;
use crate::page;
use crate::run::Run;
use crate::shard::Unit;

/// A run's folder, with what its page will show.
pub(crate) struct Store {
    pub folder: Folder,
    pub parts: Parts,
    pub page: Report,
}

/// The finished rows of a run, and its folder if it has one.
pub(crate) struct Holdings<'a> {
    pub run: &'a Run<'a>,
    pub ledger: Ledger<'a>,
    pub store: Option<Store>,
}

impl<'a> Holdings<'a> {
    pub fn read(run: &'a Run<'a>, out: Option<&Path>) -> Result<Self, Error> {
        let mut ledger = Ledger::new(&run.outline);
        let mut store = None;
        if let Some(out) = out {
            let folder = Folder::inspect(out, &run.provenance())?;
            let mut parts = folder.parts(&run.outline);
            parts.load(&mut ledger)?;
            let page = run.resources.pool.install(|| page::of(run));
            store = Some(Store {
                folder,
                parts,
                page,
            });
        }
        Ok(Self { run, ledger, store })
    }

    /// What is left of these units.
    pub fn lacking(&self, mut units: Vec<Unit>) -> Vec<Unit> {
        let run = self.run;
        let settings = &run.experiment.settings;
        let is_done = |place: usize, trial: u64| {
            let Some(record) = self.ledger.finished(place, trial) else {
                return false;
            };
            let is_saved =
                |store: &Store| store.folder.has_arrays(&record.cell, trial, &settings.save);
            let is_rechecked = run.recheck && record.in_doubt;
            !is_rechecked && (!settings.save.is_on() || self.store.as_ref().is_none_or(is_saved))
        };
        for unit in &mut units {
            let stage = &run.stages[unit.stage];
            let trial = unit.trial;
            unit.cells
                .retain(|&cell| !is_done(stage.first + cell, trial));
        }
        units.retain(|unit| !unit.cells.is_empty());
        units
    }

    /// Writes what makes the folder this run's.
    pub fn claim(&mut self) -> Result<(), Error> {
        if let Some(Store {
            folder,
            parts,
            page,
        }) = &mut self.store
        {
            folder.claim(&self.run.outline, page)?;
            parts.set_damaged_aside();
        }
        Ok(())
    }
}
