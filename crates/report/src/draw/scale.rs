//! Maps values to places on one axis of one panel.

use std::ops::Range;

use plotters::coord::ranged1d::{KeyPointHint, NoDefaultFormatting, Ranged, ValueFormatter};
use sharplaw_core::Axis;

use super::canvas::PT;
use super::text::SMALL;
use super::{Estimate, Guide, Panel, Spacing, ticks};

/// Room beyond the outermost values, as a share of their span.
const PADDING: f64 = 0.06;

/// Where zero stands on a logarithmic axis, and where the logarithmic part then starts.
const ZERO_PLACE: f64 = 0.05;
const BREAK_PLACE: f64 = 0.11;

const WIDEST_NAME: i32 = 150 * PT;

/// How many lengths of the axis a point can be beyond it, so that clipping stays finite.
const FARTHEST: f64 = 1e6;

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Scale {
    /// The ends, as logarithms if the axis is logarithmic.
    ends: (f64, f64),
    is_log: bool,
    sets_zero_apart: bool,
    /// The ends were chosen, so values can lie beyond them.
    has_range: bool,
    /// It is too short for the labels that it needs.
    is_crowded: bool,
    pub ticks: Vec<(f64, String)>,
    minor_ticks: Vec<f64>,
}

impl Scale {
    /// The scale of each panel. Those that show the same thing are chosen together.
    pub fn for_panels(panels: &[Panel], axis: Axis, length: i32) -> Vec<Self> {
        let guide: fn(&Panel) -> &Guide = match axis {
            Axis::Y => |panel| &panel.y,
            Axis::X | Axis::Color => |panel| &panel.x,
        };
        let values = if axis == Axis::Y {
            Panel::ys
        } else {
            Panel::xs
        };
        let alike = panels.chunk_by(|a, b| guide(a) == guide(b));
        let scales = alike.flat_map(|alike| {
            let values: Vec<_> = alike.iter().map(values).collect();
            Self::shared(guide(&alike[0]), &values, axis, length)
        });
        scales.collect()
    }

