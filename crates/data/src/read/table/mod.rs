//! Tables: delimited text, ARFF and LIBSVM, told apart by their contents.
//!
//! Each format splits its rows into cells, and one [`Layout`](layout::Layout) says what the columns
//! are for. A [`Table`] keeps a record of how it was read, for the note that the user gets.

mod arff;
mod builder;
mod cell;
mod delimited;
mod delimiter;
mod header;
mod layout;
pub(crate) mod libsvm;
mod note;
mod numbered;
mod records;
mod text;

use std::path::Path;

pub(crate) use self::builder::Table;
pub(crate) use self::note::note;
use self::records::Text;
use super::Problem;
use super::input::{Input, USER_LIMIT, foreign};
use crate::file_spec::{DecimalMark, TableOptions};
use crate::spec::Class;

/// A file's rows. Those of LIBSVM have no width until the training and test files are both read.
pub(crate) enum Parsed {
    Dense(Table),
    Sparse(libsvm::Sparse),
}

/// A class as it would be read from a cell, so that "1" and "True" both find the label 1.
pub(crate) fn as_read(class: Class) -> Class {
    match class {
        Class::Text(text) => cell::label(text.trim(), DecimalMark::Point),
        number => number,
    }
}

/// Reads a table. A label such as "NA" counts as missing unless it is one of `classes`.
pub(crate) fn read(
    path: &Path,
    options: &TableOptions,
    classes: &[Class],
) -> Result<Parsed, Problem> {
    let input = Input::open(path, USER_LIMIT)?;
    if let Some(found) = foreign(&input.head) {
        return Err(format!(
            "is {found}; save it as CSV, or give NumPy arrays as `train_x` and `train_y`"
        ));
    }
    let bytes = input.rest()?;
    let decoded = text::decode(&bytes);
    if decoded.contains('\0') {
        return Err("is not text; save it as CSV in UTF-8".into());
    }
    let text = Text::after(&decoded, options.skip_rows)?;
    if arff::recognises(text) {
        refuse_delimited_keys(options, "ARFF")?;
        arff::read(text, options, classes).map(Parsed::Dense)
    } else if libsvm::recognises(text) {
        refuse_delimited_keys(options, "LIBSVM")?;
        libsvm::read(text).map(Parsed::Sparse)
    } else {
        delimited::read(text, options, classes).map(Parsed::Dense)
    }
}

fn refuse_delimited_keys(options: &TableOptions, format: &str) -> Result<(), Problem> {
    let keys = [
        ("header", options.header.is_some()),
        ("delimiter", options.delimiter.is_some()),
        ("decimal", options.decimal.is_some()),
    ];
    match keys.iter().find(|(_, is_given)| *is_given) {
        Some((key, _)) => Err(format!(
            "is in the {format} format, to which `{key}` does not apply; remove that key"
        )),
        None => Ok(()),
    }
}
