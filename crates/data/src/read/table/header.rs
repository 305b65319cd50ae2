//! Telling titles, the header and the first row of data apart.
//!
//! A line is passed over only if it cannot be a damaged row of data: anything doubtful is left to
//! be read as data, and refused there with its row and column.

use std::collections::{BTreeMap, HashSet};

use super::cell::{self, Mark};
use super::records::Records;
use crate::read::{Problem, quoted, unknown};
use crate::spec::Column;

/// One of the opening lines, without its trailing empty cells.
pub(super) struct Line {
    pub number: usize,
    pub cells: Vec<String>,
    is_comment: bool,
    numbers: usize,
}

impl Line {
    fn filled(&self) -> usize {
        self.cells.iter().filter(|cell| !cell.is_empty()).count()
    }

    fn is_words(&self) -> bool {
        self.numbers == 0 && !self.cells.iter().any(|cell| cell::is_missing(cell))
    }
}

/// The top of a table.
pub(super) struct Top {
    pub header: Option<Line>,
    /// The first rows of data: at least one.
    pub rows: Vec<Line>,
    /// The number of columns that most rows have.
    pub width: usize,
    /// Whether the first column could be the names of the rows.
    pub has_row_names: bool,
}

pub(super) fn find(opening: &str, delimiter: u8, label: &Column) -> Result<Top, Problem> {
    let mut lines = opening_lines(opening, delimiter);
    let numeric = || {
        lines
            .iter()
            .filter(|line| line.numbers > 0 && !line.is_comment)
    };
    let Some(width) = commonest(numeric().map(|line| line.cells.len())) else {
        return Err(
            "has no rows of numbers; save one point a row, with commas between the cells".into(),
        );
    };
    let usual = commonest(numeric().map(|line| line.numbers)).unwrap_or(1);
    let first = lines
        .iter()
        .position(|line| line.numbers >= usual && !line.is_comment)
        .unwrap_or(0);

    // R's write.table gives its column of row names no cell in the header.
    let has_row_names = are_row_names(
        lines[first..]
            .iter()
            .filter(|line| !line.is_comment)
            .map(|line| line.cells[0].as_str()),
    );
    let fits = |line: &Line| {
        let length = line.cells.len();
        (length >= width || (length + 1 == width && has_row_names))
            && line.filled() >= 2
            && 2 * line.filled() >= lines[first].filled()
    };
    // Split at its spaces, a title is often longer than a row. Otherwise that is a header whose last
    // column has no values.
    let is_sentence = |line: &Line| delimiter == b' ' && line.cells.len() > width;
    let worded = lines[..first]
        .iter()
        .rposition(|line| line.is_words() && fits(line) && !is_sentence(line));
    let header = match label {
        Column::Name(name) => {
            // Names may be numbers, which make a header look like the first row.
            let names = |line: &Line| line.cells.iter().any(|cell| same_name(cell, name));
            let candidates = &lines[..=first];
            let fitting = candidates.iter().rposition(|line| {
                names(line) && fits(line) && (worded.is_none() || line.numbers < usual)
            });
            match fitting.or_else(|| lines[..first].iter().rposition(names)) {
                Some(at) => Some(at),
                None => return Err(unnamed(name, worded.map(|at| &lines[at]))),
            }
        }
        Column::Index(_) if worded.is_some() => worded,
        Column::Index(_) => numbered_header(&lines[..], first)?,
    };
    let start = match header {
        Some(at) => at + 1,
        None => lines[..first]
            .iter()
            .take_while(|line| is_title(line, &lines[first]))
            .count(),
    };
    let rows: Vec<Line> = lines
        .drain(start..)
        .filter(|line| !line.is_comment)
        .collect();
    if rows.is_empty() {
        return Err("has a header but no rows".into());
    }
    Ok(Top {
        header: header.and_then(|_| lines.pop()),
        rows,
        width,
        has_row_names,
    })
}

