//! A figure before it is laid out: points, styles and words.

use sharplaw_core::Value;

use super::Style;

/// Past this, the arithmetic of an axis could overflow.
const LARGEST: f64 = 1e300;

#[derive(Clone, Debug, Default)]
pub(crate) struct Figure {
    pub heading: String,
    pub panels: Vec<Panel>,
    /// Panels in a row, where there is room.
    pub columns: usize,
    /// Groups of entries: the curves, then what the kinds of line mean.
    pub legend: Vec<Vec<(String, Style)>>,
    /// What the colours of tiles mean.
    pub colour_bar: Option<Guide>,
    /// The exact sides, in points.
    pub width: Option<f64>,
    pub height: Option<f64>,
    /// A small figure, to stand beside text.
    pub is_inset: bool,
}

/// What an axis shows.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Guide {
    pub title: String,
    pub spacing: Spacing,
    /// Its ends, unless the values decide them.
    pub range: Option<[f64; 2]>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) enum Spacing {
    #[default]
    Linear,
    /// No value is negative and some are positive. Zeros get a place of their own.
    Log,
    /// Names at 0, 1, 2… from the top or the left, each of which must be shown.
    Names(Vec<String>),
    /// Values and their labels, at 0, 1, 2… from the bottom or the left, some of which are enough.
    Levels(Vec<(Value, String)>),
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Panel {
    pub title: String,
    pub x: Guide,
    pub y: Guide,
    pub series: Vec<Series>,
    pub patches: Vec<Patch>,
    /// Short labels, each beside its point.
    pub tags: Vec<(f64, f64, String)>,
    /// Shown if there is nothing else.
    pub apology: &'static str,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Series {
    pub style: Style,
    pub shape: Shape,
    /// The names of its cells and of its metric, for the file of points.
    pub curve: String,
    pub metric: String,
}

/// One cell of a heat map.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Patch {
    pub column: usize,
    pub row: usize,
    pub value: Estimate,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Shape {
    /// Points in order, with no cell missing between them.
    Path(Vec<(Estimate, Estimate)>),
    /// A value that has no place on the horizontal axis, such as that at k = ∞.
    Level(Estimate),
}

/// How a shape shows its errors.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Errors {
    None,
    Band,
    Bars,
}

impl Shape {
    pub fn len(&self) -> usize {
        match self {
            Self::Path(points) => points.len(),
            Self::Level(_) => 1,
        }
    }

    /// A band along a curve, and bars at points that stand alone or have errors both ways.
    pub fn errors(&self) -> Errors {
        match self {
            Self::Path(points) if points.iter().any(|(x, _)| !x.is_exact()) => Errors::Bars,
            Self::Path(points) if points.iter().all(|(_, y)| y.is_exact()) => Errors::None,
            Self::Path(points) if points.len() == 1 => Errors::Bars,
            Self::Level(level) if level.is_exact() => Errors::None,
            _ => Errors::Band,
        }
    }
}

/// A coordinate, and the ends of its band or bar.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Estimate {
    pub value: f64,
    pub low: f64,
    pub high: f64,
}

impl Estimate {
    /// None if no axis can hold the value.
    pub fn between(low: f64, value: f64, high: f64) -> Option<Self> {
        (value.abs() < LARGEST).then_some(Self {
            value,
            low: low.max(-LARGEST),
            high: high.min(LARGEST),
        })
    }

    pub fn exact(value: f64) -> Option<Self> {
        Self::between(value, value, value)
    }

    pub fn without_error(self) -> Self {
        Self {
            low: self.value,
            high: self.value,
            ..self
        }
    }

    fn is_exact(self) -> bool {
        self.low == self.high
    }
}

impl Guide {
    pub fn covers(&self, value: f64) -> bool {
        self.range
            .is_none_or(|[low, high]| (low..=high).contains(&value))
    }
}

impl Panel {
    /// Each point. A level line has no x.
    pub fn points(&self) -> impl Iterator<Item = (Option<Estimate>, Estimate)> {
        self.series.iter().flat_map(|series| match &series.shape {
            Shape::Path(points) => points.iter().map(|&(x, y)| (Some(x), y)).collect(),
            Shape::Level(level) => vec![(None, *level)],
        })
    }

    pub fn points_out_of_range(&self) -> usize {
        let is_hidden = |(x, y): &(Option<Estimate>, Estimate)| {
            !self.y.covers(y.value) || x.is_some_and(|x| !self.x.covers(x.value))
        };
        self.points().filter(is_hidden).count()
    }

    pub fn xs(&self) -> Vec<Estimate> {
        self.points().filter_map(|(x, _)| x).collect()
    }

    /// The heights of the points within the range of x.
    pub fn ys(&self) -> Vec<Estimate> {
        let is_seen = |(x, _): &(Option<Estimate>, _)| x.is_none_or(|x| self.x.covers(x.value));
        self.points().filter(is_seen).map(|(_, y)| y).collect()
    }

    pub fn is_empty(&self) -> bool {
        self.series.is_empty() && self.patches.is_empty()
    }
}
