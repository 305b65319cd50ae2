//! The keys of `[data]` that name a user's files and say how to read them.

use sharplaw_data::{ArrayPair, Column, DecimalMark, Files, TableOptions};

use crate::error::Result;
use crate::inputs::Inputs;
use crate::limits;
use crate::node::Node;
use crate::section::Section;

const ARRAY_KEYS: [&str; 4] = ["train_x", "train_y", "test_x", "test_y"];
const TABLE_KEYS: [&str; 8] = [
    "train",
    "test",
    "label",
    "drop",
    "header",
    "delimiter",
    "decimal",
    "skip_rows",
];

/// Whether only `source = "files"` takes `key`.
pub fn owns(key: &str) -> bool {
    ARRAY_KEYS.contains(&key) || TABLE_KEYS.contains(&key)
}

pub fn read(data: &mut Section, inputs: &Inputs) -> Result<Files> {
    let Some(train) = data.path("train")? else {
        return arrays(data, inputs);
    };
    for key in ARRAY_KEYS {
        data.refuse(
            key,
            "is for NumPy arrays, and `train` names a CSV file; keep one form",
        )?;
    }
    Ok(Files::Table {
        train,
        test: data.path("test")?,
        options: table_options(data)?,
    })
}

fn arrays(data: &mut Section, inputs: &Inputs) -> Result<Files> {
    if let Some(train) = inputs.pair(data, "train_x", "train_y") {
        refuse_table_keys(data)?;
        let test = inputs.pair(data, "test_x", "test_y");
        if test.is_none() && pair(data, "test_x", "test_y")?.is_some() {
            data.refuse("test_x", "and `test_y` must be arrays, as `train_x` is")?;
        }
        return Ok(Files::Memory { train, test });
    }
    let Some(train) = pair(data, "train_x", "train_y")? else {
        let example = "train_x = \"x.npy\", or else a CSV file, as in train = \"rows.csv\"";
        return Err(data.missing("train_x", example));
    };
    refuse_table_keys(data)?;
    let test = pair(data, "test_x", "test_y")?;
    Ok(Files::Arrays { train, test })
}

fn refuse_table_keys(data: &Section) -> Result<()> {
    for key in TABLE_KEYS {
        data.refuse(
            key,
            "goes with a CSV file in `train`, not with `train_x`; remove it",
        )?;
    }
    Ok(())
}

fn pair(data: &mut Section, points: &str, labels: &str) -> Result<Option<ArrayPair>> {
    match (data.array_path(points)?, data.array_path(labels)?) {
        (Some(x), Some(y)) => Ok(Some(ArrayPair { x, y })),
        (None, None) => Ok(None),
        (Some(_), None) => Err(data.missing(labels, &format!("{labels} = \"y.npy\""))),
        (None, Some(_)) => Err(data.missing(points, &format!("{points} = \"x.npy\""))),
    }
}

/// An absent key is left to the reader, so none has a default to write into the resolved config.
fn table_options(data: &Section) -> Result<TableOptions> {
    let columns = |node: &Node| node.items().iter().map(column).collect();
    let lines = |node: &Node| node.count(0..=limits::SIZE);
    Ok(TableOptions {
        label: data.get("label").map(column).transpose()?,
        drop: data.get("drop").map(columns).transpose()?,
        header: data.get("header").map(Node::flag).transpose()?,
        delimiter: data.get("delimiter").map(delimiter).transpose()?,
        decimal: data.get("decimal").map(decimal).transpose()?,
        skip_rows: data.get("skip_rows").map_or(Ok(0), lines)?,
    })
}

fn column(node: &Node) -> Result<Column> {
    match node.plain() {
        Some(toml::Value::String(name)) => Ok(Column::Name(name.clone())),
        Some(&toml::Value::Integer(index)) => Ok(Column::Index(index)),
        _ => Err(node.expected("a column's name or its index")),
    }
}

fn delimiter(node: &Node) -> Result<u8> {
    match node.text()?.as_bytes() {
        // Single quotes in TOML leave the backslash as it is.
        b"\t" | br"\t" | b"tab" => Ok(b'\t'),
        b" " | b"space" | b"whitespace" => Ok(b' '),
        &[mark] if mark.is_ascii_punctuation() && !b"\".+-".contains(&mark) => Ok(mark),
        _ => Err(node.place.error(
            "expected \"tab\", \"space\", or one punctuation mark such as \",\" or \";\", \
             other than a quote, a point or a sign",
        )),
    }
}

fn decimal(node: &Node) -> Result<DecimalMark> {
    match node.text()? {
        "." => Ok(DecimalMark::Point),
        "," => Ok(DecimalMark::Comma),
        _ => Err(node.place.error("expected \".\" or \",\"")),
    }
}
