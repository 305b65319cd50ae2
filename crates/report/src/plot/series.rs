//! The lines and points of one panel.

use super::looks::{Looks, Tagged};
use super::roles::Roles;
use crate::draw::{Estimate, Line, Marker, Series, Shape, Style};
use crate::grid::Grid;
use crate::{CellSummary, Published};

/// The share of a named row over which its curves' points are spread.
const ROW_SPREAD: f64 = 0.7;

pub(super) struct Tracer<'a> {
    pub grid: &'a Grid<'a>,
    pub roles: &'a Roles<'a>,
    pub looks: &'a Looks<'a>,
    pub published: &'a [Published],
}

impl Tracer<'_> {
    /// `curves` holds the panel's cells for each curve of the figure.
    pub fn panel(&self, curves: &[Vec<usize>], quantity: usize) -> Vec<Tagged> {
        let mut tagged = Vec::new();
        let layers = || {
            let all = self.looks.layers.iter().enumerate();
            all.filter(|(_, layer)| layer.quantity == quantity)
        };
        for (metric, layer) in layers() {
            let y = |cell: &CellSummary| {
                self.measurement(cell, &layer.column.name)
                    .filter(|_| layer.includes(cell))
            };
            let trace = |(curve, cells): (usize, &Vec<usize>)| {
                let shapes = self.shapes(curve, cells, y);
                (!cells.is_empty()).then_some((Some(curve), shapes))
            };
            let mut traces: Vec<_> = curves.iter().enumerate().filter_map(trace).collect();
            // Theory that does not depend on the curve would hide itself in the last colour.
            let is_theory = !layer.is_measured();
            if is_theory && traces.len() > 1 && traces.iter().all(|t| t.1 == traces[0].1) {
                traces.truncate(1);
                traces[0].0 = None;
            }
            for (curve, shapes) in traces {
                let style = self.looks.style(curve, metric);
                let has_path = shapes.iter().any(|shape| matches!(shape, Shape::Path(_)));
                let is_clutter =
                    |shape: &Shape| is_theory && has_path && matches!(shape, Shape::Level(_));
                let shapes = shapes.iter().filter(|shape| !is_clutter(shape)).cloned();
                tagged.extend(shapes.map(|shape| Tagged {
                    series: self.series(style, shape, curve, &layer.column.name),
                    curve,
                    metric: Some(metric),
                }));
            }
        }
        if layers().any(|(_, layer)| layer.column.name == "sensitivity") {
            for (curve, cells) in curves.iter().enumerate() {
                tagged.extend(self.published_points(curve, cells));
            }
        }
        tagged
    }

    fn series(&self, style: Style, shape: Shape, curve: Option<usize>, metric: &str) -> Series {
        let mut names = Vec::from_iter(curve.map(|curve| self.looks.names[curve].as_str()));
        if let (Some(rows), Shape::Path(points)) = (self.roles.rows, &shape) {
            names.insert(0, &rows.levels[points[0].1.value.round() as usize]);
        }
        names.retain(|name| !name.is_empty());
        Series {
            style,
            curve: names.join(", "),
            metric: metric.to_owned(),
            shape,
        }
    }

    fn published_points(&self, curve: usize, cells: &[usize]) -> Vec<Tagged> {
        let style = Style::new(self.looks.pens[curve].colour, Line::None, Marker::Ring);
        let published = |cell: &CellSummary| Estimate::exact(Published::at(self.published, cell)?);
        let shapes = cells
            .iter()
            .flat_map(|&cell| self.shapes(curve, &[cell], published));
        let tag = |shape| Tagged {
            series: self.series(style, shape, Some(curve), "published"),
            curve: Some(curve),
            metric: None,
        };
        shapes.map(tag).collect()
    }

    /// A path for each run of cells that have a value, so that a failed cell leaves a gap.
    fn shapes(
        &self,
        curve: usize,
        cells: &[usize],
        y: impl Fn(&CellSummary) -> Option<Estimate>,
    ) -> Vec<Shape> {
        let mut shapes = Vec::new();
        let mut points = Vec::new();
        for &index in cells {
            let cell = &self.grid.cells[index];
            if let Some(rows) = self.roles.rows {
                let share = (curve as f64 + 0.5) / self.looks.curves() as f64 - 0.5;
                let row = Estimate::exact(rows.of_cell[index] as f64 + ROW_SPREAD * share);
                shapes.extend(y(cell).zip(row).map(|point| Shape::Path(vec![point])));
            } else if self.roles.x_is_metric {
                points.push((0.0, self.measurement(cell, &self.roles.x).zip(y(cell))));
            } else if let Some(x) = cell.key(&self.roles.x).finite() {
                points.push((x, Estimate::exact(x).zip(y(cell))));
            } else {
                shapes.extend(y(cell).map(Shape::Level));
            }
        }
        points.sort_by(|a, b| a.0.total_cmp(&b.0));
        let runs = points.split(|(_, point)| point.is_none());
        let path = |run: &[(f64, _)]| Shape::Path(run.iter().filter_map(|p| p.1).collect());
        shapes.extend(runs.filter(|run| !run.is_empty()).map(path));
        shapes
    }

    fn measurement(&self, cell: &CellSummary, column: &str) -> Option<Estimate> {
        self.looks.centre.estimate(cell, column)
    }
}
