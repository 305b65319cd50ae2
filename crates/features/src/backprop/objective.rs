//! The mean of ½‖f(x) − y‖² over a batch.

use faer::reborrow::{Reborrow, ReborrowMut};
use faer::{Accum, Mat, MatMut};
use rayon::prelude::*;
use sharplaw_core::Meter;
use sharplaw_linalg::{Aligned, Storage, column, column_mut, dot, norm};
use sharplaw_train::{Adversary, Error, Objective, Step};

use super::model::{Model, Pass};
use crate::float::Float;
use crate::trainer::TrainingSet;

pub(crate) struct SquaredLoss<'a, T> {
    pub model: Model<T>,
    inputs: Inputs<'a, T>,
    workspace: Aligned<T>,
}

/// What the model is given.
struct Inputs<'a, T> {
    set: TrainingSet<'a>,
    /// The frozen layers' outputs at every point, if they stand in for the points.
    features: Option<Storage<T>>,
    adversary: Option<Adversary>,
    meter: &'a dyn Meter,
}

impl<T: Float> Inputs<'_, T> {
    /// A pass at these samples' own points.
    fn clean<'p>(
        &'p self,
        model: &'p Model<T>,
        workspace: MatMut<'p, T>,
        samples: &'p [usize],
    ) -> Pass<'p, T> {
        let mut pass = model.pass(workspace, self.set.labels, samples, self.meter);
        for (t, &sample) in samples.iter().enumerate() {
            match &self.features {
                Some(features) => pass.set_point(t, column(features.view(), sample)),
                None => pass.set_point(t, column(self.set.points.x(), sample)),
            }
        }
        pass
    }

    /// Fills the workspace for an update in which each of these samples has this weight. Returns the
    /// sum of their losses.
    fn record(
        &self,
        model: &Model<T>,
        workspace: MatMut<'_, T>,
        samples: &[usize],
        weight: f64,
    ) -> Result<f64, Error> {
        let mut pass = self.clean(model, workspace, samples);
        self.attack(&mut pass, samples)?;
        let mut sum = 0.0;
        pass.forward(weight, |_, loss| sum += loss)?;
        pass.backward()?;
        self.meter
            .spend(model.shape.gradient_work::<T>(samples.len() as f64))?;
        Ok(sum)
    }

    /// Moves the points of a pass to where the adversary wants them.
    fn attack(&self, pass: &mut Pass<'_, T>, samples: &[usize]) -> Result<(), Error> {
        let Some(adversary) = &self.adversary else {
            return Ok(());
        };
        let x = self.set.points.x();
        let mut centres = Mat::zeros(x.nrows(), samples.len());
        let mut radii = Vec::with_capacity(samples.len());
        for (t, &sample) in samples.iter().enumerate() {
            let centre = column(x, sample);
            centres.col_as_slice_mut(t).copy_from_slice(centre);
            let length = self.set.fixed_length.unwrap_or_else(|| norm(centre));
            radii.push(adversary.radius(length, centre.len()));
        }
        let worst = adversary.worst_points(centres.as_ref(), &radii, pass)?;
        for t in 0..samples.len() {
            pass.set_point(t, worst.col_as_slice(t));
        }
        Ok(())
    }
}

impl<'a, T: Float> SquaredLoss<'a, T> {
    pub fn new(
        model: Model<T>,
        set: &TrainingSet<'a>,
        adversary: Option<Adversary>,
        meter: &'a dyn Meter,
    ) -> Result<Self, Error> {
        if let Some(adversary) = &adversary {
            adversary.check(set.points.x())?;
        }
        Ok(Self {
            workspace: Aligned::zeros(model.shape.rows(), model.shape.block()),
            model,
            inputs: Inputs {
                set: set.clone(),
                features: None,
                adversary,
                meter,
            },
        })
    }

