//! What is drawn on. plotters has whole-number coordinates, so lengths are in tenths of a point.

use plotters::coord::Shift;
use plotters::prelude::*;

use crate::Error;

pub(super) const PT: i32 = 10;

pub(super) type Pixel = (i32, i32);
pub(super) type Canvas<'a> = DrawingArea<SVGBackend<'a>, Shift>;
pub(super) type Drawn = Result<(), DrawingAreaErrorKind<std::io::Error>>;

/// What `draw` draws as SVG, sized in points. It has no ids, so any number can share a page.
pub(super) fn svg_of(
    name: &str,
    (width, height): (i32, i32),
    draw: impl FnOnce(&Canvas) -> Drawn,
) -> Result<String, Error> {
    let mut drawing = String::new();
    let backend = SVGBackend::with_string(&mut drawing, (width as u32, height as u32));
    let canvas = backend.into_drawing_area();
    let drawn = draw(&canvas).and_then(|()| canvas.present());
    drawn.map_err(|error| Error::render(name, error))?;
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
