//! From the text of a config and its overrides to one tree.

use std::fs::File;
use std::io::{self, Read};
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use toml::Spanned;
use toml::de::{DeTable, DeValue};

use crate::error::{Error, Result};
use crate::limits::CONFIG_BYTES;
use crate::node::{Entry, Node, Value};
use crate::place::{Place, Text};

/// The newest layout of `run.toml` that this version reads.
const RUN_FORMAT: usize = sharplaw_runner::FORMAT as usize;

/// The text of a file, of which no more is read than shows it to be too long.
pub fn read(path: &Path) -> Result<String> {
    let read = || {
        let mut bytes = Vec::new();
        let mut start = File::open(path)?.take(CONFIG_BYTES as u64 + 1);
        start.read_to_end(&mut bytes)?;
        check_length(bytes.len()).map_err(io::Error::other)?;
        String::from_utf8(bytes)
            .map_err(|_| io::Error::other("it is not text in UTF-8; save it in that encoding"))
    };
    read().map_err(|cause| Error::Read {
        path: path.to_owned(),
        cause,
    })
}

fn check_length(bytes: usize) -> std::result::Result<(), String> {
    match bytes <= CONFIG_BYTES {
        true => Ok(()),
        false => Err(format!(
            "it is longer than the limit of {} MiB; a range can stand for a long list",
            CONFIG_BYTES >> 20
        )),
    }
}

/// Parses a config, or the one that a `run.toml` holds, and applies each `KEY=VALUE` in turn.
pub fn parse(name: &str, contents: &str, folder: &Path, overrides: &[String]) -> Result<Node> {
    check_length(contents.len()).map_err(|cause| Error::Read {
        path: name.into(),
        cause: io::Error::other(cause),
    })?;
    let contents = contents.strip_prefix('\u{feff}').unwrap_or(contents);
    let start = start_of(name, contents, folder)?;
    let table = DeTable::parse(contents).map_err(|error| syntax(&error, &start, 0, ""))?;
    let root = Spanned::new(0..0, DeValue::Table(table.into_inner()));
    let mut root = config_within(Node::parsed(root, &start, 0)?)?;
    for assignment in overrides {
        set(&mut root, assignment)?;
    }
    Ok(root)
}

fn start_of(name: &str, contents: &str, folder: &Path) -> Result<Place> {
    // A bare file name has the empty path as its folder, which `absolute` refuses.
    let folder = std::path::absolute(Path::new(".").join(folder));
    let text = Text {
        name: name.to_owned(),
        contents: contents.to_owned(),
        folder: folder.map_err(|cause| Error::Read {
            path: name.into(),
            cause,
        })?,
    };
    Ok(Place {
        text: Arc::new(text),
        span: 0..0,
    })
}

fn syntax(error: &toml::de::Error, origin: &Place, offset: usize, advice: &str) -> Error {
    let span = error.span().unwrap_or(0..0);
    let place = origin.at(offset + span.start..offset + span.end);
    place.error(format!("not valid TOML: {}{advice}", error.message()))
}

/// The `[config]` of a `run.toml`, which is told by its `format`; any other config as it is.
fn config_within(root: Node) -> Result<Node> {
    if let Some(format) = root.get("format")
        && format.count(1..=u32::MAX as usize)? > RUN_FORMAT
    {
        return Err(format.place.error(format!(
            "a newer sharplaw wrote this run, and this one reads format {RUN_FORMAT}; upgrade it"
        )));
    }
    match root.get("format").and(root.get("config")) {
        Some(config) => Ok(config.clone()),
        None => Ok(root),
    }
}

fn set(root: &mut Node, assignment: &str) -> Result<()> {
    let origin = start_of("--set", assignment, Path::new(""))?;
    let Some((path, value)) = assignment.split_once('=') else {
        let whole = origin.at(0..assignment.len());
        return Err(whole.error("expected KEY=VALUE, as in data.n=400"));
    };
    let value = value_of(value, &origin, path.len() + 1)?;
    let mut keys = Vec::new();
    let mut offset = 0;
    for part in path.split('.') {
        let (key, place) = trimmed(part, &origin, offset);
        if key.is_empty() {
            return Err(place.error("expected a key, as in data.n=400"));
        }
        if keys.len() == DEEPEST_KEY {
            return Err(place.error("no key lies this deep"));
        }
        let parent = path[..offset.saturating_sub(1)].trim();
        keys.push(PathKey { key, place, parent });
        offset += part.len() + 1;
    }
    assign(root, &keys, &value)
}

/// One key of a dotted path, and the path before it.
struct PathKey<'a> {
    key: &'a str,
    place: Place,
    parent: &'a str,
}

