//! Delimited text, as Excel in any locale, pandas, R and `numpy.savetxt` write it.
//!
//! The delimiter, the header, the columns' roles and the decimal mark are each settled once for the
//! whole file, by the config or else by the file. Then every row must follow them, so that a wrong
//! guess ends in a message and not in wrong numbers.

use itertools::Itertools;

use super::builder::Table;
use super::header::{self, Top};
use super::layout::{Layout, Role};
use super::records::{Line, Records, Text};
use super::{cell, delimiter};
use crate::file_spec::{DecimalMark, TableOptions};
use crate::read::{Problem, quoted};
use crate::spec::Class;

pub(super) fn read(
    text: Text<'_>,
    options: &TableOptions,
    classes: &[Class],
) -> Result<Table, Problem> {
    let Some(label) = &options.label else {
        return Err("is a table, so [data] needs `label`, as in label = \"y\", or label = -1 for the last column".into());
    };
    let delimiter = options
        .delimiter
        .map_or_else(|| delimiter::find(text), Ok)?;
    let untabbed =
        (delimiter == b' ' && text.content.contains('\t')).then(|| text.content.replace('\t', " "));
    let text = Text {
        content: untabbed.as_deref().unwrap_or(text.content),
        ..text
    };

    let top = header::find(Line::opening(text, delimiter), delimiter, options)?;
    let names = top.header.as_ref().map(|header| header.cells.clone());
    let drop = options.drop.as_deref();
    let layout = Layout::new(
        roles(&top, drop.is_some())?,
        names,
        label,
        drop.unwrap_or_default(),
    )?;
    let body = Body {
        text,
        delimiter,
        top,
    };
    let mark = options.decimal.map_or_else(|| body.mark(&layout), Ok)?;
    let table = body.read(Table::new(layout, mark, body.form(mark)), classes)?;
    if drop.is_none() && starts_with_bare_index(&table, &body.top) {
        return Err("its first column numbers the rows and there is no header, so it may be an index or \
                    a feature; set `drop = [0]` if it is an index (or save with index=False in pandas), \
                    or `drop = []` if it is a feature".into());
    }
    Ok(table)
}

/// Sets apart the columns that the header leaves without a name. The rest are features so far.
fn roles(top: &Top, is_drop_given: bool) -> Result<Vec<Role>, Problem> {
    let Some(header) = &top.header else {
        let mut roles = vec![Role::Feature; top.width];
        if top.rows.iter().all(|row| row.ends_in_empty_cell) {
            roles.push(Role::Blank);
        }
        return Ok(roles);
    };
    let mut roles = Vec::new();
    let mut is_leading = true;
    for (column, name) in header.cells.iter().enumerate() {
        let cells = || top.rows.iter().filter_map(|row| row.cells.get(column));
        let is_unnamed = name.is_empty() || name.starts_with("Unnamed: ");
        let role = if is_unnamed && cells().all(String::is_empty) {
            Role::Blank
        } else if !(is_unnamed && is_leading) {
            Role::Feature
        } else if !cells().any(|cell| cell::is_measurement(cell)) {
            Role::RowName
        } else if is_drop_given {
            Role::Feature
        } else {
            return Err(format!(
                "the header lacks a name for column {}, which holds fractions, so it may be an index or \
                 a feature; set `drop = [0]` if it is an index, or `drop = []` if it is a feature",
                column + 1
            ));
        };
        is_leading &= role != Role::Feature;
        roles.push(role);
    }
    Ok(roles)
}

fn starts_with_bare_index(table: &Table, top: &Top) -> bool {
    let counts_from = |start: u32| {
        table
            .feature(0)
            .zip(start..)
            .all(|(x, i)| x == f64::from(i))
    };
    // R quotes its row names, which skip and change places once rows have been chosen.
    let is_row_name = |row: &Line| {
        row.starts_with_quote
            && row.quoted_cells < row.numbers
            && row.cells[0].parse::<u64>().is_ok()
    };
    let is_named =
        top.rows.iter().all(is_row_name) && top.rows.iter().map(|row| &row.cells[0]).all_unique();
    top.header.is_none()
        && table.layout.roles[0] == Role::Feature
        && table.lines.len() >= 10
        && (counts_from(0) || counts_from(1) || is_named)
}

/// The rows of data.
struct Body<'a> {
    text: Text<'a>,
    delimiter: u8,
    top: Top,
}

