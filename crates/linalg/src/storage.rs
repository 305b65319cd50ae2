//! Large matrices, and access to a matrix by columns.

use faer::{MatMut, MatRef};
use rayon::prelude::*;

use crate::Real;
use crate::pages::Pages;

enum Memory<T> {
    Heap(Vec<T>),
    Mapped(Pages),
}

/// A column-major matrix whose memory, if it is large, is in huge pages and is used again.
pub struct Storage<T> {
    memory: Memory<T>,
    rows: usize,
    columns: usize,
    stride: usize,
}

impl<T: Real> Storage<T> {
    /// A matrix of zeros.
    pub fn zeros(rows: usize, columns: usize) -> Self {
        let mut matrix = Self::scratch(rows, columns);
        if matches!(&matrix.memory, Memory::Mapped(pages) if !pages.is_fresh()) {
            for_each_column(matrix.view_mut(), |_, column| column.fill(T::ZERO));
        }
        matrix
    }

    /// A matrix of arbitrary values, to be written before it is read.
    pub fn scratch(rows: usize, columns: usize) -> Self {
        let stride = Self::stride(rows);
        let memory = match Pages::take(stride * columns * size_of::<T>()) {
            Some(pages) => Memory::Mapped(pages),
            None => Memory::Heap(vec![T::ZERO; stride * columns]),
        };
        Self {
            memory,
            rows,
            columns,
            stride,
        }
    }

    /// The memory that a matrix of this shape takes, with its padding.
    pub fn bytes(rows: f64, columns: f64) -> f64 {
        Pages::bytes_for((Self::stride(rows as usize) * size_of::<T>()) as f64 * columns)
    }

    /// An odd number of cache lines, so that the entries of a row fall in different cache sets.
    fn stride(rows: usize) -> usize {
        let line = 64 / size_of::<T>();
        if rows < 128 {
            rows.max(1)
        } else {
            (rows.div_ceil(line) | 1) * line
        }
    }

    /// The lower triangle of a + shift·I, in this precision. The rest is arbitrary.
    pub fn lower_of(a: MatRef<'_, f64>, shift: f64) -> Self {
        let mut copy = Self::scratch(a.nrows(), a.ncols());
        for_each_column(copy.view_mut(), |j, out| {
            let source = column(a, j);
            for (out, &value) in out[j..].iter_mut().zip(&source[j..]) {
                *out = T::round_from(value);
            }
            out[j] = T::round_from(source[j] + shift);
        });
        copy
    }

    /// The matrix, to read.
    pub fn view(&self) -> MatRef<'_, T> {
        let values = match &self.memory {
            Memory::Heap(values) => values.as_slice(),
            Memory::Mapped(pages) => bytemuck::cast_slice(pages.bytes()),
        };
        MatRef::from_column_major_slice_with_stride(values, self.rows, self.columns, self.stride)
    }

    /// The matrix, to write.
    pub fn view_mut(&mut self) -> MatMut<'_, T> {
        let values = match &mut self.memory {
            Memory::Heap(values) => values.as_mut_slice(),
            Memory::Mapped(pages) => bytemuck::cast_slice_mut(pages.bytes_mut()),
        };
        let padded = &mut values[..self.stride * self.columns];
        MatMut::from_column_major_slice_mut(padded, self.stride, self.columns)
            .subrows_mut(0, self.rows)
    }
}

/// Column `j` of a column-major matrix.
#[inline]
pub fn column<T>(a: MatRef<'_, T>, j: usize) -> &[T] {
    a.col(j)
        .try_as_col_major()
        .expect("a column-major matrix")
        .as_slice()
}

/// Column `j` of a column-major matrix, to write.
#[inline]
pub fn column_mut<T>(a: MatMut<'_, T>, j: usize) -> &mut [T] {
    a.col_mut(j)
        .try_as_col_major_mut()
        .expect("a column-major matrix")
        .as_slice_mut()
}

/// The fewest columns of so many rows that repay a task.
fn columns_per_task(rows: usize) -> usize {
    const ENTRIES_PER_TASK: usize = 1 << 15;
    ENTRIES_PER_TASK.div_ceil(rows.max(1))
}

/// Calls `each` with every column's index and entries, on all threads.
pub fn for_each_column<T: Send>(a: MatMut<'_, T>, each: impl Fn(usize, &mut [T]) + Sync) {
    let least = columns_per_task(a.nrows());
    let columns: Vec<&mut [T]> = a
        .col_iter_mut()
        .map(|c| column_mut(c.as_mat_mut(), 0))
        .collect();
    columns
        .into_par_iter()
        .enumerate()
        .with_min_len(least)
        .with_max_len(8 * least)
        .for_each(|(j, out)| each(j, out));
}

/// What `each` gives for every column, found on all threads.
pub fn map_columns(a: MatRef<'_, f64>, each: impl Fn(&[f64]) -> f64 + Sync) -> Vec<f64> {
    let columns = (0..a.ncols()).into_par_iter();
    let tasks = columns.with_min_len(columns_per_task(a.nrows()));
    tasks.map(|j| each(column(a, j))).collect()
}

/// Copies `source` into `dst` of another precision.
pub fn convert<T: Real>(dst: MatMut<'_, T>, source: MatRef<'_, f64>) {
    for_each_column(dst, |j, out| {
        out.iter_mut()
            .zip(column(source, j))
            .for_each(|(out, &value)| *out = T::round_from(value));
    });
}

/// dst = map(source)ᵀ, entry by entry.
pub fn transpose<S: Real, T: Real>(
    dst: MatMut<'_, T>,
    source: MatRef<'_, S>,
    map: impl Fn(S) -> T + Sync,
) {
    // Enough rows of the source to use the whole of each cache line read.
    const ROWS: usize = 16;
    dst.par_col_chunks_mut(ROWS)
        .enumerate()
        .with_min_len(4)
        .for_each(|(strip, dst)| {
            let mut outs: Vec<&mut [T]> = dst
                .col_iter_mut()
                .map(|c| column_mut(c.as_mat_mut(), 0))
                .collect();
            for j in 0..source.ncols() {
                outs.iter_mut()
                    .zip(&column(source, j)[strip * ROWS..])
                    .for_each(|(out, &value)| out[j] = map(value));
            }
        });
}
