//! Plain descriptions of a user's own data.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use faer::Mat;

/// A user's dataset. Without a test set, a fifth of its rows is held out.
#[derive(Clone, Debug, PartialEq)]
pub enum Files {
    /// NumPy arrays.
    Arrays {
        /// The training set.
        train: ArrayPair,
        /// The test set.
        test: Option<ArrayPair>,
    },
    /// Arrays in memory, which are treated just as the same numbers in .npy files are.
    Memory {
        /// The training set.
        train: MemoryPair,
        /// The test set.
        test: Option<MemoryPair>,
    },
    /// Delimited text, ARFF or LIBSVM, told apart by their contents.
    Table {
        /// The training set.
        train: PathBuf,
        /// The test set.
        test: Option<PathBuf>,
        /// How both are read.
        options: TableOptions,
    },
}

/// Points and their labels, in files.
#[derive(Clone, Debug, PartialEq)]
pub struct ArrayPair {
    /// One point a row; further axes are flattened.
    pub x: ArrayPath,
    /// One label a point.
    pub y: ArrayPath,
}

/// Points and their labels, in memory.
#[derive(Clone, Debug, PartialEq)]
pub struct MemoryPair {
    /// d×n: one point a column. Messages call a point a row, as a file has it.
    pub x: Arc<Mat<f64>>,
    /// One label a point.
    pub y: Arc<[f64]>,
}

/// A .npy file, or an array in a .npz file. Displays as [`ArrayPath::parse`] reads it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ArrayPath {
    /// The file.
    pub path: PathBuf,
    /// The array's name within a .npz file, unless that holds only one.
    pub key: Option<String>,
}

impl ArrayPath {
    /// Reads `file.npy`, `file.npz:key` or `file.npz.gz:key`, relative to the folder `base`.
    pub fn parse(text: &str, base: &Path) -> Self {
        let lower = text.to_ascii_lowercase();
        let colon_after = |suffix: &str| lower.rfind(suffix).map(|at| at + suffix.len() - 1);
        let (file, key) = match colon_after(".npz:").max(colon_after(".npz.gz:")) {
            Some(colon) => (&text[..colon], Some(text[colon + 1..].to_owned())),
            None => (text, None),
        };
        Self {
            path: base.join(file),
            key,
        }
    }
}

impl fmt::Display for ArrayPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.path.display())?;
        self.key.iter().try_for_each(|key| write!(f, ":{key}"))
    }
}

/// How a table is read. What is `None` is found from the file, or refused if that is in doubt.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct TableOptions {
    /// The column of labels, which delimited text needs. It is the last in ARFF and the first in
    /// LIBSVM.
    pub label: Option<Column>,
    /// Columns that are neither features nor the label. Any list, even an empty one, vouches for
    /// the other columns.
    pub drop: Option<Vec<Column>>,
    /// Whether a row of names stands above the data.
    pub header: Option<bool>,
    /// The ASCII character between cells. A space stands for any run of spaces and tabs.
    pub delimiter: Option<u8>,
    /// The decimal mark.
    pub decimal: Option<DecimalMark>,
    /// The lines to pass over at the top, blank ones included.
    pub skip_rows: usize,
}

impl TableOptions {
    /// Everything but the column of labels is found from the file.
    pub fn with_label(label: Column) -> Self {
        Self {
            label: Some(label),
            ..Self::default()
        }
    }
}

/// A column of a table.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Column {
    /// By its name in the header.
    Name(String),
    /// By position as in Python: 0 is the first and −1 the last. Dropped columns count, and a column
    /// of row names does not.
    Index(i64),
}

/// The decimal mark. The other of the two may separate thousands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DecimalMark {
    /// As in 1.5.
    Point,
    /// As in 1,5.
    Comma,
}
