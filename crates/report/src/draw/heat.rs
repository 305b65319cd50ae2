//! A heat map's tiles, and the bar that explains their colours.

use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use super::canvas::{Canvas, Drawn, PT, Pixel};
use super::panel::{Frame, TICK_LENGTH};
use super::scale::Scale;
use super::style::viridis;
use super::text::{LABEL, SMALL};
use super::{Figure, Guide, INK, Patch};
use crate::number;

const BAR_HEIGHT: i32 = 7 * PT;
const LONGEST_BAR: i32 = 200 * PT;
/// Room at each end of the bar for half a tick's label.
const BAR_MARGIN: i32 = 20 * PT;
const BAR_STEPS: i32 = 64;

/// Tiles that only touch show a seam in most viewers.
const OVERLAP: i32 = 2;

/// Past this place on the scale, viridis is light enough for dark text.
const LIGHT: f64 = 0.6;

pub(super) fn draw_patches(
    canvas: &Canvas,
    frame: &Frame,
    colours: &Scale,
    patches: &[Patch],
) -> Drawn {
    let at = |patch: &Patch, offset: f64| {
        frame.pixel(frame.place(patch.column as f64 + offset, patch.row as f64 + offset))
    };
    let label = |patch: &Patch| number::typeset(&number::rounded(patch.value.value, 2));
    let has_room = |patch: &Patch| {
        let (from, to) = (at(patch, -0.5), at(patch, 0.5));
        SMALL.width(&label(patch)) + 3 * PT <= (to.0 - from.0).abs()
            && SMALL.line_height() <= (to.1 - from.1).abs()
    };
    let is_labelled = patches.iter().all(has_room);
    for patch in patches {
        let place = colours.place(patch.value.value).clamp(0.0, 1.0);
        let ((x0, y0), (x1, y1)) = (at(patch, -0.5), at(patch, 0.5));
        let corners = [
            (x0.min(x1) - OVERLAP, y0.min(y1) - OVERLAP),
            (x0.max(x1) + OVERLAP, y0.max(y1) + OVERLAP),
        ];
        canvas.draw(&Rectangle::new(corners, viridis(place).filled()))?;
        if is_labelled {
            let ink = if place > LIGHT { BLACK } else { WHITE };
            let style = SMALL.style().color(&ink);
            let style = style.pos(Pos::new(HPos::Center, VPos::Center));
            canvas.draw_text(&label(patch), &style, at(patch, 0.0))?;
        }
    }
    Ok(())
}

pub(super) struct ColourBar {
    pub scale: Scale,
    pub title: Vec<String>,
    length: i32,
}

impl ColourBar {
    /// The bar of a figure that is so wide.
    pub fn new(guide: &Guide, figure: &Figure, width: i32) -> Self {
        let patches = figure.panels.iter().flat_map(|panel| &panel.patches);
        let values: Vec<_> = patches.map(|patch| patch.value.without_error()).collect();
        let length = LONGEST_BAR.min(width - 2 * BAR_MARGIN);
        Self {
            scale: Scale::new(guide, &values, sharplaw_core::Axis::Color, length),
            title: LABEL.wrap(&guide.title, width - 10 * PT, 2),
            length,
        }
    }

    fn title_offset(&self) -> i32 {
        BAR_HEIGHT + 2 * TICK_LENGTH + SMALL.line_height()
    }

    pub fn height(&self) -> i32 {
        self.title_offset() + LABEL.height(&self.title) + 2 * PT
    }

    pub fn draw(&self, canvas: &Canvas, (centre, top): Pixel) -> Drawn {
        let (left, bottom) = (centre - self.length / 2, top + BAR_HEIGHT);
        for step in 0..BAR_STEPS {
            let colour = viridis((f64::from(step) + 0.5) / f64::from(BAR_STEPS));
            // Each step reaches under the later ones, so that no seam shows.
            let start = left + self.length * step / BAR_STEPS;
            let corners = [(start, top), (left + self.length, bottom)];
            canvas.draw(&Rectangle::new(corners, colour.filled()))?;
        }
        for (tick, label) in &self.scale.ticks {
            let x = left + (self.scale.place(*tick) * f64::from(self.length)) as i32;
            let ends = [(x, bottom), (x, bottom + TICK_LENGTH)];
            canvas.draw(&PathElement::new(ends, INK.stroke_width(6)))?;
            let below = (x, bottom + TICK_LENGTH + PT);
            SMALL.draw(canvas, std::slice::from_ref(label), below, HPos::Center)?;
        }
        let below = (centre, top + self.title_offset());
        LABEL.draw(canvas, &self.title, below, HPos::Center)
    }
}
