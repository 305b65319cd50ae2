//! Everything that reaches the terminal: results on stdout, the rest on stderr.
//!
//! Titles, labels and paths are users' text, so control characters are spelt out here, once,
//! and no command has to think about them.

use std::borrow::Cow;
use std::fmt::Display;
use std::io::{self, Write};

use comfy_table::{CellAlignment, Table, presets};

use crate::error::{Error, Result};
pub use sharplaw_runner::wording::number;

/// Writes a result to stdout, ending its last line.
pub fn print(text: impl Display) -> Result {
    write_lines(&mut io::stdout().lock(), &text).map_err(|error| match error.kind() {
        io::ErrorKind::BrokenPipe => Error::ClosedPipe,
        _ => Error::Failed(format!("cannot write to stdout: {error}")),
    })
}

/// Says on stderr what is happening.
pub fn note(text: impl Display) {
    // There is nowhere left to report a failure of stderr, and the work should go on.
    let _ = write_lines(&mut io::stderr().lock(), &text);
}

/// Warns on stderr.
pub fn warn(text: impl Display) {
    note(format_args!("warning: {text}"));
}

/// Lays out rows under a header, with the columns of numbers aligned to the right.
pub fn table(header: &[impl AsRef<str>], rows: &[Vec<String>]) -> String {
    let one_line = |text: &str| printable(text).replace(['\n', '\t'], " ");
    let mut table = Table::new();
    table.load_style(presets::NOTHING);
    table.set_header(header.iter().map(|name| one_line(name.as_ref())));
    for row in rows {
        table.add_row(row.iter().map(|text| one_line(text)));
    }
    for (index, column) in table.column_iter_mut().enumerate() {
        column.set_padding((0, 2));
        let mut entries = rows.iter().filter_map(|row| row.get(index));
        if entries.all(|text| text.is_empty() || is_number(text)) {
            column.set_cell_alignment(CellAlignment::Right);
        }
    }
    table.trim_fmt()
}

fn is_number(text: &str) -> bool {
    text.trim_end_matches('%').parse::<f64>().is_ok()
}

fn write_lines(to: &mut impl Write, text: &dyn Display) -> io::Result<()> {
    let mut text = printable(&text.to_string()).into_owned();
    if !text.ends_with('\n') {
        text.push('\n');
    }
    to.write_all(text.as_bytes())?;
    to.flush()
}

/// Spells out the characters that would drive a terminal or reorder its text, as JSON does.
pub fn printable(text: &str) -> Cow<'_, str> {
    let drives = |c: char| {
        (c.is_control() && c != '\n' && c != '\t')
            || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
    };
    if !text.contains(drives) {
        return text.into();
    }
    let spelt = text.chars().map(|c| match drives(c) {
        true => format!("\\u{:04x}", u32::from(c)),
        false => c.to_string(),
    });
    spelt.collect::<String>().into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn control_characters_are_spelt_out() {
        assert_eq!(
            printable("a\x1b[2J\r\u{9b}φ\n"),
            "a\\u001b[2J\\u000d\\u009bφ\n"
        );
    }

    #[test]
    fn numbers_align_right_and_text_left() {
        let rows = [["tanh", "5"], ["x", "100"]].map(|row| row.map(String::from).to_vec());
        assert_eq!(table(&["φ", "k"], &rows), "φ       k\ntanh    5\nx     100");
    }
}
