//! Gives every part of a figure the room that its text needs, around panels of a given size.

use plotters::prelude::*;
use plotters::style::text_anchor::HPos;
use sharplaw_core::Axis;

use super::canvas::{Canvas, Drawn, PT, Pixel};
use super::heat::ColourBar;
use super::legend::Legend;
use super::panel::{Frame, TICK_LENGTH};
use super::scale::Scale;
use super::text::{HEADING, LABEL, SMALL};
use super::{Figure, Panel};
use crate::spec::maths;

const MARGIN: i32 = 4 * PT;
const GAP: i32 = 3 * PT;

/// How far a title may reach past each end of its panel.
const TITLE_OVERHANG: i32 = 4 * PT;

/// One panel's scales and text. What its neighbour says already is left out.
pub(super) struct Axes {
    pub x: Scale,
    pub y: Scale,
    pub title: Vec<String>,
    pub x_title: Vec<String>,
    pub y_title: Vec<String>,
    /// The room for the labels of y's ticks.
    pub label_width: i32,
}

pub(super) struct Layout<'a> {
    pub figure: &'a Figure,
    pub columns: usize,
    /// The area between one panel's axes.
    pub plot: Pixel,
    pub axes: Vec<Axes>,
    pub colour_bar: Option<ColourBar>,
    /// The width of the whole, which can exceed what the panels need.
    pub width: i32,
    /// The room to the left of the first column, between two, and to the right of the last.
    left: i32,
    between: i32,
    right: i32,
    pub heading: Vec<String>,
    legend: Legend,
}

impl<'a> Layout<'a> {
    /// Without a `width`, the figure is as wide as its panels need.
    pub fn new(figure: &'a Figure, columns: usize, plot: Pixel, width: Option<i32>) -> Self {
        let axes = axes(figure, columns, plot);
        let before = |is_first: bool| {
            let own = axes.iter().enumerate();
            let own = own.filter(|(index, _)| index.is_multiple_of(columns) == is_first);
            let (mut labels, mut title) = (TITLE_OVERHANG, 0);
            for (_, axes) in own {
                labels = labels.max(axes.label_width).max(axes.x.overhang(plot.0).0);
                title = title.max(LABEL.height(&axes.y_title));
            }
            labels + title
        };
        let overhangs = axes.iter().map(|axes| axes.x.overhang(plot.0).1);
        let after = overhangs.fold(TITLE_OVERHANG, i32::max);
        let mut layout = Self {
            figure,
            columns,
            plot,
            left: MARGIN + before(true),
            between: after + GAP + before(false),
            right: after + MARGIN,
            axes,
            colour_bar: None,
            width: 0,
            heading: Vec::new(),
            legend: Legend::default(),
        };
        layout.width = width.unwrap_or(layout.needed_width());
        let room = layout.width - 2 * MARGIN;
        layout.heading = HEADING.wrap(&figure.heading, room, 4);
        layout.legend = Legend::new(&figure.legend, room);
        let bar = figure.colour_bar.as_ref();
        layout.colour_bar = bar.map(|guide| ColourBar::new(guide, figure, layout.width));
        layout
    }

    pub fn rows(&self) -> usize {
        self.axes.len().div_ceil(self.columns)
    }

    /// The height of the tallest of one kind of title, among some panels.
    fn tallest(axes: &[Axes], title: fn(&Axes) -> &Vec<String>) -> i32 {
        let heights = axes.iter().map(|axes| LABEL.height(title(axes)));
        heights.max().unwrap_or(0)
    }

    /// The room above and below the panels of a row.
    fn around(row: &[Axes]) -> (i32, i32) {
        let above = 2 * GAP + Self::tallest(row, |axes| &axes.title);
        (
            above,
            below_axis() + Self::tallest(row, |axes| &axes.x_title),
        )
    }

    /// Where the text above a row of panels starts.
    fn top_of(&self, row: usize) -> i32 {
        let rows = self.axes.chunks(self.columns).take(row).map(Self::around);
        let heights = rows.map(|(above, below)| above + self.plot.1 + below);
        MARGIN + HEADING.height(&self.heading) + heights.sum::<i32>()
    }

    /// The top left corner of the area between the axes of a panel.
    fn corner(&self, index: usize) -> Pixel {
        let (row, column) = (index / self.columns, index % self.columns);
        let own = self.axes.chunks(self.columns).nth(row).unwrap_or_default();
        let x = self.left + column as i32 * (self.plot.0 + self.between);
        (x, self.top_of(row) + Self::around(own).0)
    }

