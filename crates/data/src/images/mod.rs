//! The standard sets of images, cut down to two classes and kept as bytes.

pub(crate) mod catalogue;
pub(crate) mod locate;

use std::path::Path;

use self::locate::Found;
use crate::classes;
use crate::error::Error;
use crate::read::cifar::{self, Batch};
use crate::read::idx;
use crate::rows::{Rows, Values};
use crate::spec::{Class, ImageSet};

/// The training rows and the test rows.
pub(crate) fn load(found: &Found, classes: [u8; 2]) -> Result<(Rows, Rows), Error> {
    let chosen = classes.map(|class| Class::Number(class.into()));
    let [(mut train, train_labels), (mut test, test_labels)] = match found {
        Found::Idx(files) => [
            idx_pair(&files[0], &files[1], &chosen)?,
            idx_pair(&files[2], &files[3], &chosen)?,
        ],
        Found::Archive(file) => {
            let batches =
                cifar::read_archive(file, classes).map_err(|problem| Error::at(file, problem))?;
            split(batches, file, &chosen)
        }
        Found::Batches(files) => {
            let read = |file: &Path| {
                cifar::read_file(file, classes).map_err(|problem| Error::at(file, problem))
            };
            let batches = files
                .iter()
                .map(|file| read(file))
                .collect::<Result<_, _>>()?;
            split(batches, found.folder(), &chosen)
        }
    };
    classes::require_both(&train.file, &train_labels, &chosen)?;
    classes::require_either(&test.file, &test_labels, &chosen)?;
    for rows in [&mut train, &mut test] {
        rows.file += &format!(" (classes {} and {})", classes[0], classes[1]);
    }
    Ok((train, test))
}

/// The chosen rows, and the labels of all.
type Part = (Rows, Vec<Class>);

fn as_classes(labels: &[u8]) -> Vec<Class> {
    labels
        .iter()
        .map(|&label| Class::Number(label.into()))
        .collect()
}

fn idx_pair(images: &Path, labels: &Path, chosen: &[Class; 2]) -> Result<Part, Error> {
    let read = |file, item| idx::read(file, item).map_err(|problem| Error::at(file, problem));
    let (pixels, all) = (read(images, &[28, 28])?, read(labels, &[])?);
    let d = ImageSet::Mnist.d();
    let count = pixels.len() / d;
    if count != all.len() {
        return Err(Error::at(
            images,
            format!(
                "holds {count} images, but {} holds {} labels; they are not a pair, so download both again",
                labels.display(),
                all.len()
            ),
        ));
    }
    let all = as_classes(&all);
    let mut rows = Rows::unlabelled(
        images.display().to_string(),
        d,
        Values::Pixels(pixels),
        (1..=count).collect(),
    );
    classes::keep(&mut rows, &all, chosen);
    Ok((rows, all))
}

/// Joins CIFAR-10's training batches, and sets the last batch apart.
fn split(mut batches: Vec<Batch>, place: &Path, chosen: &[Class; 2]) -> [Part; 2] {
    let test = batches.pop().unwrap_or_default();
    let mut train = Batch::default();
    for batch in batches {
        train.labels.extend(batch.labels);
        train.pixels.extend(batch.pixels);
    }
    [(train, "data_batch_*.bin"), (test, "test_batch.bin")].map(|(batch, name)| {
        let all = as_classes(&batch.labels);
        let members = classes::members(&all, chosen);
        let places = members.iter().map(|row| row + 1).collect();
        let file = place.join(name).display().to_string();
        let mut rows = Rows::unlabelled(
            file,
            ImageSet::Cifar10.d(),
            Values::Pixels(batch.pixels),
            places,
        );
        let kept: Vec<Class> = members.iter().map(|&row| all[row].clone()).collect();
        classes::keep(&mut rows, &kept, chosen);
        (rows, all)
    })
}
