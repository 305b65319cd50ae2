//! Groups cells by the work that they share.

use std::sync::Arc;

use sharplaw_features::{Architecture, FeatureMap, Training};

use crate::cell::{Cell, FitKey, Width};

/// One model to fit, and the cells that it answers: they differ in the metrics' keys alone.
///
/// Each output of a kernel model is a problem of its own, so that a route takes several outputs as
/// it takes several sets of labels.
pub(crate) struct Problem {
    /// Its place among all the problems of a job.
    pub index: usize,
    /// Which output it fits, if the model has a kernel.
    pub output: usize,
    /// The first of its cells.
    pub cell: Cell,
    pub training: Training,
    pub members: Vec<usize>,
    key: FitKey,
}

impl Problem {
    /// The problems of `cells`, in the order of their [`FitKey`] and then of their output.
    pub fn all(cells: &[Cell], outputs: usize) -> Vec<Self> {
        let mut keyed: Vec<(FitKey, usize)> = cells.iter().map(Cell::fit_key).zip(0..).collect();
        keyed.sort();
        let mut problems = Vec::new();
        for members in keyed.chunk_by(|a, b| a.0 == b.0) {
            let (key, first) = &members[0];
            let cell = &cells[*first];
            let training = cell.family.training_at(cell.k.as_f64(), &cell.keys);
            for output in 0..if training.has_kernel() { outputs } else { 1 } {
                problems.push(Self {
                    index: problems.len(),
                    output,
                    cell: cell.clone(),
                    training: training.clone(),
                    members: members.iter().map(|&(_, member)| member).collect(),
                    key: key.clone(),
                });
            }
        }
        problems
    }

    /// What the problems of one model's outputs have in common.
    pub fn model(&self) -> usize {
        self.index - self.output
    }

    /// The scales of the first layer that it shares with other problems. A model that holds its own
    /// layers takes the neurons as they are drawn.
    pub fn shared_layer(&self) -> Architecture {
        let features = self.training.features();
        features.map_or(Architecture::PLAIN, |features| features.architecture())
    }

    /// The number of neurons, or zero at infinite width, which has none to hold.
    pub fn k(&self) -> usize {
        self.cell.k.finite().unwrap_or(0)
    }

    pub fn is_limit(&self) -> bool {
        self.cell.k == Width::Infinite
    }

    /// Whether it is fitted through a kernel that is a sum over one layer's neurons.
    pub fn has_finite_kernel(&self) -> bool {
        self.training.features().is_some()
    }

    /// # Panics
    /// Unless it is fitted through a kernel, which a route checks before it takes it.
    pub fn features(&self) -> &Arc<dyn FeatureMap> {
        self.training.features().expect("a problem with a kernel")
    }

    /// What the ridge adds to the diagonal.
    pub fn shift(&self, d: usize) -> f64 {
        match &self.training {
            Training::Whole(kernel) if !kernel.has_features() => self.cell.ridge,
            _ => self.cell.ridge * self.cell.p(d, 1),
        }
    }

    /// Whether its features are the outputs of its k neurons, so that a narrow model has a k×k system.
    pub fn has_neurons_as_features(&self) -> bool {
        match &self.training {
            Training::Whole(kernel) => kernel.has_features(),
            _ => self.features().is_hidden_layer(),
        }
    }

    /// Whether its kernel is singular whatever the data.
    pub fn has_too_few_features(&self, d: f64) -> bool {
        let k = self.cell.k.as_f64();
        let max_rank = match &self.training {
            Training::Whole(kernel) => kernel.max_rank(d, k),
            _ => self.features().max_rank(d, k),
        };
        max_rank < self.cell.n as f64
    }

    /// The values of the keys that decide how its system is solved, the ridge first.
    pub fn solver_keys(&self) -> &[u64] {
        &self.key.solver_keys
    }

    pub fn differs_in_labels_alone(&self, other: &Self) -> bool {
        let relabelled = FitKey {
            labels: other.key.labels,
            ..self.key.clone()
        };
        relabelled == other.key
    }
}

/// The runs of ordered problems that share a sum over neurons.
pub(crate) fn by_kernel<'a, 'p>(
    problems: &'a [&'p Problem],
) -> impl Iterator<Item = &'a [&'p Problem]> {
    problems.chunk_by(|a, b| a.key.kernel == b.key.kernel)
}

/// The runs of ordered problems that share a kernel and a width.
pub(crate) fn by_width<'a, 'p>(
    problems: &'a [&'p Problem],
) -> impl Iterator<Item = &'a [&'p Problem]> {
    by_kernel(problems).flat_map(|kernel| kernel.chunk_by(|a, b| a.key.k == b.key.k))
}

/// The runs of ordered problems that share a factor: they differ in n and in their labels.
pub(crate) fn by_factor<'a, 'p>(
    problems: &'a [&'p Problem],
) -> impl Iterator<Item = &'a [&'p Problem]> {
    by_width(problems).flat_map(|width| width.chunk_by(|a, b| a.solver_keys() == b.solver_keys()))
}

/// How many of these runs of [`by_factor`], from the first on, differ in their ridge alone.
pub(crate) fn ridges_alike(groups: &[&[&Problem]]) -> usize {
    let rhs = |problem: &&Problem| (problem.key.n, problem.key.labels, problem.output);
    let follows = |pair: &&[&[&Problem]]| {
        let (before, next) = (pair[0], pair[1]);
        let is_larger =
            next[0].key.k == before[0].key.k && next[0].cell.ridge > before[0].cell.ridge;
        is_larger && next.iter().map(rhs).eq(before.iter().map(rhs))
    };
    1 + groups.windows(2).take_while(follows).count()
}

/// The runs of ordered problems that are checkpoints of one run of training, the earliest first.
pub(crate) fn by_run<'a, 'p>(
    problems: &'a [&'p Problem],
) -> impl Iterator<Item = &'a [&'p Problem]> {
    let samples = |problem: &Problem| (problem.key.n, problem.key.labels);
    by_factor(problems).flat_map(move |fits| fits.chunk_by(move |a, b| samples(a) == samples(b)))
}

/// The problems of each ridge, at all widths, still in order.
pub(crate) fn split_by_ridge<'p>(problems: &[&'p Problem]) -> Vec<Vec<&'p Problem>> {
    let mut sorted = problems.to_vec();
    sorted.sort_by(|a, b| a.solver_keys().cmp(b.solver_keys()));
    let groups = sorted.chunk_by(|a, b| a.solver_keys() == b.solver_keys());
    groups.map(<[_]>::to_vec).collect()
}

pub(crate) fn largest_n(problems: &[&Problem]) -> usize {
    problems
        .iter()
        .map(|problem| problem.cell.n)
        .max()
        .unwrap_or(0)
}

/// How many points of the draw the problems read.
pub(crate) fn points_read(problems: &[&Problem]) -> usize {
    let of_each = problems.iter().map(|one| one.training.points(one.cell.n));
    of_each.max().unwrap_or(0)
}

/// The largest finite width.
pub(crate) fn largest_k(problems: &[&Problem]) -> usize {
    problems
        .iter()
        .map(|problem| problem.k())
        .max()
        .unwrap_or(0)
}
