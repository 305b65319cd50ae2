//! How a metric moves along one curve.
//!
//! A rise or a fall is a slope whose interval leaves out zero, and the exponent is that same slope.

use super::finding::{Finding, Metric, describe_ratio, listed};
use crate::interval::{Paired, Student};
use crate::regression::{Regression, Straight};
use crate::{CellSummary, names, number};

/// What a test shows of a curve.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Shape {
    Rise,
    Fall,
    Peak,
    Dip,
    Unclear,
    /// It has one point, or fewer than two trials have all of them.
    Untested,
}

impl Shape {
    pub fn is_claim(self) -> bool {
        !matches!(self, Self::Unclear | Self::Untested)
    }
}

/// An inner point this far beyond both ends is worth its value, whatever the test says.
const STRIKING: f64 = 1.0 / 3.0;

pub(super) struct Trend {
    pub shape: Shape,
    /// The change as a share of the larger value. It is lowered by 2 where no test shows it.
    pub effect: f64,
    pub text: String,
}

/// Describes cells that all have a metric and lie along one column.
pub(super) fn describe(
    mut cells: Vec<&CellSummary>,
    along: &str,
    metric: &Metric,
    student: &mut Student,
) -> Trend {
    let position = |cell: &CellSummary| cell.key(along).number().unwrap_or(0.0);
    cells.sort_by(|a, b| position(a).total_cmp(&position(b)));
    let limit = cells.pop_if(|cell| position(cell).is_infinite());
    let curve = Curve {
        cells: &cells,
        along,
        metric,
    };
    let name = metric.subject();
    let mut sentences = Vec::new();
    let (mut shape, mut effect) = (Shape::Untested, -2.0);
    match cells[..] {
        [] => {}
        [only] => sentences.push(format!("{name} is {}.", curve.point(only))),
        _ => {
            let trend = curve.trend(student);
            (shape, effect) = (trend.shape, trend.effect);
            sentences.push(format!("{name} {}.", trend.text));
        }
    }
    sentences.extend(limit.map(|limit| format!("{name} is {}.", curve.point(limit))));
    if let [only] = cells[..] {
        sentences.extend(
            metric
                .context(only)
                .map(|text| format!("The model has {text}.")),
        );
    }
    Trend {
        shape,
        effect,
        text: sentences.join(" "),
    }
}

/// One finding for the curves that get none of their own.
pub(super) fn tally(shapes: &[Shape], metric: &Metric, along: &str) -> Option<Finding> {
    let verbs = [
        (Shape::Rise, "rises"),
        (Shape::Fall, "falls"),
        (Shape::Peak, "peaks"),
        (Shape::Dip, "dips"),
        (Shape::Unclear, "has no trend that passes the test"),
    ];
    let part = |(shape, verb): (Shape, &str)| {
        let count = shapes.iter().filter(|other| **other == shape).count();
        (count > 0).then(|| format!("{verb} in {count}"))
    };
    let parts: Vec<String> = verbs.into_iter().filter_map(part).collect();
    let text = match parts.is_empty() {
        true => "These are left to the figures and the table.".to_owned(),
        false => format!("Along {along}, {} {}.", metric.name, listed(&parts)),
    };
    (!shapes.is_empty()).then(|| Finding::new(format!("{} more curves", shapes.len()), text))
}

struct Curve<'a> {
    cells: &'a [&'a CellSummary<'a>],
    along: &'a str,
    metric: &'a Metric<'a>,
}

