//! What the routes share in one draw: the data, the neurons and the way out.

use faer::MatRef;
use sharplaw_data::{Key, Sample, draw_neuron};
use sharplaw_features::{Inputs, Neurons};
use sharplaw_linalg::{column, norm};

use crate::cost::Room;
use crate::problem::{Problem, extent};
use crate::progress::Progress;
use crate::{Error, Job, Observer, Outcome, Scale, Subject, warnings};

/// One draw of data and neurons.
pub(crate) struct Trial<'a> {
    pub job: Job<'a>,
    pub key: Key,
    pub sample: Sample,
    /// Each test point's factor in S.
    pub lengths: Vec<f64>,
    pub room: Room,
    pub observer: &'a dyn Observer,
    pub meter: Box<dyn Fn(f64) -> bool + Sync + 'a>,
    pub data_warning: Option<&'static str>,
    neurons: Box<Neurons<'a>>,
    progress: &'a Progress<'a>,
}

impl<'a> Trial<'a> {
    /// Draws enough for every problem, or fails them all.
    pub fn draw(
        job: Job<'a>,
        key: Key,
        problems: &[&Problem],
        room: Room,
        progress: &'a Progress<'a>,
    ) -> Option<Self> {
        let sample = match job
            .source
            .draw(key, extent(problems).0, job.settings.test_points)
        {
            Ok(sample) => sample,
            Err(error) => {
                progress.observer.finished(
                    problems
                        .iter()
                        .flat_map(|problem| failures(problem, error.to_string()))
                        .collect(),
                );
                return None;
            }
        };
        let length = |t: usize| match job.settings.scale {
            Scale::Norm => norm(sample.z.col_as_slice(t)),
            Scale::SqrtD => (job.source.d() as f64).sqrt(),
        };
        Some(Self {
            job,
            key,
            lengths: (0..sample.z.ncols()).map(length).collect(),
            room,
            observer: progress.observer,
            meter: Box::new(|work| progress.spend(work)),
            data_warning: warnings::about_points(sample.x.as_ref()),
            neurons: Box::new(move |j, out| match job.weights {
                Some(weights) => out.copy_from_slice(column(weights, j)),
                None => draw_neuron(key, j, out),
            }),
            sample,
            progress,
        })
    }

    pub fn d(&self) -> usize {
        self.job.source.d()
    }

    pub fn z(&self) -> MatRef<'_, f64> {
        self.sample.z.as_ref()
    }

    pub fn subject(&self, problem: &Problem) -> &'a Subject {
        &self.job.activations[problem.cell.activation]
    }

    /// The first `n` samples and the neurons.
    pub fn inputs(&self, n: usize, block: usize) -> Inputs<'_> {
        Inputs {
            x: self.sample.x.subcols(0, n),
            neurons: &*self.neurons,
            block,
            meter: &*self.meter,
        }
    }

    /// Counts work, and fails if the sweep was stopped.
    pub fn spend(&self, work: f64) -> Result<(), Error> {
        if (self.meter)(work) {
            Ok(())
        } else {
            Err(sharplaw_features::Error::Stopped.into())
        }
    }

    pub fn work_done(&self) -> f64 {
        self.progress.work_done()
    }

    /// The status of a cell that met this error.
    pub fn reason(&self, problem: &Problem, error: &Error) -> String {
        match error {
            Error::Features(fault) => {
                format!("activation {}: {fault}", self.subject(problem).label)
            }
            other => other.to_string(),
        }
    }

    /// Hands on the results of some problems. A stop is no failure: those cells stay undone.
    pub fn emit<'p>(
        &self,
        results: impl IntoIterator<Item = (&'p Problem, Result<Vec<Outcome>, Error>)>,
    ) {
        let mut outcomes = Vec::new();
        for (problem, result) in results {
            match result {
                Ok(done) => outcomes.extend(done),
                Err(_) if self.observer.should_stop() => {}
                Err(error) => outcomes.extend(failures(problem, self.reason(problem, &error))),
            }
        }
        if !outcomes.is_empty() {
            self.observer.finished(outcomes);
        }
    }
}

fn failures(problem: &Problem, reason: String) -> impl Iterator<Item = Outcome> {
    problem.members.iter().map(move |&cell| Outcome {
        cell,
        metrics: Err(reason.clone()),
        warnings: Vec::new(),
    })
}
