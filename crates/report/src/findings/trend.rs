//! How a metric moves along one curve.

use sharplaw_core::Columns;

use super::finding::{beside_s, estimate};
use crate::interval::{CONFIDENCE, Change, Student};
use crate::{CellSummary, fit, names, number};

/// Describes cells that all have a metric and lie along one column.
pub(super) fn describe(
    columns: &Columns,
    mut cells: Vec<&CellSummary>,
    along: Option<&str>,
    metric: usize,
    column: &str,
) -> String {
    let along = along.unwrap_or_default();
    let position = |cell: &CellSummary| cell.key(along).number().unwrap_or(0.0);
    cells.sort_by(|a, b| position(a).total_cmp(&position(b)));
    let limit = cells.pop_if(|cell| position(cell).is_infinite());
    let is_s = column == "sensitivity";
    let name = &if is_s {
        "S".to_owned()
    } else {
        format!("The {}", columns.title(column))
    };
    let curve = Curve {
        cells: &cells,
        along,
        symbol: columns.symbol(along),
        metric,
    };
    let mut sentences = Vec::new();
    match cells[..] {
        [] => {}
        [only] => sentences.push(format!("{name} is {}.", curve.point(only))),
        _ => sentences.push(format!("{name} {}.", curve.shape())),
    }
    if let Some(limit) = limit {
        sentences.push(format!("{name} is {}.", curve.point(limit)));
    }
    if let Some(last) = limit.or(cells.last().copied()).filter(|_| is_s) {
        let place = curve.place(last);
        sentences.extend(beside_s(last).map(|text| format!("The model{place} has {text}.")));
    }
    sentences.join(" ")
}

struct Curve<'a> {
    cells: &'a [&'a CellSummary<'a>],
    along: &'a str,
    symbol: &'a str,
    metric: usize,
}

impl Curve<'_> {
    /// " at k = 400", or nothing for a cell without that column.
    fn place(&self, cell: &CellSummary) -> String {
        let Some(x) = cell.key(self.along).number() else {
            return String::new();
        };
        let x = number::typeset(&number::setting(x));
        format!(" at {}\u{a0}=\u{a0}{x}", self.symbol)
    }

    fn mean(&self, cell: &CellSummary) -> f64 {
        cell.statistics[self.metric].map_or(0.0, |s| s.mean)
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
            return format!("goes from {start} to {end}, and {verb} {turn} on the way");
        }
        let by = describe_ratio(self.mean(last) / self.mean(first));
        let ends = match Change::between(first, last, self.metric, 1) {
            Change::Rise => format!("rises{by} from {start} to {end}"),
            Change::Fall => format!("falls{by} from {start} to {end}"),
            Change::Unclear => format!("shows no clear change from {start} to {end}"),
            Change::Untested => format!("goes, in a single trial, from {start} to {end}"),
        };
        format!("{ends}{}", self.power_law().unwrap_or_default())
    }

    /// A peak or a trough that stands out from both ends. One exponent would hide it.
    fn turn(&self) -> Option<(&'static str, &CellSummary<'_>)> {
        let [first, inner @ .., last] = self.cells else {
            return None;
        };
        let mean = |cell: &CellSummary| self.mean(cell);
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
        let slope = slope.filter(|_| names::is_size(self.along))?;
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

/// " by about 10%,": a change that passes a test can still be small.
fn describe_ratio(ratio: f64) -> String {
    let written = |x: f64| number::typeset(&number::setting(number::snapped(x, 2)));
    match ratio.max(ratio.recip()) {
        factor if ratio <= 0.0 || !factor.is_finite() => String::new(),
        ..1.01 => " by under 1%,".to_owned(),
        ..2.0 => format!(" by about {:.0}%,", 100.0 * (ratio - 1.0).abs()),
        factor => format!(" by a factor of about {},", written(factor)),
    }
}
