//! A dataset's points as they are held in memory.

use faer::{Mat, MatRef};

use crate::columns;
use crate::error::Error;

/// Numbers in row-major order. Bytes stay bytes, which saves seven eighths of the memory.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Values {
    Floats(Vec<f64>),
    Bytes(Vec<u8>),
    /// Bytes that stand for themselves over 255.
    Pixels(Vec<u8>),
}

impl Values {
    /// The entries as bytes, if each is a whole number from 0 to 255.
    pub fn into_bytes(self) -> Option<Vec<u8>> {
        let as_byte = |&x: &f64| (f64::from(x as u8) == x).then_some(x as u8);
        match self {
            Self::Floats(floats) => floats.iter().map(as_byte).collect(),
            Self::Bytes(bytes) => Some(bytes),
            Self::Pixels(_) => None,
        }
    }

    /// Copies out one row, the rows being as long as `out`.
    pub fn copy_row(&self, row: usize, out: &mut [f64]) {
        let span = row * out.len()..(row + 1) * out.len();
        let (bytes, divisor) = match self {
            Self::Floats(floats) => return out.copy_from_slice(&floats[span]),
            Self::Bytes(bytes) => (&bytes[span], 1.0),
            Self::Pixels(bytes) => (&bytes[span], 255.0),
        };
        out.iter_mut()
            .zip(bytes)
            .for_each(|(x, &byte)| *x = f64::from(byte) / divisor);
    }
}

/// Labelled points, one a row.
#[derive(Clone, Debug)]
pub(crate) struct Rows {
    /// The file, for messages.
    pub file: String,
    pub d: usize,
    pub values: Values,
    /// One a row: a target, ±1 for one of two classes, or the place of its class among more.
    pub labels: Vec<f64>,
    /// The number of each row in the file, from 1, for messages.
    pub places: Vec<usize>,
}

impl Rows {
    pub fn unlabelled(file: String, d: usize, values: Values, places: Vec<usize>) -> Self {
        Self {
            file,
            d,
            values,
            labels: Vec::new(),
            places,
        }
    }

    /// Checks and copies points that are columns.
    pub fn from_columns(
        name: &str,
        points: MatRef<'_, f64>,
        labels: &[f64],
    ) -> Result<Self, Error> {
        let (d, n) = points.shape();
        if n != labels.len() {
            let problem = format!("{n} points but {} labels; points are columns", labels.len());
            return Err(Error::file(name, problem));
        }
        let values: Vec<f64> = (0..n * d).map(|at| points[(at % d, at / d)]).collect();
        let point = values.iter().position(|x| !x.is_finite()).map(|at| at / d);
        if let Some(i) = point.or(labels.iter().position(|y| !y.is_finite())) {
            return Err(Error::file(
                name,
                format!("the point or label at index {i} is not finite"),
            ));
        }
        let rows = Self::unlabelled(
            name.to_owned(),
            d,
            Values::Floats(values),
            (1..=n).collect(),
        );
        Ok(Self {
            labels: labels.to_vec(),
            ..rows
        })
    }

    pub fn len(&self) -> usize {
        self.places.len()
    }

    pub fn bytes(&self) -> usize {
        let entry = if matches!(self.values, Values::Floats(_)) {
            8
        } else {
            1
        };
        self.len() * (self.d * entry + 16)
    }

    /// `count` points, the i-th being the row `row(i)`.
    pub fn points(&self, count: usize, row: &(dyn Fn(usize) -> usize + Sync)) -> Mat<f64> {
        columns::build(self.d, count, &|i, point| {
            self.values.copy_row(row(i), point)
        })
    }

    /// A copy of the given rows.
    pub fn select(&self, rows: &[usize]) -> Self {
        fn pick<T: Copy>(all: &[T], width: usize, rows: &[usize]) -> Vec<T> {
            let mut picked = Vec::with_capacity(rows.len() * width);
            rows.iter()
                .for_each(|row| picked.extend_from_slice(&all[row * width..][..width]));
            picked
        }
        Self {
            file: self.file.clone(),
            d: self.d,
            values: match &self.values {
                Values::Floats(all) => Values::Floats(pick(all, self.d, rows)),
                Values::Bytes(all) => Values::Bytes(pick(all, self.d, rows)),
                Values::Pixels(all) => Values::Pixels(pick(all, self.d, rows)),
            },
            labels: pick(&self.labels, 1, rows),
            places: pick(&self.places, 1, rows),
        }
    }

    /// Keeps the given rows, which ascend, without a second copy of them.
    pub fn retain(&mut self, rows: &[usize]) {
        fn compact<T: Copy>(all: &mut Vec<T>, width: usize, rows: &[usize]) {
            for (to, from) in rows.iter().enumerate() {
                all.copy_within(from * width..(from + 1) * width, to * width);
            }
            all.truncate(rows.len() * width);
            all.shrink_to_fit();
        }
        match &mut self.values {
            Values::Floats(all) => compact(all, self.d, rows),
            Values::Bytes(all) | Values::Pixels(all) => compact(all, self.d, rows),
        }
        compact(&mut self.labels, 1, rows);
        compact(&mut self.places, 1, rows);
    }
}
