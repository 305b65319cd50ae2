//! What is drawn on. plotters has whole-number coordinates, so lengths are in tenths of a point.

use plotters::coord::Shift;
use plotters::prelude::*;

pub(super) const PT: i32 = 10;

pub(super) type Pixel = (i32, i32);
pub(super) type Canvas<'a> = DrawingArea<SVGBackend<'a>, Shift>;
pub(super) type Drawn = Result<(), DrawingAreaErrorKind<std::io::Error>>;
