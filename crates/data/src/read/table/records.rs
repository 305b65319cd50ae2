//! Splitting text into cells, and finding the delimiter that does so.

use csv::{Reader, ReaderBuilder, StringRecord};

use super::cell;

/// In order of preference. A space stands for any run of spaces.
const DELIMITERS: [u8; 5] = *b"\t;,| ";

/// The lines of a text that are not blank, one at a time.
pub(super) struct Records<'a> {
    text: &'a [u8],
    reader: Reader<&'a [u8]>,
    record: StringRecord,
    spaced: bool,
    /// The byte at which the current record starts.
    offset: usize,
    /// Its line, from 1.
    pub line: usize,
}

impl<'a> Records<'a> {
    pub fn new(text: &'a str, delimiter: u8) -> Self {
        let text = text.as_bytes();
        let reader = ReaderBuilder::new()
            .delimiter(delimiter)
            .has_headers(false)
            .flexible(true)
            .from_reader(text);
        Self {
            text,
            reader,
            record: StringRecord::new(),
            spaced: delimiter == b' ',
            offset: 0,
            line: 1,
        }
    }

    /// Moves to the next record, if there is one.
    pub fn advance(&mut self) -> bool {
        loop {
            let after = self.reader.position().byte() as usize;
            // Valid text in memory, with any number of fields, leaves the reader no way to fail.
            if !self
                .reader
                .read_record(&mut self.record)
                .expect("text splits into records")
            {
                return false;
            }
            // The reader's own line numbers miss blank lines and bare carriage returns.
            let start = after
                + self.text[after..]
                    .iter()
                    .take_while(|byte| matches!(byte, b'\r' | b'\n'))
                    .count();
            let ends_line = |&at: &usize| match self.text[at] {
                b'\n' => true,
                b'\r' => self.text.get(at + 1) != Some(&b'\n'),
                _ => false,
            };
            self.line += (self.offset..start).filter(ends_line).count();
            self.offset = start;
            if self.cells().any(|cell| !cell.is_empty()) {
                return true;
            }
        }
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

/// The first lines of a text: enough to tell its form.
pub(super) fn opening(text: &str) -> &str {
    let mut ends = text.match_indices(['\n', '\r']).map(|(at, _)| at).skip(64);
    &text[..ends.find(|&at| at >= 1 << 16).unwrap_or(text.len())]
}

/// The delimiter that puts the most text into cells that are numbers. Counting delimiters would not
/// do: `1,5;2,5` has more commas than semicolons.
pub(super) fn delimiter(opening: &str) -> u8 {
    let score = |&delimiter: &u8| {
        let mut records = Records::new(opening, delimiter);
        let (mut numeric, mut splits) = (0, false);
        while records.advance() {
            if records.cells().nth(1).is_some() {
                splits = true;
                numeric += records
                    .cells()
                    .filter(|cell| cell::is_number(cell))
                    .map(str::len)
                    .sum::<usize>();
            }
        }
        (numeric, splits)
    };
    DELIMITERS
        .into_iter()
        .rev()
        .max_by_key(score)
        .unwrap_or(b',')
}
