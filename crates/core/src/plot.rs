//! What a user asks of a figure. The crate `report` checks it and draws it.

/// An axis of a figure.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Axis {
    /// The horizontal one.
    X,
    /// The vertical one.
    Y,
    /// The colour scale of a heat map.
    Color,
}

/// How a figure shows its cells.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum PlotKind {
    /// Curves of `y` against `x`.
    #[default]
    Lines,
    /// A point for each cell, and the front of those that no other beats in both `x` and `y`.
    Pareto,
    /// A tile for each cell, over the settings `x` and `y`.
    Heatmap,
}

/// One figure. Whatever is left out is chosen from what was swept.
///
/// `x`, `y` and `color` are columns, or formulas in them. Labels can hold maths between `$` signs.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct PlotSpec {
    /// Curves, a Pareto front or a heat map.
    pub kind: PlotKind,
    /// A line of text above the figure.
    pub title: Option<String>,
    /// What runs along the horizontal axis: a key or a metric.
    pub x: Option<String>,
    /// The metrics along the vertical axis, `sensitivity` if empty; in a heat map, one key.
    pub y: Vec<String>,
    /// The metric of a heat map; `sensitivity` if none.
    pub color: Option<String>,
    /// A curve for each value of these keys.
    pub by: Vec<String>,
    /// A panel for each value of these keys.
    pub panels: Vec<String>,
    /// The logarithmic axes. An empty list makes all linear.
    pub log: Option<Vec<Axis>>,
    /// The config's `where`: the condition that a cell must meet to be drawn.
    pub condition: Option<String>,
    /// Formulas to draw as dashed curves.
    pub reference: Vec<String>,
    /// The title of the axis of `x`.
    pub x_label: Option<String>,
    /// The title of the axis of `y`.
    pub y_label: Option<String>,
    /// The lower and the upper end of the axis of `x`.
    pub x_range: Option<[f64; 2]>,
    /// The same for `y`.
    pub y_range: Option<[f64; 2]>,
    /// The width of the whole figure, in points of 1/72 inch.
    pub width: Option<f64>,
    /// Its height, likewise.
    pub height: Option<f64>,
}

impl PlotSpec {
    /// The metrics that it shows: `y`, a heat map's `color`, or the default.
    pub fn metrics(&self) -> Vec<String> {
        let named = match self.kind {
            PlotKind::Heatmap => self.color.as_slice(),
            PlotKind::Lines | PlotKind::Pareto => &self.y,
        };
        match named {
            [] => vec!["sensitivity".to_owned()],
            named => named.to_vec(),
        }
    }

    /// What places a cell in the figure: `x`, `by`, `panels`, and a heat map's `y`.
    pub fn arranged_by(&self) -> impl Iterator<Item = &str> {
        let y = self.y.iter().filter(|_| self.kind == PlotKind::Heatmap);
        let names = self.x.iter().chain(y).chain(&self.by).chain(&self.panels);
        names.map(String::as_str)
    }
}
