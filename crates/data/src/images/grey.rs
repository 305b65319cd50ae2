//! MNIST and Fashion-MNIST, from IDX files or from an archive as Keras keeps it.

use std::path::Path;

use super::identify;
use crate::classes::{self, Unsorted};
use crate::error::Error;
use crate::file_spec::ArrayPath;
use crate::read::{idx, npz};
use crate::rows::{Rows, Values};
use crate::spec::ImageSet;

/// The bytes of images or of labels, and what messages call them.
pub(super) struct Bytes {
    file: String,
    bytes: Vec<u8>,
}

pub(super) fn read_idx(images: &Path, labels: &Path) -> Result<[Bytes; 2], Error> {
    let read = |path: &Path, item| {
        let bytes = idx::read(path, item).map_err(|problem| Error::at(path, problem))?;
        Ok::<_, Error>(Bytes {
            file: path.display().to_string(),
            bytes,
        })
    };
    Ok([read(images, &[28, 28])?, read(labels, &[])?])
}

/// Reads `x_PART` and `y_PART`.
pub(super) fn read_npz(path: &Path, part: &str) -> Result<[Bytes; 2], Error> {
    let read = |key: String, width: usize| {
        let place = ArrayPath {
            path: path.to_owned(),
            key: Some(key),
        };
        let refuse = |problem| {
            let advice = "A file in `path` must be like Keras's mnist.npz. Otherwise give the folder of \
                          the four IDX files, or load any arrays with source = \"files\", as in \
                          train_x = \"file.npz:key\"";
            Error::file(path.display(), format!("{problem}.\n{advice}"))
        };
        let array = npz::read(&place).map_err(refuse)?;
        let (found, shape) = (array.width(), array.shape_text());
        match array.values.into_bytes() {
            Some(bytes) if found == width => Ok(Bytes {
                file: place.to_string(),
                bytes,
            }),
            Some(_) => Err(refuse(format!(
                "holds an array of shape {shape}, where each row should have {width} entries"
            ))),
            None => Err(refuse(
                "holds numbers other than whole ones from 0 to 255".into(),
            )),
        }
    };
    Ok([
        read(format!("x_{part}"), ImageSet::Mnist.d())?,
        read(format!("y_{part}"), 1)?,
    ])
}

/// Images with their labels.
pub(super) fn pair(set: ImageSet, [images, labels]: [Bytes; 2]) -> Result<Unsorted, Error> {
    let owners = [
        (&images.file, identify::by_pixels(&images.bytes)),
        (&labels.file, identify::by_labels(&labels.bytes)),
    ];
    for (file, owner) in owners {
        if let Some(owner) = owner.filter(|&owner| owner != set) {
            let (owner, set) = (owner.name(), set.name());
            let problem = format!(
                "belongs to {owner}, not to {set}, whose files have the same names; set \
                 source = \"{owner}\", or replace the files with those of {set}"
            );
            return Err(Error::file(file, problem));
        }
    }
    let count = images.bytes.len() / set.d();
    if count != labels.bytes.len() {
        let problem = format!(
            "holds {count} images, but {} holds {} labels; they are not a pair, so download both again",
            labels.file,
            labels.bytes.len()
        );
        return Err(Error::file(images.file, problem));
    }
    let all = classes::of_bytes(&labels.bytes);
    let rows = Rows::unlabelled(
        images.file,
        set.d(),
        Values::Pixels(images.bytes),
        (1..=count).collect(),
    );
    Ok((rows, all))
}
