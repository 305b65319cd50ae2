//! Confidence intervals over trials.
//!
//! The cells of one trial share their draws, so their errors are correlated, but trials are
//! independent. Whatever compares cells is therefore worked out within each trial first, and the
//! interval is Student's over those values.

use std::collections::HashMap;

use statrs::distribution::{ContinuousCDF, StudentsT};

use crate::{CellSummary, Statistic};

/// The confidence of every interval that is reported.
pub(crate) const CONFIDENCE: f64 = 0.95;

/// Student's two-sided intervals at one level of confidence.
pub(crate) struct Student {
    confidence: f64,
    /// By number of trials: each takes a root search.
    quantiles: HashMap<usize, f64>,
}

impl Student {
    pub fn new(confidence: f64) -> Self {
        let quantiles = HashMap::new();
        Self {
            confidence,
            quantiles,
        }
    }

    /// The interval of a mean; none for one trial.
    pub fn interval(&mut self, statistic: Statistic) -> Option<(f64, f64)> {
        let se = statistic.se()?;
        let quantile = *self.quantiles.entry(statistic.count).or_insert_with(|| {
            let law = StudentsT::new(0.0, 1.0, statistic.count as f64 - 1.0);
            let law = law.expect("a standard error takes two trials");
            law.inverse_cdf(0.5 + self.confidence / 2.0)
        });
        Some((
            statistic.mean - quantile * se,
            statistic.mean + quantile * se,
        ))
    }
}

/// Σ weight·`transform`(metric) over some cells, in each trial that gave the metric in all of them.
pub(crate) fn contrast(
    terms: &[(f64, &CellSummary)],
    metric: usize,
    transform: impl Fn(f64) -> f64,
) -> Option<Statistic> {
    let (_, reference) = terms.first()?;
    let mut sums: Vec<(u64, f64)> = reference.samples(metric).map(|s| (s.0, 0.0)).collect();
    for (weight, cell) in terms {
        // Both lists ascend by trial.
        let mut samples = cell.samples(metric).peekable();
        sums.retain_mut(|(trial, sum)| {
            while samples.next_if(|sample| sample.0 < *trial).is_some() {}
            let sample = samples.next_if(|sample| sample.0 == *trial);
            sample.map(|(_, x)| *sum += weight * transform(x)).is_some()
        });
    }
    Statistic::of(&sums.iter().map(|(_, sum)| *sum).collect::<Vec<_>>())
}

/// How a metric differs between two cells, trial by trial.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Change {
    Rise,
    Fall,
    Unclear,
    /// Fewer than two trials have both cells.
    Untested,
}

impl Change {
    /// `comparisons` is how many this one was picked from (Bonferroni's correction).
    pub fn between(
        from: &CellSummary,
        to: &CellSummary,
        metric: usize,
        comparisons: usize,
    ) -> Self {
        let mut student = Student::new(1.0 - (1.0 - CONFIDENCE) / comparisons as f64);
        let mean = |cell: &CellSummary| cell.statistics[metric].map_or(0.0, |s| s.mean);
        // Errors grow with the values, so ratios are tested where every value has a logarithm.
        let mut samples = from.samples(metric).chain(to.samples(metric));
        let is_positive = samples.all(|(_, x)| x > 0.0);
        let transform = |x: f64| if is_positive { x.ln() } else { x };
        let difference = contrast(&[(-1.0, from), (1.0, to)], metric, transform);
        // Equal cells can differ steadily in their last digits.
        let rounding = 1e-5 * if is_positive { 1.0 } else { mean(from).abs() };
        match difference.and_then(|difference| student.interval(difference)) {
            None => Self::Untested,
            Some((low, _)) if low > rounding && mean(to) > mean(from) => Self::Rise,
            Some((_, high)) if high < -rounding && mean(to) < mean(from) => Self::Fall,
            Some(_) => Self::Unclear,
        }
    }
}
