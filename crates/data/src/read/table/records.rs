//! Splitting text into lines and cells.

use csv::{Reader, ReaderBuilder, StringRecord};

use super::cell;
use crate::read::Problem;

/// A part of a file that starts at a line.
#[derive(Clone, Copy)]
pub(super) struct Text<'a> {
    pub content: &'a str,
    /// The lines of the file before it.
    pub skipped: usize,
}

impl<'a> Text<'a> {
    /// All but the first `skipped` lines.
    pub fn after(whole: &'a str, skipped: usize) -> Result<Self, Problem> {
        let start: usize = split_lines(whole).take(skipped).map(str::len).sum();
        let content = &whole[start..];
        if skipped > 0 && content.trim().is_empty() {
            return Err(format!(
                "has nothing after the {skipped} lines that `skip_rows` passes over"
            ));
        }
        Ok(Self { content, skipped })
    }

    /// The first lines: enough to tell the table's form.
    pub fn opening(self) -> Self {
        let mut end = 0;
        for (count, line) in split_lines(self.content).enumerate() {
            if count >= 64 && end >= 1 << 16 {
                break;
            }
            end += line.len();
        }
        Self {
            content: &self.content[..end],
            ..self
        }
    }

    /// The lines that are not blank, trimmed, each with its number from 1.
    pub fn lines(self) -> impl Iterator<Item = (usize, &'a str)> {
        let lines = split_lines(self.content).map(cell::trim);
        (self.skipped + 1..)
            .zip(lines)
            .filter(|(_, line)| !line.is_empty())
    }
}

/// Each line with its end, which is LF, CR LF or a bare CR.
fn split_lines(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let end = match text.bytes().position(|byte| matches!(byte, b'\n' | b'\r')) {
            Some(at) if text[at..].starts_with("\r\n") => at + 2,
            Some(at) => at + 1,
            None => text.len(),
        };
        let (line, rest) = text.split_at(end);
        text = rest;
        (end > 0).then_some(line)
    })
}

/// The records of delimited text that are not blank, one at a time.
pub(super) struct Records<'a> {
    text: &'a str,
    reader: Reader<&'a [u8]>,
    record: StringRecord,
    spaced: bool,
    /// The byte at which the current record starts.
    offset: usize,
    /// Its line, from 1.
    pub line: usize,
}

impl<'a> Records<'a> {
    /// A space as the `delimiter` stands for any run of spaces.
    pub fn new(text: Text<'a>, delimiter: u8) -> Self {
        let reader = ReaderBuilder::new()
            .delimiter(delimiter)
            .has_headers(false)
            .flexible(true)
            .from_reader(text.content.as_bytes());
        Self {
            text: text.content,
            reader,
            record: StringRecord::new(),
            spaced: delimiter == b' ',
            offset: 0,
            line: text.skipped + 1,
        }
    }

    /// Moves to the next record, if there is one.
    pub fn advance(&mut self) -> bool {
        loop {
            let rest = &self.text[self.end()..];
            // Valid text in memory, with any number of fields, leaves the reader no way to fail.
            let read = self.reader.read_record(&mut self.record);
            if !read.expect("text splits into records") {
                return false;
            }
            // The reader's own line numbers miss blank lines and bare carriage returns.
            let start = self.text.len() - rest.trim_start_matches(['\r', '\n']).len();
            self.line += split_lines(&self.text[self.offset..start]).count();
            self.offset = start;
            if self.cells().any(|cell| !cell.is_empty()) {
                return true;
            }
        }
    }

    fn end(&self) -> usize {
        self.reader.position().byte() as usize
    }

    /// The record as the file has it.
    fn raw(&self) -> &str {
        &self.text[self.offset..self.end()]
    }

    /// Whether the record is a comment. Without a space after it, # may also start one of Excel's
    /// errors or a label, in a row that must not be dropped.
    pub fn is_comment(&self) -> bool {
        let mut cells = self.cells();
        let Some(rest) = cells.next().and_then(|first| first.strip_prefix('#')) else {
            return false;
        };
        let is_spaced = rest.starts_with(' ') || (rest.is_empty() && self.spaced);
        let is_error = (rest.ends_with(['!', '?']) && rest == rest.to_uppercase())
            || ["N/A", "NV"].contains(&rest);
        is_spaced || !(is_error || cells.any(cell::is_number))
    }

    pub fn cells(&self) -> impl Iterator<Item = &str> {
        self.record
            .iter()
            .map(cell::clean)
            .filter(|cell| !(self.spaced && cell.is_empty()))
    }
}

/// One of the opening records, without its trailing empty cells.
pub(super) struct Line {
    pub number: usize,
    /// Those of a comment lack its #, since numpy.savetxt writes its header as one.
    pub cells: Vec<String>,
    pub is_comment: bool,
    pub numbers: usize,
    /// Right if no cell holds a quote itself.
    pub quoted_cells: usize,
    pub starts_with_quote: bool,
    pub ends_in_empty_cell: bool,
}

impl Line {
    /// The first records of a text.
    pub fn opening(text: Text<'_>, delimiter: u8) -> Vec<Self> {
        let mut records = Records::new(text.opening(), delimiter);
        let next = || records.advance().then(|| Self::of(&records));
        std::iter::from_fn(next).take(256).collect()
    }

    fn of(records: &Records<'_>) -> Self {
        let mut cells: Vec<&str> = records.cells().collect();
        let ends_in_empty_cell = cells.last() == Some(&"");
        while cells.last() == Some(&"") {
            cells.pop();
        }
        let is_comment = records.is_comment();
        if is_comment && cells[0] == "#" && records.spaced && cells.len() > 1 {
            cells.remove(0);
        } else if is_comment {
            cells[0] = cells[0].trim_start_matches('#').trim_start();
        }
        Self {
            number: records.line,
            numbers: cells.iter().filter(|cell| cell::is_number(cell)).count(),
            cells: cells.into_iter().map(str::to_owned).collect(),
            is_comment,
            quoted_cells: records.raw().matches('"').count() / 2,
            starts_with_quote: records.raw().starts_with('"'),
            ends_in_empty_cell,
        }
    }

    pub fn filled(&self) -> usize {
        self.cells.iter().filter(|cell| !cell.is_empty()).count()
    }

    pub fn is_words(&self) -> bool {
        self.numbers == 0 && !self.cells.iter().any(|cell| cell::is_missing(cell))
    }
}
