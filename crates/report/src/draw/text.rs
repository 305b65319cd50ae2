//! The bundled font, and text measured in it.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};
use ttf_parser::Face;

use super::INK;
use super::canvas::{Canvas, Drawn, Pixel};
use crate::names;
use crate::spec::maths::{self, Level};

pub(super) const FONT: &[u8] = include_bytes!("../../fonts/DejaVuSans.ttf");

/// For viewers of an SVG who lack the font. Verdana is about as wide, and most others narrower.
const FAMILIES: &str = "DejaVu Sans, Verdana, sans-serif";

/// The SVG backend of plotters divides every font size by this.
const BACKEND_SHRINKAGE: f64 = 1.24;

static FACE: LazyLock<Face> = LazyLock::new(|| Face::parse(FONT, 0).expect("a valid font"));

/// A warning, if a drawing has characters that the font lacks.
pub(super) fn missing_glyphs(svg: &str) -> Option<String> {
    const MOST_LISTED: usize = 8;
    let is_missing = |c: &char| !c.is_ascii() && FACE.glyph_index(*c).is_none();
    let missing: BTreeSet<char> = svg.chars().filter(is_missing).collect();
    let listed: String = missing.into_iter().take(MOST_LISTED).collect();
    (!listed.is_empty())
        .then(|| format!("the font lacks {listed:?}, so the PNG and the PDF have boxes there"))
}

/// A size of the font.
#[derive(Clone, Copy, Debug)]
pub(super) struct Font(i32);

pub(super) const HEADING: Font = Font(90);
pub(super) const LABEL: Font = Font(85);
pub(super) const SMALL: Font = Font(75);
/// Subscripts and superscripts, which journals too want no smaller than 7 pt.
const SCRIPT: Font = Font(71);

/// The gap that keeps a piece clear of the one before it, whatever the rounding of their widths.
const HAIR: i32 = 2;

/// The further room between lines that have subscripts or superscripts.
const SCRIPT_LEADING: i32 = 16;

/// Text of one size on one baseline.
struct Piece {
    text: String,
    font: Font,
    anchor: HPos,
}

impl Font {
    pub fn line_height(self) -> i32 {
        self.0 * 13 / 10
    }

    pub fn width(self, text: &str) -> i32 {
        let em = FACE.units_per_em();
        let advance = |c| FACE.glyph_hor_advance(FACE.glyph_index(c)?);
        let scaled = |(level, c)| {
            let size = if level == Level::Base { self } else { SCRIPT };
            i64::from(advance(c).unwrap_or(em)) * i64::from(size.0)
        };
        let units: i64 = text.chars().map(maths::decode).map(scaled).sum();
        (units / i64::from(em)) as i32
    }

    /// This size, or a smaller one in which the text is no wider than `width`.
    pub fn fitted(self, text: &str, width: i32) -> Self {
        Self(self.0 * width / self.width(text).max(width))
    }

    /// Breaks text into at most so many lines, abridging it if they do not hold it.
    pub fn wrap(self, text: &str, width: i32, most_lines: usize) -> Vec<String> {
        let mut limit = text.chars().count().min(200 * most_lines);
        loop {
            let abridged = names::abridged(text, limit);
            let lines = self.break_lines(&abridged, width);
            if lines.len() <= most_lines || limit <= 1 {
                return self.balance(&abridged, lines, width);
            }
            limit -= 1 + limit / 20;
        }
    }

    /// As many lines, of more even length.
    fn balance(self, text: &str, lines: Vec<String>, width: i32) -> Vec<String> {
        if lines.len() < 2 {
            return lines;
        }
        let narrower = (7..10).map(|tenths| self.break_lines(text, width * tenths / 10));
        let mut as_many = narrower.filter(|narrower| narrower.len() == lines.len());
        as_many.next().unwrap_or_else(|| lines.clone())
    }