impl Curve<'_> {
    fn symbol(&self) -> &str {
        self.cells
            .first()
            .map_or(self.along, |cell| cell.columns.symbol(self.along))
    }

    fn value(&self, index: usize) -> f64 {
        self.metric.value(self.cells[index]).unwrap_or(0.0)
    }

    /// "3.1 ± 0.2 at k = 400", without the place for a cell that has none.
    fn point(&self, cell: &CellSummary) -> String {
        let place = cell.key(self.along).number().map(|x| {
            // In the notation of the whole curve, as a legend has it.
            let others = self.cells.iter().filter_map(|c| c.key(self.along).number());
            let x = number::settings(&Vec::from_iter([x].into_iter().chain(others))).remove(0);
            format!(" at {}\u{a0}=\u{a0}{x}", self.symbol())
        });
        self.metric.estimate(cell) + &place.unwrap_or_default()
    }

    fn change(&self, from: usize, to: usize) -> f64 {
        let (from, to) = (self.value(from), self.value(to));
        (to - from).abs() / from.abs().max(to.abs()).max(f64::MIN_POSITIVE)
    }

    /// The larger change between an inner point and an end.
    fn swing(&self, point: usize) -> f64 {
        self.change(0, point)
            .max(self.change(point, self.cells.len() - 1))
    }

    /// The logarithms of the cells' places, if all have one.
    fn log_positions(&self) -> Option<Vec<f64>> {
        let log =
            |cell: &&CellSummary| Some(cell.key(self.along).number().filter(|&x| x > 0.0)?.ln());
        self.cells.iter().map(log).collect()
    }

    fn trend(&self, student: &mut Student) -> Trend {
        let last = self.cells.len() - 1;
        let ends = format!(
            "from {} to {}",
            self.point(self.cells[0]),
            self.point(self.cells[last])
        );
        let effect = self.change(0, last);
        let swing = self
            .striking_point()
            .map_or(effect, |point| self.swing(point));
        let unproven = |shape, text| Trend {
            shape,
            effect: swing - 2.0,
            text,
        };
        if self
            .cells
            .iter()
            .all(|cell| cell.is_rounding(&self.metric.column.name))
        {
            return unproven(
                Shape::Unclear,
                "is zero up to rounding throughout".to_owned(),
            );
        }
        let paired = self.metric.paired(self.cells);
        if let Some((shape, turn)) = paired
            .as_ref()
            .and_then(|paired| self.turn(paired, student.alpha))
        {
            let verb = if shape == Shape::Peak {
                "peaks at"
            } else {
                "dips to"
            };
            return Trend {
                shape,
                effect: self.swing(turn),
                text: format!(
                    "goes {ends}, and {verb} {} on the way",
                    self.point(self.cells[turn])
                ),
            };
        }
        let through = self
            .striking_point()
            .map(|point| format!(", through {}", self.point(self.cells[point])));
        let through = through.unwrap_or_default();
        let ranks = || (0..=last).map(|rank| rank as f64).collect();
        let xs = self.log_positions().unwrap_or_else(ranks);
        let line = paired
            .as_ref()
            .and_then(|paired| Regression::of(paired, &xs));
        let interval = line.as_ref().and_then(|line| student.interval(line.slope));
        let Some((line, (low, high))) = line.zip(interval) else {
            return unproven(
                Shape::Untested,
                format!("goes {ends}{through}; it takes more trials to test that"),
            );
        };
        let (first, last) = (self.value(0), self.value(last));
        let (shape, verb) = match () {
            _ if low > line.floor() && last > first => (Shape::Rise, "rises"),
            _ if high < -line.floor() && last < first => (Shape::Fall, "falls"),
            _ => {
                return unproven(
                    Shape::Unclear,
                    format!(
                        "goes {ends}{through}; {} trials establish no trend",
                        line.slope.count
                    ),
                );
            }
        };
        let overall = if through.is_empty() { "" } else { " overall" };
        let by = describe_ratio(last / first).filter(|_| !self.metric.column.is_accuracy());
        let by = by.map(|by| format!(" {by},")).unwrap_or_default();
        let is_log = paired.as_ref().is_some_and(|paired| paired.is_log);
        let law = match is_log && names::is_size(self.along) && self.cells.len() >= 3 {
            true => self.power_law(&line, (low, high), student.alpha),
            false => String::new(),
        };
        Trend {
            shape,
            effect,
            text: format!("{verb}{overall}{by} {ends}{through}{law}"),
        }
    }

    /// The inner point that lies furthest beyond both ends, if the ends alone would mislead.
    fn striking_point(&self) -> Option<usize> {
        let last = self.cells.len() - 1;
        let is_beyond = |&point: &usize| {
            (self.value(point) > self.value(0)) == (self.value(point) > self.value(last))
        };
        let excess = |point: &usize| self.change(0, *point).min(self.change(*point, last));
        let furthest = (1..last)
            .filter(is_beyond)
            .max_by(|a, b| excess(a).total_cmp(&excess(b)));
        furthest.filter(|point| excess(point) > STRIKING)
    }

    /// A peak or a dip that stands out from both ends. One slope would hide it.
    fn turn(&self, paired: &Paired, alpha: f64) -> Option<(Shape, usize)> {
        let last = self.cells.len() - 1;
        let means = paired.means();
        let order = |a: &usize, b: &usize| means[*a].total_cmp(&means[*b]);
        let (peak, dip) = ((1..last).max_by(order)?, (1..last).min_by(order)?);
        // Any inner point could have been the extreme one.
        let alpha = alpha / (last - 1) as f64;
        let is_above = |high, low| {
            paired.is_above(high, low, alpha) == Some(true) && self.value(high) > self.value(low)
        };
        if is_above(peak, 0) && is_above(peak, last) {
            return Some((Shape::Peak, peak));
        }
        (is_above(0, dip) && is_above(last, dip)).then_some((Shape::Dip, dip))
    }

    fn power_law(&self, line: &Regression, (low, high): (f64, f64), alpha: f64) -> String {
        match line.straightness().1 {
            Straight::Yes => {}
            Straight::No => return format!("; it is no power law in {}", self.along),
            Straight::Unclear => return String::new(),
        }
        // Enough decimals to show that the interval leaves out zero.
        let nearest = low.abs().min(high.abs());
        let decimals = (-nearest.log10().floor()).clamp(2.0, 8.0) as usize;
        let unit = 10f64.powi(decimals as i32);
        let written = |units: f64| number::typeset(&format!("{:.decimals$}", units / unit + 0.0));
        let confidence = 100.0 - number::snapped(100.0 * alpha, 2);
        // Rounded outwards, so that the interval never looks narrower than it is.
        format!(
            "; the fitted exponent in {} is {} ({}% interval {} to {})",
            self.along,
            written((line.slope.mean * unit).round()),
            number::setting(confidence),
            written((low * unit).floor()),
            written((high * unit).ceil()),
        )
    }
}