    /// Takes every point through the hidden layers once, and drops them. They must be frozen, and
    /// there must be no adversary.
    pub fn on_features(self) -> Result<Self, Error> {
        let Self {
            mut model,
            mut inputs,
            workspace,
        } = self;
        drop(workspace);
        // The blocks of a whole pass, however small the batches are.
        let n = inputs.set.points.n;
        let whole = model.shape.with_batch(n);
        let mut workspace = Aligned::zeros(whole.rows(), whole.block());
        let mut features = Storage::scratch(whole.width, n);
        let forward = |columns: MatMut<'_, T>, samples: &[usize]| {
            inputs
                .clean(&model, columns, samples)
                .forward(1.0, |_, _| {})?;
            inputs
                .meter
                .spend(whole.forward_work::<T>(samples.len() as f64))?;
            Ok(0.0)
        };
        let all = Vec::from_iter(0..n);
        for block in all.chunks(whole.block()) {
            let mut columns = workspace.view_mut().subcols_mut(0, block.len());
            sum_over_chunks(columns.rb_mut(), block, whole.chunk(), forward)?;
            let found = model.chain.features(model.recorded(columns.rb()).1);
            let mut own = features.view_mut().subcols_mut(block[0], block.len());
            for t in 0..block.len() {
                column_mut(own.rb_mut(), t).copy_from_slice(column(found, t));
            }
        }
        drop(workspace);
        model.chain.layers.drain(..whole.depth);
        model.chain.width = 0;
        model.shape = model.shape.on_features();
        inputs.features = Some(features);
        Ok(Self {
            workspace: Aligned::zeros(model.shape.rows(), model.shape.block()),
            model,
            inputs,
        })
    }

    /// f − y at the first few samples as a step would find it, and the outputs that `zero_start`
    /// subtracted there.
    pub fn probe(&mut self) -> Result<[Vec<f64>; 2], Error> {
        let shape = self.model.shape;
        let samples = Vec::from_iter(0..shape.block().min(shape.chunk()));
        let columns = self.workspace.view_mut().subcols_mut(0, samples.len());
        let mut pass = self.inputs.clean(&self.model, columns, &samples);
        pass.forward(1.0, |_, _| {})?;
        Ok([pass.residuals(), pass.subtracted()])
    }
}

impl<T: Float> Objective for SquaredLoss<'_, T> {
    fn samples(&self) -> usize {
        self.inputs.set.points.n
    }

    fn loss_of_zero(&self) -> f64 {
        let labels = self.inputs.set.labels;
        dot(labels, labels) / 2.0 / self.samples() as f64
    }

    fn step(&mut self, batch: &[usize], step: Step) -> Result<f64, Error> {
        let Self {
            model,
            inputs,
            workspace,
        } = self;
        let shape = model.shape;
        let weight = (batch.len() as f64).recip();
        let blocks = batch.chunks(shape.block());
        let last = blocks.len() - 1;
        let mut loss = 0.0;
        for (index, block) in blocks.enumerate() {
            let mut columns = workspace.view_mut().subcols_mut(0, block.len());
            let passes = |columns: MatMut<'_, T>, samples: &[usize]| {
                inputs.record(model, columns, samples, weight)
            };
            loss += sum_over_chunks(columns.rb_mut(), block, shape.chunk(), passes)?;
            let (x, tape) = model.recorded(columns.rb());
            let accumulate = if index == 0 {
                Accum::Replace
            } else {
                Accum::Add
            };
            model
                .chain
                .update(x, tape, accumulate, (index == last).then_some(step))?;
        }
        inputs.meter.spend(shape.parameter_cost::<T>().work)?;
        Ok(weight * loss)
    }
}

/// Hands `each` the columns and the samples of each chunk, on all threads. Returns the sum of what
/// it returns, or the error of the earliest chunk that has one.
fn sum_over_chunks<T: Float>(
    columns: MatMut<'_, T>,
    samples: &[usize],
    chunk: usize,
    each: impl Fn(MatMut<'_, T>, &[usize]) -> Result<f64, Error> + Sync,
) -> Result<f64, Error> {
    let chunks = columns
        .par_col_chunks_mut(chunk)
        .zip(samples.par_chunks(chunk));
    let results = chunks.map(|(columns, samples)| each(columns, samples));
    results.reduce(|| Ok(0.0), |earlier, later| Ok(earlier? + later?))
}
