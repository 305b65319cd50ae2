//! What the routes share in one draw: the data, the neurons and the way out.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use faer::Mat;
use sharplaw_core::{Cost, Error, Meter, Sizes};
use sharplaw_data::{Key, Labels};
use sharplaw_features::{Neurons, Points};
use sharplaw_metrics::{Findings, TestSet};

use crate::job::Job;
use crate::observer::{Observer, Outcome, Progress};
use crate::pre_activation::PreActivationSize;
use crate::problem::{Problem, points_read};
use crate::warnings;

/// Numbers that every trial of a job would compute alike, by the name of what they are.
pub(crate) type SharedNumbers = Mutex<HashMap<String, f64>>;

/// One draw of data and neurons.
pub(crate) struct Trial<'a> {
    pub job: Job<'a>,
    pub streams: Key,
    /// The first layer, as it is drawn.
    pub neurons: Neurons,
    /// The same with the weight scale and the biases that the kernels of this draw share.
    pub shared_layer: Neurons,
    pub observer: &'a dyn Observer,
    pub meter: &'a dyn Meter,
    pub shared: &'a SharedNumbers,
    pub data_warning: Option<&'static str>,
    pub pre_activation: PreActivationSize,
    /// What was measured of each model before any was fitted.
    pub unfitted: HashMap<usize, Findings>,
    x: Arc<Mat<f64>>,
    z: Mat<f64>,
    /// Each test point's factor in S.
    lengths: Vec<f64>,
    /// By the index of the labelled source.
    labels: HashMap<usize, Labelled>,
    /// The models whose rows have been handed on.
    answered: Mutex<HashSet<usize>>,
}

struct Labelled {
    by_point: Labels,
    /// The training labels of each output.
    by_output: Vec<Vec<f64>>,
}

impl Labelled {
    fn new(by_point: Labels, outputs: usize) -> Self {
        let of_output = |c: usize| {
            by_point.train[c..]
                .iter()
                .step_by(outputs)
                .copied()
                .collect()
        };
        Self {
            by_output: (0..outputs).map(of_output).collect(),
            by_point,
        }
    }
}

impl<'a> Trial<'a> {
    /// The cost of [`Trial::draw`]. The memory is held while the routes run.
    pub fn cost(job: &Job<'_>, problems: &[&Problem]) -> Cost {
        let Sizes {
            d, points, outputs, ..
        } = job.sizes(problems);
        let n = points_read(problems) as f64;
        let labellings = job.sources.len().min(problems.len()) as f64;
        let labels = Cost::of_entries((labellings + 1.0) * outputs * (2.0 * n + points), 0.0);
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
                .filter(|problem| problem.output == 0)
                .flat_map(|problem| failures(problem, &reason));
            progress.observer.finished(outcomes.collect());
        };
        let source = job.source();
        let drawn = match job.settings.validating {
            true => source.draw_for_validation(streams, points_read(problems), job.test_points),
            false => source.draw_points(streams, points_read(problems), job.test_points),
        };
        let drawn = drawn
            .map_err(|error| fail(problems, error.to_string()))
            .ok()?;

        let mut by_labels = problems.to_vec();
        by_labels.sort_by_key(|problem| problem.cell.labels);
        let mut labels = HashMap::new();
        for own in by_labels.chunk_by(|a, b| a.cell.labels == b.cell.labels) {
            let index = own[0].cell.labels;
            match job.sources[index].labels(streams, &drawn) {
                Ok(found) => _ = labels.insert(index, Labelled::new(found, job.outputs())),
                Err(error) => fail(own, error.to_string()),
            }
        }
        let mut labelled = problems.to_vec();
        labelled.retain(|problem| labels.contains_key(&problem.cell.labels));

        let length = |t: usize| job.settings.scale.length(drawn.z.col_as_slice(t));
        let neurons = Neurons::of_trial(source.d(), streams, job.weights.cloned());
        let pre_activation = PreActivationSize::of(drawn.x.as_ref(), drawn.z.as_ref());
        let trial = Self {
            job,
            streams,
            shared_layer: problems[0].shared_layer().first_layer(&neurons, streams),
            neurons,
            observer: progress.observer,
            meter: progress,
            shared,
            data_warning: warnings::about_points(pre_activation),
            pre_activation,
            unfitted: HashMap::new(),
            lengths: (0..drawn.z.ncols()).map(length).collect(),
            x: Arc::new(drawn.x),
            z: drawn.z,
            labels,
            answered: Mutex::default(),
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

    /// The training labels of a problem's own output.
    pub fn labels(&self, problem: &Problem) -> &[f64] {
        &self.labels[&problem.cell.labels].by_output[problem.output][..problem.cell.n]
    }

    /// Those of each output.
    pub fn labels_by_output(&self, problem: &Problem) -> impl Iterator<Item = &[f64]> {
        let outputs = self.labels[&problem.cell.labels].by_output.iter();
        outputs.map(|labels| &labels[..problem.cell.n])
    }

    /// Those of all the outputs, point by point.
    pub fn all_labels(&self, problem: &Problem) -> &[f64] {
        let labels = &self.labels[&problem.cell.labels].by_point;
        &labels.train[..problem.cell.n * self.job.outputs()]
    }

    /// The same at the test points.
    pub fn test_labels(&self, problem: &Problem) -> &[f64] {
        &self.labels[&problem.cell.labels].by_point.test
    }

    fn answered(&self) -> MutexGuard<'_, HashSet<usize>> {
        self.answered.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Whether the rows of a problem's model have been handed on.
    pub fn is_answered(&self, problem: &Problem) -> bool {
        self.answered().contains(&problem.model())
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

    /// Hands on the result of a problem's model, unless another output has failed it. A stop is no failure: its cells stay undone.
    pub fn emit(&self, problem: &Problem, result: Result<Vec<Outcome>, Error>) {
        if !self.answered().insert(problem.model()) {
            return;
        }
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
