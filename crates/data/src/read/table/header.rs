//! Telling titles, the header and the first row of data apart.
//!
//! A line is passed over only if it cannot be a damaged row of data: anything doubtful is left to
//! be read as data, and refused there with its row and column.

use std::collections::HashSet;

use itertools::Itertools;

use super::cell;
use super::layout::same_name;
use super::numbered::{self, Verdict};
use super::records::Line;
use crate::file_spec::{Column, TableOptions};
use crate::read::{Problem, unknown};

/// The top of a table.
pub(super) struct Top {
    /// With a cell for every column.
    pub header: Option<Line>,
    /// The first rows of data: at least one.
    pub rows: Vec<Line>,
    /// The number of columns that most rows have.
    pub width: usize,
}

pub(super) fn find(
    lines: Vec<Line>,
    delimiter: u8,
    options: &TableOptions,
) -> Result<Top, Problem> {
    let opening = Opening::new(lines, delimiter)?;
    let header = match (options.header, &options.label) {
        (Some(false), _) => None,
        (_, Some(Column::Name(name))) => opening.naming(name)?,
        (Some(true), _) => Some(opening.promised()),
        (None, _) => opening.evident()?,
    };
    let top = opening.split(header)?;
    if options.header.is_none() {
        check_second_level(&top)?;
    }
    Ok(top)
}

/// Refuses numbers that may name the columns below a line of words, as pandas' MultiIndex does.
fn check_second_level(top: &Top) -> Result<(), Problem> {
    let Some(header) = top.header.as_ref().filter(|header| header.numbers == 0) else {
        return Ok(());
    };
    let row = &top.rows[0];
    let has_groups = !header
        .cells
        .iter()
        .filter(|name| !name.is_empty())
        .all_unique();
    match numbered::judge(row, &top.rows[1..]) {
        Verdict::Data => Ok(()),
        Verdict::Doubtful if !has_groups => Ok(()),
        Verdict::Header if !has_groups && row.numbers <= 3 => Ok(()),
        _ => Err(format!(
            "row {} may be a row of data, or a second header; set `header = true`, and if it is a \
             header, also `skip_rows = {}`",
            row.number,
            row.number - 1
        )),
    }
}

struct Opening {
    lines: Vec<Line>,
    /// The first line with as many numbers as most have.
    first: usize,
    width: usize,
    delimiter: u8,
    /// Whether the first column could be the names of the rows: words or whole numbers that differ.
    has_row_names: bool,
}

impl Opening {
    fn new(lines: Vec<Line>, delimiter: u8) -> Result<Self, Problem> {
        let numeric = || {
            lines
                .iter()
                .filter(|line| line.numbers > 0 && !line.is_comment)
        };
        let Some(width) = commonest(numeric().map(|line| line.cells.len())) else {
            return Err(
                "has no rows of numbers; save one point a row, with commas between the \
                        cells, or set `delimiter`"
                    .into(),
            );
        };
        let usual = commonest(numeric().map(|line| line.numbers)).unwrap_or(1);
        let is_row = |line: &Line| line.numbers >= usual && !line.is_comment;
        let first = lines.iter().position(is_row).unwrap_or(0);
        let mut seen = HashSet::new();
        let has_row_names = first_cells(&lines[first..])
            .all(|cell| !cell::is_measurement(cell) && seen.insert(cell));
        Ok(Self {
            lines,
            first,
            width,
            delimiter,
            has_row_names,
        })
    }

    /// Whether a line has a header's length. R's write.table gives its row names no cell there.
    fn fits(&self, line: &Line) -> bool {
        line.cells.len() + usize::from(self.has_row_names) >= self.width
            && line.filled() >= 2
            && 2 * line.filled() >= self.lines[self.first].filled()
    }

    /// The last line of words above the rows that could name their columns.
    fn worded(&self) -> Option<usize> {
        self.lines[..self.first].iter().rposition(|line| {
            // Split at its spaces, a title is often longer than a row. Otherwise that is a header
            // whose last column has no values.
            let is_prose = match line.is_comment {
                true => line.cells.len() != self.width,
                false => self.delimiter == b' ' && line.cells.len() > self.width,
            };
            // Comments of MATLAB, C and Fortran. A full header may start so too, as in "% fat".
            let is_remark =
                line.cells.len() < self.width && line.cells[0].starts_with(['%', '/', '!']);
            line.is_words() && self.fits(line) && !is_prose && !is_remark
        })
    }

    /// The line at the top of the rows, if any, that has numbers and yet may be a header.
    fn numbered(&self) -> Option<(usize, Verdict)> {
        (self.first.saturating_sub(1)..=self.first)
            .map(|at| (at, numbered::judge(&self.lines[at], &self.lines[at + 1..])))
            .find(|&(_, verdict)| verdict != Verdict::Data)
    }

