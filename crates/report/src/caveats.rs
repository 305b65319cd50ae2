//! Where a mean and its standard error are not the whole truth.

use crate::{CellSummary, number};

/// A training error below this share of the labels' mean square is rounding.
const EXACT_FIT: f64 = 1e-8;

/// The same for a test error, since f is right to about 1e-5 of the labels.
const EXACT_PREDICTION: f64 = 1e-10;

/// An interpolator with j more parameters than samples has S ~ 1/χ of j + 1 degrees of freedom,
/// which has no mean at j = 0, no variance at j = 1, and no fourth moment up to this.
const NEAR_THRESHOLD: f64 = 3.0;

/// A trial this many times the median carries the mean by itself.
const OUTLIER: f64 = 5.0;

impl CellSummary<'_> {
    /// Whether S is heavy-tailed over the trials: by theory at the interpolation threshold, or as
    /// the trials show.
    pub(crate) fn shows_heavy_tail(&self) -> bool {
        let Some(place) = self.columns.metric("sensitivity") else {
            return false;
        };
        let Some(s) = self.statistics[place].filter(|s| s.count > 1) else {
            return false;
        };
        let is_outlier = |(_, value): (u64, f64)| value > OUTLIER * s.median();
        self.is_at_threshold() || s.median() > 0.0 && self.samples(place).any(is_outlier)
    }

    fn is_regularised(&self) -> bool {
        let regularisers = ["ridge", "gradient_penalty", "epochs"];
        regularisers
            .iter()
            .any(|key| self.key(key).number() > Some(0.0))
    }

    fn is_at_threshold(&self) -> bool {
        let number = |key| self.key(key).number();
        // Each output of `rf` has k parameters of its own.
        let parameters = match self.key("model").text() {
            Some("rf") => number("k"),
            _ => number("p"),
        };
        let excess = parameters.zip(number("n")).map(|(p, n)| p - n);
        !self.is_regularised() && excess.is_some_and(|excess| excess.abs() <= NEAR_THRESHOLD)
    }

    /// Whether every trial has the same test points, if the table says. Only a sampler has a
    /// teacher, and only a sampler draws them anew.
    pub(crate) fn has_same_test_points(&self) -> Option<bool> {
        let is_dataset = self.key("teacher").text().is_none();
        self.key("test_points").number().map(|_| is_dataset)
    }

    /// The value of a metric below which it is only rounding error.
    pub(crate) fn rounding_floor(&self, metric: &str) -> f64 {
        match metric {
            "train_mse" => EXACT_FIT * self.label_mean_square(),
            "test_mse" => EXACT_PREDICTION * self.label_mean_square(),
            _ => 0.0,
        }
    }

    /// Whether a metric is zero up to rounding.
    pub(crate) fn is_rounding(&self, metric: &str) -> bool {
        let statistic = self.statistic(metric);
        statistic.is_some_and(|s| s.mean.abs() < self.rounding_floor(metric))
    }

    /// Whether a metric would be zero in exact arithmetic. The small error that a small ridge
    /// leaves is real.
    pub(crate) fn is_exact_zero(&self, metric: &str) -> bool {
        self.is_rounding(metric) && !self.is_regularised()
    }

    /// No column has the labels' size. But y = f − (f − y), so the mean squares of those two give
    /// its order, unless f is far off. Pure noise gives it exactly.
    fn label_mean_square(&self) -> f64 {
        let noise = self.key("noise").number().unwrap_or(0.0).powi(2);
        if self.key("teacher").text() == Some("none") && noise > 0.0 {
            return noise;
        }
        let median = |metric| self.statistic(metric).map(|statistic| statistic.median());
        match median("test_mse").zip(median("output_rms")) {
            Some((error, output)) => (error + output * output).max(noise),
            None => 1.0,
        }
    }
}

/// "32 test points, drawn anew in each trial", if the cells say.
pub(crate) fn test_points<'a>(cells: impl Iterator<Item = &'a CellSummary<'a>>) -> Option<String> {
    let (mut fewest, mut most) = (f64::INFINITY, 0.0_f64);
    let (mut any_same, mut any_new, mut has_errors) = (false, false, false);
    for cell in cells {
        let count = cell.key("test_points").number();
        let Some((count, is_same)) = count.zip(cell.has_same_test_points()) else {
            continue;
        };
        (fewest, most) = (fewest.min(count), most.max(count));
        any_same |= is_same;
        any_new |= !is_same;
        has_errors |= cell.trials() > 1;
    }
    let count = match fewest < most {
        true => format!("{fewest} to {most} test points"),
        false => number::counted(most as usize, "test point"),
    };
    let sampling = match (any_same, any_new) {
        (false, false) => return None,
        _ if !has_errors => "",
        (false, true) => ", drawn anew in each trial",
        (true, false) => ", the same in every trial, so ± leaves out their sampling",
        (true, true) => {
            ", a dataset's being the same in every trial, so its ± leaves out their sampling"
        }
    };
    Some(count + sampling)
}
