//! Work that leaves the GIL, and that Ctrl-C can stop.
//!
//! Each task has a pool of its own, which ends with it. So rayon's global pool is never started, and
//! no thread is left for `fork` to lose.

use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::mpsc::{self, Receiver};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use pyo3::prelude::*;
use sharplaw_core::Meter;
use sharplaw_runner::{Resources, Watcher};

use crate::calls::Calls;
use crate::error::{Error, Result, without_flags};
use crate::function::Function;
use crate::interpreter;

/// How often the caller looks for signals, and shows the progress.
const TICK: Duration = Duration::from_millis(50);

/// How long stopped work has to store its rows and end. A large factorisation takes longer, and is
/// then left to end by itself.
const GRACE: Duration = Duration::from_millis(500);

/// What a task and its caller tell each other.
#[derive(Default)]
pub struct Watch {
    stop: AtomicBool,
    calls: Arc<Calls>,
    /// The bits of the share that is done.
    progress: AtomicU64,
    warnings: Mutex<Vec<String>>,
}

impl Watch {
    /// Those given so far.
    pub fn warnings(&self) -> Vec<String> {
        let warnings = self.warnings.lock();
        warnings.unwrap_or_else(PoisonError::into_inner).clone()
    }
}

impl Watcher for Watch {
    fn warn(&self, warning: &str) {
        let warning = without_flags(warning);
        let mut warnings = self.warnings.lock().unwrap_or_else(PoisonError::into_inner);
        if !warnings.contains(&warning) {
            warnings.push(warning);
        }
    }

    fn progressed(&self, share: f64) {
        self.progress.store(share.to_bits(), Relaxed);
    }

    fn should_stop(&self) -> bool {
        self.stop.load(Relaxed) || self.calls.is_halted()
    }
}

impl Meter for Watch {
    fn spend(&self, _work: f64) -> std::result::Result<(), sharplaw_core::Error> {
        match self.should_stop() {
            true => Err(sharplaw_core::Error::Stopped),
            false => Ok(()),
        }
    }
}

/// How some work is to be run.
#[derive(Default)]
pub struct Task {
    /// By default, the cores that the process may use.
    pub threads: Option<usize>,
    /// The user's functions that it calls. An exception in one of them ends it.
    pub functions: Vec<Arc<Function>>,
    /// Called on the caller's thread with the share that is done.
    pub progress: Option<Py<PyAny>>,
}

impl Task {
    /// For work that is not parallel, or that starts a pool of its own.
    pub fn on_one_thread(functions: &[Arc<Function>]) -> Self {
        Self {
            threads: Some(1),
            functions: functions.to_vec(),
            progress: None,
        }
    }

    /// Runs `work`, which owns all that it needs since it may outlive this call.
    pub fn run<T: Send + 'static>(
        self,
        py: Python<'_>,
        work: impl FnOnce(&Watch) -> Result<T> + Send + 'static,
    ) -> PyResult<T> {
        let pool = Resources::pool(self.threads).map_err(Error::from)?;
        let watch = Arc::new(Watch::default());
        for function in &self.functions {
            function.join(&watch.calls);
        }
        if !self.functions.is_empty() {
            pool.broadcast(|_| watch.calls.adopt_thread());
        }
        let (sender, mut receiver) = mpsc::channel();
        let shared = watch.clone();
        pool.spawn(move || {
            let outcome = panic::catch_unwind(AssertUnwindSafe(|| work(&shared)));
            let panicked =
                |panic: Box<_>| Error::Panic(sharplaw_runner::message_of(&*panic).into());
            _ = sender.send(outcome.map_err(panicked).and_then(|result| result));
        });
        loop {
            if let Some(result) = wait(py, &mut receiver, TICK) {
                watch.calls.check()?;
                return Ok(result?);
            }
            if let Err(error) = self.attend(py, &watch) {
                watch.stop.store(true, Relaxed);
                wait(py, &mut receiver, GRACE);
                watch.calls.halt();
                return Err(error);
            }
        }
    }

    /// Fails if there is a reason to stop.
    fn attend(&self, py: Python<'_>, watch: &Watch) -> PyResult<()> {
        py.check_signals()?;
        watch.calls.check()?;
        if let Some(progress) = &self.progress {
            let share = f64::from_bits(watch.progress.load(Relaxed));
            interpreter::enter(|py| progress.call1(py, (share,))).transpose()?;
        }
        Ok(())
    }
}

fn wait<T: Send>(py: Python<'_>, receiver: &mut Receiver<T>, longest: Duration) -> Option<T> {
    py.detach(move || {
        let result = receiver.recv_timeout(longest).ok();
        interpreter::park_if_left_behind();
        result
    })
}
