//! Computes units on the pool, while the calling thread stores what they finish.
//!
//! Each trial in flight has a plain thread that waits on the pool, so the number in flight is
//! exactly the plan's, and all the workers help whichever trials there are.

use std::any::Any;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread;
use std::time::{Duration, Instant};

use sharplaw_core::{Array, Measurements, Value};
use sharplaw_linalg::BufferCache;
use sharplaw_metrics::Attacked;
use sharplaw_sweep::{Observer, Outcome, Plan};

use crate::error::Error;
use crate::folder::Folder;
use crate::holdings::Holdings;
use crate::ledger::Record;
use crate::predicted;
use crate::run::Run;
use crate::schedule::Schedule;
use crate::shard::Unit;
use crate::watcher::Watcher;

/// How often the storing thread looks at the clock, the progress and the watcher.
const TICK: Duration = Duration::from_millis(25);

/// Finished rows wait this share of the time run so far, to go in one part with those that follow.
const WAIT_DIVISOR: u32 = 50;
const LONGEST_WAIT: Duration = Duration::from_secs(2);

/// Progress is counted in this many steps, so that adding to it is one atomic operation.
const STEPS: f64 = 1e15;

type Message = Result<Vec<Record>, Error>;

/// What the computing threads share.
struct Crew<'a> {
    run: &'a Run<'a>,
    folder: Option<Folder>,
    /// A new row has every column.
    measured: Arc<[bool]>,
    /// The name under which each of them is measured.
    names: Vec<String>,
    stop: AtomicBool,
    progress: AtomicU64,
}

pub(crate) fn compute(
    run: &Run,
    schedule: &Schedule,
    units: &[Unit],
    holdings: &mut Holdings,
    watcher: &dyn Watcher,
) -> Result<(), Error> {
    let _buffers = BufferCache::open();
    let crew = Crew {
        run,
        folder: holdings.store.as_ref().map(|store| store.folder.clone()),
        measured: vec![true; run.outline.columns.metrics.len()].into(),
        names: predicted::stored_names(&run.outline.columns),
        stop: AtomicBool::new(false),
        progress: AtomicU64::new(0),
    };
    let (sender, receiver) = mpsc::channel();
    thread::scope(|scope| {
        scope.spawn(|| crew.compute(schedule, units, sender));
        let stored = crew.store(&receiver, holdings, watcher);
        crew.stop.store(true, Relaxed);
        if matches!(stored, Err(Error::Stopped)) {
            watcher.stopped();
        }
        stored
    })
}

impl Crew<'_> {
    fn compute(&self, schedule: &Schedule, units: &[Unit], sender: Sender<Message>) {
        let seconds: Vec<_> = units
            .iter()
            .map(|unit| schedule.core_seconds(self.run, unit))
            .collect();
        let steps_a_second = STEPS / seconds.iter().sum::<f64>();
        for planned in &schedule.planned {
            let queue = units.iter().zip(&seconds);
            let queue: Vec<_> = queue
                .filter(|(unit, _)| unit.stage == planned.stage)
                .collect();
            let next = AtomicUsize::new(0);
            let take_turns = || {
                while let Some(&(unit, seconds)) = queue.get(next.fetch_add(1, Relaxed)) {
                    if self.stop.load(Relaxed) {
                        break;
                    }
                    Trial::new(self, unit, seconds * steps_a_second, &sender).run(&planned.plan);
                }
            };
            thread::scope(|scope| {
                for _ in 1..planned.plan.in_flight.min(queue.len()) {
                    // If the system refuses a thread, the others take its turns.
                    let _ = thread::Builder::new().spawn_scoped(scope, take_turns);
                }
                take_turns();
            });
        }
    }

    /// Stores rows until the last sender hangs up, a write fails or the watcher says to stop.
    fn store(
        &self,
        receiver: &Receiver<Message>,
        holdings: &mut Holdings,
        watcher: &dyn Watcher,
    ) -> Result<(), Error> {
        let start = Instant::now();
        let (mut batch, mut due) = (Vec::new(), start);
        loop {
            let (first, mut end) = match receiver.recv_timeout(TICK) {
                Ok(message) => (Some(message), None),
                Err(RecvTimeoutError::Timeout) => (None, None),
                Err(RecvTimeoutError::Disconnected) => (None, Some(Ok(()))),
            };
            for message in first.into_iter().chain(receiver.try_iter()) {
                match message {
                    Ok(records) => batch.extend(records),
                    Err(error) => end = Some(Err(error)),
                }
            }
            if end.is_none() && watcher.should_stop() {
                end = Some(Err(Error::Stopped));
            }
            if !batch.is_empty() && (end.is_some() || Instant::now() >= due) {
                if let Some(store) = &mut holdings.store {
                    let began = Instant::now();
                    store.parts.store(&batch)?;
                    watcher.stored(began.elapsed());
                }
                due = Instant::now() + (start.elapsed() / WAIT_DIVISOR).clamp(TICK, LONGEST_WAIT);
                for record in batch.drain(..) {
                    record
                        .warnings
                        .iter()
                        .for_each(|warning| watcher.warn(warning));
                    holdings.ledger.enter(record, u64::MAX);
                }
            }
            watcher.progressed((self.progress.load(Relaxed) as f64 / STEPS).min(1.0));
            if let Some(end) = end {
                return end;
            }
        }
    }
}

