//! Delimited text, as Excel in any locale, pandas, R and `numpy.savetxt` write it.
//!
//! The encoding, the delimiter, the header, the columns' roles and the decimal mark are each settled
//! once for the whole file. Then every row must follow them, so that a wrong guess ends in a message
//! and not in wrong numbers.

mod cell;
mod header;
mod layout;
mod records;
mod text;

use std::path::Path;

use self::cell::Mark;
use self::layout::{Layout, Role};
use self::records::Records;
use super::input::{Input, USER_LIMIT, foreign};
use super::{Problem, quoted};
use crate::spec::{Class, Column};

pub(crate) struct Table {
    pub d: usize,
    /// Row-major.
    pub features: Vec<f64>,
    /// The features' names, if there is a header.
    pub names: Option<Vec<String>>,
    pub labels: Vec<Class>,
    /// The line of each row.
    pub lines: Vec<usize>,
}

/// A class as it would be read from a cell, so that "1" and "True" both find the label 1.
pub(crate) fn as_read(class: Class) -> Class {
    match class {
        Class::Text(text) => label(text.trim(), Mark::Point),
        number => number,
    }
}

fn label(cell: &str, mark: Mark) -> Class {
    cell::number(cell, mark).map_or_else(|| Class::Text(cell.to_owned()), Class::Number)
}

/// Reads a table. A label such as "NA" counts as missing unless it is one of `classes`.
pub(crate) fn read(
    path: &Path,
    label: &Column,
    classes: Option<&[Class; 2]>,
) -> Result<Table, Problem> {
    let input = Input::open(path, USER_LIMIT)?;
    if let Some(found) = foreign(&input.head) {
        return Err(format!(
            "is {found}; save it as CSV, or give NumPy arrays as `train_x` and `train_y`"
        ));
    }
    let text = text::decode(input.rest()?)?;
    let opening = records::opening(&text);
    let delimiter = records::delimiter(opening);
    let layout = Layout::new(header::find(opening, delimiter, label)?, label)?;
    let body = Body {
        text: &text,
        delimiter,
        layout: &layout,
    };
    let table = body.read(body.mark()?, classes)?;
    if table.names.is_none() && layout.roles[0] == Role::Feature && counts_rows(&table) {
        return Err(
            "its first column counts the rows and there is no header, so it may be an index or \
                    a feature; remove it (pandas: index=False), or add a header that names it"
                .into(),
        );
    }
    Ok(table)
}

fn counts_rows(table: &Table) -> bool {
    let first = table.features.iter().step_by(table.d);
    let counts_from = |start: usize| first.clone().zip(start..).all(|(&x, i)| x == i as f64);
    table.lines.len() >= 10 && (counts_from(0) || counts_from(1))
}

/// The rows of data.
struct Body<'a> {
    text: &'a str,
    delimiter: u8,
    layout: &'a Layout,
}

