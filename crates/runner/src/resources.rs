//! The threads and the memory that a run takes.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::error::Error;
use crate::limits::{self, AddressSpace};
use crate::watcher::Watcher;
use crate::wording::{bytes, count};

/// More threads than any machine has cores.
const MAX_THREADS: usize = 4096;

/// What a run may use.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Threads; by default, the cores that the process may use.
    pub threads: Option<usize>,
    /// Bytes of memory; by default, most of what the process may use.
    pub memory: Option<u64>,
    /// The folder of datasets; by default `SHARPLAW_DATA_DIR`, else the user's cache.
    pub data_dir: Option<PathBuf>,
    /// Never download a dataset.
    pub offline: bool,
}

/// A pool of threads, and a budget of memory.
#[derive(Clone)]
pub struct Resources {
    pub(crate) pool: Arc<ThreadPool>,
    pub(crate) memory: u64,
    /// Where the budget comes from.
    pub(crate) memory_origin: String,
}

impl Resources {
    /// The default budget of work on the current rayon pool.
    pub fn default_memory() -> u64 {
        budget(None, rayon::current_num_threads(), &()).0
    }

    /// A pool for work outside a run. Its threads are those that a run would take.
    pub fn pool(threads: Option<usize>) -> Result<ThreadPool, Error> {
        start_pool(thread_count(threads, &())?)
    }

    /// From now on, takes what the process holds already off every limit on memory. This is for a
    /// host such as an interpreter, which must not be killed for our sake.
    pub fn share_process() {
        limits::IS_HOSTED.store(true, Relaxed);
    }

    /// The budget for each thread of a run that asks for this much, or for the defaults.
    pub fn memory_a_thread(memory: Option<u64>, threads: Option<usize>) -> u64 {
        let threads = threads.unwrap_or_else(limits::cores).max(1);
        budget(memory, threads, &()).0 / threads as u64
    }

    /// Takes what was asked for, on fewer threads if `ulimit` leaves no room for them all.
    pub(crate) fn take(options: &Options, watcher: &dyn Watcher) -> Result<Self, Error> {
        let threads = thread_count(options.threads, watcher)?;
        let (memory, memory_origin) = budget(options.memory, threads, watcher);
        Ok(Self {
            pool: start_pool(threads)?.into(),
            memory,
            memory_origin,
        })
    }

    pub(crate) fn threads(&self) -> usize {
        self.pool.current_num_threads()
    }
}

pub(crate) fn start_pool(threads: usize) -> Result<ThreadPool, Error> {
    let builder = ThreadPoolBuilder::new()
        .num_threads(threads)
        .stack_size(limits::STACK_BYTES as usize);
    let refused = |cause| {
        Error::Unfit(format!(
            "cannot start {threads} threads: {cause}; lower --threads"
        ))
    };
    builder.build().map_err(refused)
}

fn thread_count(asked: Option<usize>, watcher: &dyn Watcher) -> Result<usize, Error> {
    let asked = asked.unwrap_or_else(limits::cores);
    if !(1..=MAX_THREADS).contains(&asked) {
        return Err(Error::Unfit(format!(
            "cannot run on {asked} threads; choose from 1 to {MAX_THREADS}"
        )));
    }
    match AddressSpace::of_process() {
        Some(space) => affordable_threads(&space, asked, watcher),
        None => Ok(asked),
    }
}

fn affordable_threads(
    space: &AddressSpace,
    asked: usize,
    watcher: &dyn Watcher,
) -> Result<usize, Error> {
    if space.usable(1) == 0 {
        return Err(Error::Unfit(format!(
            "ulimit leaves no memory: the program and one thread need about {} of address space, \
             most of which they never fill; raise `ulimit -v` and `ulimit -d`",
            bytes(space.reserved_for_one_thread())
        )));
    }
    // Threads that left the work under a quarter of what one would leave it are a poor bargain.
    let leaves_enough = |&threads: &usize| space.usable(threads) >= space.usable(1) / 4;
    let threads = (1..=asked).rev().find(leaves_enough).unwrap_or(1);
    if threads < asked {
        watcher.warn(&format!(
            "each thread reserves address space, and ulimit has room for {}, not {asked}",
            count(threads, "thread")
        ));
    }
    Ok(threads)
}

fn budget(asked: Option<u64>, threads: usize, watcher: &dyn Watcher) -> (u64, String) {
    let (limit, origin) = limits::memory(threads);
    let allowed = match limits::IS_HOSTED.load(Relaxed) {
        true => format!("the {} left of what {origin} allows", bytes(limit)),
        false => format!("the {} that {origin} allows", bytes(limit)),
    };
    let share = limits::MEMORY_SHARE;
    let default = (
        (limit as f64 * share) as u64,
        format!("{:.0}% of {allowed}", 100.0 * share),
    );
    match asked {
        None => default,
        // Past this limit an allocation fails, which aborts the process.
        Some(asked) if asked > limit && origin == limits::ULIMIT => {
            watcher.warn(&format!(
                "--memory is more than {allowed}, so the run keeps within that"
            ));
            default
        }
        Some(asked) => {
            if asked > limit {
                watcher.warn(&format!(
                    "--memory is more than {allowed}, so the run may be killed"
                ));
            }
            (asked, "set by --memory".into())
        }
    }
}
