//! The standard sets of images.
use crate::{Error, ImageSet, rows::Rows};
pub(crate) fn load(_: ImageSet, _: [u8; 2], at: &std::path::Path) -> Result<(Rows, Rows), Error> {
    Err(Error::at(at, "images cannot be read yet"))
}
