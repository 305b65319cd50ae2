//! How many trials run at once, and what that costs.

use std::fmt;
use std::sync::Arc;

use sharplaw_core::{Cost, Sizes};
use sharplaw_features::{Architecture, Training};
use sharplaw_linalg::{MOST_WAITING_BYTES, flop_rate};

use crate::error::Error;
use crate::job::Job;
use crate::layout::MemoryBudget;
use crate::problem::{Problem, largest_k, largest_n, points_read};
use crate::routes::{Assignment, ROUTES, Route, is_primal};
use crate::trial::{SharedNumbers, Trial};
use crate::unfitted;

/// The program itself, whose code is far larger unoptimised, and what the allocator holds back.
const PROCESS_BYTES: f64 = if cfg!(debug_assertions) { 42e6 } else { 26e6 };

/// Each thread's stack and packing buffers.
const THREAD_BYTES: f64 = 6e6;

/// What a trial holds for each of its cells.
const CELL_BYTES: f64 = 400.0;

/// The share of the budget that a plan may fill. The rest is for buffers that wait to be used again.
const FILL: f64 = 0.92;

/// The same for a budget of over about 8 GiB, once the most that can wait is set aside.
const LARGE_FILL: f64 = 0.98;

/// The share of its best rate that a core keeps up, with fresh pages and beside other cores.
const SUSTAINED: f64 = 0.58;

/// The speed of a thread that helps another's trial, against one that has its own.
const HELPING: f64 = 0.85;

/// The memory that the program takes before it has any data.
pub fn process_bytes(threads: usize) -> f64 {
    PROCESS_BYTES + THREAD_BYTES * threads as f64
}

/// What a plan may fill of a budget.
fn usable(memory: u64) -> f64 {
    let memory = memory as f64;
    (FILL * memory).max(LARGE_FILL * memory - MOST_WAITING_BYTES as f64)
}

/// The least budget of which so much is usable.
fn budget_for(bytes: f64) -> u64 {
    let large = (bytes + MOST_WAITING_BYTES as f64) / LARGE_FILL;
    (bytes / FILL).min(large).ceil() as u64
}

/// How a job will run. It serves any subset of the job's cells too.
#[derive(Clone, Debug)]
pub struct Plan {
    /// Trials to run at once.
    pub in_flight: usize,
    /// The peak memory of the whole process.
    pub bytes: u64,
    pub(crate) work: f64,
    pub(crate) budget: MemoryBudget,
    pub(crate) shared: Arc<SharedNumbers>,
    description: String,
}

impl Plan {
    /// The time of one trial on one core.
    pub fn core_seconds(&self) -> f64 {
        self.work / (SUSTAINED * flop_rate())
    }
}

/// What a route takes of these problems, unless it is a shortcut that does not fit.
pub(crate) fn assign<'p>(
    route: &dyn Route,
    job: &Job<'_>,
    problems: &[&'p Problem],
    budget: MemoryBudget,
) -> Option<Assignment<'p>> {
    let fits = |assignment: &Assignment<'_>| assignment.cost.bytes <= budget.bytes;
    let assignment = route.plan(job, problems, budget);
    assignment.filter(|assignment| !route.is_shortcut() || fits(assignment))
}

/// What one draw will take.
#[derive(Default)]
pub(crate) struct Forecast {
    pub cost: Cost,
    descriptions: Vec<String>,
}

impl Forecast {
    /// If each likely route answers what it takes.
    pub fn expected(job: &Job<'_>, problems: &[&Problem], budget: MemoryBudget) -> Self {
        Self::with(job, problems, budget, |route| route.is_likely(job))
    }

    /// If every shortcut fails.
    fn without_shortcuts(job: &Job<'_>, problems: &[&Problem], budget: MemoryBudget) -> Self {
        Self::with(job, problems, budget, |route| !route.is_shortcut())
    }

    fn with(
        job: &Job<'_>,
        problems: &[&Problem],
        budget: MemoryBudget,
        used: impl Fn(&dyn Route) -> bool,
    ) -> Self {
        let drawing = Trial::cost(job, problems);
        let mut forecast = Self {
            cost: unfitted::cost(job, problems),
            descriptions: Vec::new(),
        };
        if forecast.cost.work > 0.0 {
            let description = "prediction from the eigenvalues of the limit kernel";
            forecast.descriptions.push(description.into());
        }
        let mut rest = problems.to_vec();
        let is_used = |route: &&&dyn Route| used(**route) && !job.settings.predict_only;
        for &route in ROUTES.iter().filter(is_used) {
            if let Some(assignment) = assign(route, job, &rest, budget.less(drawing.bytes)) {
                rest = assignment.rest_of(&rest);
                forecast.cost = forecast.cost.then(assignment.cost);
                forecast.descriptions.push(assignment.description);
            }
        }
        forecast.cost = forecast.cost.beside(drawing);
        forecast
    }
}

