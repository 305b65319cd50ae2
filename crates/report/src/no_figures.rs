//! Takes the place of `illustrate` without the feature `figures`, when there is nothing to draw.

use crate::grid::Grid;
use crate::{Error, File, Report};

pub(crate) fn in_parallel(_: &Report, _: &Grid) -> Result<Vec<File>, Error> {
    Ok(Vec::new())
}

pub(crate) fn in_turn<E>(
    _: &Report,
    _: &Grid,
    _: impl FnMut(File) -> Result<(), E>,
) -> Result<(), E> {
    Ok(())
}

pub(crate) fn bytes(_: &Report, _: &Grid) -> (u64, u64) {
    (0, 0)
}
