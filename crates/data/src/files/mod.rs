//! Users' own datasets, from arrays or tables.

mod arrays;
mod tables;

use crate::classes;
use crate::error::Error;
use crate::file_spec::Files;
use crate::read::table;
use crate::rows::Rows;
use crate::spec::Class;

/// What a user's files hold.
pub(crate) struct Loaded {
    pub train: Rows,
    pub test: Option<Rows>,
    /// How each table was read.
    pub notes: Vec<String>,
    /// The rows that are in neither chosen class.
    pub warnings: Vec<String>,
}

pub(crate) fn load(files: &Files, chosen: Option<&[Class; 2]>) -> Result<Loaded, Error> {
    let chosen = chosen.map(|classes| classes.clone().map(table::as_read));
    let mut notes = Vec::new();
    let (train, mut test) = match files {
        Files::Arrays { train, test } => arrays::from_files(train, test.as_ref())?,
        Files::Memory { train, test } => arrays::from_memory(train, test.as_ref())?,
        Files::Table {
            train,
            test,
            options,
        } => {
            let known = chosen.as_ref().map_or(&[][..], |chosen| chosen);
            tables::load(train, test.as_deref(), options, known, &mut notes)?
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
        notes,
        warnings: left_out.into_iter().collect(),
    })
}
