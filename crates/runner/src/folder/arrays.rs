//! The archive of one row's arrays.
//!
//! A cell need not have every array that is asked for, so an archive's comment lists the names that
//! have been.

use std::collections::BTreeSet;
use std::path::Path;

use itertools::Itertools;
use sharplaw_core::Array;
use sharplaw_data::{npz_contents, write_npz};
use sharplaw_sweep::Save;

use super::atomic;
use crate::error::Error;

/// In a comment: every array was asked for.
const ALL: &str = "*";

/// The same, of a version that had fewer arrays. It wrote no comment.
const ALL_OF_0_1: &str = "0.1";

fn asked(comment: &str) -> BTreeSet<&str> {
    match comment {
        "" => [ALL_OF_0_1].into(),
        _ => comment.split(' ').collect(),
    }
}

/// Whether the archive is whole, and has been asked for all that `save` wants.
pub(super) fn are_saved(path: &Path, save: &Save) -> bool {
    let Some(contents) = npz_contents(path) else {
        return false;
    };
    let asked = asked(&contents.comment);
    let is_done = |name: &String| contents.names.contains(name) || asked.contains(name.as_str());
    match save {
        _ if asked.contains(ALL) => true,
        Save::Nothing => true,
        Save::All => asked.contains(ALL_OF_0_1) && !contents.names.is_empty(),
        Save::Only(names) => names.iter().all(is_done),
    }
}

/// Adds arrays to the archive, in place of those of the same names.
pub(super) fn write(path: &Path, arrays: &[Array<'_>], save: &Save) -> Result<(), Error> {
    let earlier = npz_contents(path).map(|contents| contents.comment);
    let mut asked = earlier.as_deref().map(asked).unwrap_or_default();
    match save {
        Save::Only(names) => asked.extend(names.iter().map(String::as_str)),
        Save::All | Save::Nothing => asked = [ALL].into(),
    }
    let comment = asked.iter().join(" ");
    atomic::write_durably(path, |file| write_npz(file, arrays, &comment, Some(path)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_archive_of_0_1_is_complete_until_a_newer_array_is_named() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("row.npz");
        let file = std::fs::File::create(&path).unwrap();
        write_npz(file, &[Array::vector("Y", &[1.0])], "", None).unwrap();
        let only = |name: &str| Save::Only(vec![name.into()]);
        for name in ["test_Y", "theta"] {
            assert!(are_saved(&path, &Save::All) && are_saved(&path, &only("Y")));
            assert!(!are_saved(&path, &only(name)));
            write(&path, &[Array::vector(name, &[2.0])], &only(name)).unwrap();
            assert!(are_saved(&path, &only(name)));
        }
        assert_eq!(npz_contents(&path).unwrap().names, ["theta", "test_Y", "Y"]);
    }
}
