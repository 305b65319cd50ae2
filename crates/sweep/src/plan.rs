//! How many trials run at once, and what that costs.

use std::collections::HashMap;
use std::fmt;
use std::sync::{Arc, Mutex};

use sharplaw_linalg::flop_rate;

use crate::cost::{Cost, Room, Routes};
use crate::problem::{Problem, extent};
use crate::{Error, Job};

/// The program itself, and each thread's stack and packing buffers.
const PROCESS_BYTES: f64 = 16e6;
const THREAD_BYTES: f64 = 4e6;

/// The share of the budget that a plan may fill: its estimates are not exact.
const FILL: f64 = 0.92;

/// The speed of a thread that helps another's trial, against one that has its own.
const HELPING: f64 = 0.85;

/// How a job will run. It serves any subset of the job's cells too.
#[derive(Clone, Debug)]
pub struct Plan {
    /// Trials to run at once.
    pub in_flight: usize,
    /// The peak memory of the whole process.
    pub bytes: u64,
    /// The time of one trial on one core.
    pub core_seconds: f64,
    pub(crate) room: Room,
    /// By activation, the mean of the limit kernel over the population, which all trials share.
    pub(crate) mean_kernels: Arc<Mutex<HashMap<usize, f64>>>,
    description: String,
}

impl Job<'_> {
    /// The fastest way to run `trials` trials within `memory` bytes.
    pub fn plan(&self, memory: u64, threads: usize, trials: usize) -> Result<Plan, Error> {
        let problems = Problem::all(self.cells);
        let weights = self
            .weights
            .map_or(0, |weights| 8 * weights.nrows() * weights.ncols());
        let shared = PROCESS_BYTES
            + THREAD_BYTES * threads as f64
            + self.source.facts().resident_bytes as f64
            + weights as f64;
        let mut best: Option<(f64, Plan)> = None;
        let mut least = 0.0;
        for in_flight in (1..=threads.min(trials).max(1)).rev() {
            let room = Room {
                bytes: (FILL * memory as f64 - shared) / in_flight as f64,
                threads: threads.div_ceil(in_flight),
            };
            let draws: Vec<Routes<'_>> = self
                .draws(&problems)
                .map(|draw| Routes::choose(self, &draw, room))
                .collect();
            let cost = draws
                .iter()
                .fold(Cost::default(), |cost, routes| cost.then(routes.cost));
            least = draws
                .iter()
                .fold(0.0, |least, routes| routes.least_bytes.max(least));
            let time =
                cost.work / (in_flight as f64 + HELPING * threads.saturating_sub(in_flight) as f64);
            if least <= room.bytes && best.as_ref().is_none_or(|best| time < best.0) {
                let largest = draws
                    .iter()
                    .max_by(|a, b| a.cost.work.total_cmp(&b.cost.work));
                let plan = Plan {
                    in_flight,
                    bytes: (shared + in_flight as f64 * cost.bytes) as u64,
                    core_seconds: cost.work / flop_rate(),
                    room,
                    mean_kernels: Arc::default(),
                    description: largest
                        .map_or(String::new(), |routes| routes.description.join("; ")),
                };
                best = Some((time, plan));
            }
        }
        best.map(|best| best.1).ok_or_else(|| Error::CannotFit {
            needed: ((shared + least) / FILL).ceil() as u64,
            budget: memory,
            advice: self.advice(&problems),
        })
    }

    /// Which setting to change, by the largest array.
    fn advice(&self, problems: &[Problem]) -> String {
        let (n, k) = extent(&problems.iter().collect::<Vec<_>>());
        let (d, points) = (self.source.d() as f64, self.settings.test_points as f64);
        let when = |wanted: bool, entries: f64| if wanted { entries } else { 0.0 };
        let (samples, width) = (n as f64, k as f64);
        let arrays = [
            (
                samples * samples,
                format!("lower n ({n}): the kernel takes n² numbers"),
            ),
            (
                samples * d,
                format!("lower n ({n}) or d ({d}): the data take n·d numbers"),
            ),
            (
                points * (samples + d),
                format!("lower test_points ({points})"),
            ),
            (
                when(self.settings.interaction, points * samples * d),
                format!("lower test_points ({points}): the interaction takes n·d numbers for each"),
            ),
            (
                when(self.settings.save, width * d),
                format!("turn save off, or lower k ({k}): it holds all of W"),
            ),
            (
                when(
                    problems.iter().any(Problem::is_network),
                    5.0 * width * (samples + d),
                ),
                format!("lower k ({k}): a network holds all its neurons"),
            ),
        ];
        arrays
            .into_iter()
            .max_by(|a, b| a.0.total_cmp(&b.0))
            .map_or(String::new(), |largest| largest.1)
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
