//! An opened run of one source, as the ground of many small experiments on its data.

use sharplaw_metrics::Case;

use crate::error::Error;
use crate::experiment::Experiment;
use crate::outline::Outline;
use crate::run::Run;
use crate::stage::Stage;

impl<'a> Run<'a> {
    /// Another experiment on the same points, weights and threads. It has the same one source.
    pub fn on_same_data<'b>(&self, experiment: &'b Experiment) -> Result<Run<'b>, Error> {
        let mut stages = Vec::new();
        let points = &self.first_stage().sources[0];
        Stage::add(&mut stages, experiment, &experiment.data[0], points)?;
        let mut run = Run {
            experiment,
            stages,
            activations: experiment.named_activations(),
            outline: Outline::default(),
            recheck: false,
            resources: self.resources.clone(),
            weights: self.weights.clone(),
            data_bytes: self.data_bytes,
            opening_bytes: self.opening_bytes,
        };
        run.outline = self.on_pool(|| run.lay_out())?;
        Ok(run)
    }

    /// Does some work on the run's threads.
    pub fn on_pool<T: Send>(&self, work: impl FnOnce() -> T + Send) -> T {
        self.resources.pool.install(work)
    }

    /// The cells of its first source.
    pub fn first_stage(&self) -> &Stage<'a> {
        &self.stages[0]
    }

    /// The first of them, as a metric sees it.
    pub fn first_case(&self) -> Case<'_> {
        let stage = self.first_stage();
        self.job(stage, &[]).case(&stage.cells[0])
    }

    /// The training rows of that source which no cell reads. A sampler has no end of them.
    pub fn spare_training_rows(&self) -> Option<usize> {
        let stage = self.first_stage();
        let n = stage.cells.iter().map(|cell| cell.n).max().unwrap_or(0);
        Some(stage.sources[0].available()?.train - self.experiment.points_read(n))
    }

    /// A hash of that source's numbers, and of the weights if they are given.
    pub fn data_fingerprint(&self) -> String {
        self.provenance().experiment()
    }
}
