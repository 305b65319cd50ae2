//! Between NumPy's rows and the core's columns, which are the same bytes.

use std::sync::Arc;

use faer::{Mat, MatRef};
use numpy::{PyArray1, PyArrayDyn, PyArrayMethods, PyReadonlyArrayDyn, PyUntypedArrayMethods};
use pyo3::prelude::*;
use sharplaw_runner::Resources;
use sharplaw_runner::wording::bytes;

use crate::error::{Error, Result};

/// Up to this size, reading the limits on memory would take longer than the work.
const SMALL_BYTES: f64 = 64e6;

/// Refuses what the process could not hold, since the system would kill it for trying.
pub fn check_room(needed: f64) -> Result<()> {
    match needed <= SMALL_BYTES || needed <= Resources::memory_a_thread(None, Some(1)) as f64 {
        true => Ok(()),
        false => Err(no_room(needed)),
    }
}

fn no_room(needed: f64) -> Error {
    Error::Memory(format!(
        "there is no memory for an array of {}",
        bytes(needed as u64)
    ))
}

/// A copy of an array of doubles in C order, which can go to another thread.
#[derive(Clone)]
pub struct Rows {
    pub shape: Vec<usize>,
    pub entries: Vec<f64>,
}

impl Rows {
    /// An array of this shape that has yet to be given its entries.
    pub fn reserve(shape: &[usize]) -> Result<Self> {
        let count: f64 = shape.iter().map(|&size| size as f64).product();
        check_room(8.0 * count)?;
        let mut entries = Vec::new();
        let reserved = entries.try_reserve_exact(count as usize);
        reserved.map_err(|_| no_room(8.0 * count))?;
        let shape = shape.to_vec();
        Ok(Self { shape, entries })
    }

    pub fn zeros(shape: &[usize]) -> Result<Self> {
        let mut rows = Self::reserve(shape)?;
        rows.entries.resize(shape.iter().product(), 0.0);
        Ok(rows)
    }

    /// An array with a row for each column.
    pub fn of_columns(columns: MatRef<'_, f64>) -> Result<Self> {
        let mut rows = Self::reserve(&[columns.ncols(), columns.nrows()])?;
        rows.extend(columns);
        Ok(rows)
    }

    /// Appends the entries of each column.
    pub fn extend(&mut self, columns: MatRef<'_, f64>) {
        for column in columns.col_iter() {
            match column.try_as_col_major() {
                Some(column) => self.entries.extend_from_slice(column.as_slice()),
                None => self.entries.extend(column.iter()),
            }
        }
    }

    /// Each row as a column.
    pub fn columns(&self) -> MatRef<'_, f64> {
        as_columns(&self.entries, &self.shape)
    }
}

fn as_columns<'a>(entries: &'a [f64], shape: &[usize]) -> MatRef<'a, f64> {
    let width = shape[1..].iter().product();
    MatRef::from_column_major_slice(entries, width, shape[0])
}

fn in_c_order<'py>(array: Borrowed<'_, 'py, PyAny>) -> PyResult<PyReadonlyArrayDyn<'py, f64>> {
    let array: PyReadonlyArrayDyn<'py, f64> = array.extract()?;
    match array.is_c_contiguous() && array.ndim() > 0 {
        true => Ok(array),
        false => Err(Error::Data("an array does not have rows in C order".into()).into()),
    }
}

impl<'py> FromPyObject<'_, 'py> for Rows {
    type Error = PyErr;

    fn extract(array: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        let array = in_c_order(array)?;
        let mut rows = Self::reserve(array.shape())?;
        rows.entries.extend_from_slice(array.as_slice()?);
        Ok(rows)
    }
}

/// A copy of an array as a matrix, with a column for each of its rows.
pub struct Columns {
    pub shape: Vec<usize>,
    pub matrix: Arc<Mat<f64>>,
}

impl<'py> FromPyObject<'_, 'py> for Columns {
    type Error = PyErr;

    fn extract(array: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        let array = in_c_order(array)?;
        let shape = array.shape().to_vec();
        let columns = as_columns(array.as_slice()?, &shape);
        let (height, count) = columns.shape();
        let needed = 8.0 * array.len() as f64;
        check_room(needed)?;
        let mut matrix = Mat::new();
        let reserved = matrix.try_reserve(height, count);
        reserved.map_err(|_| no_room(needed))?;
        matrix.resize_with(height, count, |i, j| columns[(i, j)]);
        let matrix = Arc::new(matrix);
        Ok(Self { shape, matrix })
    }
}

impl<'py> IntoPyObject<'py> for Rows {
    type Target = PyArrayDyn<f64>;
    type Output = Bound<'py, Self::Target>;
    type Error = PyErr;

    fn into_pyobject(self, py: Python<'py>) -> PyResult<Self::Output> {
        PyArray1::from_vec(py, self.entries).reshape(self.shape)
    }
}
