//! Turns work done into shares of a trial.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use crate::Observer;

/// The estimate may be low, so this is the most reported before the end.
const CEILING: f64 = 0.98;

pub(crate) struct Progress<'a> {
    pub observer: &'a dyn Observer,
    expected: f64,
    done: AtomicU64,
}

impl<'a> Progress<'a> {
    pub fn new(observer: &'a dyn Observer, expected: f64) -> Self {
        Self {
            observer,
            expected: expected.max(1.0),
            done: AtomicU64::new(0),
        }
    }

    fn share(&self, work: f64) -> f64 {
        (work / self.expected).min(CEILING)
    }

    /// Counts work, and says whether to go on.
    pub fn spend(&self, work: f64) -> bool {
        let before = self.done.fetch_add(work as u64, Relaxed) as f64;
        self.observer
            .advanced(self.share(before + work) - self.share(before));
        !self.observer.should_stop()
    }

    pub fn work_done(&self) -> f64 {
        self.done.load(Relaxed) as f64
    }

    pub fn complete(&self) {
        if !self.observer.should_stop() {
            self.observer.advanced(1.0 - self.share(self.work_done()));
        }
    }
}
