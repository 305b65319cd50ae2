//! The names of cells within one folder.

use crate::outline::{names_data, with_data};

/// A folder leaves the data that it was first run on out of its cells' names. That is all that
/// format 1 has, and it keeps the names of a config with one source short.
#[derive(Clone, Debug)]
pub(super) struct Names {
    pub first_data: String,
}

impl Names {
    /// The name that the folder has for a cell.
    pub fn stored<'a>(&self, name: &'a str) -> &'a str {
        name.strip_suffix(&with_data("", &self.first_data))
            .unwrap_or(name)
    }

    /// The cell that the folder means by a name.
    pub fn full(&self, stored: String) -> String {
        match names_data(&stored) {
            true => stored,
            false => with_data(&stored, &self.first_data),
        }
    }
}
