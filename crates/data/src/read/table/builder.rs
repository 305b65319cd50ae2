//! Turning rows of cells into features and labels.

use super::cell;
use super::layout::{Layout, Role};
use crate::file_spec::DecimalMark;
use crate::read::input::USER_LIMIT;
use crate::read::{Problem, quoted};
use crate::spec::Class;

pub(crate) struct Table {
    pub d: usize,
    /// Row-major.
    pub features: Vec<f64>,
    pub labels: Vec<Class>,
    /// The line of each row.
    pub lines: Vec<usize>,
    pub(super) layout: Layout,
    pub(super) mark: DecimalMark,
    /// The format, as the note words it.
    pub(super) form: String,
    /// Titles and comments.
    pub(super) skipped_lines: usize,
    pub(super) has_query_ids: bool,
}

impl Table {
    pub(super) fn new(layout: Layout, mark: DecimalMark, form: String) -> Self {
        Self {
            d: layout.columns(Role::Feature).count(),
            features: Vec::new(),
            labels: Vec::new(),
            lines: Vec::new(),
            layout,
            mark,
            form,
            skipped_lines: 0,
            has_query_ids: false,
        }
    }

    /// The features' names, if there is a header.
    pub fn names(&self) -> Option<Vec<&str>> {
        let names = self.layout.names.as_ref()?;
        Some(
            self.layout
                .columns(Role::Feature)
                .map(|at| &*names[at])
                .collect(),
        )
    }

    /// The values of one feature.
    pub(super) fn feature(&self, index: usize) -> impl Iterator<Item = f64> + Clone {
        self.features.iter().skip(index).step_by(self.d).copied()
    }

    /// Makes room for the rows of a sparse file, which can be far larger than its text.
    pub(super) fn reserve_sparse(&mut self, rows: usize) -> Result<(), Problem> {
        let entries = rows.saturating_mul(self.d);
        if entries as u64 > USER_LIMIT / 8 || self.features.try_reserve_exact(entries).is_err() {
            return Err(format!(
                "has {rows} rows of {} features, which take {:.1} GiB with their zeros filled in, \
                 and that is too much; save fewer rows or features",
                self.d,
                8.0 * entries as f64 / f64::from(1 << 30)
            ));
        }
        Ok(())
    }

    /// Adds a row. A label such as "NA" counts as missing unless it is `known`.
    pub(super) fn push(
        &mut self,
        line: usize,
        cells: &[&str],
        known: &[Class],
    ) -> Result<(), Problem> {
        let roles = &self.layout.roles;
        let (count, width) = (cells.len(), roles.len());
        let is_needed = |role: &Role| matches!(role, Role::Feature | Role::Label);
        let is_short = roles.iter().skip(count).any(is_needed);
        if is_short || cells.iter().skip(width).any(|cell| !cell.is_empty()) {
            let fault = if is_short {
                "is missing"
            } else {
                "is one too many"
            };
            return Err(format!(
                "row {line} has {count} cells where the table has {width} columns, so column {} \
                 {fault}; complete the row or remove it",
                count.min(width) + 1
            ));
        }
        for (column, (&cell, role)) in cells.iter().zip(roles).enumerate() {
            let is_read = match role {
                Role::Feature => cell::number(cell, self.mark)
                    .map(|x| self.features.push(x))
                    .is_some(),
                Role::Label => {
                    let label = cell::label(cell, self.mark);
                    let is_read = matches!(label, Class::Number(_))
                        || cell::is_word(cell)
                        || known.contains(&label);
                    self.labels.push(label);
                    is_read
                }
                Role::Blank => cell.is_empty(),
                Role::Dropped | Role::RowName => !swallows_rows(cell, self.d),
            };
            if !is_read {
                let place = self.layout.column(column);
                return Err(format!("row {line}, {place}: {}", self.fault(cell, column)));
            }
        }
        self.lines.push(line);
        Ok(())
    }

    /// What is wrong with a cell that could not be read.
    fn fault(&self, cell: &str, column: usize) -> Problem {
        let shown = quoted(cell);
        let role = self.layout.roles[column];
        let or_drop = match role {
            Role::Feature => format!(
                ", or leave the column out with {}",
                self.layout.drop_key(column)
            ),
            _ => String::new(),
        };
        if role == Role::Blank {
            format!(
                "{shown} stands in a column that is empty above; fill the column in or remove it"
            )
        } else if cell.is_empty() {
            format!("the cell is empty; fill it in or remove the row{or_drop}")
        } else if cell::is_missing(cell) {
            format!("{shown} is not a finite number; fill it in or remove the row{or_drop}")
        } else if cell.contains(['\n', '\r']) {
            format!("{shown} runs over several lines; close its quote")
        } else if cell::is_number(cell) {
            let mark = if self.mark == DecimalMark::Point {
                "point"
            } else {
                "comma"
            };
            format!(
                "{shown} is not written with the decimal {mark} that the file is read with; use one mark throughout"
            )
        } else {
            format!("{shown} is not a number, as every feature must be; correct it{or_drop}")
        }
    }
}

/// Whether a cell of text has taken in the rows below it, through a quote that was left open.
fn swallows_rows(cell: &str, features: usize) -> bool {
    let parts = cell.split([',', ';', '\t', '|', ' ', '\n', '\r']);
    cell.contains(['\n', '\r']) && parts.filter(|part| cell::is_number(part)).count() >= features
}
