//! One model, fitted to a caller's own data as a sweep of one cell.

use std::sync::{Arc, Mutex, PoisonError};

use faer::{Mat, MatRef};
use sharplaw_core::{KeyValues, Predictor};
use sharplaw_data::Source;
use sharplaw_features::{Family, NamedActivation};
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
    /// How it was fitted.
    pub diagnostics: Diagnostics,
    /// What a run would warn of.
    pub warnings: Vec<String>,
}

/// Fits a model to the columns of `x`, on the current rayon pool and within `memory` bytes.
pub fn fit(model: &ModelSpec, x: MatRef<'_, f64>, y: &[f64], memory: u64) -> Result<Fitted, Error> {
    let (d, n) = x.shape();
    let test_points = CHECK_POINTS.min(n);
    // Between pairs of training points, and of about their length.
    let z = Mat::from_fn(d, test_points, |i, t| {
        0.8 * x[(i, t)] + 0.6 * x[(i, n - 1 - t)]
    });
    let source = Source::from_arrays(x, y, z.as_ref(), &y[..test_points]);
    let job = Job {
        sources: &[source.map_err(|error| Error::Failed(error.to_string()))?],
        test_points,
        weights: None,
        activations: std::slice::from_ref(&model.activation),
        cells: &[Cell {
            family: model.family,
            activation: 0,
            labels: 0,
            n,
            k: Width::Finite(model.k),
            ridge: model.ridge,
            keys: KeyValues::default(),
        }],
        settings: &Settings {
            seed: model.seed,
            keep_models: true,
            ..Settings::default()
        },
    };
    let collector = Collector::default();
    let held = job.source().facts().resident_bytes;
    let plan = job.plan(memory, held, rayon::current_num_threads(), 1)?;
    job.run(&plan, 0, &collector);

    let Collected { outcome, model } = collector
        .0
        .into_inner()
        .unwrap_or_else(PoisonError::into_inner);
    let outcome = outcome.expect("every cell has an outcome");
    outcome.metrics.map_err(Error::Failed)?;
    let (predictor, diagnostics) = model.expect("a cell that succeeds has a model");
    Ok(Fitted {
        predictor,
        diagnostics,
        warnings: outcome.warnings,
    })
}

#[derive(Default)]
struct Collected {
    outcome: Option<Outcome>,
    model: Option<(Arc<dyn Predictor>, Diagnostics)>,
}

#[derive(Default)]
struct Collector(Mutex<Collected>);

impl Observer for Collector {
    fn finished(&self, mut outcomes: Vec<Outcome>) {
        self.0
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .outcome = outcomes.pop();
    }

    fn model(&self, _cell: usize, model: &Arc<dyn Predictor>, diagnostics: Diagnostics) {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).model =
            Some((model.clone(), diagnostics));
    }
}
