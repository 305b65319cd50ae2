//! The memory that drawing a figure takes.
//!
//! Nearly all of it is the pixels, and the tree that usvg makes of the SVG. So this counts the
//! SVG's shapes and letters. The tests hold their sizes against measured peaks.

use super::canvas::PT;
use super::export::{MOST_PIXELS, PNG_DPI, STRIP_BYTES};
use super::size::{height_of_rows, panel_size};
use super::style::DASHES;

/// A shape in the SVG's text, and in the tree and the PDF.
const SHAPE_TEXT_BYTES: u64 = 160;
const SHAPE_BYTES: u64 = 700;
/// A corner of a line or of its band.
const VERTEX_BYTES: u64 = 100;
/// A line of the file of points, with its names and the room that a growing buffer takes.
const POINT_TEXT_BYTES: u64 = 600;
/// A letter's outline, and its share of its label.
const LETTER_BYTES: u64 = 700;

/// A panel's grid, ticks and frame, and the letters of its title and tick labels.
const PANEL_SHAPES: u64 = 100;
const PANEL_LETTERS: u64 = 110;
/// The letters of a legend's entry or a row's name, and those of the heading and the axes' titles.
const LABEL_LETTERS: u64 = 60;
const TITLE_LETTERS: u64 = 400;

/// What a figure will hold, whatever its values turn out to be.
pub(crate) struct Outline {
    pub panels: usize,
    pub columns: usize,
    pub curves: usize,
    /// The number of named rows, if it has them.
    pub rows: Option<usize>,
    /// Whether errors are bars at each point, and not one band.
    pub has_bars: bool,
    /// The points of each curve in each panel.
    pub lines: Vec<usize>,
    /// How many metrics are drawn with markers, and how many dashed.
    pub measurements: usize,
    pub theories: usize,
    /// The sides that are asked for, in points.
    pub width: Option<f64>,
    pub height: Option<f64>,
}

/// The most bytes that a figure takes.
#[derive(Clone, Copy, Default)]
pub(crate) struct FigureBytes {
    /// Its points and its SVG.
    pub svg: u64,
    /// Its file of points.
    pub sources: u64,
    /// Making its files at once.
    pub export: u64,
    /// Making them one after another.
    pub export_in_turn: u64,
}

impl FigureBytes {
    pub fn of(outline: &Outline) -> Self {
        let (width, height) = outline.panel_size();
        let shapes = outline.shapes(width, height);
        let metrics = (outline.measurements + outline.theories) as u64;
        let points = outline.lines.iter().sum::<usize>() as u64 * metrics;
        let labels = outline.curves + outline.rows.unwrap_or(0) * outline.panel_rows();
        let letters = outline.panels as u64 * PANEL_LETTERS
            + (labels as u64 + metrics) * LABEL_LETTERS
            + TITLE_LETTERS;
        let svg = (shapes + letters / 4) * SHAPE_TEXT_BYTES + points * VERTEX_BYTES;
        let sources = points * POINT_TEXT_BYTES;
        let tree = shapes * SHAPE_BYTES + letters * LETTER_BYTES + 3 * points * VERTEX_BYTES;
        let raster = 4 * outline.pixels(width, height);
        // The encoder copies the pixels, and a PNG of lines is far smaller than they are.
        let png = raster / 8;
        Self {
            svg,
            sources,
            export: svg + tree + 2 * raster + 2 * png,
            export_in_turn: tree + u64::from(STRIP_BYTES) + png,
        }
    }

    pub fn max(self, other: Self) -> Self {
        Self {
            svg: self.svg.max(other.svg),
            sources: self.sources.max(other.sources),
            export: self.export.max(other.export),
            export_in_turn: self.export_in_turn.max(other.export_in_turn),
        }
    }
}

impl Outline {
    fn panel_rows(&self) -> usize {
        self.panels.div_ceil(self.columns)
    }

    fn panel_size(&self) -> (u64, u64) {
        let (width, height) = panel_size(self.columns, self.curves);
        let height = self
            .rows
            .map_or(height, |rows| height_of_rows(rows, self.curves));
        let asked =
            |side: Option<f64>, count: usize| side.unwrap_or(0.0) as u64 * PT as u64 / count as u64;
        (
            asked(self.width, self.columns).max(width as u64),
            asked(self.height, self.panel_rows()).max(height as u64),
        )
    }

    fn shapes(&self, width: u64, height: u64) -> u64 {
        // Enough for a curve that crosses its panel, and climbs and falls its whole height.
        let length = width + 2 * height;
        let periods = DASHES.iter().cycle().take(self.theories);
        let dashes: u64 = periods
            .map(|(dash, gap)| length / (dash + gap) as u64)
            .sum();
        let of_line = |&points: &usize| {
            let points = points as u64;
            // Markers that would touch are left out.
            let markers = points.min(length / 10);
            let measured = if self.has_bars {
                3 * points
            } else {
                markers + 2
            };
            let dashed = match self.rows {
                Some(_) => 4 * points * self.theories as u64,
                None => dashes,
            };
            measured * self.measurements as u64 + dashed
        };
        let frame = PANEL_SHAPES + 2 * self.rows.unwrap_or(0) as u64;
        self.panels as u64 * frame + self.lines.iter().map(of_line).sum::<u64>()
    }

    /// With generous room for labels, titles and a legend of one entry a line.
    fn pixels(&self, width: u64, height: u64) -> u64 {
        let in_points = |length: u64| length / PT as u64;
        let names = if self.rows.is_some() { 150 } else { 0 };
        let legend = 12 * (self.curves + self.measurements + self.theories + 3) as u64;
        let across = self.columns as u64 * (in_points(width) + 70) + 40 + names;
        let down = self.panel_rows() as u64 * (in_points(height) + 50) + 80 + legend;
        // Panels are stacked to meet a width.
        let down = down
            * if self.width.is_some() {
                self.columns as u64
            } else {
                1
            };
        let pixels = (across * down) as f32 * (PNG_DPI / 72.0).powi(2);
        pixels.min(MOST_PIXELS) as u64
    }
}
