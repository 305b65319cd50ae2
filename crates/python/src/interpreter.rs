//! Shares a process with an interpreter, and keeps other threads out of one that is ending.
//!
//! CPython ends a thread that asks for the GIL too late by unwinding its stack, and that aborts the
//! process if there is Rust code on the stack.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::thread::{self, ThreadId};
use std::time::{Duration, Instant};

use pyo3::prelude::*;
use sharplaw_runner::Resources;

/// A forked process can inherit a count of calls that will never return.
const LONGEST_WAIT: Duration = Duration::from_secs(5);

static IS_ENDING: AtomicBool = AtomicBool::new(false);
static ENDING_THREAD: OnceLock<ThreadId> = OnceLock::new();
static CALLS: AtomicUsize = AtomicUsize::new(0);

/// Runs Python code, unless the interpreter is ending.
pub fn enter<T>(call: impl FnOnce(Python<'_>) -> T) -> Option<T> {
    CALLS.fetch_add(1, SeqCst);
    let result = (!IS_ENDING.load(SeqCst)).then(|| Python::attach(call));
    CALLS.fetch_sub(1, SeqCst);
    result
}

/// Never returns to a daemon thread that the interpreter has left behind.
pub fn park_if_left_behind() {
    while ENDING_THREAD
        .get()
        .is_some_and(|&ending| ending != thread::current().id())
    {
        thread::park();
    }
}

/// For the package, and not the command: counts the interpreter's memory against every limit.
#[pyfunction]
pub fn join_interpreter() {
    Resources::share_process();
}

/// For `atexit`: admits no more calls, and waits for those under way.
#[pyfunction]
pub fn leave_interpreter(py: Python<'_>) {
    _ = ENDING_THREAD.set(thread::current().id());
    IS_ENDING.store(true, SeqCst);
    let start = Instant::now();
    py.detach(|| {
        while CALLS.load(SeqCst) > 0 && start.elapsed() < LONGEST_WAIT {
            thread::sleep(Duration::from_millis(1));
        }
    });
}