/// In a list of tables, as `[[data]]` makes, a number picks one, and any other key is set in all.
fn assign(node: &mut Node, path: &[PathKey<'_>], value: &Node) -> Result<()> {
    let Some((PathKey { key, place, parent }, rest)) = path.split_first() else {
        *node = value.clone();
        return Ok(());
    };
    let is_table = |node: &Node| matches!(node.value, Value::Table(_));
    match &mut node.value {
        Value::Table(entries) => {
            let found = entries.iter().position(|entry| entry.key == *key);
            let index = found.unwrap_or(entries.len());
            match entries.get_mut(index) {
                // What is wrong with the key from here on is the override's doing.
                Some(entry) => entry.place = place.clone(),
                None => entries.push(Entry {
                    key: (*key).to_owned(),
                    place: place.clone(),
                    node: Node::implied(toml::Table::new().into(), place),
                }),
            }
            assign(&mut entries[index].node, rest, value)
        }
        Value::List(tables) if !tables.is_empty() && tables.iter().all(is_table) => {
            let Ok(index) = key.parse::<usize>() else {
                return tables
                    .iter_mut()
                    .try_for_each(|table| assign(table, path, value));
            };
            let last = tables.len() - 1;
            let beyond = || {
                place.error(format!(
                    "the tables of `{parent}` are numbered from 0 to {last}"
                ))
            };
            assign(tables.get_mut(index).ok_or_else(beyond)?, rest, value)
        }
        _ => Err(place.error(format!(
            "`{parent}` is not a table with keys to set; give all of it, as {parent}=VALUE"
        ))),
    }
}

/// More dots than any key has. It keeps the tree shallow enough to walk by recursion.
const DEEPEST_KEY: usize = 8;

fn value_of(text: &str, origin: &Place, offset: usize) -> Result<Node> {
    let (text, place) = trimmed(text, origin, offset);
    let decimals = loose_decimals(text);
    // Each gives way to a valid number of its own length, so that every place stays where it is.
    let mut valid = text.to_owned();
    for (span, _) in &decimals {
        valid.replace_range(span.clone(), &format!("{:1$}", "0", span.len()));
    }
    match DeValue::parse(valid.trim_end()) {
        Ok(value) => {
            let start = place.span.start;
            let mut node = Node::parsed(value, origin, start)?;
            for (span, number) in decimals {
                let place = origin.at(start + span.start..start + span.end);
                put_back(&mut node, number, &place);
            }
            Ok(node)
        }
        Err(_) if text.is_empty() => Err(place.error("expected a value after `=`")),
        // The shell has taken the quotes off model.kind="ntk".
        Err(_) if !text.starts_with(['[', '{', '"', '\'']) => {
            Ok(Node::implied(text.into(), &place))
        }
        Err(error) => {
            let advice = "; quote the whole argument, as in --set 'model.kind=[\"rf\", \"ntk\"]'";
            Err(syntax(&error, origin, place.span.start, advice))
        }
    }
}

/// The numbers outside quotes that lack the digit which TOML wants on each side of the point, such
/// as `.001` and `1.e-3`.
fn loose_decimals(text: &str) -> Vec<(Range<usize>, f64)> {
    let mut decimals = Vec::new();
    let mut start = 0;
    while start < text.len() {
        let span = start..start + token_length(&text[start..]);
        start = span.end;
        let token = &text[span.clone()];
        if let Ok(number) = token.parse::<f64>()
            && number.is_finite()
            && token.contains('.')
            && DeValue::parse(token).is_err()
        {
            decimals.push((span, number));
        }
    }
    decimals
}

/// The bytes of the string, the bare word or the separator with which `text` starts.
fn token_length(text: &str) -> usize {
    let is_separator = |c: char| c.is_ascii_whitespace() || "[]{},=".contains(c);
    let quotes = ["\"\"\"", "'''", "\"", "'"];
    let Some(quote) = quotes.into_iter().find(|quote| text.starts_with(quote)) else {
        return text.find(is_separator).unwrap_or(text.len()).max(1);
    };
    let mut rest = text.char_indices().skip(quote.len());
    while let Some((at, character)) = rest.next() {
        if text[at..].starts_with(quote) {
            return at + quote.len();
        }
        if character == '\\' && quote.starts_with('"') {
            rest.next();
        }
    }
    text.len()
}

/// Puts `number` in place of the value that starts where `place` does.
fn put_back(node: &mut Node, number: f64, place: &Place) {
    match &mut node.value {
        Value::List(items) => items
            .iter_mut()
            .for_each(|item| put_back(item, number, place)),
        Value::Table(entries) => {
            for entry in entries {
                put_back(&mut entry.node, number, place);
            }
        }
        Value::Plain(_) if node.place.span.start == place.span.start => {
            *node = Node::implied(number.into(), place);
        }
        Value::Plain(_) => {}
    }
}

/// `part`, which starts at `offset`, without the spaces around it.
fn trimmed<'a>(part: &'a str, origin: &Place, offset: usize) -> (&'a str, Place) {
    let start = offset + part.len() - part.trim_start().len();
    let part = part.trim();
    (part, origin.at(start..start + part.len()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn assigned(value: &str) -> Node {
        let root = parse("a.toml", "", Path::new(""), &[format!("key={value}")]);
        root.unwrap().get("key").unwrap().clone()
    }

    #[test]
    fn a_decimal_needs_digits_on_only_one_side_of_its_point() {
        for (typed, toml) in [
            (".001", "0.001"),
            ("1.", "1.0"),
            ("1.e-3", "1e-3"),
            ("-.5E+1", "-5.0"),
            ("[0,.001, 1. ,+.5,2.5]", "[0, 0.001, 1.0, 0.5, 2.5]"),
            (
                "{from=.1,to=[1.],step=.1}",
                "{ from = 0.1, to = [1.0], step = 0.1 }",
            ),
            (r#"['φ, .5 ', "\" 1. ", .5]"#, r#"['φ, .5 ', '" 1. ', 0.5]"#),
            (".5 * x", "'.5 * x'"),
            ("./1.", "'./1.'"),
            (".", "'.'"),
        ] {
            assert_eq!(
                assigned(typed).to_toml(),
                toml.parse::<toml::Value>().unwrap(),
                "{typed}"
            );
        }
    }

    #[test]
    fn such_a_decimal_and_what_follows_keep_their_places() {
        let list = assigned("[.25, 3]");
        let spans: Vec<_> = list
            .items()
            .iter()
            .map(|item| item.place.span.clone())
            .collect();
        assert_eq!(spans, [5..8, 10..11]);
    }
}
