//! Lays out a [`Figure`] and draws it with plotters.

mod canvas;
mod export;
mod figure;
mod footprint;
mod layout;
mod legend;
mod panel;
mod scale;
mod style;
mod text;
mod ticks;

use plotters::prelude::*;

pub(crate) use export::{export, export_in_turn};
pub(crate) use figure::{Errors, Estimate, Figure, Guide, Panel, Series, Shape, Spacing};
pub(crate) use footprint::{FigureBytes, Outline};
pub(crate) use style::{COLOURS, INK, LOOKS, Line, Marker, Style, colour};

use crate::Error;
use canvas::PT;

/// The figure as SVG, sized in points. It has no ids, so any number can share a page.
pub(crate) fn svg(figure: &Figure) -> Result<String, Error> {
    let layout = layout::Layout::of(figure);
    let (width, height) = layout.size();
    let mut drawing = String::new();
    let backend = SVGBackend::with_string(&mut drawing, (width as u32, height as u32));
    let canvas = backend.into_drawing_area();
    let drawn = layout.draw(&canvas).and_then(|()| canvas.present());
    drawn.map_err(|error| Error::render(&figure.name, error))?;
    drop(canvas);

    // The backend's own opening tag, on the first line, cannot give a physical size.
    let body = drawing.split_once('\n').map_or("", |(_, body)| body);
    let points = |length: i32| f64::from(length) / f64::from(PT);
    Ok(format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{}pt\" height=\"{}pt\" \
         viewBox=\"0 0 {width} {height}\" stroke-linejoin=\"round\">\n{body}",
        points(width),
        points(height),
    ))
}
