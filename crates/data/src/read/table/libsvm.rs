//! LIBSVM and SVMlight: a label, then `index:value` for each feature that is not zero.

use std::ops::RangeInclusive;

use itertools::Itertools;

use super::builder::Table;
use super::layout::{Layout, Role};
use super::records::Text;
use crate::file_spec::{Column, DecimalMark, TableOptions};
use crate::read::{Problem, quoted};
use crate::spec::Class;

/// The largest dimension that sharplaw takes.
const MAX_INDEX: usize = 10_000_000;

#[derive(Default)]
pub(crate) struct Sparse {
    rows: Vec<Row>,
    skipped_lines: usize,
    has_query_ids: bool,
}

struct Row {
    line: usize,
    label: f64,
    /// By ascending index.
    entries: Vec<(usize, f64)>,
}

/// The words of a line, up to its comment.
fn words(line: &str) -> impl Iterator<Item = &str> {
    line.split('#')
        .next()
        .unwrap_or_default()
        .split_whitespace()
}

/// Whether the first lines are mostly a label and then pairs. A title may end in a time of day.
pub(super) fn recognises(text: Text<'_>) -> bool {
    let is_number = |word: &str| word.parse::<f64>().is_ok();
    let is_pair = |word: &&str| word.starts_with("qid:") || entry(word).is_some();
    let (mut rows, mut others) = (0, 0);
    for (_, line) in text.opening().lines() {
        match &words(line).collect_vec()[..] {
            [] => {}
            [label] if is_number(label) => {}
            [labels, pairs @ ..]
                if !pairs.is_empty()
                    && labels.split(',').all(is_number)
                    && pairs.iter().all(is_pair) =>
            {
                rows += 1
            }
            _ => others += 1,
        }
    }
    rows > 0 && 2 * rows >= others
}

fn entry(word: &str) -> Option<(usize, f64)> {
    let (index, value) = word.split_once(':')?;
    Some((index.parse().ok()?, value.parse().ok()?))
}

pub(super) fn read(text: Text<'_>) -> Result<Sparse, Problem> {
    let mut sparse = Sparse {
        skipped_lines: text.skipped,
        ..Sparse::default()
    };
    for (line, content) in text.lines() {
        let mut words = words(content).peekable();
        let Some(label) = words.next() else {
            sparse.skipped_lines += 1;
            continue;
        };
        sparse.has_query_ids |= words.next_if(|word| word.starts_with("qid:")).is_some();
        let row = row(line, label, words).map_err(|problem| format!("row {line}: {problem}"))?;
        sparse.rows.push(row);
    }
    Ok(sparse)
}

fn row<'a>(line: usize, label: &str, words: impl Iterator<Item = &'a str>) -> Result<Row, Problem> {
    let Some(label) = label.parse().ok().filter(|label: &f64| label.is_finite()) else {
        return Err(format!(
            "{} is not one finite number, as a LIBSVM label must be; correct it, or pass over a title with `skip_rows`",
            quoted(label)
        ));
    };
    let checked = |word: &str| match entry(word) {
        None => Err(format!(
            "{} is not index:value, as LIBSVM has it; correct it",
            quoted(word)
        )),
        Some((_, value)) if !value.is_finite() => Err(format!(
            "{} is not a finite number; fill it in or remove the row",
            quoted(word)
        )),
        Some((index, _)) if index > MAX_INDEX => Err(format!(
            "the index {index} is above the limit of {MAX_INDEX}; save fewer features"
        )),
        Some(entry) => Ok(entry),
    };
    let mut entries: Vec<(usize, f64)> = words.map(checked).try_collect()?;
    entries.sort_by_key(|&(index, _)| index);
    if let Some(pair) = entries.windows(2).find(|pair| pair[0].0 == pair[1].0) {
        return Err(format!("the index {} comes twice; keep one", pair[0].0));
    }
    Ok(Row {
        line,
        label,
        entries,
    })
}

/// The indices of the features, over files that belong together: from 1, unless one has an index 0.
pub(crate) fn indices<'a>(files: impl Iterator<Item = &'a Sparse>) -> RangeInclusive<usize> {
    let entries = files
        .flat_map(|file| &file.rows)
        .flat_map(|row| &row.entries);
    let (lowest, highest) = entries
        .map(|&(index, _)| index)
        .minmax()
        .into_option()
        .unwrap_or((1, 0));
    lowest.min(1)..=highest
}

impl Sparse {
    /// The table whose first column is the label, and whose others are `indices`.
    pub fn into_table(
        self,
        indices: &RangeInclusive<usize>,
        options: &TableOptions,
    ) -> Result<Table, Problem> {
        let label = Column::Index(0);
        if options.label.as_ref().is_some_and(|given| *given != label) {
            return Err(
                "is in the LIBSVM format, whose label comes first; leave out `label`".into(),
            );
        }
        let (first, last) = (*indices.start(), *indices.end());
        let roles = vec![Role::Feature; last + 2 - first];
        let layout = Layout::new(
            roles,
            None,
            &label,
            options.drop.as_deref().unwrap_or_default(),
        )?;
        let kept: Vec<usize> = layout
            .columns(Role::Feature)
            .map(|column| column - 1 + first)
            .collect();
        let form = format!("LIBSVM, with the indices {first} to {last}");
        let mut table = Table::new(layout, DecimalMark::Point, form);
        table.reserve_sparse(self.rows.len())?;
        for row in self.rows {
            let start = table.features.len();
            table.features.resize(start + table.d, 0.0);
            for (index, value) in row.entries {
                if let Ok(feature) = kept.binary_search(&index) {
                    table.features[start + feature] = value;
                }
            }
            table.labels.push(Class::Number(row.label));
            table.lines.push(row.line);
        }
        table.skipped_lines = self.skipped_lines;
        table.has_query_ids = self.has_query_ids;
        Ok(table)
    }
}
