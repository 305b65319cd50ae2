//! The archive of one row's arrays.
//!
//! A cell need not have every array that is asked for, so an archive's comment lists the names that
//! have been. One without a comment was asked for all.

use std::collections::BTreeSet;
use std::path::Path;

use itertools::Itertools;
use sharplaw_core::Array;
use sharplaw_data::{npz_contents, write_npz};
use sharplaw_sweep::Save;

use super::atomic;
use crate::error::Error;

/// The arrays that archives of version 0.1 lack.
const ADDED_SINCE_0_1: &str = "test_Y";

/// Whether the archive is whole, and has been asked for all that `save` wants.
pub(super) fn are_saved(path: &Path, save: &Save) -> bool {
    let Some(contents) = npz_contents(path) else {
        return false;
    };
    let holds = |name: &str| contents.names.iter().any(|held| held == name);
    let has_all = contents.comment.is_empty();
    let was_asked = |name: &String| {
        holds(name)
            || contents.comment.split(' ').any(|asked| asked == name)
            || (has_all && holds(ADDED_SINCE_0_1))
    };
    match save {
        Save::Nothing => true,
        Save::All => has_all && !contents.names.is_empty(),
        Save::Only(names) => names.iter().all(was_asked),
    }
}

/// Adds arrays to the archive, in place of those of the same names.
pub(super) fn write(path: &Path, arrays: &[Array<'_>], save: &Save) -> Result<(), Error> {
    let earlier = npz_contents(path).map(|contents| contents.comment);
    let comment = match save {
        Save::Only(names) if earlier.as_ref().is_none_or(|asked| !asked.is_empty()) => {
            let before = earlier.iter().flat_map(|asked| asked.split(' '));
            let asked = names.iter().map(String::as_str).chain(before);
            BTreeSet::from_iter(asked).iter().join(" ")
        }
        _ => String::new(),
    };
    atomic::write_durably(path, |file| write_npz(file, arrays, &comment, Some(path)))
}
