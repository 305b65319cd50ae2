//! Recovers the shape of a sweep from its cells.
//!
//! Key columns do not vary freely: p follows from k and d, sizes can be formulas of each other,
//! and an activation's label repeats its parameters. A [`Grid`] restates them as dimensions that
//! do. A curve is then a set of cells that differ in one dimension alone, and fits, figures and
//! findings all walk the same curves. Cells go by their index in the summary.
//!
//! A table can hold several sources: the values of `data`, within each `run` of a joined table.
//! What has one value in each source, as d often does, describes that source and was not swept.

mod activation;
mod describe;
mod dimension;
mod recover;
mod ties;

use std::borrow::Cow;
use std::collections::{BTreeMap, HashSet};

use sharplaw_core::{Columns, PlotSpec, Value};

pub(crate) use dimension::Dimension;
use dimension::Variation;

use crate::names::RUN;
use crate::{CellSummary, Summary};

#[derive(Clone)]
pub(crate) struct Grid<'a> {
    pub columns: &'a Columns,
    pub cells: &'a [CellSummary<'a>],
    /// The cells of each source.
    pub sources: Vec<Vec<usize>>,
    dimensions: Vec<Dimension>,
    /// What the numbers are, if the rows are no trials.
    pub basis: Option<&'a str>,
}

impl<'a> Grid<'a> {
    pub fn of(summary: &'a Summary<'a>) -> Self {
        Self::recover(summary.columns, summary.cells(), true, None)
    }

