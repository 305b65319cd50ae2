//! Users' own datasets.
use crate::{Class, Error, Files, rows::Rows};
pub(crate) fn load(_: &Files, _: Option<&[Class; 2]>) -> Result<(Rows, Option<Rows>), Error> {
    Err(Error::setting("source", "files cannot be read yet"))
}
