//! What to ask of a cluster for the rest of a sweep.

use std::path::{Path, PathBuf};

use crate::error::Error;
use crate::holdings::Holdings;
use crate::run::Run;
use crate::schedule::Schedule;
use crate::shard::{Shard, Unit};
use crate::{folder, limits, wording};

/// The first budget tried for a job. Small requests start sooner, and the planner makes do.
const FIRST_BUDGET: u64 = 2 << 30;
const LAST_BUDGET: u64 = 8 << 40;

/// The planner does not fill a budget to the brim, so the same plan needs one this much larger.
const HEADROOM: f64 = 1.2;

/// Covers the program itself, and threads that the user adds through the scheduler.
const SPARE_BYTES: u64 = 256 << 20;

/// The shards of a sweep that have work left, and what each of them needs.
pub struct Request<'a> {
    /// Their indices, as runs such as `0-3` and `7`. Empty if every row is done.
    pub shards: Vec<String>,
    /// The highest of them.
    pub last_shard: usize,
    /// The rows that they will compute.
    pub rows: usize,
    /// The memory limit under which a shard's default budget covers its plan.
    pub bytes: u64,
    /// The time that the longest should take.
    pub seconds: f64,
    /// The config for the shards to run, once the folder is claimed.
    pub config: PathBuf,
    holdings: Holdings<'a>,
}

impl Run<'_> {
    /// Plans what the folder `out` lacks as `count` shards on other machines, each with this run's
    /// threads. Without a `budget`, a modest one that fits is found. This writes nothing.
    pub fn request(
        &self,
        out: &Path,
        count: usize,
        budget: Option<u64>,
    ) -> Result<Request<'_>, Error> {
        Shard::new(0, count).map_err(Error::Unfit)?;
        Schedule::check_tables(self, self.resources.memory)?;
        let holdings = Holdings::read(self, Some(out))?;
        let division = self.divide(count);
        let shares: Vec<_> = (0..count)
            .map(|index| holdings.lacking(division.units(index)))
            .collect();
        let shares: Vec<&[Unit]> = shares.iter().map(Vec::as_slice).collect();

        let page = holdings.store.as_ref().map(|store| &store.page);
        let mut memory = budget.unwrap_or(FIRST_BUDGET);
        let schedule = loop {
            match Schedule::new(self, &shares, page, memory) {
                Err(_) if budget.is_none() && memory < LAST_BUDGET => memory *= 2,
                planned => break planned?,
            }
        };
        let seconds = |units: &&[Unit]| {
            units
                .iter()
                .map(|unit| schedule.core_seconds(self, unit))
                .sum()
        };
        let busy = (0..count).filter(|&index| !shares[index].is_empty());
        Ok(Request {
            last_shard: busy.clone().next_back().unwrap_or(0),
            shards: wording::ranges(busy.map(|index| index as u64)),
            rows: shares
                .iter()
                .copied()
                .flatten()
                .map(|unit| unit.cells.len())
                .sum(),
            bytes: (HEADROOM * schedule.bytes() as f64 / limits::MEMORY_SHARE) as u64 + SPARE_BYTES,
            seconds: shares.iter().map(seconds).fold(0.0, f64::max)
                / self.resources.threads() as f64,
            config: out.join(folder::RUN),
            holdings,
        })
    }
}

impl Request<'_> {
    /// Makes the folder and records the experiment in it. Returns the warnings about its parts.
    pub fn claim(&mut self) -> Result<&[String], Error> {
        self.holdings.claim()?;
        Ok(self.holdings.ledger.warnings())
    }
}
