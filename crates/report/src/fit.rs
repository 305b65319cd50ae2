//! Exponents of power laws, metric ∝ size^exponent.

use std::collections::HashSet;

use sharplaw_core::{Column, Value};

use crate::grid::Grid;
use crate::interval::{CONFIDENCE, Student, contrast};
use crate::names::SIZES;
use crate::{CellSummary, Statistic};

/// A training error below this is rounding: the model fits its data exactly.
pub(crate) const EXACT_FIT: f64 = 1e-8;

/// The fits of one curve against one size.
pub(crate) struct CurveFits<'a> {
    /// For each key column, its value, or nothing if it moves along the curve.
    pub fixed: Vec<Value>,
    /// The formulas that the curve follows, such as "k = 4n".
    pub tied: String,
    pub against: &'static str,
    pub fits: Vec<Fit<'a>>,
}

pub(crate) struct Fit<'a> {
    pub metric: &'a str,
    pub exponent: f64,
    pub interval: Option<(f64, f64)>,
}

/// The least-squares slope of log metric on log size, over trials.
///
/// There is none under three sizes, nor if a value has no logarithm: to drop such a point would
/// change the range of the fit unseen.
pub(crate) fn exponent(curve: &[&CellSummary], metric: usize, size: &str) -> Option<Statistic> {
    let mut terms = Vec::new();
    for &cell in curve {
        if let (Some(size), Some(_)) = (cell.key(size).finite(), cell.statistics[metric]) {
            terms.push((size.ln(), cell));
        }
    }
    let sizes: HashSet<u64> = terms.iter().map(|term| term.0.to_bits()).collect();
    if sizes.len() < 3 {
        return None;
    }
    let centre = terms.iter().map(|term| term.0).sum::<f64>() / terms.len() as f64;
    let spread: f64 = terms.iter().map(|term| (term.0 - centre).powi(2)).sum();
    for (weight, _) in &mut terms {
        *weight = (*weight - centre) / spread;
    }
    // The weights sum to zero, so any unit will do; in this one a flat curve gives exactly zero.
    let unit = terms[0].1.statistics[metric]?.mean.abs();
    contrast(&terms, metric, |x| (x / unit).ln()).filter(|slope| slope.mean.is_finite())
}

/// Every metric of every curve, against each size that moves along it.
pub(crate) fn all<'a>(grid: &Grid<'a>) -> Vec<CurveFits<'a>> {
    let mut student = Student::new(CONFIDENCE);
    let mut all = Vec::new();
    let sizes: Vec<_> = SIZES.iter().filter_map(|s| grid.dimension(s)).collect();
    for along in sizes.iter().filter(|size| size.levels.len() >= 3) {
        for curve in grid.curves(along) {
            let cells: Vec<&CellSummary> = curve.iter().map(|&cell| &grid.cells[cell]).collect();
            let moves = |column: &str| cells.iter().any(|c| c.key(column) != cells[0].key(column));
            let mut tied = sizes.clone();
            tied.retain(|size| size != along && moves(&size.column));
            let fixed = |column: &Column| match moves(&column.name) {
                true => Value::Empty,
                false => cells[0].key(&column.name).clone(),
            };
            for against in SIZES.into_iter().filter(|size| moves(size)) {
                let metrics = grid.columns.numeric_metrics();
                let metrics = metrics.filter(|(_, metric)| is_worth_fitting(metric, &cells));
                let fits = metrics.filter_map(|(place, metric)| {
                    let slope = exponent(&cells, place, against)?;
                    Some(Fit {
                        metric: &metric.name,
                        exponent: slope.mean,
                        interval: student.interval(slope),
                    })
                });
                all.push(CurveFits {
                    fixed: grid.columns.keys.iter().map(fixed).collect(),
                    tied: grid.describe(curve[0], &tied),
                    against,
                    fits: fits.collect(),
                });
            }
        }
    }
    all
}

/// The most curves that have fits, each counted once for every size that moves along it.
pub(crate) fn most_curves(grid: &Grid) -> u64 {
    let sizes = SIZES.iter().filter_map(|size| grid.dimension(size));
    let curves = sizes.flat_map(|along| grid.curves(along));
    let moving_sizes = |curve: Vec<usize>| {
        let value = |cell: usize, size| grid.cells[cell].key(size);
        let moves = |size: &&&'static str| {
            curve
                .iter()
                .any(|&c| value(c, **size) != value(curve[0], **size))
        };
        SIZES.iter().filter(moves).count() as u64
    };
    curves
        .filter(|curve| curve.len() >= 3)
        .map(moving_sizes)
        .sum()
}

/// A training error is not, where it is only rounding error.
fn is_worth_fitting(metric: &Column, cells: &[&CellSummary]) -> bool {
    let is_exact = |cell: &&CellSummary| {
        let error = cell.statistic(&metric.name);
        error.is_some_and(|error| error.mean < EXACT_FIT)
    };
    metric.fitted && !(metric.name == "train_mse" && cells.iter().any(is_exact))
}
