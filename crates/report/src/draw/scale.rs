//! Maps values to places on one axis of one panel.

use std::ops::Range;

use plotters::coord::ranged1d::{KeyPointHint, NoDefaultFormatting, Ranged, ValueFormatter};
use sharplaw_core::Axis;

use super::canvas::PT;
use super::text::SMALL;
use super::{Estimate, Spacing, ticks};

/// Room beyond the outermost values, as a share of their span.
const PADDING: f64 = 0.06;

/// Where zero stands on a logarithmic axis, and where the logarithmic part then starts.
const ZERO_PLACE: f64 = 0.05;
const BREAK_PLACE: f64 = 0.11;

#[derive(Clone, Debug)]
pub(super) struct Scale {
    /// The ends, as logarithms if the axis is logarithmic.
    ends: (f64, f64),
    is_log: bool,
    sets_zero_apart: bool,
    pub ticks: Vec<(f64, String)>,
    minor_ticks: Vec<f64>,
}

impl Scale {
    /// One scale for all panels, so that they compare at a glance, unless that would flatten them.
    pub fn for_panels(
        spacing: &Spacing,
        panels: &[Vec<Estimate>],
        axis: Axis,
        length: i32,
    ) -> Vec<Self> {
        let shared = Self::new(spacing, &panels.concat(), axis, length);
        let own = |values: &Vec<Estimate>| match values.is_empty() {
            true => shared.clone(),
            false => Self::new(spacing, values, axis, length),
        };
        let own: Vec<Self> = panels.iter().map(own).collect();
        let span = |scale: &Self| (scale.ends.1 - scale.ends.0).abs();
        let alike = own
            .iter()
            .zip(panels)
            .filter(|(s, v)| s.is_log == shared.is_log && !v.is_empty());
        let widest = alike.map(|(scale, _)| span(scale)).fold(0.0, f64::max);
        let is_shared = match axis {
            Axis::X | Axis::Color => span(&shared) <= 1.5 * widest,
            Axis::Y => span(&shared) <= 3.0 * widest || shared.is_log && span(&shared) <= 2.0,
        };
        if is_shared {
            return vec![shared; panels.len()];
        }
        own
    }

    fn new(spacing: &Spacing, values: &[Estimate], axis: Axis, length: i32) -> Self {
        let is_log = *spacing == Spacing::Log && values.iter().any(|v| v.value > 0.0);
        let mut scale = Self {
            ends: ends(values, is_log),
            is_log,
            sets_zero_apart: is_log && values.iter().any(|v| v.value == 0.0),
            ticks: Vec::new(),
            minor_ticks: Vec::new(),
        };
        if let Spacing::Rows(names) = spacing {
            scale.ends = (names.len().max(1) as f64 - 0.5, -0.5);
            scale.ticks = (0..).map(f64::from).zip(names.iter().cloned()).collect();
        } else if !values.is_empty() {
            scale.choose_ticks(values, axis, length);
        }
        scale
    }

    /// Takes the densest ticks whose labels keep clear of each other.
    fn choose_ticks(&mut self, values: &[Estimate], axis: Axis, length: i32) {
        let Range { start, end } = self.range();
        let mut choices: Vec<Vec<f64>> = match self.is_log {
            true => ticks::logarithmic(start, end),
            false => ticks::linear(start, end).collect(),
        };
        if axis == Axis::X {
            let mut settings: Vec<f64> = values.iter().map(|v| v.value).collect();
            settings.retain(|&x| !(self.sets_zero_apart && x == 0.0));
            settings.sort_by(f64::total_cmp);
            settings.dedup();
            choices.splice(0..0, ticks::of_settings(&settings, self.is_log));
        }
        let labelled = choices
            .into_iter()
            .filter(|t| t.len() <= ticks::MOST)
            .map(|mut ticks| {
                if self.sets_zero_apart {
                    ticks.insert(0, 0.0);
                }
                let labels = ticks::labels(&ticks, self.is_log);
                ticks.into_iter().zip(labels).collect::<Vec<_>>()
            });
        let extent = |label: &str| match axis {
            Axis::X | Axis::Color => SMALL.width(label) + 5 * PT,
            Axis::Y => SMALL.line_height() + 2 * PT,
        };
        let is_clear = |pair: &[(f64, String)]| {
            let room = (self.place(pair[1].0) - self.place(pair[0].0)) * f64::from(length);
            2.0 * room >= f64::from(extent(&pair[0].1) + extent(&pair[1].1))
        };
        let mut clear = labelled.filter(|ticks| ticks.windows(2).all(is_clear));
        self.ticks = clear.next().unwrap_or_default();
        let minor = if self.is_log {
            ticks::minor(start, end)
        } else {
            Vec::new()
        };
        // Ticks that fall between the minor lines would make an uneven grid.
        if self
            .ticks
            .iter()
            .all(|(x, _)| *x == 0.0 || minor.contains(x))
        {
            self.minor_ticks = minor;
        }
    }