impl Body<'_> {
    fn is_row(&self, records: &Records<'_>) -> bool {
        records.line >= self.top.rows[0].number && !records.is_comment()
    }

    /// The mark of the first cell that is a number with one mark only.
    fn mark(&self, layout: &Layout) -> Result<DecimalMark, Problem> {
        // Semicolons are what locales with a decimal comma separate cells by.
        let expects_comma = self.delimiter == b';';
        let mut records = Records::new(self.text, self.delimiter);
        let mut doubt = None;
        while records.advance() {
            if !self.is_row(&records) {
                continue;
            }
            for (column, (cell, role)) in records.cells().zip(&layout.roles).enumerate() {
                if !matches!(role, Role::Feature | Role::Label) || !cell.contains(['.', ',']) {
                    continue;
                }
                match [DecimalMark::Point, DecimalMark::Comma].map(|mark| cell::number(cell, mark))
                {
                    [Some(_), None] => return Ok(DecimalMark::Point),
                    [None, Some(_)] => return Ok(DecimalMark::Comma),
                    [Some(point), Some(comma)]
                        if doubt.is_none() && cell.contains(',') != expects_comma =>
                    {
                        doubt = Some(format!(
                            "row {}, {}: {} may be {point} or {comma}, and no other cell tells which; \
                             set `decimal = \".\"` for the first, or `decimal = \",\"` for the second",
                            records.line,
                            layout.column(column),
                            quoted(cell)
                        ));
                    }
                    _ => {}
                }
            }
        }
        let usual = if expects_comma {
            DecimalMark::Comma
        } else {
            DecimalMark::Point
        };
        doubt.map_or(Ok(usual), Err)
    }

    fn form(&self, mark: DecimalMark) -> String {
        let delimiter = match self.delimiter {
            b'\t' => "tabs".to_owned(),
            b' ' => "spaces".to_owned(),
            other => format!("\"{}\"", char::from(other)),
        };
        let mark = if mark == DecimalMark::Comma {
            ", with decimal commas"
        } else {
            ""
        };
        match &self.top.header {
            Some(header) => format!(
                "cells separated by {delimiter}{mark}, below a header in row {}",
                header.number
            ),
            None => format!("cells separated by {delimiter}{mark}, without a header"),
        }
    }

    fn read(&self, mut table: Table, classes: &[Class]) -> Result<Table, Problem> {
        let Top { header, rows, .. } = &self.top;
        // Room for every line at once, though never for more cells than the text could spell.
        let lines = self.text.content.matches('\n').count() + 1;
        table.features.reserve_exact(
            lines
                .saturating_mul(table.d)
                .min(self.text.content.len() / 2),
        );
        // Among whole numbers, a row of data may well equal a header of numbers.
        let has_fractions = rows[0].cells.iter().any(|cell| cell::is_measurement(cell));
        let unrepeatable = header
            .as_ref()
            .filter(|header| has_fractions || header.numbers == 0);

        let mut records = Records::new(self.text, self.delimiter);
        table.skipped_lines = self.text.skipped;
        let has_row_titles = matches!(table.layout.roles[0], Role::RowName | Role::Dropped);
        let mut totals = Vec::new();
        while records.advance() {
            let line = records.line;
            if !self.is_row(&records) {
                table.skipped_lines +=
                    usize::from(header.as_ref().is_none_or(|header| header.number != line));
                continue;
            }
            let cells: Vec<&str> = records.cells().collect();
            if unrepeatable.is_some_and(|header| header.cells == cells) {
                return Err(format!(
                    "row {line} repeats the header, as when files are joined; remove it"
                ));
            }
            let pushed = table.push(line, &cells, classes);
            pushed.map_err(|problem| problem + &self.advice(line))?;
            if has_row_titles && cell::is_total(cells[0]) {
                totals.push(line);
            }
        }
        if let [line] = totals[..]
            && table.lines.last() == Some(&line)
        {
            return Err(format!(
                "row {line}, the last, is named as a row of totals; remove it, or rename it if it is a point"
            ));
        }
        Ok(table)
    }

    /// What else a row that cannot be read may be, if it is the first.
    fn advice(&self, line: usize) -> String {
        let first = &self.top.rows[0];
        if line == first.number && self.top.header.is_none() {
            format!(
                ". If that row is a title, set `skip_rows = {line}`; if a header, `header = true`"
            )
        } else if line == first.number && first.numbers == 0 {
            ". If that row holds units, start it with \"# \" or remove it".into()
        } else {
            String::new()
        }
    }
}
