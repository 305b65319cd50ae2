//! How the dimensions of a sweep will run within a budget. They run one after another.

use sharplaw_sweep::Plan;

use crate::shard::Unit;
use crate::{Error, Run, wording};

/// The memory that a finished row holds while others are computed.
const STORED_ROW_BYTES: u64 = 1024;

/// The memory that a row takes while the tables are written.
const REPORTED_ROW_BYTES: u64 = 2560;

/// The memory that the program takes while it draws the figures.
const DRAWING_BYTES: u64 = 40 << 20;

pub(crate) struct Stage {
    pub dimension: usize,
    pub plan: Plan,
    /// The memory in use besides the plan's own.
    held: u64,
    /// Core-seconds for each unit of relative cost.
    pace: f64,
}

pub(crate) struct Schedule {
    /// One for each dimension that has work, in order.
    pub stages: Vec<Stage>,
    report_bytes: u64,
}

impl Schedule {
    /// Refuses a sweep whose results alone would not fit, before its rows are listed.
    pub fn check_tables(run: &Run, memory: u64) -> Result<(), Error> {
        let rows = run.outline.rows();
        if rows * REPORTED_ROW_BYTES <= memory {
            return Ok(());
        }
        let [needed, memory] = [rows * REPORTED_ROW_BYTES, memory].map(wording::bytes);
        Err(Error::Unfit(format!(
            "the tables of {rows} rows need about {needed} of memory, and the budget is {memory}; \
             ask for fewer cells or trials, or raise --memory"
        )))
    }

    /// A schedule that serves any one of `shares`, each being the work of one process.
    pub fn new(run: &Run, shares: &[&[Unit]], memory: u64) -> Result<Self, Error> {
        let rows = run.outline.rows();
        let report_bytes = DRAWING_BYTES + rows * REPORTED_ROW_BYTES;
        let resident = run
            .dimensions
            .iter()
            .map(|one| one.source.facts().resident_bytes);
        let resident: u64 = resident.sum();
        let mut stages = Vec::new();
        for (place, dimension) in run.dimensions.iter().enumerate() {
            let here =
                |units: &&[Unit]| units.iter().filter(|unit| unit.dimension == place).count();
            let Some(trials) = shares.iter().map(here).max().filter(|&trials| trials > 0) else {
                continue;
            };
            let held = resident - dimension.source.facts().resident_bytes + rows * STORED_ROW_BYTES;
            let (job, threads) = (
                run.job(dimension, &dimension.cells),
                run.pool.current_num_threads(),
            );
            let plan = run
                .pool
                .install(|| job.plan(memory.saturating_sub(held), threads, trials))?;
            stages.push(Stage {
                dimension: place,
                pace: plan.core_seconds / dimension.cost(0..dimension.cells.len()),
                plan,
                held,
            });
        }
        Ok(Self {
            stages,
            report_bytes,
        })
    }

    /// The peak memory to expect.
    pub fn bytes(&self) -> u64 {
        let stages = self
            .stages
            .iter()
            .map(|stage| stage.plan.bytes + stage.held);
        stages.fold(self.report_bytes, u64::max)
    }

    /// The time that a scheduled unit should take on one core.
    pub fn core_seconds(&self, run: &Run, unit: &Unit) -> f64 {
        let stage = self
            .stages
            .partition_point(|stage| stage.dimension < unit.dimension);
        self.stages[stage].pace * run.dimensions[unit.dimension].cost(unit.cells.iter().copied())
    }
}
