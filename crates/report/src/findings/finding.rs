//! A finding, and the phrases that findings share.

use sharplaw_core::{Column, Origin};

use crate::grid::{Dimension, Grid};
use crate::interval::Paired;
use crate::view::View;
use crate::{CellSummary, number};

/// S over the test points: a figure of any of these is a figure of S.
pub(super) const FORMS_OF_S: [&str; 3] = ["sensitivity", "sensitivity_max", "sensitivity_rms"];

/// One result.
#[derive(Debug, PartialEq)]
pub(crate) struct Finding {
    /// What it is about.
    pub subject: String,
    pub text: String,
}

impl Finding {
    pub(super) fn new(subject: impl Into<String>, text: impl Into<String>) -> Self {
        let (subject, text) = (subject.into(), text.into());
        Self { subject, text }
    }
}

/// The metric that findings are about.
pub(super) struct Metric<'a> {
    pub column: &'a Column,
    pub place: usize,
    /// "S" or "the test accuracy".
    pub name: String,
    /// More of it is better.
    pub is_maximised: bool,
    /// S is heavy-tailed in some cell, so that all are given by their medians, as in the figure.
    has_heavy_tail: bool,
}

impl<'a> Metric<'a> {
    /// None unless it is measured.
    pub fn of(view: &View<'a>, metric: &str) -> Option<Self> {
        let place = view.grid.columns.metric(metric)?;
        let column = &view.grid.columns.metrics[place];
        let name = match metric {
            "sensitivity" => "S".to_owned(),
            _ if view.measured_in(metric).is_some() => format!("the value of {}", column.title),
            _ => format!("the {}", column.title),
        };
        (column.origin == Origin::Measured).then_some(Self {
            column,
            place,
            name,
            is_maximised: view.is_maximised(metric),
            has_heavy_tail: view.grid.cells.iter().any(|cell| cell.is_heavy_tailed),
        })
    }

    /// Its name at the start of a sentence.
    pub fn subject(&self) -> String {
        self.name[..1].to_uppercase() + &self.name[1..]
    }

    /// The number that a sentence gives for a cell.
    pub fn value(&self, cell: &CellSummary) -> Option<f64> {
        let statistic = cell.statistics[self.place].filter(|s| s.mean.is_finite())?;
        Some(match self.takes_median() {
            _ if cell.is_rounding(&self.column.name) => 0.0,
            true => statistic.median(),
            false => statistic.mean,
        })
    }

    fn takes_median(&self) -> bool {
        self.has_heavy_tail && !self.column.is_accuracy()
    }

    pub fn estimate(&self, cell: &CellSummary) -> String {
        estimate(cell, &self.column.name, self.takes_median()).unwrap_or_default()
    }

    /// Accuracies are compared by their differences, and all else by ratios where it can be.
    pub fn paired(&self, cells: &[&CellSummary]) -> Option<Paired> {
        Paired::of(cells, self.place, !self.column.is_accuracy())
    }

    /// The numbers without which a low S means little, or the S that a good fit costs.
    pub fn context(&self, cell: &CellSummary) -> Option<String> {
        let named: &[(&str, &str)] = match &*self.column.name {
            name if FORMS_OF_S.contains(&name) => &[
                ("a test error", "test_mse"),
                ("an output rms", "output_rms"),
            ],
            "test_mse" | "test_accuracy" => &[("a sensitivity", "sensitivity")],
            _ => &[],
        };
        let part = |(name, metric): &(&str, &str)| {
            let estimate = estimate(cell, metric, self.has_heavy_tail)?;
            Some(format!("{name} of {estimate}"))
        };
        let parts: Vec<String> = named.iter().filter_map(part).collect();
        (!parts.is_empty()).then(|| parts.join(" and "))
    }
}

fn estimate(cell: &CellSummary, metric: &str, takes_median: bool) -> Option<String> {
    let statistic = cell.statistic(metric)?;
    Some(match takes_median {
        _ if cell.is_rounding(metric) => "0 (up to rounding)".to_owned(),
        true => number::median_in_print(statistic),
        false => number::mean_in_print(statistic),
    })
}

/// These name a curve even where they do not vary.
pub(super) fn with_model_and_activation<'g>(
    grid: &'g Grid,
    rest: &[&'g Dimension],
) -> Vec<&'g Dimension> {
    let first = ["model", "activation"].map(|column| grid.dimension(column));
    let mut named: Vec<&Dimension> = first.into_iter().flatten().collect();
    let is_new = |dimension: &&&Dimension| !first.contains(&Some(**dimension));
    named.extend(rest.iter().filter(is_new));
    named
}

/// "by about 10%": a change that passes a test can still be small.
pub(super) fn describe_ratio(ratio: f64) -> Option<String> {
    Some(match ratio.max(ratio.recip()) {
        factor if ratio <= 0.0 || !factor.is_finite() => return None,
        ..1.01 => "by under 1%".to_owned(),
        ..2.0 => format!("by about {:.0}%", 100.0 * (ratio - 1.0).abs()),
        factor => format!("by a factor of about {}", two_digits(factor)),
    })
}

pub(super) fn two_digits(x: f64) -> String {
    number::typeset(&number::setting(number::snapped(x, 2)))
}

/// "a, b and c".
pub(super) fn listed(items: &[String]) -> String {
    match items {
        [first @ .., last] if !first.is_empty() => format!("{} and {last}", first.join(", ")),
        _ => items.concat(),
    }
}
