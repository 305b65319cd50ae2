//! One task's calls of the user's functions.
//!
//! Threads can share a model, and so its function. An exception or a Ctrl-C must end only the task
//! that it belongs to, so this state goes with the task and its threads.

use std::cell::OnceCell;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use pyo3::prelude::*;

use crate::interpreter;

thread_local! {
    static OF_THREAD: OnceCell<Arc<Calls>> = const { OnceCell::new() };
}

/// Whether a task may still call, and the exception that ended its calls.
#[derive(Default)]
pub struct Calls {
    exception: Mutex<Option<PyErr>>,
    is_halted: AtomicBool,
}

impl Calls {
    /// Those of the task that has adopted this thread.
    pub fn of_thread() -> Option<Arc<Self>> {
        OF_THREAD.with(|calls| calls.get().cloned())
    }

    pub fn adopt_thread(self: &Arc<Self>) {
        OF_THREAD.with(|calls| _ = calls.set(self.clone()));
    }

    /// Runs Python code unless halted, and says whether it succeeded. An exception halts.
    pub fn make(&self, call: impl FnOnce(Python<'_>) -> PyResult<()>) -> bool {
        if self.is_halted() {
            return false;
        }
        match interpreter::enter(call) {
            Some(Ok(())) => true,
            Some(Err(exception)) => {
                let mut first = self.exception();
                if !self.is_halted.swap(true, Relaxed) {
                    *first = Some(exception);
                }
                false
            }
            None => false,
        }
    }

    /// From now on every call fails, without entering the interpreter.
    pub fn halt(&self) {
        self.is_halted.store(true, Relaxed);
    }

    pub fn is_halted(&self) -> bool {
        self.is_halted.load(Relaxed)
    }

    /// Fails with the first exception, once.
    pub fn check(&self) -> PyResult<()> {
        let exception = self.exception().take();
        exception.map_or(Ok(()), Err)
    }

    fn exception(&self) -> MutexGuard<'_, Option<PyErr>> {
        let exception = self.exception.lock();
        exception.unwrap_or_else(PoisonError::into_inner)
    }
}