    /// From 0 at the start of the axis to 1 at its end. An error band may be cut off at either.
    fn place(&self, value: f64) -> f64 {
        let start = self.axis_break().unwrap_or(0.0);
        if self.is_log && value <= 0.0 {
            return if self.sets_zero_apart {
                ZERO_PLACE
            } else {
                0.0
            };
        }
        let value = if self.is_log { value.log10() } else { value };
        let share = (value - self.ends.0) / (self.ends.1 - self.ends.0);
        start + (1.0 - start) * share.clamp(0.0, 1.0)
    }

    /// The place that parts zero from the logarithmic part of the axis.
    pub fn axis_break(&self) -> Option<f64> {
        self.sets_zero_apart.then_some(BREAK_PLACE)
    }

    pub fn widest_label(&self) -> i32 {
        let widths = self.ticks.iter().map(|(_, label)| SMALL.width(label));
        widths.max().unwrap_or(0)
    }
}

fn ends(values: &[Estimate], is_log: bool) -> (f64, f64) {
    let reach = |v: &Estimate| match is_log {
        // An error as large as its mean must not stretch the axis towards zero.
        true => [v.low().max(v.value / 3.0), v.high()].map(|x| x.log10().max(-300.0)),
        false => [v.low(), v.high()],
    };
    let reaches = values
        .iter()
        .filter(|v| !is_log || v.value > 0.0)
        .map(reach);
    let widen = |[a, b]: [f64; 2], [c, d]: [f64; 2]| [a.min(c), b.max(d)];
    let [low, high] = reaches.reduce(widen).unwrap_or([0.0; 2]);
    // Values that agree to three digits are drawn as equal, and not magnified into a trend.
    let size = if is_log {
        1.0
    } else {
        low.abs().max(high.abs())
    };
    let padding = match high - low {
        _ if size < 1e-300 => 1.0,
        span if span < 1e-3 * size => 0.1 * size,
        span => PADDING * span,
    };
    (
        low - padding,
        (high + padding).min(if is_log { 308.0 } else { f64::MAX }),
    )
}

impl Ranged for Scale {
    type FormatOption = NoDefaultFormatting;
    type ValueType = f64;

    fn map(&self, value: &f64, (start, end): (i32, i32)) -> i32 {
        start + (self.place(*value) * f64::from(end - start)).round() as i32
    }

    fn key_points<Hint: KeyPointHint>(&self, hint: Hint) -> Vec<f64> {
        match hint.weight().allow_light_points() {
            true => self.minor_ticks.clone(),
            false => self.ticks.iter().map(|(tick, _)| *tick).collect(),
        }
    }

    fn range(&self) -> Range<f64> {
        let value = |end: f64| {
            if self.is_log {
                10f64.powf(end.max(-307.0))
            } else {
                end
            }
        };
        value(self.ends.0)..value(self.ends.1)
    }
}

impl ValueFormatter<f64> for Scale {
    fn format_ext(&self, value: &f64) -> String {
        let tick = self.ticks.iter().find(|(tick, _)| tick == value);
        tick.map(|(_, label)| label.clone()).unwrap_or_default()
    }
}
