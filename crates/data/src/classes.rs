//! From the labels in a file to the labels that are fitted.
//!
//! A row holds one number: a target, ±1 for one of two classes, or its class's place among more.

use std::cmp::Ordering;
use std::collections::BTreeMap;

use crate::error::Error;
use crate::read::{counted, some_of};
use crate::rows::Rows;
use crate::spec::{Class, Classes};

/// `"all"` finds no more classes than this. Beyond it the labels are likely targets or identifiers.
const MOST_FOUND: usize = 1000;

/// Rows, and all the labels of their file as it has them.
pub(crate) type Unsorted = (Rows, Vec<Class>);

pub(crate) fn of_bytes(labels: &[u8]) -> Vec<Class> {
    labels
        .iter()
        .map(|&label| Class::Number(label.into()))
        .collect()
}

/// The number of outputs that so many classes make. Targets have no classes.
pub(crate) fn outputs(classes: usize) -> usize {
    if classes > 2 { classes } else { 1 }
}

/// The number that a row with this label holds, if it is of one of the classes.
fn code(label: &Class, classes: &[Class]) -> Option<f64> {
    let place = classes.iter().position(|class| class == label)?;
    Some(match classes.len() {
        2 => [1.0, -1.0][place],
        _ => place as f64,
    })
}

/// Keeps the rows of these classes. `rows` has no labels yet, and `labels` has one a row.
pub(crate) fn keep(rows: &mut Rows, labels: &[Class], classes: &[Class]) {
    let codes: Vec<Option<f64>> = labels.iter().map(|label| code(label, classes)).collect();
    let members: Vec<usize> = (0..codes.len())
        .filter(|&row| codes[row].is_some())
        .collect();
    rows.labels = codes.into_iter().map(Option::unwrap_or_default).collect();
    rows.retain(&members);
}

/// Says how many rows of these files are of no chosen class, and with which labels, if any are.
pub(crate) fn left_out<'a>(
    files: impl Iterator<Item = &'a Unsorted>,
    chosen: &Classes,
) -> Option<String> {
    let of_file = |(rows, labels): &Unsorted| {
        let others = labels.iter().filter(|label| !chosen.keeps(label));
        let count = others.clone().count();
        (count > 0).then(|| {
            let (total, file, census) = (labels.len(), &rows.file, census(others));
            format!("{count} of the {total} rows of {file}, labelled {census}")
        })
    };
    let losses: Vec<_> = files.filter_map(of_file).collect();
    (!losses.is_empty()).then(|| format!("`classes` leaves out {}", losses.join("; and ")))
}

/// Names the classes that have a single row, where others have more.
pub(crate) fn lone_rows((rows, labels): &Unsorted, classes: &[Class]) -> Option<String> {
    let is_lone = |class: &&Class| labels.iter().filter(|label| label == class).count() == 1;
    let lone: Vec<&Class> = classes.iter().filter(is_lone).collect();
    (!lone.is_empty() && lone.len() < classes.len()).then(|| {
        let (file, lone) = (&rows.file, census(lone));
        format!(
            "{file}: `classes = \"all\"` gives an output to {lone}; correct any label that is a slip, or \
             list the classes"
        )
    })
}

/// The chosen classes in order, if the training rows have each and the test rows fit them.
pub(crate) fn resolve(
    chosen: &Classes,
    (train, train_labels): &Unsorted,
    test: Option<&Unsorted>,
) -> Result<Vec<Class>, Error> {
    let classes = match chosen {
        Classes::All => find_all(&train.file, train_labels)?,
        Classes::Listed(classes) => {
            require_each(&train.file, train_labels, classes)?;
            classes.clone()
        }
    };
    match (chosen, test) {
        (_, None) => {}
        (Classes::All, Some((rows, labels))) => require_known(rows, labels, &classes)?,
        (Classes::Listed(_), Some((rows, labels))) => require_some(&rows.file, labels, &classes)?,
    }
    Ok(classes)
}

/// The distinct labels, in ascending order.
fn find_all(file: &str, labels: &[Class]) -> Result<Vec<Class>, Error> {
    let mut found: Vec<&Class> = labels.iter().collect();
    found.sort_by(|a, b| a.partial_cmp(b).unwrap_or(Ordering::Equal));
    found.dedup();
    let is_fraction = |label: &&&Class| matches!(label, Class::Number(x) if x.fract() != 0.0);
    let as_targets = "leave `classes` out to fit numbers as targets, or list the classes";
    let problem = if let Some(fraction) = found.iter().find(is_fraction) {
        format!("has the label {fraction}, which is not a whole number; {as_targets}")
    } else if found.len() > MOST_FOUND {
        let count = found.len();
        format!("has {count} different labels, and the limit is {MOST_FOUND}; {as_targets}")
    } else if let [only] = found[..] {
        format!("has only the label {only}; there must be two or more")
    } else {
        return Ok(found.into_iter().cloned().collect());
    };
    let problem = format!("is \"all\", but {file} {problem}");
    Err(Error::setting("classes", problem))
}

/// Refuses classes that a training set lacks.
fn require_each(file: &str, labels: &[Class], classes: &[Class]) -> Result<(), Error> {
    if classes.len() < 2 {
        return Err(Error::setting("classes", "must name two or more"));
    }
    for (place, class) in classes.iter().enumerate() {
        if classes[..place].contains(class) {
            let problem = format!("names {class} twice; name each once");
            return Err(Error::setting("classes", problem));
        }
    }
    match classes.iter().find(|class| !labels.contains(class)) {
        Some(class) => Err(absent(&format!("the class {class}"), file, labels)),
        None => Ok(()),
    }
}

/// Refuses a test set in which no row would be left.
fn require_some(file: &str, labels: &[Class], classes: &[Class]) -> Result<(), Error> {
    if labels.iter().any(|label| classes.contains(label)) {
        return Ok(());
    }
    let what = match classes {
        [first, second] => format!("the class {first} or {second}"),
        _ => format!("any of the {} classes", classes.len()),
    };
    Err(absent(&what, file, labels))
}

/// Refuses a test row of a class that has no output.
fn require_known(rows: &Rows, labels: &[Class], classes: &[Class]) -> Result<(), Error> {
    let mut placed = labels.iter().zip(&rows.places);
    match placed.find(|(label, _)| !classes.contains(label)) {
        None => Ok(()),
        Some((label, place)) => Err(Error::file(
            &rows.file,
            format!(
                "row {place} has the label {label}, which no training row has; correct it, or list \
                 the classes to keep in `classes`"
            ),
        )),
    }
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
            "its labels are {}; set `classes` to \"all\" or to a list of them, or choose another \
             column with `label`",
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
