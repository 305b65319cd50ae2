//! One run of SGD or Adam, from epoch 0.

use sharplaw_data::Key;

use crate::batches::Batches;
use crate::error::Error;
use crate::optimiser::{Optimiser, Step};
use crate::stopping::DivergenceTest;

/// A model with its training set, whose loss is a mean over samples.
pub trait Objective {
    /// The number of samples n.
    fn samples(&self) -> usize;

    /// The loss of the model f = 0, which is the scale against which divergence is judged.
    fn loss_of_zero(&self) -> f64;

    /// Takes a step along the gradient of the mean loss of these samples. Returns that loss, as it
    /// was before the step.
    fn step(&mut self, batch: &[usize], step: Step) -> Result<f64, Error>;
}

/// How a run takes its steps.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Schedule {
    /// The update rule.
    pub optimiser: Optimiser,
    /// Its learning rate, which is constant.
    pub learning_rate: f64,
    /// The samples of a batch.
    pub batch: usize,
    /// λ of a term λ‖θ‖²/2 in the loss.
    pub weight_decay: f64,
}

/// Where training has got to. Pausing changes nothing that follows, so a checkpoint equals a run
/// that ends there.
pub struct Run {
    schedule: Schedule,
    batches: Batches,
    divergence: DivergenceTest,
    epoch: usize,
    steps: usize,
    failure: Option<Error>,
}

impl Run {
    /// A run at epoch 0, whose batches come from `streams`.
    pub fn new(objective: &impl Objective, schedule: Schedule, streams: Key) -> Self {
        Self {
            schedule,
            batches: Batches::new(objective.samples(), schedule.batch, streams),
            divergence: DivergenceTest::new(objective.loss_of_zero()),
            epoch: 0,
            steps: 0,
            failure: None,
        }
    }

    /// The steps taken.
    pub fn steps(&self) -> usize {
        self.steps
    }

    /// Trains until `epoch` epochs are done. An error ends the run, and every later call repeats it.
    pub fn advance_to(
        &mut self,
        epoch: usize,
        objective: &mut impl Objective,
    ) -> Result<(), Error> {
        while self.failure.is_none() && self.epoch < epoch {
            self.epoch += 1;
            self.failure = self
                .take_epoch(objective)
                .err()
                .map(|error| self.explain(error));
        }
        self.failure.clone().map_or(Ok(()), Err)
    }

    /// Checks a loss that was found during a pause, since no step has yet seen what the last did.
    pub fn check(&self, loss: f64) -> Result<(), Error> {
        self.divergence
            .check(loss)
            .map_err(|error| self.explain(error))
    }

    /// What a failure of the model at its training points means at this stage of the run.
    pub fn explain(&self, error: Error) -> Error {
        let diverged = |epoch: usize, cause: Error| Error::Diverged {
            epoch,
            cause: Box::new(cause),
        };
        match error {
            Error::Model(sharplaw_core::Error::Stopped) => error,
            _ if self.epoch == 0 => error,
            _ if self.steps == 0 => Error::AtStart(Box::new(error)),
            // The loss of a whole batch is the one that a checkpoint after the last step finds.
            Error::Growth(_) if self.batches.is_single() => diverged(self.steps, error),
            _ => diverged(self.epoch, error),
        }
    }

    fn take_epoch(&mut self, objective: &mut impl Objective) -> Result<(), Error> {
        for batch in self.batches.of_epoch(self.epoch) {
            let step = Step {
                optimiser: self.schedule.optimiser,
                learning_rate: self.schedule.learning_rate,
                number: self.steps + 1,
                weight_decay: self.schedule.weight_decay,
            };
            let loss = objective.step(batch, step)?;
            self.divergence.observe(loss)?;
            self.steps += 1;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// ½(θ − 1)² for each of two samples.
    struct Parabola(f64);

    impl Objective for Parabola {
        fn samples(&self) -> usize {
            2
        }

        fn loss_of_zero(&self) -> f64 {
            0.5
        }

        fn step(&mut self, _: &[usize], step: Step) -> Result<f64, Error> {
            let residual = self.0 - 1.0;
            self.0 -= step.learning_rate * residual;
            Ok(residual * residual / 2.0)
        }
    }

    #[test]
    fn divergence_names_the_epoch_in_which_the_loss_passes_its_bound() {
        let schedule = Schedule {
            optimiser: Optimiser::Sgd,
            learning_rate: 3.0,
            batch: 1,
            weight_decay: 0.0,
        };
        let streams = Key {
            seed: 0,
            trial: 0,
            salt: 0,
        };
        let mut parabola = Parabola(0.0);
        let mut run = Run::new(&parabola, schedule, streams);
        // Each step quadruples the loss, and 4²⁰ is the first power above 1e12. Step 21 sees it.
        assert_eq!(run.advance_to(10, &mut parabola), Ok(()));
        assert_eq!(run.steps(), 20);
        let error = run.advance_to(100, &mut parabola).unwrap_err();
        assert!(
            matches!(error, Error::Diverged { epoch: 11, .. }),
            "{error}"
        );
        assert_eq!(run.advance_to(200, &mut parabola), Err(error));
    }
}
