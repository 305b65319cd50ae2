//! A training set and a test set.

use crate::classes;
use crate::error::Error;
use crate::rows::Rows;
use crate::spec::Class;
use crate::stream::{Key, Purpose};

pub(crate) struct Dataset {
    pub train: Rows,
    pub test: Rows,
    /// In order; none if the labels are used as the file has them.
    pub classes: Vec<Class>,
    pub shuffle: bool,
    /// Where a point has several targets, they stand in for the rows' own labels.
    pub vectors: Option<TargetVectors>,
}

/// Several targets for each row, point by point.
pub(crate) struct TargetVectors {
    pub outputs: usize,
    pub train: Vec<f64>,
    pub test: Vec<f64>,
}

impl Dataset {
    /// Without a test set, a fifth of the training rows is held out.
    pub fn new(
        mut train: Rows,
        test: Option<Rows>,
        classes: Vec<Class>,
        shuffle: bool,
        seed: u64,
    ) -> Result<Self, Error> {
        for rows in [Some(&train), test.as_ref()].into_iter().flatten() {
            if rows.len() == 0 || rows.d == 0 {
                return Err(Error::file(
                    &rows.file,
                    format!(
                        "holds {} rows of {} features; there must be at least one of each",
                        rows.len(),
                        rows.d
                    ),
                ));
            }
        }
        let test = match test {
            Some(test) => test,
            None => hold_out(&mut train, shuffle.then_some(Key::of_seed(seed)))?,
        };
        if test.d != train.d {
            return Err(Error::file(
                &test.file,
                format!(
                    "its rows have {} features, but those of {} have {}; save both with the same columns",
                    test.d, train.file, train.d
                ),
            ));
        }
        Ok(Self {
            train,
            test,
            classes,
            shuffle,
            vectors: None,
        })
    }

    /// The training rows of a trial.
    pub fn choose(&self, key: Key, n: usize) -> Vec<usize> {
        if !self.shuffle {
            return (0..n).collect();
        }
        let mut order = key.shuffled(Purpose::Shuffle, self.train.len(), n);
        order.truncate(n);
        order
    }

    pub fn outputs(&self) -> usize {
        match &self.vectors {
            Some(vectors) => vectors.outputs,
            None => classes::outputs(self.classes.len()),
        }
    }

    /// Whether every label that is fitted is ±1.
    pub fn is_signed(&self) -> bool {
        let mut labels = self.train.labels.iter().chain(&self.test.labels);
        !self.classes.is_empty() || labels.all(|y| y.abs() == 1.0)
    }
}

/// Moves a fifth of the rows into a test set. Random ones stay in the order drawn, so that the
/// first test points of a file sorted by class are not all of one class.
fn hold_out(rows: &mut Rows, key: Option<Key>) -> Result<Rows, Error> {
    let total = rows.len();
    if total < 2 {
        return Err(Error::file(
            &rows.file,
            "holds one row, so none can be held out; give a test set",
        ));
    }
    let count = (total / 5).max(1);
    let mut order = match key {
        Some(key) => key.shuffled(Purpose::Holdout, total, count),
        None => (total - count..total).chain(0..total - count).collect(),
    };
    let (held, kept) = order.split_at_mut(count);
    let test = rows.select(held);
    kept.sort_unstable();
    rows.retain(kept);
    Ok(test)
}
