//! Exponents of power laws, metric ∝ size^exponent.

use std::collections::HashSet;

use sharplaw_core::{Column, Value};

use crate::CellSummary;
use crate::grid::Grid;
use crate::interval::{ALPHA, Paired, Student};
use crate::names::SIZES;
use crate::regression::{Regression, Straight};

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
    /// Whether the curve is a power law, and the most that its logarithm departs from the fit.
    pub straight: Straight,
    pub departure: f64,
}

/// The least-squares slope of log metric on log size, over trials.
///
/// There is none under three sizes, nor if a value has no logarithm or is rounding error: to drop
/// such a point would change the range of the fit unseen.
fn fit<'a>(
    curve: &[&CellSummary],
    (place, metric): (usize, &'a Column),
    size: &str,
    student: &mut Student,
) -> Option<Fit<'a>> {
    let mut cells = curve.to_vec();
    cells.retain(|cell| cell.key(size).finite().is_some() && cell.statistics[place].is_some());
    let log_sizes: Vec<f64> = cells
        .iter()
        .filter_map(|cell| Some(cell.key(size).finite()?.ln()))
        .collect();
    let distinct: HashSet<u64> = log_sizes.iter().map(|size| size.to_bits()).collect();
    if distinct.len() < 3 {
        return None;
    }
    let paired = Paired::of(&cells, place, true).filter(|paired| paired.is_log)?;
    let line = Regression::of(&paired, &log_sizes)?;
    let (departure, straight) = line.straightness();
    Some(Fit {
        metric: &metric.name,
        exponent: line.slope.mean,
        interval: student.interval(line.slope),
        straight,
        departure,
    })
}

/// Every metric of every curve, against each size that moves along it.
pub(crate) fn all<'a>(grid: &Grid<'a>) -> Vec<CurveFits<'a>> {
    let mut student = Student::new(ALPHA);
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
                let metrics = metrics.filter(|(_, metric)| metric.fitted);
                let fits = metrics.filter_map(|metric| fit(&cells, metric, against, &mut student));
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
