//! Users' own datasets, from arrays or tables.

mod arrays;
mod tables;

use crate::classes;
use crate::error::Error;
use crate::file_spec::Files;
use crate::read::{some_of, table};
use crate::rows::Rows;
use crate::spec::{Class, Classes};

/// What a user's files hold.
pub(crate) struct Loaded {
    pub train: Rows,
    pub test: Option<Rows>,
    /// In order; none if the labels are targets.
    pub classes: Vec<Class>,
    /// How each table was read.
    pub notes: Vec<String>,
    /// The rows that are in no chosen class.
    pub warnings: Vec<String>,
}

pub(crate) fn load(files: &Files, chosen: Option<&Classes>) -> Result<Loaded, Error> {
    let chosen = chosen.map(|chosen| match chosen {
        Classes::All => Classes::All,
        Classes::Listed(listed) => {
            Classes::Listed(listed.iter().cloned().map(table::as_read).collect())
        }
    });
    let mut notes = Vec::new();
    let (mut train, mut test) = match files {
        Files::Arrays { train, test } => arrays::from_files(train, test.as_ref())?,
        Files::Memory { train, test } => arrays::from_memory(train, test.as_ref())?,
        Files::Table {
            train,
            test,
            options,
        } => {
            let known = match &chosen {
                Some(Classes::Listed(listed)) => &listed[..],
                Some(Classes::All) | None => &[],
            };
            tables::load(train, test.as_deref(), options, known, &mut notes)?
        }
    };
    let left_out = chosen
        .as_ref()
        .and_then(|chosen| classes::left_out([&train].into_iter().chain(&test), chosen));
    let classes = if let Some(chosen) = &chosen {
        let classes = classes::resolve(chosen, &train, test.as_ref())?;
        for (rows, labels) in [&mut train].into_iter().chain(&mut test) {
            classes::keep(rows, labels, &classes);
        }
        classes
    } else {
        let implied = classes::implied(&train.0, &train.1)?;
        for (rows, labels) in [&mut train].into_iter().chain(&mut test) {
            classes::keep_all(rows, labels, implied.as_ref())?;
        }
        implied.map_or(Vec::new(), Vec::from)
    };
    let mut warnings = Vec::from_iter(left_out);
    // A mistyped label would be a class of its own.
    if chosen == Some(Classes::All) {
        let (file, count) = (&train.0.file, classes.len());
        let names = some_of(classes.iter().map(Class::to_string));
        notes.push(format!("{file}: {count} classes, in the order {names}"));
        warnings.extend(classes::lone_rows(&train, &classes));
    }
    Ok(Loaded {
        train: train.0,
        classes,
        test: test.map(|(rows, _)| rows),
        notes,
        warnings,
    })
}
