//! What a user asks of a figure.

use std::fmt;

use crate::Columns;

/// Why a figure cannot be drawn from a table's columns.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PlotError {
    /// The key of the plot that is wrong, such as `x`.
    pub field: &'static str,
    /// The column that it names.
    pub name: String,
    /// Why that column cannot serve there; none if there is no such column.
    pub reason: Option<&'static str>,
    /// The columns that could.
    pub choices: Vec<String>,
}

impl fmt::Display for PlotError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { field, name, .. } = self;
        match self.reason {
            Some(reason) => write!(f, "`{name}` cannot be used as `{field}`: {reason}"),
            None => write!(f, "this run has no column `{name}` to use as `{field}`"),
        }
    }
}

impl std::error::Error for PlotError {}

/// An axis of a figure.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Axis {
    /// The horizontal one.
    X,
    /// The vertical one.
    Y,
}

/// One figure. Whatever is left out is chosen from what was swept.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct PlotSpec {
    /// A line of text above the figure.
    pub title: Option<String>,
    /// The column along the horizontal axis: a key or a metric.
    pub x: Option<String>,
    /// The metrics along the vertical axis; `sensitivity` if empty.
    pub y: Vec<String>,
    /// A curve for each value of these keys.
    pub by: Vec<String>,
    /// A panel for each value of these keys.
    pub panels: Vec<String>,
    /// The logarithmic axes. An empty list makes both linear.
    pub log: Option<Vec<Axis>>,
}

impl PlotSpec {
    /// `y`, or its default.
    pub fn metrics(&self) -> Vec<String> {
        match self.y.as_slice() {
            [] => vec!["sensitivity".to_owned()],
            ys => ys.to_vec(),
        }
    }

    /// The columns named in `x`, `by` and `panels`.
    pub fn arranged_by(&self) -> impl Iterator<Item = &str> {
        let names = self.x.iter().chain(&self.by).chain(&self.panels);
        names.map(String::as_str)
    }

    /// Checks that a table with these columns can be drawn as asked.
    pub fn check(&self, columns: &Columns) -> Result<(), PlotError> {
        let keys: Vec<&str> = columns.keys.iter().map(|key| &*key.name).collect();
        let metrics: Vec<&str> = columns
            .numeric_metrics()
            .map(|(_, metric)| &*metric.name)
            .collect();
        let either = [keys.as_slice(), &metrics].concat();
        let fields = [
            ("x", self.x.as_slice(), &either),
            ("y", &self.y, &metrics),
            ("by", &self.by, &keys),
            ("panels", &self.panels, &keys),
        ];
        let mut used = Vec::new();
        for (field, names, choices) in fields {
            for name in names {
                let reason = if used.contains(&name) {
                    Some("this plot uses it already")
                } else if choices.contains(&name.as_str()) {
                    used.push(name);
                    continue;
                } else if columns
                    .metric(name)
                    .is_some_and(|place| columns.metrics[place].text)
                    || name == "status"
                {
                    Some("it holds words that can differ between trials")
                } else if name == "trial" {
                    Some("a figure shows means over the trials")
                } else if keys.contains(&name.as_str()) {
                    Some("it is a setting, and `y` takes a metric, such as `sensitivity`")
                } else if metrics.contains(&name.as_str()) {
                    Some("it is a metric, and only a setting, such as `n`, can group cells")
                } else {
                    None
                };
                return Err(PlotError {
                    field,
                    name: name.clone(),
                    reason,
                    choices: choices.iter().map(|name| name.to_string()).collect(),
                });
            }
        }
        Ok(())
    }
}
