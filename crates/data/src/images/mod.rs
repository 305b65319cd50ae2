//! The standard sets of images, cut down to the chosen classes and kept as bytes.

pub(crate) mod catalogue;
mod grey;
mod identify;
pub(crate) mod locate;
pub(crate) mod picture;

use std::path::Path;

use self::locate::Found;
use crate::classes::{self, Unsorted};
use crate::error::Error;
use crate::read::cifar::{self, Batch};
use crate::rows::{Rows, Values};
use crate::spec::{Class, Classes, ImageSet};

/// The training rows, the test rows, and their classes in order.
pub(crate) fn load(found: &Found, chosen: &Classes) -> Result<(Rows, Rows, Vec<Class>), Error> {
    let [train, test] = match found {
        Found::Idx(set, files) => [
            grey::pair(*set, grey::read_idx(&files[0], &files[1])?)?,
            grey::pair(*set, grey::read_idx(&files[2], &files[3])?)?,
        ],
        Found::Npz(set, file) => [
            grey::pair(*set, grey::read_npz(file, "train")?)?,
            grey::pair(*set, grey::read_npz(file, "test")?)?,
        ],
        Found::Archive(file) => {
            let batches =
                cifar::read_archive(file, chosen).map_err(|problem| Error::at(file, problem))?;
            split(batches, file, chosen)
        }
        Found::Batches(files) => {
            let read = |file: &Path| {
                cifar::read_file(file, chosen).map_err(|problem| Error::at(file, problem))
            };
            let batches = files
                .iter()
                .map(|file| read(file))
                .collect::<Result<_, _>>()?;
            split(batches, found.folder(), chosen)
        }
    };
    let classes = classes::resolve(chosen, &train, Some(&test))?;
    let [train, test] = [train, test].map(|(mut rows, all)| {
        // CIFAR-10's other rows were never held.
        let label = |place: &usize| all[place - 1].clone();
        let held: Vec<Class> = rows.places.iter().map(label).collect();
        classes::keep(&mut rows, &held, &classes);
        if let (Classes::Listed(_), [others @ .., last]) = (chosen, &classes[..]) {
            let others: Vec<String> = others.iter().map(Class::name).collect();
            rows.file += &format!(" (classes {} and {last})", others.join(", "));
        }
        rows
    });
    Ok((train, test, classes))
}

/// Joins CIFAR-10's training batches, and sets the last batch apart.
fn split(mut batches: Vec<Batch>, place: &Path, chosen: &Classes) -> [Unsorted; 2] {
    let test = batches.pop().unwrap_or_default();
    let mut train = Batch::default();
    let pixels = batches.iter().map(|batch| batch.pixels.len());
    train.pixels.reserve_exact(pixels.sum());
    for batch in batches {
        train.labels.extend(batch.labels);
        train.pixels.extend(batch.pixels);
    }
    [(train, "data_batch_*.bin"), (test, "test_batch.bin")].map(|(batch, name)| {
        let all = classes::of_bytes(&batch.labels);
        let places = (1..=all.len()).filter(|place| chosen.keeps(&all[place - 1]));
        let rows = Rows::unlabelled(
            place.join(name).display().to_string(),
            ImageSet::Cifar10.d(),
            Values::Pixels(batch.pixels),
            places.collect(),
        );
        (rows, all)
    })
}
