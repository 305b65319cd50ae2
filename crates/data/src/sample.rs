//! What a source hands out.

use faer::Mat;

/// The data of one trial. Points are columns.
#[derive(Clone, Debug, PartialEq)]
pub struct Sample {
    /// The training points, d×n.
    pub x: Mat<f64>,
    /// Their labels.
    pub y: Vec<f64>,
    /// The test points, d×T.
    pub z: Mat<f64>,
    /// Their labels.
    pub test_y: Vec<f64>,
}

/// The points of one trial, before they are labelled.
#[derive(Clone, Debug, PartialEq)]
pub struct Drawn {
    /// The training points, d×n.
    pub x: Mat<f64>,
    /// The test points, d×T.
    pub z: Mat<f64>,
    /// The rows of a dataset that the training points are.
    pub(crate) rows: Vec<usize>,
    /// Its training rows that stand in for test points, in a draw for validation.
    pub(crate) validation_rows: Option<Vec<usize>>,
}

/// The labels of one trial.
#[derive(Clone, Debug, PartialEq)]
pub struct Labels {
    /// Of the training points.
    pub train: Vec<f64>,
    /// Of the test points.
    pub test: Vec<f64>,
}

/// What is known about a source without drawing from it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Facts {
    /// x is N(0, I).
    pub standard_gaussian: bool,
    /// x is from plain `gaussian`, `sphere`, `hypercube` or `cube`, without preprocessing.
    pub isotropic: bool,
    /// The labels do not depend on x.
    pub pure_noise_labels: bool,
    /// The labels of each point. Those of point i start at i times this.
    pub outputs: usize,
    /// Every test label is ±1.
    pub signed_labels: bool,
    /// The standard deviation of the label noise, unless the labels are a dataset's own.
    pub noise: Option<f64>,
    /// The memory that the source itself holds.
    pub resident_bytes: u64,
}

/// How many rows a dataset has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Available {
    /// The largest n.
    pub train: usize,
    /// The largest number of test points.
    pub test: usize,
}