    fn break_lines(self, text: &str, width: i32) -> Vec<String> {
        let mut lines = Vec::new();
        let mut rest = text.trim();
        while !rest.is_empty() {
            let mut used = 0;
            let overflow = rest.char_indices().find(|&(place, c)| {
                used += self.width(c.encode_utf8(&mut [0; 4]));
                place > 0 && used > width + self.0 / 4
            });
            let end = overflow.map_or(rest.len(), |(end, _)| {
                let after = |separator| rest[..end].rfind(separator).filter(|&at| at >= end / 2);
                after(", ").or(after(" ")).map_or(end, |at| at + 1)
            });
            lines.push(rest[..end].trim_end().to_owned());
            rest = rest[end..].trim_start();
        }
        lines
    }

    pub fn style(self) -> TextStyle<'static> {
        let size = f64::from(self.0) * BACKEND_SHRINKAGE;
        (FAMILIES, size).into_font().color(&INK)
    }

    /// Draws lines downwards from `top`.
    pub fn draw(self, canvas: &Canvas, lines: &[String], top: Pixel, anchor: HPos) -> Drawn {
        for (piece, (along, down)) in self.pieces(lines, anchor) {
            let style = piece.font.style().pos(Pos::new(piece.anchor, VPos::Center));
            canvas.draw_text(&piece.text, &style, (top.0 + along, top.1 + down))?;
        }
        Ok(())
    }

    /// Draws lines that read upwards, rightwards from `left`.
    pub fn draw_upright(self, canvas: &Canvas, lines: &[String], left: Pixel) -> Drawn {
        for (piece, (along, down)) in self.pieces(lines, HPos::Center) {
            let style = piece.font.style().transform(FontTransform::Rotate270);
            let style = style.pos(Pos::new(piece.anchor, VPos::Center));
            canvas.draw_text(&piece.text, &style, (left.0 + down, left.1 - along))?;
        }
        Ok(())
    }

    /// The pieces of some lines, each with its offset along them and down them.
    ///
    /// A subscript or a superscript is a piece of its own, since plotters has no spans within a
    /// text, and usvg panics at an accent in a text that has them.
    fn pieces(self, lines: &[String], anchor: HPos) -> Vec<(Piece, Pixel)> {
        let mut pieces = Vec::new();
        for (line, row) in lines.iter().zip(0..) {
            let middle = self.pitch(lines) * (2 * row + 1) / 2;
            let runs = maths::runs(line);
            if let [(Level::Base, text)] = &runs[..] {
                pieces.push((
                    Piece {
                        text: text.clone(),
                        font: self,
                        anchor,
                    },
                    (0, middle),
                ));
                continue;
            }
            let mut along = match anchor {
                HPos::Left => 0,
                HPos::Center => -self.width(line) / 2,
                HPos::Right => -self.width(line),
            };
            for (index, (level, run)) in runs.into_iter().enumerate() {
                let (font, drop) = match level {
                    Level::Base => (self, 0),
                    Level::Sub => (SCRIPT, 20),
                    Level::Super => (SCRIPT, -22),
                };
                // The first piece is placed by its end, so that it meets the second in any font.
                // SVG drops the spaces around a text.
                let (anchor, offset) = match index {
                    0 => (HPos::Right, font.width(run.trim_end())),
                    _ => (HPos::Left, font.width(&run) - font.width(run.trim_start())),
                };
                let text = run.trim().to_owned();
                pieces.push((
                    Piece { text, font, anchor },
                    (along + offset, middle + drop),
                ));
                along += font.width(&run) + HAIR;
            }
        }
        pieces
    }

    pub fn height(self, lines: &[String]) -> i32 {
        self.pitch(lines) * lines.len() as i32
    }

    /// From one line to the next. A subscript must keep clear of a superscript below it.
    fn pitch(self, lines: &[String]) -> i32 {
        let mut characters = lines.iter().flat_map(|line| line.chars());
        let has_scripts = characters.any(|c| maths::decode(c).0 != Level::Base);
        match lines.len() > 1 && has_scripts {
            true => self.line_height() + SCRIPT_LEADING,
            false => self.line_height(),
        }
    }
}