/// One unit under way.
struct Trial<'a> {
    crew: &'a Crew<'a>,
    unit: &'a Unit,
    sender: &'a Sender<Message>,
    /// Its part of the whole run's progress.
    steps: f64,
    reported: Vec<AtomicBool>,
}

impl<'a> Trial<'a> {
    fn new(crew: &'a Crew, unit: &'a Unit, steps: f64, sender: &'a Sender<Message>) -> Self {
        let reported = unit.cells.iter().map(|_| AtomicBool::new(false)).collect();
        Self {
            crew,
            unit,
            sender,
            steps,
            reported,
        }
    }

    fn run(&self, plan: &Plan) {
        let run = self.crew.run;
        let stage = &run.stages[self.unit.stage];
        let cells: Vec<_> = self
            .unit
            .cells
            .iter()
            .map(|&cell| stage.cells[cell].clone())
            .collect();
        let job = run.job(stage, &cells);
        let attempt = || {
            run.resources
                .pool
                .install(|| job.run(plan, self.unit.trial, self))
        };
        let reason = match panic::catch_unwind(AssertUnwindSafe(attempt)) {
            Err(panic) => format!("the trial panicked: {}", message_of(&*panic)),
            Ok(()) if self.should_stop() => return,
            Ok(()) => "the trial ended without this cell".to_owned(),
        };
        let left = (0..cells.len()).filter(|&cell| !self.reported[cell].load(Relaxed));
        let failure = |cell| Outcome {
            cell,
            metrics: Err(reason.clone()),
            warnings: Vec::new(),
        };
        self.finished(left.map(failure).collect());
    }

    fn name(&self, cell: usize) -> &str {
        let run = self.crew.run;
        &run.outline.cells[run.place(self.unit, self.unit.cells[cell])].name
    }

    fn send(&self, message: Message) {
        self.sender
            .send(message)
            .expect("the receiver outlives the crew");
    }
}

impl Observer for Trial<'_> {
    fn finished(&self, outcomes: Vec<Outcome>) {
        let names = &self.crew.names;
        let record = |outcome: Outcome| {
            self.reported[outcome.cell].store(true, Relaxed);
            Record {
                cell: self.name(outcome.cell).to_owned(),
                trial: self.unit.trial,
                metrics: outcome.metrics.map(|named| arrange(&named, names)),
                measured: self.crew.measured.clone(),
                warnings: outcome.warnings,
                in_doubt: false,
            }
        };
        self.send(Ok(outcomes.into_iter().map(record).collect()));
    }

    fn arrays(&self, cell: usize, arrays: &[Array<'_>]) {
        let save = &self.crew.run.experiment.settings.save;
        if let Some(folder) = &self.crew.folder
            && let Err(error) = folder.write_arrays(self.name(cell), self.unit.trial, arrays, save)
        {
            self.send(Err(error));
        }
    }

    fn attacked(&self, cell: usize, examples: &[Attacked]) {
        let stage = &self.crew.run.stages[self.unit.stage];
        if let (Some(folder), 0) = (&self.crew.folder, self.unit.trial)
            && let Some(examples) = stage.pictures(examples)
            && let Err(error) = folder.examples().write(self.name(cell), examples)
        {
            self.send(Err(error));
        }
    }

    fn advanced(&self, share: f64) {
        self.crew
            .progress
            .fetch_add((share * self.steps) as u64, Relaxed);
    }

    fn should_stop(&self) -> bool {
        self.crew.stop.load(Relaxed)
    }
}

/// A value for each column.
fn arrange(measured: &Measurements, names: &[String]) -> Vec<Value> {
    let value = |name: &String| measured.get(name).cloned().unwrap_or_default();
    names.iter().map(value).collect()
}

/// What a panic said.
pub fn message_of(panic: &(dyn Any + Send)) -> &str {
    let formatted = panic.downcast_ref::<String>().map(String::as_str);
    formatted
        .or(panic.downcast_ref::<&str>().copied())
        .unwrap_or("no reason was given")
}
