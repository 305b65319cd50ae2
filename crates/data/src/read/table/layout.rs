//! What each column of a table is for.

use super::header::{self, Top};
use crate::read::{Problem, quoted};
use crate::spec::Column;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Role {
    Feature,
    Label,
    /// pandas' index or R's row names.
    RowName,
    /// A spreadsheet's margin, with neither a name nor values.
    Blank,
}

pub(super) struct Layout {
    pub roles: Vec<Role>,
    /// One a column, if there is a header.
    pub names: Option<Vec<String>>,
    /// The line at which the data starts.
    pub start: usize,
}

impl Layout {
    pub fn new(top: Top, label: &Column) -> Result<Self, Problem> {
        let Top {
            header,
            rows,
            width,
            has_row_names,
        } = top;
        let names = header.map(|mut header| match header.cells.len() {
            length if length >= width => Ok(header.cells),
            length if length + 1 == width && has_row_names => {
                header.cells.insert(0, String::new());
                Ok(header.cells)
            }
            length => Err(format!(
                "the header in row {} has {length} names, but the rows have {width} cells; name every column",
                header.number
            )),
        });
        let names = names.transpose()?;
        let mut roles = Vec::new();
        let mut is_leading = true;
        for column in 0..names.as_ref().map_or(width, Vec::len) {
            let name = names.as_ref().map(|names| names[column].as_str());
            let mut cells = rows
                .iter()
                .filter_map(|row| row.cells.get(column))
                .filter(|cell| !cell.is_empty())
                .peekable();
            let is_unnamed =
                name.is_some_and(|name| name.is_empty() || name.starts_with("Unnamed: "));
            roles.push(if is_unnamed && cells.peek().is_none() {
                Role::Blank
            } else if !(is_unnamed && is_leading) {
                is_leading = false;
                Role::Feature
            } else if cells.any(|cell| header::is_measurement(cell)) {
                return Err(format!(
                    "the header lacks a name for column {}, which holds fractions, so it may be an index \
                     or a feature; name every column, or remove that one",
                    column + 1
                ));
            } else {
                Role::RowName
            });
        }
        let mut layout = Self {
            roles,
            names,
            start: rows[0].number,
        };
        let label = layout.find(label)?;
        layout.roles[label] = Role::Label;
        if layout.features().next().is_none() {
            return Err("has no column besides the label; separate cells with commas, semicolons, tabs or spaces".into());
        }
        Ok(layout)
    }

    pub fn features(&self) -> impl Iterator<Item = usize> {
        (0..self.roles.len()).filter(|&column| self.roles[column] == Role::Feature)
    }

    fn find(&self, label: &Column) -> Result<usize, Problem> {
        match label {
            Column::Index(index) => {
                let columns: Vec<usize> = self.features().collect();
                let count = columns.len() as i64;
                let position = usize::try_from(if *index < 0 { index + count } else { *index });
                position.ok().and_then(|at| columns.get(at).copied()).ok_or_else(|| format!(
                    "has {count} columns, so `label = {index}` is beyond them; the first is 0 and the last is -1"
                ))
            }
            Column::Name(name) => {
                let matching = |same: &dyn Fn(&str) -> bool| -> Vec<usize> {
                    let names = self.names.iter().flatten().enumerate();
                    names
                        .filter(|(_, other)| same(other))
                        .map(|(column, _)| column)
                        .collect()
                };
                let exact = matching(&|other| other == name);
                let columns = if exact.is_empty() {
                    matching(&|other| header::same_name(other, name))
                } else {
                    exact
                };
                match columns[..] {
                    [column] => Ok(column),
                    _ => Err(format!(
                        "has {} columns called {}; give `label` as an index",
                        columns.len(),
                        quoted(name)
                    )),
                }
            }
        }
    }

    /// Names a cell, counting from 1 as an editor does.
    pub fn place(&self, line: usize, column: usize) -> String {
        let name = self
            .names
            .as_ref()
            .map(|names| &names[column])
            .filter(|name| !name.is_empty());
        let name = name.map_or(String::new(), |name| format!(" ({})", quoted(name)));
        format!("row {line}, column {}{name}", column + 1)
    }
}
