//! A sheet of small images in rows, each row under a title and each image above a label.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use super::canvas::{Canvas, Drawn, PT, Pixel, svg_of};
use super::export::{PNG_DPI, STRIP_BYTES};
use super::footprint::FigureBytes;
use super::style::{INK, colour};
use super::text::{HEADING, LABEL, SMALL};
use crate::{Error, Picture, names};

const TILE: i32 = 48 * PT;
const GAP: i32 = 8 * PT;
const MARGIN: i32 = 6 * PT;

/// The fewest tiles that a sheet has room for, so that its titles do.
const LEAST_COLUMNS: usize = 5;

/// Each pixel is embedded as a square of this side, since PDF viewers blur what they enlarge.
const ZOOM: usize = 4;

pub(crate) struct Tile<'a> {
    pub picture: &'a Picture,
    pub label: String,
    /// The label is a mistake, and is coloured so.
    pub is_wrong: bool,
}

pub(crate) struct Sheet<'a> {
    pub name: String,
    pub heading: String,
    /// In small print below the heading.
    pub details: String,
    pub rows: Vec<(String, Vec<Tile<'a>>)>,
}

/// Where everything goes.
#[derive(Default)]
struct Layout<'a> {
    width: i32,
    height: i32,
    heading: Vec<String>,
    details: Vec<String>,
    titles: Vec<(Vec<String>, Pixel)>,
    tiles: Vec<(&'a Tile<'a>, Pixel)>,
}

fn width_of(columns: usize) -> i32 {
    columns.max(LEAST_COLUMNS) as i32 * (TILE + GAP) - GAP
}

impl<'a> Layout<'a> {
    fn of(sheet: &'a Sheet<'a>) -> Self {
        let columns = sheet.rows.iter().map(|(_, tiles)| tiles.len()).max();
        let width = width_of(columns.unwrap_or(0));
        let mut layout = Self {
            width: width + 2 * MARGIN,
            heading: HEADING.wrap(&sheet.heading, width, 2),
            details: SMALL.wrap(&sheet.details, width, 3),
            ..Self::default()
        };
        let mut top = MARGIN + HEADING.height(&layout.heading) + SMALL.height(&layout.details);
        for (title, tiles) in &sheet.rows {
            let lines = LABEL.wrap(title, width, 2);
            let above = top + MARGIN;
            top = above + LABEL.height(&lines) + PT;
            layout.titles.push((lines, (MARGIN, above)));
            let corners = (0..).map(|column| (MARGIN + column * (TILE + GAP), top));
            layout.tiles.extend(tiles.iter().zip(corners));
            top += TILE + PT + SMALL.line_height();
        }
        layout.height = top + MARGIN;
        layout
    }

    fn draw_text(&self, canvas: &Canvas) -> Drawn {
        canvas.fill(&WHITE)?;
        HEADING.draw(
            canvas,
            &self.heading,
            (self.width / 2, MARGIN),
            HPos::Center,
        )?;
        let below = (self.width / 2, MARGIN + HEADING.height(&self.heading));
        SMALL.draw(canvas, &self.details, below, HPos::Center)?;
        for (lines, corner) in &self.titles {
            LABEL.draw(canvas, lines, *corner, HPos::Left)?;
        }
        for (tile, (left, top)) in &self.tiles {
            let ink = if tile.is_wrong { colour(1) } else { INK };
            let label = names::abridged(&tile.label, 24);
            let font = SMALL.fitted(&label, TILE + GAP / 2);
            let style = font.style().color(&ink);
            let centre = (left + TILE / 2, top + TILE + PT + SMALL.line_height() / 2);
            let style = style.pos(Pos::new(HPos::Center, VPos::Center));
            canvas.draw_text(&label, &style, centre)?;
        }
        Ok(())
    }
}

impl Sheet<'_> {
    /// The sheet as SVG, with each image embedded as a PNG.
    pub fn svg(&self) -> Result<String, Error> {
        let layout = Layout::of(self);
        let size = [layout.width, layout.height].map(|side| f64::from(side) / f64::from(PT));
        let mut svg = svg_of(&self.name, size, |canvas| layout.draw_text(canvas))?;
        svg.truncate(svg.rfind("</svg>").unwrap_or(svg.len()));
        for (tile, (x, y)) in &layout.tiles {
            let png = png(tile.picture).map_err(|error| Error::render(&self.name, error))?;
            svg += &format!(
                "<image x=\"{x}\" y=\"{y}\" width=\"{TILE}\" height=\"{TILE}\" \
                 image-rendering=\"optimizeSpeed\" href=\"data:image/png;base64,{}\"/>\n",
                STANDARD.encode(png)
            );
        }
        Ok(svg + "</svg>\n")
    }

    /// The most memory that a sheet takes, if its images are 32×32 and in colour.
    pub fn bytes(rows: usize, columns: usize) -> FigureBytes {
        const TEXT_BYTES: u64 = 24 << 10;
        const TREE_BYTES: u64 = 64 << 10;
        let tiles = (rows * columns) as u64;
        let height = rows as i32 * (TILE + MARGIN + 4 * LABEL.line_height());
        let pixels = |length: i32| (length as f32 / PT as f32 / 72.0 * PNG_DPI) as u64;
        let raster = 4 * pixels(width_of(columns) + 2 * MARGIN) * pixels(height);
        let (svg, tree) = (tiles * TEXT_BYTES, tiles * TREE_BYTES);
        FigureBytes {
            svg,
            sources: 0,
            export: svg + tree + 2 * raster + raster / 2,
            export_in_turn: tree + u64::from(STRIP_BYTES) + raster / 4,
        }
    }
}

fn png(picture: &Picture) -> Result<Vec<u8>, png::EncodingError> {
    let colours = picture.colours();
    let mut enlarged = Vec::new();
    for row in picture.pixels().chunks(picture.side() * colours) {
        let wide = row.chunks(colours).flat_map(|pixel| pixel.repeat(ZOOM));
        enlarged.extend(wide.collect::<Vec<u8>>().repeat(ZOOM));
    }
    let mut bytes = Vec::new();
    let side = (ZOOM * picture.side()) as u32;
    let mut encoder = png::Encoder::new(&mut bytes, side, side);
    encoder.set_compression(png::Compression::Default);
    encoder.set_color(match colours {
        1 => png::ColorType::Grayscale,
        _ => png::ColorType::Rgb,
    });
    let mut writer = encoder.write_header()?;
    writer.write_image_data(&enlarged)?;
    writer.finish()?;
    Ok(bytes)
}