    /// The line that has the label's name. Names may be numbers, so it may look like a row.
    fn naming(&self, name: &str) -> Result<Option<usize>, Problem> {
        let has_name = |line: &Line| line.cells.iter().any(|cell| same_name(cell, name));
        let worded = self.worded();
        let end = self.first + usize::from(worded.is_none());
        let fitting = self.lines[..end]
            .iter()
            .rposition(|line| has_name(line) && self.fits(line));
        let found = fitting.or_else(|| self.lines[..self.first].iter().rposition(has_name));
        match (found, worded.map(|at| &self.lines[at])) {
            (None, Some(Line { number, cells, .. })) => Err(format!(
                "the header in row {number} {}",
                unknown("column", name, cells)
            )),
            _ => Ok(found),
        }
    }

    /// The header, where the config says that there is one.
    fn promised(&self) -> usize {
        let is_text = |&at: &usize| !self.lines[at].is_comment;
        let above = || (0..self.first).filter(is_text);
        (self.worded().filter(is_text))
            .or_else(|| above().find(|&at| self.fits(&self.lines[at])))
            .or_else(|| self.numbered().map(|(at, _)| at))
            .or_else(|| self.worded())
            .or_else(|| above().next_back())
            .unwrap_or(self.first)
    }

    /// The header, where the file alone must tell.
    fn evident(&self) -> Result<Option<usize>, Problem> {
        let worded = self.worded();
        if let Some(line) = worded
            .map(|at| &self.lines[at])
            .filter(|line| !line.is_comment)
        {
            // The words of a title are not separated by tabs.
            let may_be_title = line.cells.len() < self.width && self.delimiter != b'\t';
            if may_be_title && !self.has_evident_row_names(line) {
                return Err(format!(
                    "row {} has one cell fewer than the rows, so it may be a title, or a header \
                     above a column of row names; set `header = false` if it is a title, or \
                     `header = true` to leave the first column out",
                    line.number
                ));
            }
            return Ok(worded);
        }
        match (self.numbered(), worded) {
            (None, _) => Ok(worded),
            (Some((at, Verdict::Header)), None) => Ok(Some(at)),
            (Some((at, _)), _) => Err(format!(
                "row {} may be a row of data, or numbers that name the columns, as in a header that \
                 pandas wrote; set `header = true` if it is a header, or `header = false` if it is data",
                self.lines[at].number
            )),
        }
    }

    /// Row names that are words, are in quotes or count the rows are no feature.
    fn has_evident_row_names(&self, header: &Line) -> bool {
        let rows = &self.lines[self.first..];
        let counts_from = |start: usize| {
            first_cells(rows)
                .zip(start..)
                .all(|(cell, i)| cell == i.to_string())
        };
        // R quotes the names of both rows and columns, and leaves numbers bare.
        let is_quoted = header.quoted_cells >= header.cells.len()
            && (1..rows[0].cells.len()).contains(&rows[0].quoted_cells);
        is_quoted || counts_from(0) || counts_from(1) || !first_cells(rows).any(cell::is_number)
    }

    fn split(mut self, header: Option<usize>) -> Result<Top, Problem> {
        let (above, row) = (&self.lines[..self.first], &self.lines[self.first]);
        let titles = above.iter().take_while(|line| is_title(line, row)).count();
        let start = header.map_or(titles, |at| at + 1);
        let rows: Vec<Line> = self
            .lines
            .drain(start..)
            .filter(|line| !line.is_comment)
            .collect();
        if rows.is_empty() {
            return Err("has a header but no rows".into());
        }
        let mut header = header.and_then(|_| self.lines.pop());
        if let Some(Line { cells, number, .. }) = &mut header {
            if cells.len() + 1 == self.width && self.has_row_names {
                cells.insert(0, String::new());
            } else if cells.len() < self.width {
                return Err(format!(
                    "the header in row {number} has {} names, but the rows have {} cells; name every \
                     column, or pass over a title with `skip_rows`",
                    cells.len(),
                    self.width
                ));
            }
        }
        Ok(Top {
            header,
            rows,
            width: self.width,
        })
    }
}

fn first_cells(lines: &[Line]) -> impl Iterator<Item = &str> {
    lines
        .iter()
        .filter(|line| !line.is_comment)
        .map(|line| line.cells[0].as_str())
}

/// The commonest value; of equally common ones, the largest.
fn commonest(values: impl Iterator<Item = usize>) -> Option<usize> {
    values
        .sorted()
        .dedup_with_count()
        .max()
        .map(|(_, value)| value)
}

fn is_title(line: &Line, row: &Line) -> bool {
    let starts_with_word = |line: &Line| {
        let first = &line.cells[0];
        !(first.is_empty() || cell::is_number(first) || cell::is_missing(first))
    };
    let is_prose = starts_with_word(line)
        && !starts_with_word(row)
        && 2 * line.numbers <= line.filled()
        && !line.cells.iter().any(|cell| cell::is_measurement(cell))
        && line.cells.len() != row.cells.len();
    line.is_comment || line.is_words() || is_prose
}
