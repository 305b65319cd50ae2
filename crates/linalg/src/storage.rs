//! Large matrices, and access to a matrix by columns.

use faer::{MatMut, MatRef};
use memmap2::MmapMut;
use rayon::prelude::*;

use crate::Real;

/// From this size on, a matrix is mapped in huge pages, which fault hundreds of times less often
/// and go back to the system when dropped.
const MAPPED_BYTES: usize = 2 << 20;

enum Memory<T> {
    Heap(Vec<T>),
    Mapped(MmapMut),
}

/// A column-major matrix that starts as zeros and takes memory only where it is written.
pub struct Storage<T> {
    memory: Memory<T>,
    rows: usize,
    columns: usize,
    stride: usize,
}

impl<T: Real> Storage<T> {
    /// A matrix of zeros.
    pub fn zeros(rows: usize, columns: usize) -> Self {
        // An odd number of cache lines, so that the entries of a row fall in different cache sets.
        let line = 64 / size_of::<T>();
        let stride = if rows < 256 {
            rows.max(1)
        } else {
            (rows.div_ceil(line) | 1) * line
        };
        let bytes = stride * columns * size_of::<T>();
        let mapped = (bytes >= MAPPED_BYTES)
            .then(|| MmapMut::map_anon(bytes.next_multiple_of(MAPPED_BYTES)));
        let memory = match mapped {
            Some(Ok(map)) => {
                // Only a hint: without it the pages are small.
                #[cfg(target_os = "linux")]
                let _ = map.advise(memmap2::Advice::HugePage);
                Memory::Mapped(map)
            }
            _ => Memory::Heap(vec![T::ZERO; stride * columns]),
        };
        Self {
            memory,
            rows,
            columns,
            stride,
        }
    }

    /// The lower triangle of a + shift·I, in this precision.
    pub fn lower_of(a: MatRef<'_, f64>, shift: f64) -> Self {
        let mut copy = Self::zeros(a.nrows(), a.ncols());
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
            Memory::Mapped(map) => bytemuck::cast_slice(map),
        };
        MatRef::from_column_major_slice_with_stride(values, self.rows, self.columns, self.stride)
    }

    /// The matrix, to write.
    pub fn view_mut(&mut self) -> MatMut<'_, T> {
        let values = match &mut self.memory {
            Memory::Heap(values) => values.as_mut_slice(),
            Memory::Mapped(map) => bytemuck::cast_slice_mut(map),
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

/// Calls `each` with every column's index and entries, on all threads.
pub fn for_each_column<T: Send>(a: MatMut<'_, T>, each: impl Fn(usize, &mut [T]) + Sync) {
    const ENTRIES_PER_TASK: usize = 1 << 15;
    let least = ENTRIES_PER_TASK.div_ceil(a.nrows().max(1));
    let columns: Vec<&mut [T]> = a
        .col_iter_mut()
        .map(|c| column_mut(c.as_mat_mut(), 0))
        .collect();
    columns
        .into_par_iter()
        .enumerate()
        .with_min_len(least)
        .for_each(|(j, out)| each(j, out));
}

/// Copies `source`, in any layout, into `dst` of another precision.
pub fn convert<T: Real>(dst: MatMut<'_, T>, source: MatRef<'_, f64>) {
    for_each_column(dst, |j, out| match source.col(j).try_as_col_major() {
        Some(values) => out
            .iter_mut()
            .zip(values.as_slice())
            .for_each(|(o, &v)| *o = T::round_from(v)),
        None => out
            .iter_mut()
            .zip(source.col(j).iter())
            .for_each(|(o, &v)| *o = T::round_from(v)),
    });
}
