//! What is drawn on. plotters has whole-number coordinates, so lengths are in tenths of a point.

use plotters::coord::Shift;
use plotters::prelude::*;

use crate::{Error, number};

pub(super) const PT: i32 = 10;

pub(super) type Pixel = (i32, i32);
pub(super) type Canvas<'a> = DrawingArea<SVGBackend<'a>, Shift>;
pub(super) type Drawn = Result<(), DrawingAreaErrorKind<std::io::Error>>;

/// What `draw` draws as SVG, sized in points. It has no ids, so any number can share a page.
pub(super) fn svg_of(
    name: &str,
    [width, height]: [f64; 2],
    draw: impl FnOnce(&Canvas) -> Drawn,
) -> Result<String, Error> {
    let mut drawing = String::new();
    let [across, down] = [width, height].map(|points| number::snapped(points * f64::from(PT), 12));
    let backend = SVGBackend::with_string(&mut drawing, (across.ceil() as u32, down.ceil() as u32));
    let canvas = backend.into_drawing_area();
    let drawn = draw(&canvas).and_then(|()| canvas.present());
    drawn.map_err(|error| Error::render(name, error))?;
    drop(canvas);

    // The backend's own opening tag, on the first line, cannot give a physical size.
    let body = drawing.split_once('\n').map_or("", |(_, body)| body);
    Ok(format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{width}pt\" height=\"{height}pt\" \
         viewBox=\"0 0 {across} {down}\" stroke-linejoin=\"round\">\n{body}"
    ))
}
