//! From the labels in a file to the labels that are fitted.

use std::collections::BTreeMap;

use crate::error::Error;
use crate::read::{counted, some_of};
use crate::rows::Rows;
use crate::spec::Class;

/// Rows, and all the labels of their file as it has them.
pub(crate) type Unsorted = (Rows, Vec<Class>);

pub(crate) fn of_bytes(labels: &[u8]) -> Vec<Class> {
    labels
        .iter()
        .map(|&label| Class::Number(label.into()))
        .collect()
}

/// Keeps the rows of two classes, as +1 and −1. `rows` has no labels yet, and `labels` has one a row.
pub(crate) fn keep(rows: &mut Rows, labels: &[Class], classes: &[Class; 2]) {
    let sign = |label: &Class| if *label == classes[0] { 1.0 } else { -1.0 };
    rows.labels = labels.iter().map(sign).collect();
    rows.retain(&members(labels, classes));
}

/// The rows that belong to either class.
pub(crate) fn members(labels: &[Class], classes: &[Class; 2]) -> Vec<usize> {
    (0..labels.len())
        .filter(|&row| classes.contains(&labels[row]))
        .collect()
}

/// Says how many rows of these files belong to neither class, and with which labels, if any do.
pub(crate) fn left_out<'a>(
    files: impl Iterator<Item = &'a Unsorted>,
    classes: &[Class; 2],
) -> Option<String> {
    let of_file = |(rows, labels): &Unsorted| {
        let others = labels.iter().filter(|label| !classes.contains(label));
        let count = others.clone().count();
        (count > 0).then(|| {
            let (total, file, census) = (labels.len(), &rows.file, census(others));
            format!("{count} of the {total} rows of {file}, labelled {census}")
        })
    };
    let losses: Vec<_> = files.filter_map(of_file).collect();
    (!losses.is_empty()).then(|| format!("`classes` leaves out {}", losses.join("; and ")))
}

/// Refuses classes that a training set lacks.
pub(crate) fn require_both(
    file: &str,
    labels: &[Class],
    classes: &[Class; 2],
) -> Result<(), Error> {
    if classes[0] == classes[1] {
        return Err(Error::setting(
            "classes",
            format!("names {} twice; choose two that differ", classes[0]),
        ));
    }
    match classes.iter().find(|class| !labels.contains(class)) {
        Some(class) => Err(absent(&format!("the class {class}"), file, labels)),
        None => Ok(()),
    }
}

/// Refuses a test set in which no row would be left.
pub(crate) fn require_either(
    file: &str,
    labels: &[Class],
    classes: &[Class; 2],
) -> Result<(), Error> {
    if labels.iter().any(|label| classes.contains(label)) {
        return Ok(());
    }
    Err(absent(
        &format!("the class {} or {}", classes[0], classes[1]),
        file,
        labels,
    ))
}

fn absent(what: &str, file: &str, labels: &[Class]) -> Error {
    let (total, census) = (labels.len(), census(labels));
    Error::setting(
        "classes",
        format!("0 of the {total} rows of {file} have {what}; choose among {census}"),
    )
}

/// Each label with its count, for a message.
fn census<'a>(labels: impl IntoIterator<Item = &'a Class>) -> String {
    let mut counts = BTreeMap::new();
    labels
        .into_iter()
        .for_each(|label| *counts.entry(label.to_string()).or_insert(0) += 1);
    some_of(
        counts
            .iter()
            .map(|(label, &count)| format!("{label} ({})", counted(count, "row"))),
    )
}

/// The classes to use when none are given: none for numbers, and two words in alphabetical order.
pub(crate) fn implied(rows: &Rows, labels: &[Class]) -> Result<Option<[Class; 2]>, Error> {
    let mut words: Vec<&String> = labels
        .iter()
        .filter_map(|label| match label {
            Class::Text(word) => Some(word),
            Class::Number(_) => None,
        })
        .collect();
    if 2 * words.len() <= labels.len() {
        return Ok(None);
    }
    words.sort_unstable();
    words.dedup();
    if let [first, second] = words[..] {
        return Ok(Some([first, second].map(|word| Class::Text(word.clone()))));
    }
    Err(Error::file(
        &rows.file,
        format!(
            "its labels are {}; choose two with `classes`, or another column with `label`",
            census(labels)
        ),
    ))
}

/// Labels every row: by its number, or as one of the `implied` classes. No row is dropped unasked.
pub(crate) fn keep_all(
    rows: &mut Rows,
    labels: &[Class],
    implied: Option<&[Class; 2]>,
) -> Result<(), Error> {
    let value = |(label, place): (&Class, &usize)| match (label, implied) {
        (Class::Number(number), None) => Ok(*number),
        (_, Some([first, _])) if label == first => Ok(1.0),
        (_, Some([_, second])) if label == second => Ok(-1.0),
        _ => {
            let others = implied.map_or("numbers".to_owned(), |[a, b]| format!("{a} and {b}"));
            Err(Error::file(
                &rows.file,
                format!(
                    "row {place} has the label {label}, but the training labels are {others}; correct it, \
                 or choose rows with `classes`. If that row is a header, set `header = true`"
                ),
            ))
        }
    };
    rows.labels = labels
        .iter()
        .zip(&rows.places)
        .map(value)
        .collect::<Result<_, _>>()?;
    Ok(())
}
