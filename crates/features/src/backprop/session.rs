//! A run of an objective, and its checkpoints.

use std::sync::Arc;

use faer::MatRef;
use sharplaw_core::{Error, Measurements, Meter, Predictor};
use sharplaw_linalg::norm;
use sharplaw_solvers::Algorithm;
use sharplaw_train::{Optimiser, Run, Schedule, relative_residual};

use super::chain::Chain;
use super::objective::SquaredLoss;
use crate::float::Float;
use crate::trainer::{Trained, TrainingRun, TrainingSet};

/// The most error that a step's residuals may have, as a share of the labels or the outputs.
const RESIDUAL_TOLERANCE: f64 = 1e-3;

/// A model in f64, as training has left it.
pub(crate) struct Snapshot {
    pub predictor: Arc<dyn Predictor>,
    /// f at the training points.
    pub fitted: Vec<f64>,
    pub measurements: Measurements,
}

/// How a family reads its model from a chain.
pub(crate) trait Snapshots {
    /// The model, and its values at the training points `x`.
    fn take<T: Float>(
        &mut self,
        chain: &Chain<T>,
        x: MatRef<'_, f64>,
        meter: &dyn Meter,
    ) -> Result<Snapshot, Error>;
}

struct Session<'a, T, S> {
    objective: SquaredLoss<'a, T>,
    run: Run,
    snapshots: S,
    set: TrainingSet<'a>,
    meter: &'a dyn Meter,
}

/// A run at epoch 0.
pub(crate) fn start<'a, T: Float>(
    objective: SquaredLoss<'a, T>,
    schedule: Schedule,
    snapshots: impl Snapshots + 'a,
    set: TrainingSet<'a>,
    meter: &'a dyn Meter,
) -> Box<dyn TrainingRun + 'a> {
    Box::new(Session {
        run: Run::new(&objective, schedule, set.streams),
        objective,
        snapshots,
        set,
        meter,
    })
}

impl<T: Float, S: Snapshots> Session<'_, T, S> {
    /// Holds the residuals that a step would see at a few samples against those of `fitted`.
    fn loses_digits(&mut self, fitted: &[f64]) -> Result<bool, sharplaw_train::Error> {
        let [residuals, subtracted] = self.objective.probe()?;
        let fitted = &fitted[..residuals.len()];
        let labels = &self.set.labels[..residuals.len()];
        let error = |((residual, f), y): ((&f64, &f64), &f64)| residual - (f - y);
        let errors: Vec<f64> = residuals
            .iter()
            .zip(fitted)
            .zip(labels)
            .map(error)
            .collect();
        // In f64 both sides would cancel the same digits, and agree.
        let cancelled = T::EPSILON * norm(&subtracted);
        let allowed = RESIDUAL_TOLERANCE * norm(fitted).max(norm(labels));
        let is_accurate = norm(&errors) <= allowed && cancelled <= allowed;
        // With labels of zero, a model that stays at zero is exact.
        Ok(!is_accurate && allowed > 0.0)
    }

    fn algorithm(&self) -> Algorithm {
        let steps = self.run.steps();
        let single = size_of::<T>() < size_of::<f64>();
        match self.objective.model.shape.optimiser {
            Optimiser::Sgd => Algorithm::Sgd { steps, single },
            Optimiser::Adam => Algorithm::Adam { steps, single },
        }
    }
}

impl<T: Float, S: Snapshots> TrainingRun for Session<'_, T, S> {
    fn checkpoint(&mut self, epochs: usize) -> Result<Trained, Error> {
        self.run.advance_to(epochs, &mut self.objective)?;
        let chain = &self.objective.model.chain;
        let snapshot = self.snapshots.take(chain, self.set.points.x(), self.meter);
        let snapshot = snapshot.map_err(|error| self.run.explain(error.into()))?;
        let mut lost_digits = false;
        if self.run.steps() > 0 {
            let pairs = snapshot.fitted.iter().zip(self.set.labels);
            let squares: f64 = pairs.map(|(f, y)| (f - y).powi(2)).sum();
            self.run.check(squares / 2.0 / self.set.points.n as f64)?;
            let probed = self.loses_digits(&snapshot.fitted);
            lost_digits = probed.map_err(|error| self.run.explain(error))?;
        }
        Ok(Trained {
            residual: relative_residual(&snapshot.fitted, self.set.labels),
            algorithm: self.algorithm(),
            lost_digits,
            predictor: snapshot.predictor,
            fitted: snapshot.fitted,
            measurements: snapshot.measurements,
        })
    }
}