    pub fn needed_width(&self) -> i32 {
        let columns = self.columns as i32;
        self.left + columns * self.plot.0 + (columns - 1) * self.between + self.right
    }

    pub fn needed_height(&self) -> i32 {
        let bar = self.colour_bar.as_ref().map_or(0, ColourBar::height);
        self.top_of(self.rows()) + GAP + bar + self.legend.height + PT
    }

    pub fn legend_columns(&self) -> usize {
        self.legend.columns
    }

    /// How many labels have lost characters or ticks for want of room.
    pub fn losses(&self) -> usize {
        let of_axes = self.axes.iter();
        let texts = of_axes.flat_map(|axes| [&axes.title, &axes.x_title, &axes.y_title]);
        let texts = texts.chain([&self.heading]);
        let texts = texts.chain(self.colour_bar.iter().map(|bar| &bar.title));
        let lines = texts
            .flatten()
            .map(String::as_str)
            .chain(self.legend.lines());
        let scales = self.axes.iter().flat_map(|axes| [&axes.x, &axes.y]);
        lines.filter(|line| line.contains('…')).count() + scales.map(Scale::losses).sum::<usize>()
    }

    pub fn draw(&self, canvas: &Canvas) -> Drawn {
        canvas.fill(&WHITE)?;
        // Over the panels if it fits there, else over the whole figure.
        let widths = self.heading.iter().map(|line| HEADING.width(line));
        let half = widths.max().unwrap_or(0) / 2;
        let centre = (self.left + self.width - self.right) / 2;
        let centre = centre.min(self.width - MARGIN - half);
        HEADING.draw(canvas, &self.heading, (centre, MARGIN), HPos::Center)?;
        for (index, panel) in self.figure.panels.iter().enumerate() {
            self.draw_panel(canvas, index, panel)?;
        }
        let mut top = self.top_of(self.rows()) + GAP;
        if let Some(bar) = &self.colour_bar {
            bar.draw(canvas, (self.width / 2, top))?;
            top += bar.height();
        }
        self.legend.draw(canvas, (MARGIN, top))
    }

    fn draw_panel(&self, canvas: &Canvas, index: usize, panel: &Panel) -> Drawn {
        let (axes, (left, top)) = (&self.axes[index], self.corner(index));
        let frame = Frame {
            corner: (left, top),
            size: self.plot,
            label_width: axes.label_width,
            x: &axes.x,
            y: &axes.y,
            colours: self.colour_bar.as_ref().map(|bar| &bar.scale),
        };
        frame.draw(canvas, panel)?;
        let centre = left + self.plot.0 / 2;
        let above = top - GAP - LABEL.height(&axes.title);
        LABEL.draw(canvas, &axes.title, (centre, above), HPos::Center)?;
        let below = top + self.plot.1 + below_axis();
        LABEL.draw(canvas, &axes.x_title, (centre, below), HPos::Center)?;
        let beside = match index % self.columns {
            0 => MARGIN,
            _ => left - self.between + self.right - MARGIN + GAP,
        };
        LABEL.draw_upright(canvas, &axes.y_title, (beside, top + self.plot.1 / 2))
    }
}

fn below_axis() -> i32 {
    2 * TICK_LENGTH + SMALL.line_height()
}

fn axes(figure: &Figure, columns: usize, (width, height): Pixel) -> Vec<Axes> {
    let panels = &figure.panels;
    let xs = Scale::for_panels(panels, Axis::X, width);
    let ys = Scale::for_panels(panels, Axis::Y, height);
    let wrap = |text: &str, length, lines| LABEL.wrap(text, length + 2 * TITLE_OVERHANG, lines);
    let of_panel = |(index, panel): (usize, &Panel)| {
        let left = (!index.is_multiple_of(columns)).then(|| index - 1);
        let shares_y = left.is_some_and(|left| panels[left].y == panel.y);
        let shares_ticks = shares_y && left.is_some_and(|left| ys[left] == ys[index]);
        let below = panels.get(index + columns);
        let shares_x = below.is_some_and(|below| below.x == panel.x);
        let label_width = ys[index].widest_label() + 2 * TICK_LENGTH + 2 * PT;
        Axes {
            x: xs[index].clone(),
            y: ys[index].clone(),
            title: wrap(&maths::with_powers(&panel.title), width, 3),
            x_title: wrap(if shares_x { "" } else { &panel.x.title }, width, 3),
            y_title: wrap(if shares_y { "" } else { &panel.y.title }, height, 3),
            label_width: if shares_ticks { 0 } else { label_width },
        }
    };
    panels.iter().enumerate().map(of_panel).collect()
}
