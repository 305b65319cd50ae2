//! Groups cells by the work that they share.

use std::sync::Arc;

use sharplaw_features::{FeatureMap, Training};

use crate::cell::{Cell, FitKey, Width};

/// One model to fit, and the cells that it answers: they differ in the metrics' keys alone.
pub(crate) struct Problem {
    /// Its place among all the problems of a job.
    pub index: usize,
    /// The first of its cells.
    pub cell: Cell,
    pub training: Training,
    pub members: Vec<usize>,
    key: FitKey,
}

impl Problem {
    /// The problems of `cells`, in the order of their [`FitKey`].
    pub fn all(cells: &[Cell]) -> Vec<Self> {
        let mut keyed: Vec<(FitKey, usize)> = cells.iter().map(Cell::fit_key).zip(0..).collect();
        keyed.sort();
        let problem = |(index, members): (usize, &[(FitKey, usize)])| {
            let (key, first) = &members[0];
            let cell = cells[*first].clone();
            Self {
                index,
                training: cell.family.training(&cell.keys),
                cell,
                members: members.iter().map(|&(_, member)| member).collect(),
                key: key.clone(),
            }
        };
        keyed
            .chunk_by(|a, b| a.0 == b.0)
            .enumerate()
            .map(problem)
            .collect()
    }

    /// The number of neurons, or zero at infinite width, which has none to hold.
    pub fn k(&self) -> usize {
        self.cell.k.finite().unwrap_or(0)
    }

    pub fn is_limit(&self) -> bool {
        self.cell.k == Width::Infinite
    }

    /// Whether it is fitted through the kernel of finitely many neurons.
    pub fn has_finite_kernel(&self) -> bool {
        self.training.features().is_some() && !self.is_limit()
    }

    /// # Panics
    /// Unless it is fitted through a kernel, which a route checks before it takes it.
    pub fn features(&self) -> &Arc<dyn FeatureMap> {
        self.training.features().expect("a problem with a kernel")
    }

    /// What the ridge adds to the diagonal. At infinite width the kernel is already K/p.
    pub fn shift(&self, d: usize) -> f64 {
        match self.is_limit() {
            true => self.cell.ridge,
            false => self.cell.ridge * self.cell.p(d),
        }
    }

    /// Whether its kernel is singular whatever the data.
    pub fn has_too_few_features(&self, d: f64) -> bool {
        self.features().max_rank(d, self.cell.k.as_f64()) < self.cell.n as f64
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

/// The largest finite width.
pub(crate) fn largest_k(problems: &[&Problem]) -> usize {
    problems
        .iter()
        .map(|problem| problem.k())
        .max()
        .unwrap_or(0)
}
