//! Lays out a [`Figure`], draws it with plotters, and writes its points and its script.

mod canvas;
mod clip;
mod export;
mod figure;
mod footprint;
mod heat;
mod layout;
mod legend;
mod panel;
mod points;
mod scale;
mod script;
mod sheet;
mod size;
mod style;
mod tags;
mod text;
mod ticks;

pub(crate) use export::{export, export_in_turn};
pub(crate) use figure::{Errors, Estimate, Figure, Guide, Panel, Patch, Series, Shape, Spacing};
pub(crate) use footprint::{FigureBytes, Outline};
pub(crate) use sheet::{Sheet, Tile};
pub(crate) use style::{
    COLOURS, INK, LOOKS, Line, Marker, SHAPES, Style, colour, contrasting, viridis,
};

use crate::{Error, File, TextTable};
use canvas::PT;
use layout::Layout;

/// A figure that has been drawn.
#[derive(Default)]
pub(crate) struct Illustration {
    /// The stem of its files.
    pub name: String,
    /// Sentences for the page, under the figure.
    pub caption: String,
    /// The cells of a Pareto front.
    pub table: Option<TextTable>,
    /// How many panels wide it is.
    pub columns: usize,
    pub svg: String,
    /// Its points, and the script that draws them.
    pub sources: Vec<File>,
    /// It has those, though they may have been handed on.
    pub has_sources: bool,
    /// How it falls short of what was asked.
    pub warnings: Vec<String>,
}

impl Illustration {
    /// A figure that is too small for its labels is drawn at its natural size, with a warning.
    pub fn of(name: &str, figure: &Figure) -> Result<Self, Error> {
        let (layout, sides, warning) = match size::exact(figure) {
            Ok(layout) => (layout, [figure.width, figure.height], None),
            Err(reason) => {
                let warning = format!("{reason}, and that is how it was drawn");
                (size::natural(figure), [None; 2], Some(warning))
            }
        };
        let size = in_points(&layout, sides);
        let styles = points::styles(figure);
        let points = points::csv(figure, &styles);
        let script = script::python(name, &layout, &styles, size);
        let svg = canvas::svg_of(name, size, |canvas| layout.draw(canvas))?;
        let warnings = warning
            .into_iter()
            .chain(text::missing_glyphs(&svg))
            .collect();
        Ok(Self {
            name: name.to_owned(),
            columns: layout.columns,
            svg,
            sources: vec![
                export::file(name, "csv", points),
                export::file(name, "py", script.into()),
            ],
            has_sources: true,
            warnings,
            ..Self::default()
        })
    }
}

/// Why a figure cannot have the sides that it asks for, if it cannot.
pub(crate) fn misfit(figure: &Figure) -> Option<String> {
    size::exact(figure).err()
}

/// A figure as SVG alone, at its natural size.
pub(crate) fn svg(name: &str, figure: &Figure) -> Result<String, Error> {
    let layout = size::natural(figure);
    let size = in_points(&layout, [None; 2]);
    canvas::svg_of(name, size, |canvas| layout.draw(canvas))
}

/// The width and the height: those that are given, or else what the layout needs.
fn in_points(layout: &Layout, [width, height]: [Option<f64>; 2]) -> [f64; 2] {
    let points = |length: i32| f64::from(length) / f64::from(PT);
    [
        width.unwrap_or(points(layout.width)),
        height.unwrap_or(points(layout.needed_height())),
    ]
}
