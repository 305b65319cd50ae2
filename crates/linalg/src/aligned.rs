//! Matrices that start on a cache line, so that no vector load or store straddles two.

use faer::{MatMut, MatRef};

use crate::{Real, Storage, column, column_mut};

const LINE_BYTES: usize = 64;

/// A [`Storage`] whose first column starts on a cache line, as every column does unless they are short.
pub struct Aligned<T> {
    storage: Storage<T>,
    skipped: usize,
    rows: usize,
}

impl<T: Real> Aligned<T> {
    const SLACK: usize = LINE_BYTES / size_of::<T>();

    /// A matrix of zeros, of at least one column.
    pub fn zeros(rows: usize, columns: usize) -> Self {
        let storage = Storage::<T>::zeros(rows + Self::SLACK, columns);
        let skipped = storage.view().as_ptr().align_offset(LINE_BYTES);
        Self {
            storage,
            skipped: skipped.min(Self::SLACK),
            rows,
        }
    }

    /// The memory that a matrix of this shape takes.
    pub fn bytes(rows: f64, columns: f64) -> f64 {
        // Far beyond any memory, the padded length would not fit an integer.
        if rows > u32::MAX.into() {
            return size_of::<T>() as f64 * rows * columns;
        }
        Storage::<T>::bytes(rows + Self::SLACK as f64, columns)
    }

    /// The matrix, to read.
    pub fn view(&self) -> MatRef<'_, T> {
        self.storage.view().subrows(self.skipped, self.rows)
    }

    /// The matrix, to write.
    pub fn view_mut(&mut self) -> MatMut<'_, T> {
        self.storage.view_mut().subrows_mut(self.skipped, self.rows)
    }

    /// The first column, to read.
    pub fn entries(&self) -> &[T] {
        column(self.view(), 0)
    }

    /// The first column, to write.
    pub fn entries_mut(&mut self) -> &mut [T] {
        column_mut(self.view_mut(), 0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn long_columns_start_on_cache_lines() {
        for rows in [128, 131, 1000] {
            let matrix = Aligned::<f32>::zeros(rows, 3);
            for j in 0..3 {
                assert_eq!(column(matrix.view(), j).as_ptr().addr() % LINE_BYTES, 0);
            }
        }
    }
}
