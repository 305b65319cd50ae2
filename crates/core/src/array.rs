//! An array that `save` writes.

use faer::MatRef;

/// A named array of numbers.
#[derive(Clone, Debug)]
pub struct Array<'a> {
    /// Its name in the archive.
    pub name: String,
    /// Its shape, as NumPy has it.
    pub shape: Vec<usize>,
    /// Its entries in NumPy's order, a column after another.
    pub entries: MatRef<'a, f64>,
}

impl<'a> Array<'a> {
    /// A matrix that has a row for each column of `columns`, such as a point or a neuron.
    pub fn of_columns(name: impl Into<String>, columns: MatRef<'a, f64>) -> Self {
        Self {
            name: name.into(),
            shape: vec![columns.ncols(), columns.nrows()],
            entries: columns,
        }
    }

    /// A vector.
    pub fn vector(name: impl Into<String>, entries: &'a [f64]) -> Self {
        Self::by_output(name, entries, 1)
    }

    /// Rows of `outputs` entries each; a vector if there is one output.
    pub fn by_output(name: impl Into<String>, entries: &'a [f64], outputs: usize) -> Self {
        let rows = MatRef::from_column_major_slice(entries, outputs, entries.len() / outputs);
        Self::of_columns(name, rows).squeezed()
    }

    /// The same without its second axis, if that has one entry.
    pub fn squeezed(mut self) -> Self {
        if self.shape.get(1) == Some(&1) {
            self.shape.remove(1);
        }
        self
    }
}
