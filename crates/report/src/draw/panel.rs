//! One pair of axes and what lies between them.

use plotters::element::DashedPathElement;
use plotters::prelude::*;
use plotters::style::text_anchor::HPos;

use super::canvas::{Canvas, Drawn, PT, Pixel};
use super::clip::{self, Point};
use super::scale::Scale;
use super::style::BAND_OPACITY;
use super::text::SMALL;
use super::{
    Errors, Estimate, INK, Line, Marker, Panel, Series, Shape, Spacing, Style, heat, tags,
};

pub(super) const TICK_LENGTH: i32 = 25;
pub(super) const MARKER_RADIUS: i32 = 22;

/// A panel's place in its figure.
pub(super) struct Frame<'a> {
    /// The top left corner and the size of the area between the axes.
    pub corner: Pixel,
    pub size: Pixel,
    /// The room for tick labels to the left of that area; none if they are left out.
    pub label_width: i32,
    pub x: &'a Scale,
    pub y: &'a Scale,
    /// The scale of a heat map's colours.
    pub colours: Option<&'a Scale>,
}

impl Frame<'_> {
    pub fn draw(&self, canvas: &Canvas, panel: &Panel) -> Drawn {
        self.draw_axes(canvas)?;
        if let Some(colours) = self.colours {
            heat::draw_patches(canvas, self, colours, &panel.patches)?;
        }
        self.draw_outline(canvas)?;
        if panel.is_empty() {
            let lines = SMALL.wrap(panel.apology, self.size.0 - 10 * PT, 3);
            let y = self.corner.1 + (self.size.1 - SMALL.height(&lines)) / 2;
            let top = (self.corner.0 + self.size.0 / 2, y);
            return SMALL.draw(canvas, &lines, top, HPos::Center);
        }
        // Layer by layer, so that no band covers another curve. Many bands must be fainter.
        let bands = panel
            .series
            .iter()
            .filter(|s| s.shape.errors() == Errors::Band);
        let opacity = BAND_OPACITY.min(1.2 / bands.count().max(1) as f64);
        for series in &panel.series {
            self.draw_errors(canvas, series, opacity)?;
        }
        let is_theory = |series: &&Series| matches!(series.style.line, Line::Dashed(_));
        let (theory, data): (Vec<&Series>, Vec<&Series>) = panel.series.iter().partition(is_theory);
        for series in &data {
            self.draw_line(canvas, panel, series)?;
        }
        for series in &data {
            self.draw_markers(canvas, series)?;
        }
        // Theory comes last, or data that agree with it would hide it.
        for series in &theory {
            self.draw_line(canvas, panel, series)?;
        }
        tags::draw(canvas, self, panel)
    }

    fn draw_axes(&self, canvas: &Canvas) -> Drawn {
        let ((left, top), (width, height)) = (self.corner, self.size);
        let below = 2 * TICK_LENGTH + SMALL.line_height();
        let area = canvas.clone().shrink(
            (left - self.label_width, top),
            (self.label_width + width, height + below),
        );
        let mut chart = ChartBuilder::on(&area)
            .x_label_area_size(below)
            .y_label_area_size(self.label_width)
            .build_cartesian_2d(self.x.clone(), self.y.clone())?;
        let mut mesh = chart.configure_mesh();
        if self.colours.is_some() {
            mesh.disable_mesh();
        }
        mesh.set_all_tick_mark_size(TICK_LENGTH)
            .label_style(SMALL.style())
            .axis_style(INK.stroke_width(6))
            .bold_line_style(RGBColor(0xe0, 0xe0, 0xe0).stroke_width(4))
            .light_line_style(RGBColor(0xf0, 0xf0, 0xf0).stroke_width(3))
            .draw()
    }

    fn draw_outline(&self, canvas: &Canvas) -> Drawn {
        let ((left, top), (width, height)) = (self.corner, self.size);
        let (right, bottom) = (left + width, top + height);
        let outline = [(left, top), (right, top), (right, bottom), (left, bottom)];
        let outline = [&outline[..], &outline[..2]].concat();
        canvas.draw(&PathElement::new(outline, INK.stroke_width(6)))?;

        let x_break = self.x.axis_break().map(|x| self.pixel([x, 0.0]).0);
        let y_break = self.y.axis_break().map(|y| self.pixel([0.0, y]).1);
        let x_break = x_break.map(|x| [(x, top), (x, bottom + TICK_LENGTH)]);
        let y_break = y_break.map(|y| [(left - TICK_LENGTH, y), (right, y)]);
        for ends in x_break.into_iter().chain(y_break) {
            canvas.draw(&DashedPathElement::new(ends, 6, 14, INK.stroke_width(6)))?;
        }
        Ok(())
    }

    /// The place of some values in the unit square, or beyond it if they are out of range.
    pub fn place(&self, x: f64, y: f64) -> Point {
        [self.x.place(x), self.y.place(y)]
    }

    pub fn pixel(&self, [x, y]: Point) -> Pixel {
        let along = |share: f64, length: i32| (share * f64::from(length)).round() as i32;
        let bottom = self.corner.1 + self.size.1;
        (
            self.corner.0 + along(x, self.size.0),
            bottom - along(y, self.size.1),
        )
    }

    fn pixels(&self, points: Vec<Point>) -> Vec<Pixel> {
        points.into_iter().map(|point| self.pixel(point)).collect()
    }

    /// The series' line, with its heights taken by `y`.
    fn trace(&self, series: &Series, y: fn(Estimate) -> f64) -> Vec<Point> {
        match &series.shape {
            Shape::Path(points) => points
                .iter()
                .map(|p| self.place(p.0.value, y(p.1)))
                .collect(),
            Shape::Level(level) => [0.0, 1.0].map(|x| [x, self.y.place(y(*level))]).into(),
        }
    }

    fn draw_clipped(&self, canvas: &Canvas, style: Style, line: Vec<Point>) -> Drawn {
        let mut stretches = clip::line(line).into_iter();
        stretches.try_for_each(|stretch| style.draw_line(canvas, &self.pixels(stretch)))
    }

    fn draw_errors(&self, canvas: &Canvas, series: &Series, opacity: f64) -> Drawn {
        let colour = series.style.colour;
        match (series.shape.errors(), &series.shape) {
            (Errors::Band, _) => {
                let mut outline = self.trace(series, |y| y.low);
                outline.extend(self.trace(series, |y| y.high).into_iter().rev());
                let outline = self.pixels(clip::polygon(outline));
                canvas.draw(&Polygon::new(outline, colour.mix(opacity)))
            }
            (Errors::Bars, Shape::Path(points)) => {
                let style = Style::new(colour, Line::Bar, Marker::None);
                let bars = points.iter().flat_map(|(x, y)| {
                    let across = [x.low, x.high].map(|x| self.place(x, y.value));
                    [across, [y.low, y.high].map(|y| self.place(x.value, y))]
                });
                let mut bars = bars.filter(|bar| bar[0] != bar[1]);
                bars.try_for_each(|bar| self.draw_clipped(canvas, style, bar.into()))
            }
            _ => Ok(()),
        }
    }

    fn draw_line(&self, canvas: &Canvas, panel: &Panel, series: &Series) -> Drawn {
        let path = self.trace(series, |y| y.value);
        match (&path[..], series.style.line) {
            // Theory has no markers, so one point of it becomes a short stroke.
            (&[point], Line::Dashed(_)) if clip::is_inside(point) => {
                let (x, y) = self.pixel(point);
                let has_rows = matches!(panel.y.spacing, Spacing::Names(_));
                let (dx, dy) = if has_rows { (0, 58) } else { (58, 0) };
                let stroke = [(x - dx, y - dy), (x + dx, y + dy)];
                series.style.draw_line(canvas, &stroke)
            }
            ([_], _) => Ok(()),
            (_, Line::Steps) => {
                let step = |pair: &[Point]| [pair[0], [pair[1][0], pair[0][1]], pair[1]];
                let steps = path.windows(2).flat_map(step).collect();
                self.draw_clipped(canvas, series.style, steps)
            }
            _ => self.draw_clipped(canvas, series.style, path),
        }
    }

    /// Markers shrink on a crowded curve, and are left out where they would still touch.
    fn draw_markers(&self, canvas: &Canvas, series: &Series) -> Drawn {
        let Shape::Path(points) = &series.shape else {
            return Ok(());
        };
        let radius = if points.len() > 12 { 17 } else { MARKER_RADIUS };
        let mut places = self.trace(series, |y| y.value);
        places.retain(|&place| clip::is_inside(place));
        let mut previous: Option<Pixel> = None;
        for (x, y) in self.pixels(places) {
            let is_near = |(a, b): Pixel| (x - a).pow(2) + (y - b).pow(2) < (3 * radius).pow(2);
            if points.len() <= 12 || !previous.is_some_and(is_near) {
                series.style.draw_marker(canvas, (x, y), radius)?;
                previous = Some((x, y));
            }
        }
        Ok(())
    }
}
