//! The least-squares line through a curve, and whether the curve follows it.

use crate::Statistic;
use crate::interval::{ALPHA, Paired, exceeds};

/// A power law holds to this difference of logarithms, or to this share of all that they change.
const TOLERANCE: f64 = 0.05;
const TOLERANCE_OF_RANGE: f64 = 0.04;

/// A departure of so many tolerances is too large to pass over, even if it may be scatter.
const GROSS: f64 = 5.0;

/// The standard errors by which scatter can excuse a departure. That a t-test over two or three
/// trials finds nothing is no evidence of a power law.
const EXCUSED_ERRORS: f64 = 2.0;

/// Whether a curve is straight.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Straight {
    Yes,
    /// It leaves the line, by more than the trials' scatter explains.
    No,
    /// It is far from the line, but so are its trials from each other.
    Unclear,
}

pub(crate) struct Regression<'a> {
    paired: &'a Paired,
    /// Each cell's x, less their mean.
    offsets: Vec<f64>,
    sum_of_squares: f64,
    /// The slope of each trial, over the trials.
    pub slope: Statistic,
}

impl<'a> Regression<'a> {
    /// None unless the xs differ.
    pub fn of(paired: &'a Paired, xs: &[f64]) -> Option<Self> {
        xs.iter().find(|&&x| x != xs[0])?;
        let centre = mean(xs);
        let offsets: Vec<f64> = xs.iter().map(|x| x - centre).collect();
        let sum_of_squares = dot(&offsets, &offsets);
        Some(Self {
            slope: paired.over_trials(|ys| dot(&offsets, ys) / sum_of_squares)?,
            paired,
            offsets,
            sum_of_squares,
        })
    }

    /// The slope that rounding alone could give.
    pub fn floor(&self) -> f64 {
        self.paired.floor() / range(&self.offsets)
    }

    fn residuals(&self, ys: &[f64]) -> Vec<f64> {
        let (centre, slope) = (mean(ys), dot(&self.offsets, ys) / self.sum_of_squares);
        let points = self.offsets.iter().zip(ys);
        points.map(|(x, y)| y - centre - slope * x).collect()
    }

    /// How far the mean curve leaves its line at most, and what that makes it.
    pub fn straightness(&self) -> (f64, Straight) {
        let means = self.paired.means();
        let departures = self.residuals(&means).into_iter().map(f64::abs).enumerate();
        let (worst, departure) = departures
            .max_by(|a, b| a.1.total_cmp(&b.1))
            .unwrap_or_default();
        let tolerance = TOLERANCE.max(TOLERANCE_OF_RANGE * range(&means));
        if departure <= tolerance {
            return (departure, Straight::Yes);
        }
        let residual = self.paired.over_trials(|ys| self.residuals(ys)[worst]);
        let alpha = ALPHA / means.len() as f64;
        let se = residual.and_then(|residual| residual.se()).unwrap_or(0.0);
        let excused = (tolerance + EXCUSED_ERRORS * se).min(GROSS * tolerance);
        let verdict = match residual.and_then(|residual| exceeds(residual, 0.0, alpha)) {
            Some(true) => Straight::No,
            Some(false) if departure <= excused => Straight::Yes,
            Some(false) | None => Straight::Unclear,
        };
        (departure, verdict)
    }
}

fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

fn range(values: &[f64]) -> f64 {
    let extreme = |pick: fn(f64, f64) -> f64| values.iter().copied().reduce(pick).unwrap_or(0.0);
    extreme(f64::max) - extreme(f64::min)
}
