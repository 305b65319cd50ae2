//! The names of cells within one folder.

use crate::hash::sha256;
use crate::outline::{names_data, with_data};

/// The most bytes that common file systems allow in a name.
const LONGEST_FILE_NAME: usize = 255;

/// The characters that are kept of a cell's name which is too long for a file.
const KEPT: usize = 180;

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

    /// The name of a cell's file. A cell of very many keys has a hash in place of the last ones.
    pub fn file(&self, name: &str, ending: &str) -> String {
        let stored = self.stored(name);
        match stored.len() + ending.len() <= LONGEST_FILE_NAME {
            true => format!("{stored}{ending}"),
            false => format!("{stored:.KEPT$}-{}{ending}", sha256(stored, 32)),
        }
    }

    /// The cell that the folder means by a name.
    pub fn full(&self, stored: String) -> String {
        match names_data(&stored) {
            true => stored,
            false => with_data(&stored, &self.first_data),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_name_too_long_for_a_file_is_cut_and_it_stays_distinct() {
        let names = Names {
            first_data: "0123456789ab".into(),
        };
        let longest = "k".repeat(250);
        assert_eq!(names.file(&longest, ".json"), format!("{longest}.json"));
        let [first, second] = [1, 2].map(|last| names.file(&format!("{longest}{last}"), ".json"));
        assert!(first != second && first.len() <= LONGEST_FILE_NAME);
    }
}
