//! What the routes share in one draw: the data, the neurons and the way out.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use faer::Mat;
use sharplaw_core::{Cost, Error, Meter, Sizes};
use sharplaw_data::{Key, Labels, draw_neuron};
use sharplaw_features::{Neurons, Points};
use sharplaw_linalg::norm;
use sharplaw_metrics::TestSet;

use crate::job::Job;
use crate::observer::{Observer, Outcome, Progress};
use crate::pre_activation::PreActivationSize;
use crate::problem::{Problem, largest_n};
use crate::settings::Scale;
use crate::warnings;

/// Numbers that every trial of a job would compute alike, by the name of what they are.
pub(crate) type SharedNumbers = Mutex<HashMap<String, f64>>;

/// One draw of data and neurons.
pub(crate) struct Trial<'a> {
    pub job: Job<'a>,
    pub streams: Key,
    pub neurons: Neurons,
    pub observer: &'a dyn Observer,
    pub meter: &'a dyn Meter,
    pub shared: &'a SharedNumbers,
    pub data_warning: Option<&'static str>,
    pub pre_activation: PreActivationSize,
    x: Arc<Mat<f64>>,
    z: Mat<f64>,
    /// Each test point's factor in S.
    lengths: Vec<f64>,
    /// By the index of the labelled source.
    labels: HashMap<usize, Labels>,
}

impl<'a> Trial<'a> {
    /// The cost of [`Trial::draw`]. The memory is held while the routes run.
    pub fn cost(job: &Job<'_>, problems: &[&Problem]) -> Cost {
        let Sizes { d, n, points, .. } = job.sizes(problems);
        let labellings = job.sources.len().min(problems.len()) as f64;
        let labels = Cost::of_entries((labellings + 1.0) * (n + points), 0.0);
        job.source()
            .draw_cost(n + points)
            .beside(labels)
            .beside(Cost {
                bytes: 0.0,
                work: labellings * (n + points) * (2.0 * d + 1e4),
            })
    }

    /// Draws enough for every problem, and returns those that have labels. The others have failed.
    pub fn draw<'p>(
        job: Job<'a>,
        streams: Key,
        problems: &[&'p Problem],
        progress: &'a Progress<'a>,
        shared: &'a SharedNumbers,
    ) -> Option<(Self, Vec<&'p Problem>)> {
        let fail = |problems: &[&Problem], reason: String| {
            let outcomes = problems
                .iter()
                .flat_map(|problem| failures(problem, &reason));
            progress.observer.finished(outcomes.collect());
        };
        let source = job.source();
        let drawn = source.draw_points(streams, largest_n(problems), job.test_points);
        let drawn = drawn
            .map_err(|error| fail(problems, error.to_string()))
            .ok()?;

        let mut by_labels = problems.to_vec();
        by_labels.sort_by_key(|problem| problem.cell.labels);
        let mut labels = HashMap::new();
        for own in by_labels.chunk_by(|a, b| a.cell.labels == b.cell.labels) {
            let index = own[0].cell.labels;
            match job.sources[index].labels(streams, &drawn) {
                Ok(found) => _ = labels.insert(index, found),
                Err(error) => fail(own, error.to_string()),
            }
        }
        let mut labelled = problems.to_vec();
        labelled.retain(|problem| labels.contains_key(&problem.cell.labels));

        let length = |t: usize| match job.settings.scale {
            Scale::Norm => norm(drawn.z.col_as_slice(t)),
            Scale::SqrtD => (source.d() as f64).sqrt(),
        };
        let weights = job.weights.cloned();
        let neuron = move |j: usize, out: &mut [f64]| match &weights {
            Some(weights) => out.copy_from_slice(weights.col_as_slice(j)),
            None => draw_neuron(streams, j, out),
        };
        let trial = Self {
            job,
            streams,
            neurons: Neurons::new(source.d(), neuron),
            observer: progress.observer,
            meter: progress,
            shared,
            data_warning: warnings::about_points(drawn.x.as_ref()),
            pre_activation: PreActivationSize::of(drawn.x.as_ref(), drawn.z.as_ref()),
            lengths: (0..drawn.z.ncols()).map(length).collect(),
            x: Arc::new(drawn.x),
            z: drawn.z,
            labels,
        };
        Some((trial, labelled))
    }

    pub fn d(&self) -> usize {
        self.job.source().d()
    }

    /// The first `n` training points.
    pub fn points(&self, n: usize) -> Points {
        let all = self.x.clone();
        Points { all, n }
    }

    pub fn test(&self) -> TestSet<'_> {
        TestSet {
            z: self.z.as_ref(),
            lengths: &self.lengths,
            streams: self.streams,
        }
    }

    /// A problem's training labels.
    pub fn labels(&self, problem: &Problem) -> &[f64] {
        &self.labels[&problem.cell.labels].train[..problem.cell.n]
    }

    pub fn test_labels(&self, problem: &Problem) -> &[f64] {
        &self.labels[&problem.cell.labels].test
    }

    /// The status of a cell that met this error.
    pub fn reason(&self, problem: &Problem, error: &Error) -> String {
        match error {
            Error::Activation(fault) => {
                format!("activation {}: {fault}", self.job.activation(problem).label)
            }
            Error::Numerical(_) | Error::Stopped => error.to_string(),
        }
    }

    /// Hands on the result of a problem. A stop is no failure: its cells stay undone.
    pub fn emit(&self, problem: &Problem, result: Result<Vec<Outcome>, Error>) {
        match result {
            Ok(outcomes) => self.observer.finished(outcomes),
            Err(_) if self.observer.should_stop() => {}
            Err(error) => {
                let outcomes = failures(problem, &self.reason(problem, &error));
                self.observer.finished(outcomes);
            }
        }
    }
}

fn failures(problem: &Problem, reason: &str) -> Vec<Outcome> {
    let failure = |&cell: &usize| Outcome {
        cell,
        metrics: Err(reason.to_owned()),
        warnings: Vec::new(),
    };
    problem.members.iter().map(failure).collect()
}
