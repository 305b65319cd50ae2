//! Takes the place of `illustrate` without the feature `figures`, when there is nothing to draw.

use sharplaw_core::PlotSpec;

use crate::grid::Grid;
use crate::{Error, File, Report};

pub(crate) fn in_parallel(_: &Report, _: &Grid) -> Result<(Vec<File>, Vec<String>), Error> {
    Ok(Default::default())
}

pub(crate) fn in_turn<E>(
    _: &Report,
    _: &Grid,
    _: impl FnMut(File) -> Result<(), E>,
) -> Result<Vec<String>, E> {
    Ok(Vec::new())
}

pub(crate) fn bytes(_: &Report, _: &Grid, _: u64) -> (u64, u64) {
    (0, 0)
}

pub(crate) fn obstacle(_: &PlotSpec, _: &Grid) -> Option<String> {
    None
}