fn opening_lines(opening: &str, delimiter: u8) -> Vec<Line> {
    let (mut records, mut lines) = (Records::new(opening, delimiter), Vec::new());
    while lines.len() < 256 && records.advance() {
        let length = records
            .cells()
            .enumerate()
            .filter(|(_, cell)| !cell.is_empty())
            .last()
            .map_or(0, |(at, _)| at + 1);
        let mut cells: Vec<String> = records.cells().take(length).map(str::to_owned).collect();
        let is_comment = records.is_comment();
        // numpy.savetxt writes its header as a comment.
        if is_comment && cells[0] == "#" && delimiter == b' ' && length > 1 {
            cells.remove(0);
        } else if is_comment {
            cells[0] = cells[0].trim_start_matches('#').trim_start().to_owned();
        }
        let numbers = cells.iter().filter(|cell| cell::is_number(cell)).count();
        lines.push(Line {
            number: records.line,
            cells,
            is_comment,
            numbers,
        });
    }
    lines
}

/// The commonest value; of equally common ones, the largest.
fn commonest(values: impl Iterator<Item = usize>) -> Option<usize> {
    let mut counts = BTreeMap::new();
    values.for_each(|value| *counts.entry(value).or_insert(0) += 1);
    counts
        .into_iter()
        .max_by_key(|&(_, count)| count)
        .map(|(value, _)| value)
}

pub(super) fn same_name(a: &str, b: &str) -> bool {
    a.to_lowercase() == b.trim().to_lowercase()
}

/// Row names differ from each other, and are words or whole numbers.
fn are_row_names<'a>(mut cells: impl Iterator<Item = &'a str>) -> bool {
    let mut seen = HashSet::new();
    cells.all(|cell| !is_measurement(cell) && seen.insert(cell))
}

/// A number that is not written as a whole one.
pub(super) fn is_measurement(cell: &str) -> bool {
    cell.contains(['.', ',']) && cell::is_number(cell)
}

fn is_title(line: &Line, row: &Line) -> bool {
    let starts_with_word = |line: &Line| {
        !cell::is_number(&line.cells[0])
            && !cell::is_missing(&line.cells[0])
            && !line.cells[0].is_empty()
    };
    let is_prose = starts_with_word(line)
        && !starts_with_word(row)
        && 2 * line.numbers <= line.filled()
        && !line.cells.iter().any(|cell| is_measurement(cell))
        && line.cells.len() != row.cells.len();
    line.is_comment || line.is_words() || is_prose
}

/// pandas calls unnamed columns 0, 1, 2…, perhaps after an index and beside one named column.
fn numbered_header(lines: &[Line], first: usize) -> Result<Option<usize>, Problem> {
    let counts = |line: &Line| {
        let numbers = line.cells.iter().filter(|cell| cell::is_number(cell));
        line.numbers >= 2
            && line.numbers + 2 >= line.cells.len()
            && numbers
                .zip(0_usize..)
                .all(|(cell, i)| *cell == i.to_string())
    };
    let Some(at) = (first.saturating_sub(1)..=first).find(|&at| counts(&lines[at])) else {
        return Ok(None);
    };
    let (line, rows) = (&lines[at], &lines[at + 1..]);
    let is_unlike_rows = |(column, cell): (usize, &String)| {
        let mut below = rows.iter().filter_map(|row| row.cells.get(column));
        match cell::number(cell, Mark::Point) {
            // A writer that spells every other number with a mark would have spelt this one so.
            Some(_) => 2 * below.filter(|cell| is_measurement(cell)).count() > rows.len(),
            None => below.all(|other| other != cell),
        }
    };
    let is_evident = line.cells[0].is_empty()
        || line
            .cells
            .iter()
            .enumerate()
            .filter(|&pair| is_unlike_rows(pair))
            .count()
            >= 2
        || line.cells.iter().enumerate().any(|pair| {
            !cell::is_number(pair.1) && rows.iter().all(|row| row.numbers > line.numbers)
        });
    match (is_evident, line.numbers) {
        (true, _) => Ok(Some(at)),
        (false, 2) => Ok(None),
        (false, _) => Err(format!(
            "row {} counts 0, 1, 2…, so it may be a header that pandas wrote or a row of data; if it \
             is a header, give `label` as a name in quotes, and if not, add a header above it",
            line.number
        )),
    }
}

fn unnamed(name: &str, header: Option<&Line>) -> Problem {
    match header {
        Some(header) => format!(
            "the header in row {} {}",
            header.number,
            unknown("column", name, &header.cells)
        ),
        None => format!(
            "has no header with a column {}; give `label` as an index, such as 0 for the first column \
             or -1 for the last",
            quoted(name)
        ),
    }
}
