//! How the stages of a sweep will run within a budget. They run one after another.

use sharplaw_report::{Report, footprint};
use sharplaw_sweep::{Plan, process_bytes, rounded_up};

use crate::error::Error;
use crate::run::Run;
use crate::shard::Unit;
use crate::wording;

/// The memory that a finished row holds, in the ledger and then in the table.
const ROW_BYTES: u64 = 1024;

/// The memory of a cell, its name and its key.
const CELL_BYTES: u64 = 1024;

/// Up to this size the rows are listed whatever the budget, so that a refusal can name the whole need.
const VAST_TABLES: u64 = 256 << 20;

pub(crate) struct PlannedStage {
    pub stage: usize,
    pub plan: Plan,
    /// Core-seconds for each unit of relative cost.
    pace: f64,
}

pub(crate) struct Schedule {
    /// One for each stage that has work, in order.
    pub planned: Vec<PlannedStage>,
    /// The peak while the report is written, and what of the budget its drawing may take.
    report_bytes: u64,
    pub drawing_budget: u64,
}

/// What a run holds from start to end, besides the program.
fn held_bytes(run: &Run) -> u64 {
    let columns = run.outline.columns.metrics.len() as u64;
    let row = ROW_BYTES.max(48 * columns);
    run.data_bytes + run.outline.rows() * row + run.outline.cells.len() as u64 * CELL_BYTES
}

fn too_large(run: &Run, needed: u64, memory: u64) -> Error {
    Error::Unfit(format!(
        "the data, tables and figures of {} need about {} of memory, and the budget is {}; \
         ask for less, or raise --memory",
        wording::count(run.outline.rows() as usize, "row"),
        rounded_up(needed),
        wording::bytes(memory),
    ))
}

impl Schedule {
    /// Refuses a vast sweep whose results alone would not fit, before its rows are listed.
    pub fn check_tables(run: &Run, memory: u64) -> Result<(), Error> {
        let needed = 2 * run.outline.rows() * ROW_BYTES;
        match needed <= memory.max(VAST_TABLES) {
            true => Ok(()),
            false => Err(too_large(run, needed, memory)),
        }
    }

    /// A schedule that serves any one of `shares`, each being the work of one process, and that
    /// then writes `page`, if there is one.
    pub fn new(
        run: &Run,
        shares: &[&[Unit]],
        page: Option<&Report>,
        memory: u64,
    ) -> Result<Self, Error> {
        let threads = run.resources.threads();
        let held = held_bytes(run);
        // The table is made while the ledger still stands.
        let beside_drawing = process_bytes(threads) as u64 + held + run.outline.rows() * ROW_BYTES;
        let keys = run.outline.cells.iter().map(|cell| cell.key.clone());
        let trials = run.outline.trials as u64;
        let drawing = page.map(|page| footprint(page, &run.outline.columns, keys, trials));
        let least = beside_drawing + drawing.map_or(0, |drawing| drawing.least);

        let least = least.max(process_bytes(threads) as u64 + run.opening_bytes);

        // The largest need is the one to name, so that meeting it is enough.
        let mut refusal = (least > memory).then(|| (least, too_large(run, least, memory)));
        let mut planned = Vec::new();
        for (place, stage) in run.stages.iter().enumerate() {
            let here = |units: &&[Unit]| units.iter().filter(|unit| unit.stage == place).count();
            let Some(trials) = shares.iter().map(here).max().filter(|&trials| trials > 0) else {
                continue;
            };
            let job = run.job(stage, &stage.cells);
            let plan = run.resources.pool.install(|| {
                let plan = job.plan(memory, held, threads, trials)?;
                Ok((plan.core_seconds(), plan))
            });
            let (seconds, plan) = match plan {
                Ok(planned) => planned,
                Err(error @ sharplaw_sweep::Error::CannotFit { needed, .. }) => {
                    if refusal
                        .as_ref()
                        .is_none_or(|(largest, _)| needed > *largest)
                    {
                        refusal = Some((needed, error.into()));
                    }
                    continue;
                }
                Err(error) => return Err(error.into()),
            };
            planned.push(PlannedStage {
                stage: place,
                pace: seconds / stage.cost(0..stage.cells.len()),
                plan,
            });
        }
        if let Some((_, error)) = refusal {
            return Err(error);
        }
        let drawing_budget = memory - beside_drawing;
        let in_parallel = drawing
            .map(|drawing| drawing.parallel)
            .filter(|&bytes| bytes <= drawing_budget);
        Ok(Self {
            planned,
            report_bytes: in_parallel.map_or(least, |bytes| least.max(beside_drawing + bytes)),
            drawing_budget,
        })
    }

    /// The peak memory to expect.
    pub fn bytes(&self) -> u64 {
        let stages = self.planned.iter().map(|planned| planned.plan.bytes);
        stages.fold(self.report_bytes, u64::max)
    }

    /// The time that a scheduled unit should take on one core.
    pub fn core_seconds(&self, run: &Run, unit: &Unit) -> f64 {
        let place = self
            .planned
            .partition_point(|planned| planned.stage < unit.stage);
        self.planned[place].pace * run.stages[unit.stage].cost(unit.cells.iter().copied())
    }
}
