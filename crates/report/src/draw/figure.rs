//! A figure before it is laid out: points, styles and words.

use super::Style;

/// Past this, the arithmetic of an axis could overflow.
const LARGEST: f64 = 1e300;

#[derive(Clone, Debug, Default)]
pub(crate) struct Figure {
    /// The stem of its files.
    pub name: String,
    pub heading: String,
    /// Sentences for the page, under the figure.
    pub caption: String,
    pub x: Guide,
    pub y: Guide,
    pub panels: Vec<Panel>,
    /// Panels in a row.
    pub columns: usize,
    /// Groups of entries: the curves, then what the kinds of line mean.
    pub legend: Vec<Vec<(String, Style)>>,
    /// A small figure, to stand beside text.
    pub is_inset: bool,
}

/// What an axis shows.
#[derive(Clone, Debug, Default)]
pub(crate) struct Guide {
    pub title: String,
    pub spacing: Spacing,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) enum Spacing {
    #[default]
    Linear,
    /// No value is negative and some are positive. Zeros get a place of their own.
    Log,
    /// Named rows, at 0, 1, 2… from the top.
    Rows(Vec<String>),
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Panel {
    pub title: String,
    pub series: Vec<Series>,
    /// Shown in place of series, if there are none.
    pub apology: &'static str,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Series {
    pub style: Style,
    pub shape: Shape,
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
    /// A band along a curve, and bars at points that stand alone or have errors both ways.
    pub fn errors(&self) -> Errors {
        match self {
            Self::Path(points) if points.iter().any(|(x, _)| x.error > 0.0) => Errors::Bars,
            Self::Path(points) if points.iter().all(|(_, y)| y.error == 0.0) => Errors::None,
            Self::Path(points) if points.len() == 1 => Errors::Bars,
            Self::Level(level) if level.error == 0.0 => Errors::None,
            _ => Errors::Band,
        }
    }
}

/// A coordinate and its standard error.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Estimate {
    pub value: f64,
    pub error: f64,
}

impl Estimate {
    /// None if no axis can hold the value.
    pub fn new(value: f64, error: Option<f64>) -> Option<Self> {
        let error = error.unwrap_or(0.0).min(LARGEST);
        (value.abs() < LARGEST).then_some(Self { value, error })
    }

    pub fn low(self) -> f64 {
        self.value - self.error
    }

    pub fn high(self) -> f64 {
        self.value + self.error
    }
}

impl Panel {
    pub fn xs(&self) -> Vec<Estimate> {
        let xs = self.series.iter().flat_map(|series| match &series.shape {
            Shape::Path(points) => points.iter().map(|point| point.0).collect(),
            Shape::Level(_) => Vec::new(),
        });
        xs.collect()
    }

    pub fn ys(&self) -> Vec<Estimate> {
        let ys = self.series.iter().flat_map(|series| match &series.shape {
            Shape::Path(points) => points.iter().map(|point| point.1).collect(),
            Shape::Level(level) => vec![*level],
        });
        ys.collect()
    }
}
