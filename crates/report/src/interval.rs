//! Tests and confidence intervals over trials.
//!
//! The cells of one trial share their draws, so their errors are correlated, but trials are
//! independent. Whatever compares cells is therefore worked out within each trial first, and the
//! test is Student's over those values.

use std::collections::{BTreeMap, HashMap};

use statrs::distribution::{ContinuousCDF, StudentsT};

use crate::{CellSummary, Statistic};

/// The chance of a false claim that is accepted.
pub(crate) const ALPHA: f64 = 0.05;

/// Equal cells can differ steadily by this share, in their last digits.
const ROUNDING: f64 = 1e-5;

fn student(statistic: Statistic) -> StudentsT {
    let law = StudentsT::new(0.0, 1.0, statistic.count as f64 - 1.0);
    law.expect("a standard error takes two trials")
}

/// Student's two-sided intervals, each of which misses with the chance `alpha`.
pub(crate) struct Student {
    pub alpha: f64,
    /// By number of trials: each takes a root search.
    quantiles: HashMap<usize, f64>,
}

impl Student {
    pub fn new(alpha: f64) -> Self {
        let quantiles = HashMap::new();
        Self { alpha, quantiles }
    }

    /// The interval of a mean; none for one trial.
    pub fn interval(&mut self, statistic: Statistic) -> Option<(f64, f64)> {
        let se = statistic.se()?;
        let quantile = self.quantiles.entry(statistic.count);
        let quantile =
            quantile.or_insert_with(|| student(statistic).inverse_cdf(1.0 - self.alpha / 2.0));
        let half = *quantile * se;
        Some((statistic.mean - half, statistic.mean + half))
    }
}

/// Whether a two-sided t-test finds a mean further than `floor` from zero; none for one trial.
pub(crate) fn exceeds(statistic: Statistic, floor: f64, alpha: f64) -> Option<bool> {
    let se = statistic.se()?;
    let excess = statistic.mean.abs() - floor;
    Some(excess > 0.0 && (se == 0.0 || 2.0 * student(statistic).sf(excess / se) < alpha))
}

/// A metric at some cells, in the trials that gave it at all of them.
pub(crate) struct Paired {
    /// For each trial, a value at each cell.
    trials: Vec<Vec<f64>>,
    /// Errors grow with the values, so those are logarithms where all have one.
    pub is_log: bool,
}

impl Paired {
    /// None if no trial has a finite value at every cell. Rounding error counts as zero.
    pub fn of(cells: &[&CellSummary], metric: usize, prefers_log: bool) -> Option<Self> {
        let mut trials: BTreeMap<u64, Vec<f64>> = BTreeMap::new();
        for cell in cells {
            let is_zero = cell.is_rounding(&cell.columns.metrics[metric].name);
            for (trial, value) in cell.samples(metric).filter(|(_, x)| x.is_finite()) {
                let value = if is_zero { 0.0 } else { value };
                trials.entry(trial).or_default().push(value);
            }
        }
        let complete = trials.into_values().filter(|t| t.len() == cells.len());
        let mut trials: Vec<Vec<f64>> = complete.collect();
        // In this unit, the logarithms of a flat curve are exactly zero.
        let unit = *trials.first()?.first()?;
        let is_log = prefers_log && trials.iter().flatten().all(|&value| value > 0.0);
        if is_log {
            let values = trials.iter_mut().flatten();
            values.for_each(|value| *value = value.ln() - unit.ln());
        }
        Some(Self { trials, is_log })
    }

    /// Some function of a trial's values, over the trials.
    pub fn over_trials(&self, function: impl Fn(&[f64]) -> f64) -> Option<Statistic> {
        let values: Vec<f64> = self.trials.iter().map(|trial| function(trial)).collect();
        let is_finite = values.iter().all(|value| value.is_finite());
        Statistic::of(&values).filter(|_| is_finite)
    }

    /// Each cell's mean.
    pub fn means(&self) -> Vec<f64> {
        let count = self.trials.len() as f64;
        let mean = |cell: usize| self.trials.iter().map(|trial| trial[cell] / count).sum();
        (0..self.trials[0].len()).map(mean).collect()
    }

    /// The least difference between values that is more than rounding.
    pub fn floor(&self) -> f64 {
        let largest = self
            .trials
            .iter()
            .flatten()
            .fold(0.0, |a, b| b.abs().max(a));
        ROUNDING * if self.is_log { 1.0 } else { largest }
    }

    /// Whether one cell is shown to be above another; none for one trial.
    pub fn is_above(&self, high: usize, low: usize, alpha: f64) -> Option<bool> {
        let difference = self.over_trials(|trial| trial[high] - trial[low])?;
        Some(exceeds(difference, self.floor(), alpha)? && difference.mean > 0.0)
    }
}
