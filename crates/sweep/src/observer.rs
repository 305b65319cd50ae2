//! What a sweep tells its caller.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use sharplaw_core::{Array, Error, Measurements, Meter, Predictor};
use sharplaw_metrics::{Attacked, Diagnostics};

/// The result of one cell in one trial.
#[derive(Clone, Debug, PartialEq)]
pub struct Outcome {
    /// An index into the cells that were asked for.
    pub cell: usize,
    /// What was measured, or why the cell failed.
    pub metrics: Result<Measurements, String>,
    /// What the user should know. Equal causes have equal texts, so a run shows each once.
    pub warnings: Vec<String>,
}

/// Receives a sweep's results as they come, from any thread.
pub trait Observer: Sync {
    /// Some cells are done. Every cell comes exactly once, unless the sweep is stopped.
    fn finished(&self, outcomes: Vec<Outcome>);

    /// A cell's named arrays, before its outcome, when `save` is set.
    fn arrays(&self, _cell: usize, _arrays: &[Array<'_>]) {}

    /// A cell's first test points under attack, before its outcome, if they have classes.
    fn attacked(&self, _cell: usize, _examples: &[Attacked]) {}

    /// A cell's fitted model, before its outcome, when `keep_models` is set.
    fn model(&self, _cell: usize, _model: &Arc<dyn Predictor>, _diagnostics: Diagnostics) {}

    /// A further share of the work is done. The shares add up to about one.
    fn advanced(&self, _share: f64) {}

    /// Polled often. Once true, the sweep returns without its remaining cells.
    fn should_stop(&self) -> bool {
        false
    }
}

/// The estimate may be low, so this is the most reported before the end.
const CEILING: f64 = 0.98;

/// Tells an observer of work done, as shares of a trial.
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

    pub fn complete(&self) {
        if !self.observer.should_stop() {
            let reported = self.share(self.done.load(Relaxed) as f64);
            self.observer.advanced(1.0 - reported);
        }
    }
}

impl Meter for Progress<'_> {
    fn spend(&self, work: f64) -> Result<(), Error> {
        let before = self.done.fetch_add(work as u64, Relaxed) as f64;
        self.observer
            .advanced(self.share(before + work) - self.share(before));
        match self.observer.should_stop() {
            true => Err(Error::Stopped),
            false => Ok(()),
        }
    }
}
