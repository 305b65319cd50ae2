//! Finding the character that separates a table's cells.

use super::cell;
use super::records::{Line, Records, Text};
use crate::read::{Problem, quoted};

/// In order of preference. A space stands for any run of spaces and tabs.
const DELIMITERS: [u8; 5] = *b"\t;,| ";

/// The delimiter that puts the most text into cells that are numbers. Counting delimiters would not
/// do: `1,5;2,5` has more commas than semicolons.
pub(super) fn find(text: Text<'_>) -> Result<u8, Problem> {
    let opening = text.opening();
    let score = |&delimiter: &u8| {
        let mut records = Records::new(opening, delimiter);
        let (mut numeric, mut splits) = (0, false);
        while records.advance() {
            if records.cells().nth(1).is_some() && !records.is_comment() {
                let numbers = records.cells().filter(|cell| cell::is_number(cell));
                numeric += numbers.map(str::len).sum::<usize>();
                splits = true;
            }
        }
        (numeric, splits)
    };
    match DELIMITERS
        .into_iter()
        .rev()
        .max_by_key(score)
        .unwrap_or(b',')
    {
        best @ (b'\t' | b',') => or_spaces(opening, best),
        best => Ok(best),
    }
}

/// Looks into cells such as `10 200 300`, which may be one number or three.
fn or_spaces(opening: Text<'_>, delimiter: u8) -> Result<u8, Problem> {
    let is_numeric = |cell: &&String| !cell.is_empty() && words(cell).all(cell::is_number);
    let spaced_width = |line: &Line| line.cells.iter().flat_map(|cell| words(cell)).count();
    let mut lines = Line::opening(opening, delimiter);
    lines.retain(|line| !line.is_comment);
    let (rows, others): (Vec<&Line>, Vec<&Line>) = lines
        .iter()
        .partition(|line| line.cells.iter().any(|cell| is_numeric(&cell)));
    let cells = rows.iter().flat_map(|row| &row.cells);
    let lists: Vec<&String> = cells
        .filter(is_numeric)
        .filter(|cell| cell.contains(' '))
        .collect();
    if lists.is_empty()
        || rows
            .iter()
            .any(|row| spaced_width(row) != spaced_width(rows[0]))
    {
        return Ok(delimiter);
    }
    let is_settled_by_header = others.iter().any(|line| {
        line.cells.len() == rows[0].cells.len() && spaced_width(line) != spaced_width(rows[0])
    });
    if is_settled_by_header {
        Ok(delimiter)
    } else if lists.iter().all(|list| cell::is_number(list)) {
        Err(format!(
            "{} in row {} may be one number or several; set `delimiter = \"space\"` if spaces \
             separate cells, or `delimiter = \"{}\"` if they separate thousands",
            quoted(lists[0]),
            rows[0].number,
            if delimiter == b'\t' { "tab" } else { "," }
        ))
    } else {
        Ok(if delimiter == b'\t' { b' ' } else { delimiter })
    }
}

fn words(cell: &str) -> impl Iterator<Item = &str> {
    cell.split_ascii_whitespace()
}
