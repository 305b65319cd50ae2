//! One cell, fitted alone and kept.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use faer::{Mat, MatRef};
use sharplaw_core::{Array, KeyValues, Predictor};
use sharplaw_data::{Key, Source};
use sharplaw_features::{Blueprint, Family, NamedActivation};
use sharplaw_metrics::Diagnostics;

use crate::cell::{Cell, Width};
use crate::error::Error;
use crate::job::Job;
use crate::observer::{Observer, Outcome};
use crate::settings::Settings;

/// The points at which the accuracy of the fit is checked.
const CHECK_POINTS: usize = 8;

/// A model that has not been fitted yet.
#[derive(Clone)]
pub struct ModelSpec {
    /// Its kind.
    pub family: &'static dyn Family,
    /// φ.
    pub activation: NamedActivation,
    /// Neurons.
    pub k: usize,
    /// The ridge, per parameter.
    pub ridge: f64,
    /// Its neurons are those of this seed's first trial.
    pub seed: u64,
}

/// A fitted model. It holds its neurons, if they fit in the memory that it was given.
pub struct Fitted {
    /// The model.
    pub predictor: Arc<dyn Predictor>,
    /// What it was before it was fitted.
    pub blueprint: Blueprint,
    /// The arrays that the settings `save`, each by its name and as its [entries](Array::entries).
    pub arrays: Vec<(String, Mat<f64>)>,
    /// How it was fitted.
    pub diagnostics: Diagnostics,
    /// What a run would warn of.
    pub warnings: Vec<String>,
}

/// Fits a model to the columns of `x`, on the current rayon pool and within `memory` bytes.
pub fn fit(model: &ModelSpec, x: MatRef<'_, f64>, y: &[f64], memory: u64) -> Result<Fitted, Error> {
    let source = source_to_fit(x, y).map_err(|error| Error::Failed(error.to_string()))?;
    let job = Job {
        sources: &[source],
        test_points: CHECK_POINTS.min(x.ncols()),
        weights: None,
        activations: std::slice::from_ref(&model.activation),
        cells: &[Cell {
            family: model.family,
            activation: 0,
            labels: 0,
            n: x.ncols(),
            k: Width::Finite(model.k),
            ridge: model.ridge,
            keys: KeyValues::default(),
        }],
        settings: &Settings {
            seed: model.seed,
            ..Settings::default()
        },
    };
    job.fit(0, memory, &|| false)
}

/// The columns of `x` as training points, with a few test points at which a fit can be checked.
/// `y` holds the labels of each point in turn.
pub fn source_to_fit(x: MatRef<'_, f64>, y: &[f64]) -> Result<Source, sharplaw_data::Error> {
    let (d, n) = x.shape();
    let entries = || x.col_iter().flat_map(|point| point.iter().copied());
    let least = entries().fold(f64::INFINITY, f64::min);
    let largest = entries().fold(f64::NEG_INFINITY, f64::max);
    // Between pairs of training points, of about their length, and in any box that holds them.
    let z = Mat::from_fn(d, CHECK_POINTS.min(n), |i, t| {
        let between = 0.8 * x[(i, t)] + 0.6 * x[(i, n - 1 - t)];
        between.max(least).min(largest)
    });
    let outputs = y.len() / n.max(1);
    Source::from_arrays(x, y, z.as_ref(), &y[..outputs * z.ncols()])
}

impl Job<'_> {
    /// Fits the job's one cell in a trial, on the current rayon pool and within `memory` bytes.
    pub fn fit(
        &self,
        trial: u64,
        memory: u64,
        should_stop: &(dyn Fn() -> bool + Sync),
    ) -> Result<Fitted, Error> {
        let settings = Settings {
            keep_models: true,
            ..self.settings.clone()
        };
        let job = Job {
            settings: &settings,
            ..*self
        };
        let collector = Collector {
            should_stop,
            collected: Mutex::default(),
        };
        let held = job.source().facts().resident_bytes;
        let plan = job.plan(memory, held, rayon::current_num_threads(), 1)?;
        job.run(&plan, trial, &collector);

        let collected = std::mem::take(&mut *collector.collected());
        let stopped = || Error::Failed("stopped before the end".into());
        let outcome = collected.outcome.ok_or_else(stopped)?;
        outcome.metrics.map_err(Error::Failed)?;
        let (predictor, diagnostics) = collected.model.expect("a cell that succeeds has a model");
        Ok(Fitted {
            predictor,
            blueprint: job.blueprint(trial),
            arrays: collected.arrays,
            diagnostics,
            warnings: outcome.warnings,
        })
    }

    fn blueprint(&self, trial: u64) -> Blueprint {
        let cell = &self.cells[0];
        Blueprint {
            family: cell.family,
            keys: cell.keys.clone(),
            activation: self.activations[cell.activation].clone(),
            d: self.source().d(),
            k: cell.k.finite(),
            streams: Key {
                seed: self.settings.seed,
                trial,
                salt: self.salt(&self.problems()[0]),
            },
            weights: self.weights.cloned(),
        }
    }
}

#[derive(Default)]
struct Collected {
    outcome: Option<Outcome>,
    model: Option<(Arc<dyn Predictor>, Diagnostics)>,
    arrays: Vec<(String, Mat<f64>)>,
}

struct Collector<'a> {
    should_stop: &'a (dyn Fn() -> bool + Sync),
    collected: Mutex<Collected>,
}

impl Collector<'_> {
    fn collected(&self) -> MutexGuard<'_, Collected> {
        self.collected
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
    }
}

impl Observer for Collector<'_> {
    fn finished(&self, mut outcomes: Vec<Outcome>) {
        self.collected().outcome = outcomes.pop();
    }

    fn arrays(&self, _cell: usize, arrays: &[Array<'_>]) {
        let owned = |array: &Array<'_>| (array.name.clone(), array.entries.to_owned());
        self.collected().arrays = arrays.iter().map(owned).collect();
    }

    fn model(&self, _cell: usize, model: &Arc<dyn Predictor>, diagnostics: Diagnostics) {
        self.collected().model = Some((model.clone(), diagnostics));
    }

    fn should_stop(&self) -> bool {
        (self.should_stop)()
    }
}