    /// The grid as a plot sees it. To arrange a figure by something that differs only between
    /// joined runs is to treat them as one sweep, which works if no two have the same cell.
    pub fn for_plot(&self, spec: &PlotSpec) -> Cow<'_, Self> {
        let merges_runs = spec.arranged_by().any(|key| self.follows_source(key))
            && spec.arranged_by().all(|key| key != RUN)
            && self.runs_are_disjoint();
        let x = spec.x.as_deref();
        let x_column = x.and_then(|x| self.columns.get(x));
        if merges_runs || x_column.is_some_and(|x| x.restates.is_some()) {
            return Cow::Owned(Self::recover(self.columns, self.cells, !merges_runs, x));
        }
        Cow::Borrowed(self)
    }

    fn runs_are_disjoint(&self) -> bool {
        let Some(run) = self.columns.key(RUN) else {
            return false;
        };
        let mut seen: HashSet<(&[Value], &[Value])> = HashSet::new();
        let mut keys = self.cells.iter().map(CellSummary::keys);
        keys.all(|key| seen.insert((&key[..run], &key[run + 1..])))
    }

    /// Whether a key differs between sources, and within none.
    pub fn follows_source(&self, column: &str) -> bool {
        let dimension = self.dimension(column);
        dimension.is_some_and(|dimension| dimension.variation == Variation::WithSource)
    }

    /// The dimensions that tell sources apart; none if there is one source.
    pub fn source_dimensions(&self) -> Vec<&Dimension> {
        let swept = self.swept().into_iter();
        swept.filter(|dimension| dimension.is_source()).collect()
    }

    pub fn dimension(&self, column: &str) -> Option<&Dimension> {
        self.dimensions.iter().find(|d| d.column == column)
    }

    /// The dimensions that were swept, in the order of their columns.
    pub fn swept(&self) -> Vec<&Dimension> {
        self.dimensions.iter().filter(|d| d.varies()).collect()
    }

    pub fn all_cells(&self) -> Vec<usize> {
        (0..self.cells.len()).collect()
    }

    /// Splits cells by their levels in some dimensions, in the order of those levels.
    pub fn group(&self, cells: &[usize], by: &[&Dimension]) -> Vec<Vec<usize>> {
        let mut groups: BTreeMap<Vec<usize>, Vec<usize>> = BTreeMap::new();
        for &cell in cells {
            let levels = by.iter().map(|dimension| dimension.of_cell[cell]);
            groups.entry(levels.collect()).or_default().push(cell);
        }
        groups.into_values().collect()
    }

    /// The sets of cells that differ in one dimension alone.
    pub fn curves(&self, along: &Dimension) -> Vec<Vec<usize>> {
        let mut others = self.swept();
        others.retain(|other| *other != along);
        let mut curves = self.group(&self.all_cells(), &others);
        for curve in &mut curves {
            curve.sort_by_key(|&cell| along.of_cell[cell]);
        }
        curves
    }

    /// The most finite values that a key column takes on one curve along a dimension.
    pub fn reach(&self, column: &str, along: &Dimension) -> usize {
        let distinct = |curve: &Vec<usize>| {
            let values = curve.iter().map(|&cell| self.cells[cell].key(column));
            let finite = values.filter(|value| value.finite().is_some());
            finite.collect::<HashSet<_>>().len()
        };
        self.curves(along).iter().map(distinct).max().unwrap_or(0)
    }

    /// Of these dimensions, the one most worth a horizontal axis: the most finely swept number.
    pub fn main_axis<'d>(&self, among: &[&'d Dimension]) -> Option<&'d Dimension> {
        let score = |dimension: &&'d Dimension| {
            // On a tie: any other setting, then k, n, d, the ridge, and a measurement's setting.
            let column = self.columns.get(&dimension.column);
            let place = ["ridge", "d", "n", "k"]
                .iter()
                .position(|c| *c == dimension.column);
            let precedence = match column.is_some_and(|column| column.measure_only) {
                true => None,
                false => Some(place.unwrap_or(usize::MAX)),
            };
            let reach = self.reach(&dimension.column, dimension);
            (reach, precedence, *dimension)
        };
        let scores = among.iter().filter(|d| d.is_numeric).map(score);
        let best = scores.max_by_key(|&(reach, precedence, _)| (reach, precedence));
        best.filter(|best| best.0 >= 2).map(|best| best.2)
    }

    /// The cells and swept dimensions that matter to some metrics. A setting such as an attack's
    /// budget leaves most metrics as they are, and would only repeat their curves.
    pub fn relevant_to(&self, metrics: &[&str], kept: &[&str]) -> (Vec<usize>, Vec<&Dimension>) {
        self.without_repeats(kept, |first, other| {
            let mean = |cell: usize, metric| Some(self.cells[cell].statistic(metric)?.mean);
            metrics.iter().all(
                |metric| match (mean(first, *metric), mean(other, *metric)) {
                    (Some(a), Some(b)) => a == b || (a - b).abs() <= 1e-5 * a.abs() + 1e-12,
                    (a, b) => a == b,
                },
            )
        })
    }

    /// Leaves out each setting of a measurement along which all cells `agree`, unless it is `kept`.
    pub fn without_repeats(
        &self,
        kept: &[&str],
        agree: impl Fn(usize, usize) -> bool,
    ) -> (Vec<usize>, Vec<&Dimension>) {
        let mut cells = self.all_cells();
        let mut swept = self.swept();
        for key in self.columns.keys.iter().filter(|key| key.measure_only) {
            let mut others = swept.clone();
            others.retain(|other| other.column != key.name);
            let is_droppable = others.len() < swept.len() && !kept.contains(&&*key.name);
            let Some(along) = self.dimension(&key.name).filter(|_| is_droppable) else {
                continue;
            };
            let mut curves = self.group(&cells, &others);
            for curve in &mut curves {
                curve.sort_by_key(|&cell| along.of_cell[cell]);
            }
            let is_flat = |curve: &Vec<usize>| curve.iter().all(|&cell| agree(curve[0], cell));
            if curves.iter().all(is_flat) {
                cells = curves.iter().map(|curve| curve[0]).collect();
                swept = others;
            }
        }
        (cells, swept)
    }

    /// Whether any cell has a value of a metric.
    pub fn has(&self, metric: &str) -> bool {
        self.cells.iter().any(|c| c.statistic(metric).is_some())
    }
}
