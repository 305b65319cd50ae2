//! The standard sets of images, cut down to two classes and kept as bytes.

pub(crate) mod catalogue;
mod grey;
mod identify;
pub(crate) mod locate;

use std::path::Path;

use self::locate::Found;
use crate::classes::{self, Unsorted};
use crate::error::Error;
use crate::read::cifar::{self, Batch};
use crate::rows::{Rows, Values};
use crate::spec::{Class, ImageSet};

/// The training rows and the test rows.
pub(crate) fn load(found: &Found, classes: [u8; 2]) -> Result<(Rows, Rows), Error> {
    let chosen = classes.map(|class| Class::Number(class.into()));
    let [(mut train, train_labels), (mut test, test_labels)] = match found {
        Found::Idx(set, files) => [
            grey::choose(*set, grey::read_idx(&files[0], &files[1])?, &chosen)?,
            grey::choose(*set, grey::read_idx(&files[2], &files[3])?, &chosen)?,
        ],
        Found::Npz(set, file) => [
            grey::choose(*set, grey::read_npz(file, "train")?, &chosen)?,
            grey::choose(*set, grey::read_npz(file, "test")?, &chosen)?,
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

/// Joins CIFAR-10's training batches, and sets the last batch apart.
fn split(mut batches: Vec<Batch>, place: &Path, chosen: &[Class; 2]) -> [Unsorted; 2] {
    let test = batches.pop().unwrap_or_default();
    let mut train = Batch::default();
    for batch in batches {
        train.labels.extend(batch.labels);
        train.pixels.extend(batch.pixels);
    }
    [(train, "data_batch_*.bin"), (test, "test_batch.bin")].map(|(batch, name)| {
        let all = classes::of_bytes(&batch.labels);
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
