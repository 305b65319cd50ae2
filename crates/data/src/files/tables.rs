//! Datasets from tables, whose training and test files must agree on their columns.

use std::collections::HashMap;
use std::path::Path;

use crate::classes::Unsorted;
use crate::error::Error;
use crate::file_spec::TableOptions;
use crate::read::quoted;
use crate::read::table::{self, Parsed, Table, libsvm};
use crate::rows::{Rows, Values};
use crate::spec::Class;

/// Reads both files, and adds a note on each to `notes`.
pub(super) fn load(
    train: &Path,
    test: Option<&Path>,
    options: &TableOptions,
    classes: &[Class],
    notes: &mut Vec<String>,
) -> Result<(Unsorted, Option<Unsorted>), Error> {
    let read =
        |path| table::read(path, options, classes).map_err(|problem| Error::at(path, problem));
    let first = read(train)?;
    let second = test.map(read).transpose()?;

    let sparse = [&first]
        .into_iter()
        .chain(&second)
        .filter_map(|parsed| match parsed {
            Parsed::Sparse(sparse) => Some(sparse),
            Parsed::Dense(_) => None,
        });
    let indices = libsvm::indices(sparse);
    let mut finish = |path: &Path, parsed| {
        let table = match parsed {
            Parsed::Dense(table) => table,
            Parsed::Sparse(sparse) => sparse
                .into_table(&indices, options)
                .map_err(|problem| Error::at(path, problem))?,
        };
        notes.push(format!("{}: {}", path.display(), table::note(&table)));
        Ok::<_, Error>(table)
    };
    let first = finish(train, first)?;
    let Some((test, second)) = test.zip(second) else {
        return Ok((unsorted(train, first), None));
    };
    let mut second = finish(test, second)?;
    if let Some(order) = order(&second, &first).map_err(|name| lacks(test, train, name))? {
        for row in second.features.chunks_exact_mut(second.d) {
            let ordered: Vec<f64> = order.iter().map(|&column| row[column]).collect();
            row.copy_from_slice(&ordered);
        }
    }
    Ok((unsorted(train, first), Some(unsorted(test, second))))
}

fn unsorted(path: &Path, table: Table) -> Unsorted {
    let values = Values::Floats(table.features);
    let rows = Rows::unlabelled(path.display().to_string(), table.d, values, table.lines);
    (rows, table.labels)
}

/// Where the test file has each training feature, if that differs; or the name of one that it lacks.
fn order<'a>(test: &Table, train: &'a Table) -> Result<Option<Vec<usize>>, &'a str> {
    let (Some(names), Some(wanted)) = (test.names(), train.names()) else {
        return Ok(None);
    };
    // Different widths are refused later, with both numbers.
    if names == wanted || names.len() != wanted.len() {
        return Ok(None);
    }
    let mut unused: HashMap<&str, usize> = names.into_iter().zip(0..).collect();
    wanted
        .into_iter()
        .map(|name| unused.remove(name).ok_or(name))
        .collect::<Result<_, _>>()
        .map(Some)
}

fn lacks(test: &Path, train: &Path, feature: &str) -> Error {
    let problem = format!(
        "has no feature {}, which {} has; give both files the same header, or set `header = false` \
         to match their columns by position",
        quoted(feature),
        train.display()
    );
    Error::at(test, problem)
}