impl Body<'_> {
    /// Moves to the next row of data, if there is one.
    fn advance(&self, records: &mut Records<'_>) -> bool {
        while records.advance() {
            if records.line >= self.layout.start && !records.is_comment() {
                return true;
            }
        }
        false
    }

    /// The mark of the first cell that is a number with one mark only.
    fn mark(&self) -> Result<Mark, Problem> {
        let mut records = Records::new(self.text, self.delimiter);
        let mut doubt = None;
        while self.advance(&mut records) {
            for (column, (cell, role)) in records.cells().zip(&self.layout.roles).enumerate() {
                if *role == Role::RowName || !cell.bytes().any(|byte| matches!(byte, b'.' | b',')) {
                    continue;
                }
                match (
                    cell::number(cell, Mark::Point),
                    cell::number(cell, Mark::Comma),
                ) {
                    (Some(_), None) => return Ok(Mark::Point),
                    (None, Some(_)) => return Ok(Mark::Comma),
                    // Semicolons are what locales with a decimal comma separate cells by.
                    (Some(point), Some(comma))
                        if cell.contains(',') != (self.delimiter == b';') =>
                    {
                        doubt.get_or_insert_with(|| format!(
                            "{}: {} may be {point} or {comma}, and no other cell tells which; save the \
                             numbers with a decimal point, without thousands separators, and with commas between them",
                            self.layout.place(records.line, column), quoted(cell)
                        ));
                    }
                    _ => {}
                }
            }
        }
        doubt.map_or(
            Ok(if self.delimiter == b';' {
                Mark::Comma
            } else {
                Mark::Point
            }),
            Err,
        )
    }

    fn read(&self, mark: Mark, classes: Option<&[Class; 2]>) -> Result<Table, Problem> {
        let layout = self.layout;
        let width = layout.roles.len();
        let names = layout
            .names
            .as_ref()
            .map(|names| layout.features().map(|at| names[at].clone()).collect());
        let d = layout.features().count();
        // Room for every line at once, though never for more cells than the text could spell.
        let lines = self.text.matches('\n').count() + 1;
        let mut table = Table {
            d,
            features: Vec::with_capacity(lines.saturating_mul(d).min(self.text.len() / 2)),
            names,
            labels: Vec::new(),
            lines: Vec::new(),
        };
        let mut records = Records::new(self.text, self.delimiter);
        while self.advance(&mut records) {
            let line = records.line;
            let ragged = || {
                let count = records.cells().count();
                let (column, fault) = if count < width {
                    (count + 1, "is missing")
                } else {
                    (width + 1, "is one too many")
                };
                format!(
                    "row {line} has {count} cells where the table has {width} columns, so column {column} {fault}; complete the row or remove it"
                )
            };
            let refuse = |column, cell: &str| match records.cells().count() < width {
                true => ragged(),
                false => format!(
                    "{}: {}",
                    layout.place(line, column),
                    fault(cell, layout.roles[column], mark)
                ),
            };
            let mut cells = records.cells();
            for (column, role) in layout.roles.iter().enumerate() {
                let cell = cells.next().ok_or_else(ragged)?;
                match role {
                    Role::Feature => table
                        .features
                        .push(cell::number(cell, mark).ok_or_else(|| refuse(column, cell))?),
                    Role::Label => {
                        let class = label(cell, mark);
                        let is_faulty = matches!(class, Class::Text(_))
                            && (cell.is_empty()
                                || cell::is_missing(cell)
                                || cell::is_number(cell)
                                || cell.contains(['\n', '\r']));
                        if is_faulty && !classes.is_some_and(|classes| classes.contains(&class)) {
                            return Err(refuse(column, cell));
                        }
                        table.labels.push(class);
                    }
                    Role::Blank if !cell.is_empty() => return Err(refuse(column, cell)),
                    Role::Blank | Role::RowName => {}
                }
            }
            if cells.any(|cell| !cell.is_empty()) {
                return Err(ragged());
            }
            table.lines.push(line);
        }
        Ok(table)
    }
}

/// What is wrong with a cell that could not be read.
fn fault(cell: &str, role: Role, mark: Mark) -> Problem {
    let shown = quoted(cell);
    if role == Role::Blank {
        format!("{shown} stands in a column that is empty above; fill the column in or remove it")
    } else if cell.is_empty() {
        "the cell is empty; fill it in or remove the row".into()
    } else if cell::is_missing(cell) {
        format!("{shown} is not a finite number; fill it in or remove the row")
    } else if cell.contains(['\n', '\r']) {
        format!("{shown} runs over several lines; close its quote")
    } else if cell::is_number(cell) {
        let mark = if mark == Mark::Point {
            "point"
        } else {
            "comma"
        };
        format!(
            "{shown} is not written with the decimal {mark} that the file uses elsewhere; use one mark throughout"
        )
    } else {
        format!("{shown} is not a number; every column but the `label` must hold plain numbers")
    }
}
