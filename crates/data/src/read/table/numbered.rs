//! Whether a line of numbers is a header, as pandas and R write for columns that have no names.

use itertools::Itertools;

use super::cell;
use super::records::Line;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Verdict {
    Header,
    Doubtful,
    Data,
}

/// Judges a line by the `rows` below it.
pub(super) fn judge(line: &Line, rows: &[Line]) -> Verdict {
    let values = values(line);
    let numbers = line.cells.iter().filter(|cell| cell::is_number(cell));
    // pandas counts 0, 1, 2…, perhaps after an index and beside one named column.
    let counts = line.numbers >= 2
        && line.numbers + 2 >= line.cells.len()
        && numbers
            .zip(0_usize..)
            .all(|(cell, i)| *cell == i.to_string());
    if is_quoted_alone(line, rows) || (counts && is_unlike(line, rows)) {
        return Verdict::Header;
    }
    let is_ladder = names_columns(&values) && rows.first().is_some_and(|row| !has_even_steps(row));
    let is_doubtful =
        (counts && line.numbers > 2) || is_ladder || is_whole_above_fractions(line, rows);
    if is_doubtful && !line.is_comment && !shares_a_word(line, rows) {
        Verdict::Doubtful
    } else {
        Verdict::Data
    }
}

fn values(line: &Line) -> Vec<f64> {
    line.cells
        .iter()
        .filter_map(|cell| cell::any_number(cell))
        .collect()
}

/// Whether the line has a word, such as a class, that a row has in the same column.
fn shares_a_word(line: &Line, rows: &[Line]) -> bool {
    let mut words = line
        .cells
        .iter()
        .enumerate()
        .filter(|(_, cell)| cell::is_word(cell));
    words.any(|(column, word)| rows.iter().any(|row| row.cells.get(column) == Some(word)))
}

/// The rows in which a column has a decimal mark.
fn fractions(rows: &[Line], column: usize) -> usize {
    let cells = rows.iter().filter_map(|row| row.cells.get(column));
    cells.filter(|cell| cell::is_measurement(cell)).count()
}

/// R quotes names and leaves numbers bare. Other writers quote every cell, or those that need it.
fn is_quoted_alone(line: &Line, rows: &[Line]) -> bool {
    let is_quoted = |line: &Line| line.quoted_cells >= line.cells.len();
    let spans = |row: &Line| line.cells.len() + row.quoted_cells.min(1) >= row.cells.len();
    line.numbers > 0
        && is_quoted(line)
        && !line.cells.iter().any(|cell| cell.contains(','))
        && rows.first().is_some_and(spans)
        && !rows.iter().any(is_quoted)
}

/// Whether the writer of the rows would not have written this line as one of them.
fn is_unlike(line: &Line, rows: &[Line]) -> bool {
    let stands_out = |&(column, cell): &(usize, &String)| match cell::is_number(cell) {
        true => 2 * fractions(rows, column) > rows.len(),
        false => rows.iter().all(|row| row.cells.get(column) != Some(cell)),
    };
    line.cells[0].is_empty()
        || line.cells.iter().enumerate().filter(stands_out).count() >= 2
        || (line.numbers < line.cells.len() && rows.iter().all(|row| row.numbers > line.numbers))
}

/// Whole numbers above columns of fractions: years, say, or the counts of frames that were joined.
fn is_whole_above_fractions(line: &Line, rows: &[Line]) -> bool {
    let values = values(line);
    let distinct = values.iter().map(|value| value.to_bits()).unique().count();
    let rises = |part: &[f64]| match part {
        [first, second] => second - first == 1.0,
        _ => part.len() > 2 && part.is_sorted_by(|a, b| a < b),
    };
    // A few whole numbers in no order are what a first measurement often is.
    let could_be_names = beside_label(&values).into_iter().any(rises)
        || (values.len() > 5 && distinct + 1 >= values.len())
        || blocks(&values).is_some_and(|blocks| blocks <= values.len().div_ceil(2));
    let is_fractional = |&column: &usize| 10 * fractions(rows, column) >= 9 * rows.len();
    could_be_names
        && rows.len() >= 3
        && values.iter().all(|value| value.fract() == 0.0)
        && !line.cells.iter().any(|cell| cell::is_measurement(cell))
        && (0..line.cells.len()).filter(is_fractional).count() >= 2
}

/// Counts such as 1, 2, 3 or 0, 1, 2, 0, 1, and even steps such as wavelengths, beside a label.
fn names_columns(values: &[f64]) -> bool {
    let is_ladder = |part: &[f64]| match step(part) {
        Some(step) => part.len() > 3 || (step == 1.0 && [0.0, 1.0].contains(&part[0])),
        None => false,
    };
    blocks(values).is_some_and(|blocks| 2 * blocks < values.len())
        || beside_label(values).into_iter().any(is_ladder)
}

/// The number of blocks, if the values count up from 0 in each.
fn blocks(values: &[f64]) -> Option<usize> {
    let follows = |pair: &[f64]| pair[1] == 0.0 || pair[1] == pair[0] + 1.0;
    let counts = values.first() == Some(&0.0) && values.windows(2).all(follows);
    counts.then(|| values.iter().filter(|&&value| value == 0.0).count())
}

fn has_even_steps(row: &Line) -> bool {
    beside_label(&values(row))
        .into_iter()
        .any(|part| step(part).is_some())
}

/// All the values, and all but a label at either end.
fn beside_label(values: &[f64]) -> [&[f64]; 3] {
    match values.len() {
        0 => [values; 3],
        count => [values, &values[1..], &values[..count - 1]],
    }
}

/// The common difference of three or more values, unless it is zero.
fn step(values: &[f64]) -> Option<f64> {
    let [first, second, _, ..] = values else {
        return None;
    };
    let step = second - first;
    let is_even = |pair: &[f64]| (pair[1] - pair[0] - step).abs() < 1e-6 * step.abs();
    values.windows(2).all(is_even).then_some(step)
}
