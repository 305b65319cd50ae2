//! The data of an experiment.

use std::fmt;
use std::sync::Arc;

use sharplaw_core::Value;
use sharplaw_data::{Description, Labelling, Source, Spec, Store};
use sharplaw_sweep::Width;

use crate::error::Error;

/// How many test points a source gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum TestPoints {
    /// So many; a dataset with fewer is refused.
    Exactly(usize),
    /// So many, or all that a dataset has if that is fewer.
    AtMost(usize),
    /// All that a dataset has.
    All,
}

type SizesOf = dyn Fn(usize) -> Result<Vec<(usize, Width)>, String> + Send + Sync;

/// The pairs of n and k to run, which can depend on d.
#[derive(Clone)]
pub struct SizeGrid(Arc<SizesOf>);

impl SizeGrid {
    /// Every n with every k.
    pub fn product(n: &[usize], k: &[Width]) -> Self {
        let sizes: Vec<_> = itertools::iproduct!(n.iter().copied(), k.iter().copied()).collect();
        Self::of_dimension(move |_| Ok(sizes.clone()))
    }

    /// The sizes that a function gives at each d, or its reason why there are none.
    pub fn of_dimension(
        sizes: impl Fn(usize) -> Result<Vec<(usize, Width)>, String> + Send + Sync + 'static,
    ) -> Self {
        Self(Arc::new(sizes))
    }

    /// The sizes in dimension `d`.
    pub fn at(&self, d: usize) -> Result<Vec<(usize, Width)>, Error> {
        self.0(d).map_err(Error::Invalid)
    }
}

/// Given a key of the data and a complaint about it, the complaint with the place where the key
/// was written, if it was.
pub type Blame = Arc<dyn Fn(&str, &str) -> Option<String> + Send + Sync>;

/// One source of points, with what is swept on it.
#[derive(Clone)]
pub struct DataSweep {
    /// Its `data` column.
    pub name: String,
    /// The points.
    pub spec: Spec,
    /// A sampler's values of d. Empty for a dataset, whose d is known once it is opened.
    pub dimensions: Vec<usize>,
    /// The ways in which the points are labelled.
    pub labellings: Vec<Labelling>,
    /// The number of test points.
    pub test_points: TestPoints,
    /// n and k.
    pub sizes: SizeGrid,
    /// Points a message at the place of a mistake that shows only once the data is opened.
    pub blame: Option<Blame>,
}

impl DataSweep {
    /// Each d to open it at: none for a dataset.
    pub fn each_dimension(&self) -> impl Iterator<Item = Option<usize>> {
        (0..self.dimensions.len().max(1)).map(|index| self.dimensions.get(index).copied())
    }

    /// Opens the points. Nothing is downloaded.
    pub fn open(&self, d: Option<usize>, seed: u64, store: &Store) -> Result<Source, Error> {
        Source::open(&self.spec, d, seed, store).map_err(|error| self.locate(error))
    }

    /// Opened points under each labelling.
    pub fn label(&self, points: &Source) -> Result<Vec<Source>, Error> {
        let labelled = self
            .labellings
            .iter()
            .map(|labelling| points.labelled(labelling));
        labelled
            .collect::<Result<_, _>>()
            .map_err(|error| self.locate(error))
    }

    /// The number of test points, given the number that a dataset has.
    pub fn test_points_of(&self, available: Option<usize>) -> usize {
        match (self.test_points, available) {
            (TestPoints::AtMost(count), Some(available)) => count.min(available),
            (TestPoints::Exactly(count) | TestPoints::AtMost(count), _) => count,
            (TestPoints::All, available) => available.unwrap_or(0),
        }
    }

    /// The values of the columns that describe the data, under one labelling.
    pub(crate) fn describe(&self, labelling: &Labelling, test_points: Option<usize>) -> Vec<Value> {
        let description = Description {
            spec: &self.spec,
            labelling,
            test_points,
        };
        description.values()
    }

    /// An error of the source, at the key that it blames.
    pub(crate) fn locate(&self, error: sharplaw_data::Error) -> Error {
        let located = match (&error, &self.blame) {
            (sharplaw_data::Error::Setting { key, .. }, Some(blame)) => {
                blame(key, &error.to_string())
            }
            _ => None,
        };
        located.map_or(Error::Data(error), Error::Invalid)
    }

    /// A complaint about this source as a whole.
    pub(crate) fn refuse(&self, reason: String) -> Error {
        let located = self
            .blame
            .as_ref()
            .and_then(|blame| blame("source", &reason));
        Error::Invalid(located.unwrap_or(reason))
    }
}

impl fmt::Debug for DataSweep {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("DataSweep")
            .field("name", &self.name)
            .field("spec", &self.spec)
            .field("dimensions", &self.dimensions)
            .field("labellings", &self.labellings)
            .field("test_points", &self.test_points)
            .finish_non_exhaustive()
    }
}
