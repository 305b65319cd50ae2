//! Weka's ARFF: declared attributes, then rows that are dense, `1,0,yes`, or sparse, `{0 1, 2 yes}`.

use super::builder::Table;
use super::cell;
use super::layout::{Layout, Role};
use super::records::Text;
use crate::file_spec::{Column, DecimalMark, TableOptions};
use crate::read::{Problem, quoted, some_of};
use crate::spec::Class;

struct Attribute {
    name: String,
    /// The values that it may have, if it is nominal.
    values: Option<Vec<String>>,
    /// What a sparse row means by leaving it out: zero, or the first nominal value.
    omitted: String,
}

#[derive(PartialEq)]
enum Token {
    Word(String),
    Comma,
    Open,
    Close,
}

use Token::{Close, Comma, Open, Word};

fn is_comment(line: &str) -> bool {
    line.starts_with('%')
}

pub(super) fn recognises(text: Text<'_>) -> bool {
    let mut lines = text.lines().filter(|(_, line)| !is_comment(line)).take(8);
    lines.any(|(_, line)| {
        let keyword = line.split_whitespace().next().unwrap_or_default();
        ["@relation", "@attribute"]
            .iter()
            .any(|known| keyword.eq_ignore_ascii_case(known))
    })
}

pub(super) fn read(
    text: Text<'_>,
    options: &TableOptions,
    classes: &[Class],
) -> Result<Table, Problem> {
    let mut lines = text.lines().filter(|(_, line)| !is_comment(line));
    let attributes = attributes(&mut lines)?;
    let rows: Vec<(usize, &str)> = lines.collect();

    let names = attributes
        .iter()
        .map(|attribute| attribute.name.clone())
        .collect();
    let label = options.label.as_ref().unwrap_or(&Column::Index(-1));
    let drop = options.drop.as_deref().unwrap_or_default();
    let layout = Layout::new(
        vec![Role::Feature; attributes.len()],
        Some(names),
        label,
        drop,
    )?;
    // A declared class, such as "-", is no missing value.
    let declared = layout
        .columns(Role::Label)
        .flat_map(|at| attributes[at].values.iter().flatten());
    let mut known: Vec<Class> = declared
        .map(|value| cell::label(value, DecimalMark::Point))
        .collect();
    known.extend_from_slice(classes);

    let mut table = Table::new(layout, DecimalMark::Point, "ARFF".into());
    if rows.iter().any(|(_, row)| row.starts_with('{')) {
        table.reserve_sparse(rows.len())?;
    }
    for (line, row) in rows {
        let at_line = |problem| format!("row {line}: {problem}");
        let tokens = tokens(row).map_err(at_line)?;
        let cells = cells(&tokens, &attributes).map_err(at_line)?;
        table.push(line, &cells, &known)?;
        check_nominal(&cells, &attributes, &table.layout)
            .map_err(|problem| format!("row {line}, {problem}"))?;
    }
    table.skipped_lines = text.skipped + text.lines().filter(|(_, line)| is_comment(line)).count();
    Ok(table)
}

/// Reads the declarations, up to and with `@data`.
fn attributes<'a>(
    lines: impl Iterator<Item = (usize, &'a str)>,
) -> Result<Vec<Attribute>, Problem> {
    let mut attributes = Vec::new();
    for (line, content) in lines {
        let at_line = |problem| format!("row {line}: {problem}");
        let (keyword, rest) = content
            .split_once(char::is_whitespace)
            .unwrap_or((content, ""));
        match &*keyword.to_lowercase() {
            "@relation" => {}
            "@attribute" => attributes.push(attribute(rest).map_err(at_line)?),
            "@data" => return Ok(attributes),
            _ => {
                return Err(at_line(format!(
                    "{} stands where ARFF has @attribute or @data; correct it, or make it a comment with %",
                    quoted(content)
                )));
            }
        }
    }
    Err("is in the ARFF format but has no @data line, so it may be cut short; save it again".into())
}

