//! How S moves along one curve.

use super::{Change, beside_s, estimate};
use crate::fit::{self, CONFIDENCE};
use crate::interval::Student;
use crate::names::{self, SIZES};
use crate::{CellSummary, number};

/// Outputs below this share of the root test error amount to f ≈ 0.
const SMALL_OUTPUT: f64 = 0.25;

/// Describes cells that all have the metric and differ only in the column `along`.
pub(super) fn describe(cells: &[&CellSummary], along: Option<&str>, metric: usize) -> String {
    let along = along.unwrap_or_default();
    let position = |cell: &CellSummary| cell.key(along).number().unwrap_or(0.0);
    let mut cells = cells.to_vec();
    cells.sort_by(|a, b| position(a).total_cmp(&position(b)));
    let limit = cells.pop_if(|cell| position(cell).is_infinite());
    let curve = Curve {
        cells: &cells,
        along,
        metric,
    };
    let mut sentences = Vec::new();
    match cells[..] {
        [] => {}
        [only] => sentences.push(format!("S is {}.", curve.point(only))),
        _ => sentences.push(curve.shape()),
    }
    if let Some(limit) = limit {
        sentences.push(format!("S is {}.", curve.point(limit)));
    }
    if let Some(last) = limit.or(cells.last().copied()) {
        let place = curve.place(last);
        sentences.extend(beside_s(last).map(|text| format!("The model{place} has {text}.")));
        let mean = |metric| last.statistic(metric).map(|statistic| statistic.mean);
        if let (Some(output), Some(error)) = (mean("output_rms"), mean("test_mse"))
            && output < SMALL_OUTPUT * error.sqrt()
        {
            let caution = "Its outputs are small beside its error: a low S here may only mean \
                           that f is near zero.";
            sentences.push(caution.to_owned());
        }
    }
    sentences.join(" ")
}

struct Curve<'a> {
    cells: &'a [&'a CellSummary<'a>],
    along: &'a str,
    metric: usize,
}

impl Curve<'_> {
    /// " at k = 400", or nothing for a cell without that column.
    fn place(&self, cell: &CellSummary) -> String {
        let Some(x) = cell.key(self.along).number() else {
            return String::new();
        };
        let x = number::typeset(&number::setting(x));
        format!(" at {}\u{a0}=\u{a0}{x}", names::symbol(self.along))
    }

    fn point(&self, cell: &CellSummary) -> String {
        let value = cell.statistics[self.metric].map(estimate);
        value.unwrap_or_default() + &self.place(cell)
    }

    fn shape(&self) -> String {
        let (first, last) = (self.cells[0], self.cells[self.cells.len() - 1]);
        let (start, end) = (self.point(first), self.point(last));
        if let Some((verb, turn)) = self.turn() {
            let turn = self.point(turn);
            return format!("S goes from {start} to {end}, and {verb} {turn} on the way.");
        }
        let ends = match Change::between(first, last, self.metric, 1) {
            Change::Rise => format!("S rises from {start} to {end}"),
            Change::Fall => format!("S falls from {start} to {end}"),
            Change::Unclear => format!("S shows no clear change from {start} to {end}"),
            Change::Untested => format!("In a single trial, S goes from {start} to {end}"),
        };
        format!("{ends}{}.", self.power_law().unwrap_or_default())
    }

    /// A peak or a trough that stands out from both ends. One exponent would hide it.
    fn turn(&self) -> Option<(&'static str, &CellSummary<'_>)> {
        let [first, inner @ .., last] = self.cells else {
            return None;
        };
        let mean = |cell: &CellSummary| cell.statistics[self.metric].map_or(0.0, |s| s.mean);
        let order = |a: &&&CellSummary, b: &&&CellSummary| mean(a).total_cmp(&mean(b));
        let peak = (inner.iter().max_by(order)?, Change::Rise, "peaks at");
        let trough = (inner.iter().min_by(order)?, Change::Fall, "dips to");
        [peak, trough].into_iter().find_map(|(turn, change, verb)| {
            // Near k = n the values scatter too widely for a t-test, but a factor of two is plain.
            let stands_out = |end: &&CellSummary| {
                let ratio = mean(turn) / mean(end);
                Change::between(end, turn, self.metric, inner.len()) == change
                    || change == Change::Rise && ratio > 2.0
            };
            [*first, *last]
                .iter()
                .all(stands_out)
                .then_some((verb, *turn))
        })
    }

    fn power_law(&self) -> Option<String> {
        let slope = fit::exponent(self.cells, self.metric, self.along);
        let slope = slope.filter(|_| SIZES.contains(&self.along))?;
        let written =
            |x: f64| number::typeset(&format!("{:.2}", (x * 100.0).round() / 100.0 + 0.0));
        // Rounded outwards, so that the interval never looks narrower than it is.
        let interval = Student::new(CONFIDENCE).interval(slope).map(|(low, high)| {
            let (low, high) = ((low * 100.0).floor() / 100.0, (high * 100.0).ceil() / 100.0);
            format!(" (95% interval {} to {})", written(low), written(high))
        });
        let (exponent, interval) = (written(slope.mean), interval.unwrap_or_default());
        Some(format!(
            "; the fitted exponent in {} is {exponent}{interval}",
            self.along
        ))
    }
}