impl Job<'_> {
    /// The fastest way to run `trials` trials within `memory` bytes, of which the caller has `held`
    /// for the data and for what else it keeps.
    pub fn plan(
        &self,
        memory: u64,
        held: u64,
        threads: usize,
        trials: usize,
    ) -> Result<Plan, Error> {
        let problems = self.problems();
        let draws = self.draws(&problems);
        let weights = self
            .weights
            .map_or(0, |weights| 8 * weights.nrows() * weights.ncols());
        let resident = held as f64 + weights as f64;
        let shared = process_bytes(threads) + resident;
        let of_cells = CELL_BYTES * self.cells.len().max(problems.len()) as f64;
        let least_bytes = |budget: MemoryBudget| {
            let costs = draws
                .iter()
                .map(|draw| Forecast::without_shortcuts(self, draw, budget).cost);
            costs.fold(Cost::default(), Cost::then).bytes
        };
        let leanest = least_bytes(MemoryBudget {
            bytes: 0.0,
            threads,
        });

        let mut best: Option<(f64, Plan)> = None;
        for in_flight in (1..=threads.min(trials).max(1)).rev() {
            let budget = MemoryBudget {
                bytes: (usable(memory) - shared) / in_flight as f64 - of_cells,
                threads: threads.div_ceil(in_flight),
            };
            if leanest > budget.bytes {
                continue;
            }
            let forecasts = draws
                .iter()
                .map(|draw| Forecast::expected(self, draw, budget));
            let forecasts: Vec<Forecast> = forecasts.collect();
            let cost = forecasts
                .iter()
                .map(|one| one.cost)
                .fold(Cost::default(), Cost::then);
            let helpers = threads.saturating_sub(in_flight) as f64;
            let time = cost.work / (in_flight as f64 + HELPING * helpers);
            if best.as_ref().is_some_and(|(fastest, _)| time >= *fastest) {
                continue;
            }
            let largest = forecasts
                .iter()
                .max_by(|a, b| a.cost.work.total_cmp(&b.cost.work));
            let plan = Plan {
                in_flight,
                bytes: (shared + in_flight as f64 * (cost.bytes.max(leanest) + of_cells)) as u64,
                work: cost.work,
                budget,
                shared: Arc::default(),
                description: largest.map_or(String::new(), |one| one.descriptions.join("; ")),
            };
            best = Some((time, plan));
        }
        best.map(|(_, plan)| plan).ok_or_else(|| Error::CannotFit {
            needed: budget_for(shared + leanest + of_cells),
            budget: memory,
            advice: self.advice(&problems),
        })
    }

    /// Which setting to change, by the largest array.
    fn advice(&self, problems: &[Problem]) -> String {
        let Sizes {
            d,
            n,
            k,
            points,
            outputs,
        } = self.sizes(&problems.iter().collect::<Vec<_>>());
        let interaction = f64::from(self.settings.needs().interaction);
        let trained = problems
            .iter()
            .any(|problem| matches!(problem.training, Training::Descent(_)));
        let layers = |problem: &Problem| {
            let is_layered = matches!(problem.training, Training::Whole(_) | Training::Descent(_));
            let is_held = is_layered && !problem.is_limit();
            let depth = Architecture::of(&problem.cell.keys).depth as f64;
            f64::from(is_held) * depth
        };
        let depth = problems.iter().map(layers).fold(0.0, f64::max);
        let read = points_read(&problems.iter().collect::<Vec<_>>()) as f64;
        let kernels = problems.iter().filter(|one| one.training.has_kernel());
        let (primal, dual): (Vec<_>, Vec<_>) = kernels.partition(|one| is_primal(self, one));
        let (primal_k, dual_n) = (largest_k(&primal) as f64, largest_n(&dual) as f64);
        let penalised = problems
            .iter()
            .any(|problem| matches!(problem.training, Training::Penalised(_)));
        let arrays = [
            (
                f64::from(read > n) * read * (d + k),
                format!("lower penalty_points ({read}): each takes d + k numbers"),
            ),
            (
                f64::from(penalised && read == n) * 2.0 * n * k,
                format!("lower n ({n}) or k ({k}): a penalty holds the features of every sample"),
            ),
            (
                dual_n * dual_n,
                format!("lower n ({dual_n}): the kernel takes n² numbers"),
            ),
            (
                2.0 * primal_k * primal_k,
                format!("lower k ({primal_k}): the normal equations take 2k² numbers"),
            ),
            (
                n * d,
                format!("lower n ({n}) or d ({d}): the data take n·d numbers"),
            ),
            (
                points * (dual_n + outputs * d),
                format!("lower test_points ({points})"),
            ),
            (
                interaction * points * n * d,
                format!("lower test_points ({points}): the interaction takes n·d numbers for each"),
            ),
            (
                f64::from(self.settings.save.wants("W")) * k * d,
                format!("turn save off, or lower k ({k}): it holds all of W"),
            ),
            (
                f64::from(trained) * 5.0 * k * (n + d),
                format!("lower k ({k}): a network holds all its neurons"),
            ),
            (
                depth * k * (2.0 * n + d + k * f64::from(depth > 1.0)),
                format!("lower k ({k}) or the depth: this model holds all its layers"),
            ),
        ];
        let largest = arrays.into_iter().max_by(|a, b| a.0.total_cmp(&b.0));
        largest.map_or(String::new(), |(_, advice)| advice)
    }
}

impl fmt::Display for Plan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let noun = if self.in_flight == 1 {
            "trial"
        } else {
            "trials"
        };
        write!(
            f,
            "{} {noun} at a time; {}",
            self.in_flight, self.description
        )
    }
}
