//! What a metric is shown, and what it gives back.

use std::sync::Arc;

use faer::{Mat, MatRef};
use sharplaw_core::{Error, Evaluation, KeyValues, Measurements, Meter, Predictor, Sizes};
use sharplaw_data::{Facts, Key};
use sharplaw_features::{Family, NamedActivation};
use sharplaw_solvers::Algorithm;

/// A cell, before anything is drawn.
#[derive(Clone, Copy)]
pub struct Case<'a> {
    /// The kind of model.
    pub family: &'static dyn Family,
    /// The values of its keys.
    pub keys: &'a KeyValues,
    /// φ.
    pub activation: &'a NamedActivation,
    /// The input dimension.
    pub d: usize,
    /// Training samples.
    pub n: usize,
    /// Neurons, possibly infinitely many.
    pub k: f64,
    /// The ridge, per parameter.
    pub ridge: f64,
    /// What is known of the points and labels.
    pub facts: Facts,
    /// The neurons are drawn, and not the user's own.
    pub drawn_neurons: bool,
}

impl Case<'_> {
    /// The number of parameters.
    pub fn p(&self) -> f64 {
        let sizes = Sizes {
            d: self.d as f64,
            k: self.k,
            outputs: self.facts.outputs as f64,
            ..Sizes::default()
        };
        self.family.parameters(sizes, self.keys)
    }
}

/// The test points of one trial.
#[derive(Clone, Copy)]
pub struct TestSet<'a> {
    /// d×T.
    pub z: MatRef<'a, f64>,
    /// Each point's factor in S: ‖z‖, or √d.
    pub lengths: &'a [f64],
    /// The trial's random streams.
    pub streams: Key,
}

impl TestSet<'_> {
    /// Its first `count` points.
    pub fn first(self, count: usize) -> Self {
        Self {
            z: self.z.subcols(0, count),
            lengths: &self.lengths[..count],
            ..self
        }
    }
}

/// The points of one draw.
pub struct DataView<'a> {
    /// The training points of its largest cell, at least.
    pub x: Arc<Mat<f64>>,
    /// The test points.
    pub test: TestSet<'a>,
    /// Counts work, and stops it.
    pub meter: &'a dyn Meter,
}

/// A cell with its labels, and no model yet.
pub struct Unfitted<'a> {
    /// The cell.
    pub case: Case<'a>,
    /// Cells that have this in common have the same labels.
    pub labelling: usize,
    /// The training labels, point by point.
    pub labels: &'a [f64],
    /// Those of the test points.
    pub test_labels: &'a [f64],
    /// What has been found out.
    pub findings: Findings,
}

/// How a model was fitted.
#[derive(Clone, Copy, Debug)]
pub struct Diagnostics {
    /// The method that ran.
    pub algorithm: Algorithm,
    /// The relative residual.
    pub residual: f64,
    /// The numerical rank of the system that was solved, if there was one.
    pub rank: Option<usize>,
}

/// A fitted model.
pub struct ModelView<'a> {
    /// Its cell.
    pub case: Case<'a>,
    /// The test points.
    pub test: TestSet<'a>,
    /// Their labels, point by point.
    pub test_labels: &'a [f64],
    /// f and ∇f there.
    pub evaluation: &'a Evaluation,
    /// The training labels, point by point.
    pub labels: &'a [f64],
    /// f at the training points.
    pub fitted: &'a [f64],
    /// How it was fitted.
    pub diagnostics: Diagnostics,
    /// The model itself, if a metric [needs](crate::Needs::predictor) it.
    pub predictor: Option<&'a dyn Predictor>,
    /// The same in f32, where a search may use that to find its way.
    pub in_single: Option<&'a dyn Predictor>,
    /// Counts work, and stops it.
    pub meter: &'a dyn Meter,
    /// Whether some of [`Metric::arrays`](crate::Metric::arrays) are to be saved.
    pub wants_arrays: bool,
}

impl ModelView<'_> {
    /// Whether the kernel has an eigenvalue that counts as zero.
    pub fn is_singular(&self) -> bool {
        self.diagnostics.rank.is_some_and(|rank| rank < self.case.n)
    }
}

/// E(z) at a test point, d×n, and what centring takes from each of its columns.
pub type InteractionAt<'a> = dyn Fn(usize) -> Result<(Mat<f64>, Vec<f64>), Error> + 'a;

/// The matrices of one model, width and n.
pub struct KernelView<'a> {
    /// The lower triangle of K.
    pub kernel: MatRef<'a, f64>,
    /// That of K̃, if a metric needs it and the features can be centred.
    pub centred: Option<MatRef<'a, f64>>,
    /// E(z), if a metric needs it.
    pub interaction: Option<&'a InteractionAt<'a>>,
    /// The test points.
    pub test: TestSet<'a>,
    /// The memory that the eigenvectors of a singular kernel may take.
    pub spare_bytes: f64,
    /// Counts work, and stops it.
    pub meter: &'a dyn Meter,
}

/// What has been found out about one row.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Findings {
    /// The values.
    pub values: Measurements,
    /// What the user should know. Equal causes have equal texts, so a run shows each once.
    pub warnings: Vec<String>,
    /// Values for [`Metric::arrays`](crate::Metric::arrays), a point a column.
    pub arrays: Vec<(&'static str, Mat<f64>)>,
    /// The first few test points under attack, if they have classes.
    pub examples: Vec<Attacked>,
}

/// What an attack made of a test point. Classes go by their place in the data's list.
#[derive(Clone, Debug, PartialEq)]
pub struct Attacked {
    /// z + Δ.
    pub point: Vec<f64>,
    /// The true class.
    pub class: usize,
    /// The class that the model gives z; none for a tie.
    pub predicted: Option<usize>,
    /// The same for z + Δ.
    pub predicted_attacked: Option<usize>,
}