    /// One scale for all panels, so that they compare at a glance, unless that would flatten them.
    fn shared(guide: &Guide, panels: &[Vec<Estimate>], axis: Axis, length: i32) -> Vec<Self> {
        let shared = Self::new(guide, &panels.concat(), axis, length);
        let own = |values: &Vec<Estimate>| match values.is_empty() {
            true => shared.clone(),
            false => Self::new(guide, values, axis, length),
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

    pub fn new(guide: &Guide, values: &[Estimate], axis: Axis, length: i32) -> Self {
        let has_range = guide.range.is_some();
        let is_log =
            guide.spacing == Spacing::Log && (has_range || values.iter().any(|v| v.value > 0.0));
        let end = |value: f64| if is_log { value.log10() } else { value };
        let range = guide.range.map(|[low, high]| (end(low), end(high)));
        let mut scale = Self {
            ends: range.unwrap_or_else(|| ends(values, is_log)),
            is_log,
            sets_zero_apart: is_log && !has_range && values.iter().any(|v| v.value == 0.0),
            has_range,
            is_crowded: false,
            ticks: Vec::new(),
            minor_ticks: Vec::new(),
        };
        match &guide.spacing {
            Spacing::Names(names) => scale.list_names(names, axis, length),
            Spacing::Levels(levels) => {
                let labels = levels.iter().map(|(_, label)| label.as_str());
                scale.list_levels(&Vec::from_iter(labels), axis, length);
            }
            _ if values.is_empty() && !has_range => {}
            _ => scale.choose_ticks(values, axis, length),
        }
        scale
    }

    fn list_names(&mut self, names: &[String], axis: Axis, length: i32) {
        let count = names.len().max(1);
        let (pitch, last) = (length / count as i32, count as f64 - 0.5);
        let (ends, width) = match axis {
            Axis::Y => ((last, -0.5), WIDEST_NAME),
            Axis::X | Axis::Color => ((-0.5, last), pitch - 4 * PT),
        };
        let names = names.iter().map(|name| SMALL.wrap(name, width, 1).concat());
        self.ends = ends;
        self.ticks = (0..).map(f64::from).zip(names).collect();
        self.is_crowded = pitch < SMALL.line_height();
        if self.is_crowded {
            self.ticks.clear();
        }
    }

    /// Labels every level, or every second, or as many as keep clear of each other.
    fn list_levels(&mut self, labels: &[&str], axis: Axis, length: i32) {
        let count = labels.len().max(1);
        let widest = labels.iter().map(|label| extent(label, axis)).max();
        let stride = (widest.unwrap_or(0) as usize * count).div_ceil(length.max(1) as usize);
        let ticks = (0..)
            .map(f64::from)
            .zip(labels.iter().map(|label| label.to_string()));
        self.ends = (-0.5, count as f64 - 0.5);
        self.ticks = ticks.step_by(stride.max(1)).collect();
    }

    /// Takes the densest ticks whose labels keep clear of each other.
    fn choose_ticks(&mut self, values: &[Estimate], axis: Axis, length: i32) {
        let Range { start, end } = self.range();
        // A chosen end is often a round number, which rounding must not cost its tick.
        let slack = |end: f64| 1e-12 * end.abs();
        let (start, end) = (start - slack(start), end + slack(end));
        let mut choices: Vec<Vec<f64>> = match self.is_log {
            true => ticks::logarithmic(start, end),
            false => ticks::linear(start, end).collect(),
        };
        if axis == Axis::X && !self.has_range {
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
        let is_clear = |pair: &[(f64, String)]| {
            let room = (self.place(pair[1].0) - self.place(pair[0].0)) * f64::from(length);
            2.0 * room >= f64::from(extent(&pair[0].1, axis) + extent(&pair[1].1, axis))
        };
        let mut clear = labelled.filter(|ticks| ticks.windows(2).all(is_clear));
        self.ticks = clear.next().unwrap_or_default();
        self.is_crowded = self.ticks.len() < 2;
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

    /// From 0 at the start of the axis to 1 at its end. Only a chosen range has places beyond
    /// those; otherwise an error band may be cut off at either.
    pub fn place(&self, value: f64) -> f64 {
        let start = self.axis_break().unwrap_or(0.0);
        let beyond = if self.has_range { FARTHEST } else { 0.0 };
        if self.is_log && value <= 0.0 {
            return if self.sets_zero_apart {
                ZERO_PLACE
            } else {
                -beyond
            };
        }
        let value = if self.is_log { value.log10() } else { value };
        let share = (value - self.ends.0) / (self.ends.1 - self.ends.0);
        start + (1.0 - start) * share.clamp(-beyond, 1.0 + beyond)
    }

    pub fn is_log(&self) -> bool {
        self.is_log
    }

    /// The values at its start and its end, leaving aside a zero that is set apart.
    pub fn limits(&self) -> [f64; 2] {
        let Range { start, end } = self.range();
        [start, end]
    }

    /// How far the labels of a horizontal axis stand out before its start and after its end.
    pub fn overhang(&self, length: i32) -> (i32, i32) {
        self.ticks
            .iter()
            .fold((0, 0), |(before, after), (tick, label)| {
                let centre = (self.place(*tick) * f64::from(length)) as i32;
                let half = SMALL.width(label) / 2;
                (before.max(half - centre), after.max(centre + half - length))
            })
    }

    /// How many of its labels are abridged, or else 1 if it lacks some.
    pub fn losses(&self) -> usize {
        let abridged = self.ticks.iter().filter(|(_, label)| label.contains('…'));
        abridged.count().max(self.is_crowded.into())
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

/// The length of axis that a tick's label takes, with the gap to the next.
fn extent(label: &str, axis: Axis) -> i32 {
    match axis {
        Axis::X | Axis::Color => SMALL.width(label) + 5 * PT,
        Axis::Y => SMALL.line_height() + 2 * PT,
    }
}

fn ends(values: &[Estimate], is_log: bool) -> (f64, f64) {
    let reach = |v: &Estimate| match is_log {
        // An error as large as its mean must not stretch the axis towards zero.
        true => [v.low.max(v.value / 3.0), v.high].map(|x| x.log10().max(-300.0)),
        false => [v.low, v.high],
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
