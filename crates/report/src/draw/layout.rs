//! Gives every part of a figure the room that its text needs.

use plotters::prelude::*;
use plotters::style::text_anchor::HPos;
use sharplaw_core::Axis;

use super::canvas::{Canvas, Drawn, PT, Pixel};
use super::legend::Legend;
use super::panel::{Frame, TICK_LENGTH};
use super::scale::Scale;
use super::text::{HEADING, LABEL, SMALL};
use super::{COLOURS, Figure, Panel, Spacing};

const MARGIN: i32 = 5 * PT;
const GAP: i32 = 3 * PT;
/// Half of the last tick label can stand out to the right of a panel.
const OVERHANG: i32 = 11 * PT;
const WIDEST_ROW_NAME: i32 = 150 * PT;

pub(super) struct Layout<'a> {
    figure: &'a Figure,
    /// The area between one panel's axes.
    plot: Pixel,
    scales: Vec<(Scale, Scale)>,
    label_width: i32,
    heading: Vec<String>,
    titles: Vec<Vec<String>>,
    x_title: Vec<String>,
    y_title: Vec<String>,
}

impl<'a> Layout<'a> {
    pub fn of(figure: &'a Figure) -> Self {
        let curves = figure.legend.first().map_or(1, Vec::len);
        let mut y_spacing = figure.y.spacing.clone();
        let (width, mut height) = match figure.is_inset {
            true => (130 * PT, 85 * PT),
            false => panel_size(figure.columns, curves),
        };
        if let Spacing::Rows(names) = &mut y_spacing {
            height = height_of_rows(names.len(), curves);
            for name in names {
                *name = SMALL.wrap(name, WIDEST_ROW_NAME, 1).concat();
            }
        }
        let values = |of: fn(&Panel) -> _| figure.panels.iter().map(of).collect::<Vec<_>>();
        let xs = Scale::for_panels(&figure.x.spacing, &values(Panel::xs), Axis::X, width);
        let ys = Scale::for_panels(&y_spacing, &values(Panel::ys), Axis::Y, height);
        let widest = ys.iter().map(Scale::widest_label).max().unwrap_or(0);
        let title = |panel: &Panel| LABEL.wrap(&panel.title, width + OVERHANG, 2);
        let mut layout = Self {
            figure,
            plot: (width, height),
            scales: xs.into_iter().zip(ys).collect(),
            label_width: widest + 2 * TICK_LENGTH + GAP + PT,
            heading: Vec::new(),
            titles: figure.panels.iter().map(title).collect(),
            x_title: LABEL.wrap(&figure.x.title, width + OVERHANG, 2),
            y_title: LABEL.wrap(&figure.y.title, height + 15 * PT, 2),
        };
        layout.heading = HEADING.wrap(&figure.heading, layout.width() - 2 * MARGIN, 3);
        layout
    }

    fn has_rows(&self) -> bool {
        matches!(self.figure.y.spacing, Spacing::Rows(_))
    }

    /// The names of rows are long and the same in every panel, so only the first column has them.
    fn label_width(&self, column: usize) -> i32 {
        match self.has_rows() && column > 0 {
            true => 0,
            false => self.label_width,
        }
    }

    fn title_height(&self) -> i32 {
        let heights = self.titles.iter().map(|title| LABEL.height(title));
        heights.max().unwrap_or(0) + GAP
    }

    /// The top left corner of the area between the axes of a panel.
    fn corner(&self, row: usize, column: usize) -> Pixel {
        let left = MARGIN + LABEL.height(&self.y_title) + self.label_width;
        let top = MARGIN + HEADING.height(&self.heading) + GAP + self.title_height();
        let across = self.plot.0 + OVERHANG + self.label_width(1);
        let down = self.plot.1 + self.below_axis() + 2 * GAP + self.title_height();
        (left + column as i32 * across, top + row as i32 * down)
    }

    fn below_axis(&self) -> i32 {
        2 * TICK_LENGTH + SMALL.line_height()
    }

    fn width(&self) -> i32 {
        self.corner(0, self.figure.columns - 1).0 + self.plot.0 + OVERHANG + MARGIN
    }

    fn legend(&self) -> (Legend, Pixel) {
        let last_row = (self.figure.panels.len() - 1) / self.figure.columns;
        let axis = self.corner(last_row, 0).1 + self.plot.1;
        let top = axis + self.below_axis() + LABEL.height(&self.x_title) + 2 * GAP;
        let legend = Legend::new(&self.figure.legend, self.width() - 2 * MARGIN);
        (legend, (MARGIN, top))
    }

    pub fn size(&self) -> Pixel {
        let (legend, corner) = self.legend();
        (self.width(), corner.1 + legend.height + PT)
    }

    pub fn draw(&self, canvas: &Canvas) -> Drawn {
        canvas.fill(&WHITE)?;
        let (panels, columns) = (&self.figure.panels, self.figure.columns);
        // Over the panels if it fits there, else over the whole figure.
        let half = self
            .heading
            .iter()
            .map(|line| HEADING.width(line) / 2)
            .max();
        let centre = (self.corner(0, 0).0 + self.width() - OVERHANG - MARGIN) / 2;
        let centre = centre.min(self.width() - MARGIN - half.unwrap_or(0));
        HEADING.draw(canvas, &self.heading, (centre, MARGIN), HPos::Center)?;
        for (index, (panel, (x, y))) in panels.iter().zip(&self.scales).enumerate() {
            let column = index % columns;
            let corner = self.corner(index / columns, column);
            let frame = Frame {
                corner,
                size: self.plot,
                label_width: self.label_width(column),
                x,
                y,
                has_rows: self.has_rows(),
            };
            frame.draw(canvas, panel)?;
            let (centre, title) = (corner.0 + self.plot.0 / 2, &self.titles[index]);
            let top = corner.1 - GAP - LABEL.height(title);
            LABEL.draw(canvas, title, (centre, top), HPos::Center)?;
            if column == 0 {
                LABEL.draw_upright(canvas, &self.y_title, (MARGIN, corner.1 + self.plot.1 / 2))?;
            }
            if index + columns >= panels.len() {
                let top = corner.1 + self.plot.1 + self.below_axis();
                LABEL.draw(canvas, &self.x_title, (centre, top), HPos::Center)?;
            }
        }
        let (legend, corner) = self.legend();
        legend.draw(canvas, corner)
    }
}

/// The area between a panel's axes. One panel fills a column of a two-column paper, and two or
/// three fill its width.
pub(super) fn panel_size(columns: usize, curves: usize) -> Pixel {
    match columns {
        1 if curves > COLOURS + 1 => (390 * PT, 290 * PT),
        1 => (205 * PT, 150 * PT),
        2 => (185 * PT, 135 * PT),
        _ => (130 * PT, 105 * PT),
    }
}

/// The height of a panel of named rows.
pub(super) fn height_of_rows(rows: usize, curves: usize) -> i32 {
    let marks = curves.clamp(1, 8) as i32;
    (rows as i32 * (9 + 3 * marks) * PT).max(45 * PT)
}
