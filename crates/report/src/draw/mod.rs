//! Lays out a [`Figure`] and draws it with plotters.

mod canvas;
mod export;
mod figure;
mod footprint;
mod layout;
mod legend;
mod panel;
mod scale;
mod sheet;
mod style;
mod text;
mod ticks;

pub(crate) use export::{export, export_in_turn};
pub(crate) use figure::{Errors, Estimate, Figure, Guide, Panel, Series, Shape, Spacing};
pub(crate) use footprint::{FigureBytes, Outline};
pub(crate) use sheet::{Sheet, Tile};
pub(crate) use style::{COLOURS, INK, LOOKS, Line, Marker, Style, colour};

use crate::Error;

/// A figure that has been drawn.
pub(crate) struct Illustration {
    /// The stem of its files.
    pub name: String,
    pub caption: String,
    /// How many panels wide it is.
    pub columns: usize,
    pub svg: String,
}

impl Illustration {
    pub fn of(figure: &Figure) -> Result<Self, Error> {
        Ok(Self {
            name: figure.name.clone(),
            caption: figure.caption.clone(),
            columns: figure.columns,
            svg: svg(figure)?,
        })
    }
}

/// The figure as SVG.
pub(crate) fn svg(figure: &Figure) -> Result<String, Error> {
    let layout = layout::Layout::of(figure);
    canvas::svg_of(&figure.name, layout.size(), |canvas| layout.draw(canvas))
}
