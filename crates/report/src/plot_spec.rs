//! What a user asks of a figure.

use crate::{Columns, Error};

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
    pub(crate) fn metrics(&self) -> Vec<String> {
        match self.y.as_slice() {
            [] => vec!["sensitivity".to_owned()],
            ys => ys.to_vec(),
        }
    }

    /// Checks that a table with these columns can be drawn as asked.
    pub fn check(&self, columns: &Columns) -> Result<(), Error> {
        let keys: Vec<&str> = columns.keys.iter().map(String::as_str).collect();
        let metrics: Vec<&str> = columns.numeric_metrics().map(|(_, name)| name).collect();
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
                    "this plot uses it already"
                } else if choices.contains(&name.as_str()) {
                    used.push(name);
                    continue;
                } else if columns.text_metrics.contains(name) || name == "status" {
                    "it holds words that can differ between trials"
                } else if name == "trial" {
                    "a figure shows means over the trials"
                } else if keys.contains(&name.as_str()) {
                    "it is a setting, and `y` takes a metric, such as `sensitivity`"
                } else if metrics.contains(&name.as_str()) {
                    "it is a metric, and only a setting, such as `n`, can group cells"
                } else {
                    let name = name.clone();
                    let choices = choices.iter().map(|name| name.to_string()).collect();
                    return Err(Error::UnknownColumn {
                        field,
                        name,
                        choices,
                    });
                };
                let name = name.clone();
                return Err(Error::UnfitColumn {
                    field,
                    name,
                    reason,
                });
            }
        }
        Ok(())
    }
}