fn attribute(declaration: &str) -> Result<Attribute, Problem> {
    let (name, values, omitted) = match &tokens(declaration)?[..] {
        [Word(name), Open, list @ .., Close] => {
            let values: Vec<String> = words(list).map(str::to_owned).collect();
            let first = values.first().cloned().unwrap_or_default();
            (name.clone(), Some(values), first)
        }
        [Word(name), Word(kind), ..] => match &*kind.to_lowercase() {
            "numeric" | "real" | "integer" => (name.clone(), None, "0".to_owned()),
            "string" | "date" => (name.clone(), None, String::new()),
            _ => {
                return Err(format!(
                    "the attribute {} has the type {}; use numeric, nominal, string or date \
                     attributes, and put a name with spaces in quotes",
                    quoted(name),
                    quoted(kind)
                ));
            }
        },
        _ => return Err("@attribute needs a name and a type, on one line".into()),
    };
    Ok(Attribute {
        name,
        values,
        omitted,
    })
}

/// One cell for each attribute, if the row is whole.
fn cells<'a>(tokens: &'a [Token], attributes: &'a [Attribute]) -> Result<Vec<&'a str>, Problem> {
    let tokens = match tokens {
        [row @ .., Open, Word(weight), Close] if !row.is_empty() => match weight.parse() {
            Ok(1.0) => row.strip_suffix(&[Comma]).unwrap_or(row),
            _ => {
                return Err(format!(
                    "its weight is {}, but all rows count alike here; remove the weights",
                    quoted(weight)
                ));
            }
        },
        _ => tokens,
    };
    match tokens {
        [Open, pairs @ .., Close] => sparse_cells(pairs, attributes),
        _ if tokens.contains(&Open) || tokens.contains(&Close) => {
            Err("its braces do not match; correct the row".into())
        }
        _ => {
            let between_commas = tokens.split(|token| *token == Comma);
            let or_empty = |part: &'a [Token]| words(part).chain(part.is_empty().then_some(""));
            Ok(between_commas.flat_map(or_empty).collect())
        }
    }
}

fn sparse_cells<'a>(
    pairs: &'a [Token],
    attributes: &'a [Attribute],
) -> Result<Vec<&'a str>, Problem> {
    let mut cells = vec![None; attributes.len()];
    for pair in pairs
        .split(|token| *token == Comma)
        .filter(|pair| !pair.is_empty())
    {
        let [Word(index), Word(value)] = pair else {
            return Err("a sparse row holds pairs of an index and a value, as in {0 1.5, 3 yes}; correct it".into());
        };
        let Some(cell) = index.parse().ok().and_then(|at: usize| cells.get_mut(at)) else {
            return Err(format!(
                "{} is not the index of one of the {} attributes, which count from 0; correct it",
                quoted(index),
                attributes.len()
            ));
        };
        if cell.replace(value.as_str()).is_some() {
            return Err(format!("the index {index} comes twice; keep one"));
        }
    }
    let filled = cells.into_iter().zip(attributes);
    Ok(filled
        .map(|(cell, attribute)| cell.unwrap_or(&attribute.omitted))
        .collect())
}

fn check_nominal(cells: &[&str], attributes: &[Attribute], layout: &Layout) -> Result<(), Problem> {
    for (column, (cell, attribute)) in cells.iter().zip(attributes).enumerate() {
        if let Some(values) = &attribute.values
            && layout.roles[column] != Role::Dropped
            && !values.iter().any(|value| value == cell)
        {
            return Err(format!(
                "{}: {} is not among the declared values, {}; correct it",
                layout.column(column),
                quoted(cell),
                some_of(values.iter().map(|value| quoted(value)))
            ));
        }
    }
    Ok(())
}

fn words(tokens: &[Token]) -> impl Iterator<Item = &str> {
    tokens.iter().filter_map(|token| match token {
        Word(word) => Some(word.as_str()),
        _ => None,
    })
}

/// Splits a line up to its comment. Either quote may enclose a word, with backslashes as escapes.
fn tokens(line: &str) -> Result<Vec<Token>, Problem> {
    let mut tokens = Vec::new();
    let mut chars = line.chars().peekable();
    while let Some(first) = chars.next() {
        let mut word = String::new();
        tokens.push(match first {
            '%' => break,
            _ if first.is_whitespace() => continue,
            ',' => Comma,
            '{' => Open,
            '}' => Close,
            '\'' | '"' => loop {
                match chars.next() {
                    Some('\\') => word.extend(chars.next()),
                    Some(quote) if quote == first => break Word(word),
                    Some(other) => word.push(other),
                    None => return Err("a quote is left open; close it".into()),
                }
            },
            _ => {
                word.push(first);
                while let Some(next) =
                    chars.next_if(|&c| !(c.is_whitespace() || ",{}%".contains(c)))
                {
                    word.push(next);
                }
                Word(word)
            }
        });
    }
    Ok(tokens)
}
