//! Colours, markers and dashes.

use std::f64::consts::TAU;

use plotters::element::DashedPathElement;
use plotters::prelude::*;

use super::canvas::{Canvas, Drawn, PT, Pixel};

/// Okabe and Ito's palette, without the yellow that vanishes on white, and with grey for the black
/// that would hide theory.
const PALETTE: [RGBColor; 7] = [
    RGBColor(0x00, 0x72, 0xb2),
    RGBColor(0xd5, 0x5e, 0x00),
    RGBColor(0x00, 0x9e, 0x73),
    RGBColor(0xcc, 0x79, 0xa7),
    RGBColor(0xe6, 0x9f, 0x00),
    RGBColor(0x56, 0xb4, 0xe9),
    RGBColor(0x80, 0x80, 0x80),
];

/// For text, axes, and whatever belongs to no one curve.
pub(crate) const INK: RGBColor = RGBColor(0x30, 0x30, 0x30);

/// How many curves differ in colour.
pub(crate) const COLOURS: usize = PALETTE.len();

/// The corners, the turn of the first from straight up, and the relative radii of even and odd
/// corners. There is one more marker than colours, so a pair recurs only after 56 curves.
const MARKERS: [(usize, f64, [f64; 2]); 8] = [
    (16, 0.0, [1.0, 1.0]),
    (4, 0.125, [1.25, 1.25]),
    (3, 0.0, [1.4, 1.4]),
    (4, 0.0, [1.3, 1.3]),
    (3, 0.5, [1.4, 1.4]),
    (10, 0.0, [1.55, 0.7]),
    (8, 0.125, [1.6, 0.6]),
    (3, 0.75, [1.4, 1.4]),
];

/// How many curves differ in marker.
pub(crate) const SHAPES: usize = MARKERS.len();

/// How many curves differ in colour or marker.
pub(crate) const LOOKS: usize = COLOURS * SHAPES;

/// Lengths of dash and gap.
pub(super) const DASHES: [(i32, i32); 4] = [(45, 25), (12, 18), (100, 30), (28, 50)];

pub(super) const BAND_OPACITY: f64 = 0.2;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Style {
    pub colour: RGBColor,
    pub line: Line,
    pub marker: Marker,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Line {
    None,
    Solid,
    /// A staircase, which goes across to each point and then up or down.
    Steps,
    /// Theory, in the pattern of this number.
    Dashed(usize),
    /// A stretch of error band, for the legend.
    Band,
    /// An error bar.
    Bar,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Marker {
    None,
    /// The shape of this number.
    Filled(usize),
    /// The same, small and pale, for a point in the background.
    Faint(usize),
    /// An outline, which lets an equal value of another metric show through.
    Hollow(usize),
    /// Wide enough to show a measurement inside it.
    Ring,
}

pub(crate) fn colour(curve: usize) -> RGBColor {
    PALETTE[curve % COLOURS]
}

/// The colour at a place from 0 to 1 on an ordered scale.
pub(crate) fn viridis(place: f64) -> RGBColor {
    ViridisRGB::get_color(place)
}

/// The same hue in a shade that shows on top of it: darker, unless it is dark already.
pub(crate) fn contrasting(RGBColor(red, green, blue): RGBColor) -> RGBColor {
    const DARK: f64 = 80.0;
    let luma = 0.3 * f64::from(red) + 0.59 * f64::from(green) + 0.11 * f64::from(blue);
    let shade = |channel: u8| match luma < DARK {
        true => channel.saturating_add(25).saturating_mul(2),
        false => channel / 2,
    };
    let [red, green, blue] = [red, green, blue].map(shade);
    RGBColor(red, green, blue)
}

impl Style {
    pub fn new(colour: RGBColor, line: Line, marker: Marker) -> Self {
        Self {
            colour,
            line,
            marker,
        }
    }

    pub(super) fn draw_line(&self, canvas: &Canvas, path: &[Pixel]) -> Drawn {
        let points = path.to_vec();
        match self.line {
            Line::None => Ok(()),
            Line::Solid => canvas.draw(&PathElement::new(points, self.colour.stroke_width(11))),
            Line::Dashed(pattern) => {
                let (dash, gap) = DASHES[pattern % DASHES.len()];
                let stroke = self.colour.stroke_width(8);
                canvas.draw(&DashedPathElement::new(points, dash, gap, stroke))
            }
            Line::Steps => canvas.draw(&PathElement::new(points, self.colour.stroke_width(13))),
            Line::Bar => canvas.draw(&PathElement::new(points, self.colour.stroke_width(6))),
            Line::Band => {
                let stroke = self.colour.mix(BAND_OPACITY).stroke_width(6 * PT as u32);
                canvas.draw(&PathElement::new(points, stroke))
            }
        }
    }

    pub(super) fn draw_marker(&self, canvas: &Canvas, (x, y): Pixel, radius: i32) -> Drawn {
        let outline = |shape: usize, radius: i32| -> Vec<Pixel> {
            let (corners, turn, radii) = MARKERS[shape % MARKERS.len()];
            let corner = |i: usize| {
                let (sin, cos) = (TAU * (turn + i as f64 / corners as f64)).sin_cos();
                let radius = f64::from(radius) * radii[i % 2];
                let (dx, dy) = ((radius * sin).round(), (radius * cos).round());
                (x + dx as i32, y - dy as i32)
            };
            (0..corners).map(corner).collect()
        };

        match self.marker {
            Marker::None => Ok(()),
            Marker::Filled(shape) if shape.is_multiple_of(MARKERS.len()) => {
                canvas.draw(&Circle::new((x, y), radius, self.colour.filled()))
            }
            Marker::Filled(shape) => {
                canvas.draw(&Polygon::new(outline(shape, radius), self.colour))
            }
            Marker::Faint(shape) => {
                let corners = outline(shape, radius * 3 / 4);
                canvas.draw(&Polygon::new(corners, self.colour.mix(0.45)))
            }
            Marker::Hollow(shape) => {
                let mut corners = outline(shape, radius + 11);
                corners.extend_from_within(..2);
                canvas.draw(&PathElement::new(corners, self.colour.stroke_width(7)))
            }
            Marker::Ring => canvas.draw(&Circle::new((x, y), 42, self.colour.stroke_width(9))),
        }
    }
}
