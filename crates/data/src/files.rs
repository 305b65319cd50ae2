//! Users' own datasets, from arrays or tables.

use std::collections::HashMap;
use std::path::Path;

use crate::classes;
use crate::error::Error;
use crate::read::table::{self, Table};
use crate::read::{npz, quoted};
use crate::rows::{Rows, Values};
use crate::spec::{ArrayPair, Class, Column, Files};

/// Rows that have no labels yet, and the labels as their file has them.
type Unsorted = (Rows, Vec<Class>);

/// What a user's files hold.
pub(crate) struct Loaded {
    pub train: Rows,
    pub test: Option<Rows>,
    /// A sentence on the rows that are in neither chosen class.
    pub left_out: Option<String>,
}

pub(crate) fn load(files: &Files, chosen: Option<&[Class; 2]>) -> Result<Loaded, Error> {
    let chosen = chosen.map(|classes| classes.clone().map(table::as_read));
    let (train, mut test) = match files {
        Files::Arrays { train, test } => (arrays(train)?, test.as_ref().map(arrays).transpose()?),
        Files::Csv { train, test, label } => {
            tables(train, test.as_deref(), label, chosen.as_ref())?
        }
    };
    let left_out = chosen
        .as_ref()
        .and_then(|chosen| classes::left_out([&train].into_iter().chain(&test), chosen));
    let (mut train, labels) = train;
    if let Some(chosen) = &chosen {
        classes::require_both(&train.file, &labels, chosen)?;
        classes::keep(&mut train, &labels, chosen);
        if let Some((rows, labels)) = &mut test {
            classes::require_either(&rows.file, labels, chosen)?;
            classes::keep(rows, labels, chosen);
        }
    } else {
        let implied = classes::implied(&train, &labels)?;
        classes::keep_all(&mut train, &labels, implied.as_ref())?;
        if let Some((rows, labels)) = &mut test {
            classes::keep_all(rows, labels, implied.as_ref())?;
        }
    }
    Ok(Loaded {
        train,
        test: test.map(|(rows, _)| rows),
        left_out,
    })
}

fn arrays(pair: &ArrayPair) -> Result<Unsorted, Error> {
    let read = |place| npz::read(place).map_err(|problem| Error::file(place, problem));
    let (x, y) = (read(&pair.x)?, read(&pair.y)?);
    let Some(&n) = x.shape.first() else {
        return Err(Error::file(
            &pair.x,
            "holds a single number; save a matrix, one point a row",
        ));
    };
    if y.shape.iter().filter(|&&size| size > 1).count() > 1 {
        return Err(Error::file(
            &pair.y,
            format!(
                "has the shape {}, but labels are one number a point; for one-hot labels, save y.argmax(axis=1)",
                y.shape_text()
            ),
        ));
    }
    let mut labels = vec![0.0; y.shape.iter().product()];
    y.values.copy_row(0, &mut labels);
    if labels.len() != n {
        let advice = if labels.len() == x.width() {
            "points are rows, so save x.T"
        } else {
            "save one label a row"
        };
        return Err(Error::file(
            &pair.x,
            format!(
                "has {n} rows, but {} has {} labels; {advice}",
                pair.y,
                labels.len()
            ),
        ));
    }
    let rows = Rows::unlabelled(pair.x.to_string(), x.width(), x.values, (1..=n).collect());
    Ok((rows, labels.into_iter().map(Class::Number).collect()))
}

fn tables(
    train: &Path,
    test: Option<&Path>,
    label: &Column,
    chosen: Option<&[Class; 2]>,
) -> Result<(Unsorted, Option<Unsorted>), Error> {
    let read = |path| table::read(path, label, chosen).map_err(|problem| Error::at(path, problem));
    let unsorted = |path: &Path, table: Table| {
        let (file, values) = (path.display().to_string(), Values::Floats(table.features));
        (
            Rows::unlabelled(file, table.d, values, table.lines),
            table.labels,
        )
    };
    let first = read(train)?;
    let second = test.map(|path| {
        let mut table = read(path)?;
        align(&mut table, &first).map_err(|name| {
            Error::at(
                path,
                format!(
                    "has no feature {name}, which {} has; give both files the same header",
                    train.display()
                ),
            )
        })?;
        Ok(unsorted(path, table))
    });
    Ok((unsorted(train, first), second.transpose()?))
}

/// Puts the test columns in the order of the training ones, or names one that is missing.
fn align(test: &mut Table, train: &Table) -> Result<(), String> {
    let (Some(names), Some(wanted)) = (&test.names, &train.names) else {
        return Ok(());
    };
    // Different widths are refused later, with both numbers.
    if names == wanted || names.len() != wanted.len() {
        return Ok(());
    }
    let mut unused: HashMap<_, _> = names.iter().zip(0..).collect();
    let order = wanted
        .iter()
        .map(|name| unused.remove(name).ok_or_else(|| quoted(name)));
    let order: Vec<usize> = order.collect::<Result<_, _>>()?;
    for row in test.features.chunks_exact_mut(test.d) {
        let saved = row.to_vec();
        row.iter_mut()
            .zip(&order)
            .for_each(|(x, &column)| *x = saved[column]);
    }
    Ok(())
}
