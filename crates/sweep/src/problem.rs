//! Groups cells by the work that they share.

use crate::{Cell, Model, Width};

/// One model to fit, and the cells that it answers: they differ in their attack budget alone.
#[derive(Clone, Debug)]
pub(crate) struct Problem {
    pub cell: Cell,
    pub members: Vec<usize>,
}

impl Problem {
    /// The problems of `cells`, ordered by model, activation, width, ridge and n.
    pub fn all(cells: &[Cell]) -> Vec<Self> {
        let key = |&index: &usize| {
            let cell = &cells[index];
            (
                cell.model,
                cell.activation,
                cell.k,
                cell.ridge.abs().to_bits(),
                cell.n,
                cell.output_scale.map(f64::to_bits),
            )
        };
        let mut order: Vec<usize> = (0..cells.len()).collect();
        order.sort_by_key(key);
        let problem = |members: &[usize]| Self {
            cell: cells[members[0]],
            members: members.to_vec(),
        };
        order
            .chunk_by(|a, b| key(a) == key(b))
            .map(problem)
            .collect()
    }

    /// The number of neurons, or zero at infinite width, which has none to hold.
    pub fn k(&self) -> usize {
        self.cell.k.finite().unwrap_or(0)
    }

    pub fn is_network(&self) -> bool {
        self.cell.model == Model::Network
    }

    pub fn is_limit(&self) -> bool {
        self.cell.k == Width::Infinite
    }

    /// What the ridge adds to the diagonal. At infinite width the kernel is already K/p.
    pub fn shift(&self, d: usize) -> f64 {
        self.cell.ridge * if self.is_limit() { 1.0 } else { self.cell.p(d) }
    }
}

/// The runs of ordered problems that share a model and an activation.
pub(crate) fn by_activation<'a, 'b>(
    problems: &'a [&'b Problem],
) -> impl Iterator<Item = &'a [&'b Problem]> {
    problems.chunk_by(|a, b| (a.cell.model, a.cell.activation) == (b.cell.model, b.cell.activation))
}

/// The runs of one activation's ordered problems that share a width.
pub(crate) fn by_width<'a, 'b>(
    problems: &'a [&'b Problem],
) -> impl Iterator<Item = &'a [&'b Problem]> {
    problems.chunk_by(|a, b| a.cell.k == b.cell.k)
}

/// The distinct ridges, ascending.
pub(crate) fn ridges(problems: &[&Problem]) -> Vec<f64> {
    let mut ridges: Vec<f64> = problems.iter().map(|problem| problem.cell.ridge).collect();
    ridges.sort_by(f64::total_cmp);
    ridges.dedup();
    ridges
}

/// The largest n and the largest finite k.
pub(crate) fn extent(problems: &[&Problem]) -> (usize, usize) {
    problems.iter().fold((0, 0), |(n, k), problem| {
        (n.max(problem.cell.n), k.max(problem.k()))
    })
}
