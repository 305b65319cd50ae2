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

/// What is known about a source without drawing from it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Facts {
    /// x is N(0, I).
    pub standard_gaussian: bool,
    /// x is from plain `gaussian`, `sphere`, `hypercube` or `cube`, without preprocessing.
    pub isotropic: bool,
    /// The labels do not depend on x.
    pub pure_noise_labels: bool,
    /// Every label is ±1.
    pub signed_labels: bool,
    /// The deviation of a sampler's label noise.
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
