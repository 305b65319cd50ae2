//! The legend, which stands under the panels and so hides no data.

use plotters::style::text_anchor::HPos;

use super::canvas::{Canvas, Drawn, PT, Pixel};
use super::panel::MARKER_RADIUS;
use super::text::SMALL;
use super::{Line, Marker, Style};

const SWATCH: i32 = 19 * PT;
const AFTER_SWATCH: i32 = 4 * PT;
const BETWEEN_ENTRIES: i32 = 10 * PT;
const ROW_HEIGHT: i32 = 115;

struct Entry {
    label: String,
    style: Style,
    /// From the legend's top left corner.
    place: Pixel,
}

impl Entry {
    fn width(&self) -> i32 {
        SWATCH + AFTER_SWATCH + SMALL.width(&self.label) + BETWEEN_ENTRIES
    }
}

#[derive(Default)]
pub(super) struct Legend {
    entries: Vec<Entry>,
    /// How many of the widest entry would fit side by side.
    pub columns: usize,
    pub height: i32,
}

impl Legend {
    /// One centred line if all fits, else each group in columns of its own.
    pub fn new(groups: &[Vec<(String, Style)>], width: i32) -> Self {
        // The second line of a long label is an entry without a swatch.
        let entries = |(label, style): &(String, Style)| {
            let lines = SMALL.wrap(label, width - SWATCH - AFTER_SWATCH, 2);
            let styles = [*style, Style::new(style.colour, Line::None, Marker::None)];
            lines.into_iter().zip(styles).map(|(label, style)| Entry {
                label,
                style,
                place: (0, 0),
            })
        };
        let mut stacked = Vec::new();
        let group = |group: &Vec<(String, Style)>| {
            let own: Vec<Entry> = group.iter().flat_map(entries).collect();
            stacked.push(own.len() > group.len());
            own
        };
        let mut groups: Vec<Vec<Entry>> = groups.iter().map(group).collect();
        let widest = groups.iter().flatten().map(Entry::width).max();
        let columns = widest.map_or(1, |widest| (width / widest).max(1) as usize);
        let room = width + BETWEEN_ENTRIES;
        if !stacked.contains(&true)
            && groups.iter().flatten().map(Entry::width).sum::<i32>() <= room
        {
            groups = vec![groups.into_iter().flatten().collect()];
        }
        let mut height = 0;
        let filled = groups
            .iter_mut()
            .zip(stacked)
            .filter(|(group, _)| !group.is_empty());
        for (group, is_stacked) in filled {
            let widest = |column: &[Entry]| column.iter().map(Entry::width).max().unwrap_or(0);
            let needs = |rows: usize| group.chunks(rows).map(widest).sum::<i32>();
            let rows = (1..group.len()).find(|&rows| needs(rows) <= room);
            let rows = rows.filter(|_| !is_stacked).unwrap_or(group.len());
            let mut x = (room - needs(rows)) / 2;
            for column in group.chunks_mut(rows) {
                for (entry, row) in column.iter_mut().zip(0..) {
                    entry.place = (x, height + row * ROW_HEIGHT);
                }
                x += widest(column);
            }
            height += rows as i32 * ROW_HEIGHT + 2 * PT;
        }
        let entries = groups.into_iter().flatten().collect();
        Self {
            entries,
            columns,
            height,
        }
    }

    pub fn lines(&self) -> impl Iterator<Item = &str> {
        self.entries.iter().map(|entry| entry.label.as_str())
    }

    pub fn draw(&self, canvas: &Canvas, corner: Pixel) -> Drawn {
        for Entry {
            label,
            style,
            place,
        } in &self.entries
        {
            let (x, top) = (corner.0 + place.0, corner.1 + place.1);
            let y = top + SMALL.line_height() / 2;
            style.draw_line(canvas, &[(x, y), (x + SWATCH, y)])?;
            style.draw_marker(canvas, (x + SWATCH / 2, y), MARKER_RADIUS)?;
            let start = (x + SWATCH + AFTER_SWATCH, top);
            SMALL.draw(canvas, std::slice::from_ref(label), start, HPos::Left)?;
        }
        Ok(())
    }
}
