//! Opens a source: loads or prepares its points, and fits their preprocessing.

use std::sync::{Arc, OnceLock};

use faer::MatRef;

use super::{Points, Source, population_size, raw_population};
use crate::dataset::{Dataset, TargetVectors};
use crate::error::Error;
use crate::labels::Labeller;
use crate::preprocess::Pipeline;
use crate::rows::Rows;
use crate::sampler::Law;
use crate::spec::{Covariance, Labelling, Origin, Sampler, Spec, Step};
use crate::store::Store;
use crate::supply::Supply;
use crate::{files, images};

/// The blocks of points through which a sampler's population passes while it is opened.
const OPENING_BYTES: f64 = 16e6;

impl Points {
    fn new(
        name: &'static str,
        d: usize,
        seed: u64,
        supply: Supply,
        steps: &[Step],
    ) -> Result<Self, Error> {
        let mut pipeline = Pipeline::default();
        for &step in steps {
            if let (Step::Sphere, Supply::Stored(dataset)) = (step, &supply) {
                pipeline.check_directions(&dataset.train)?;
                pipeline.check_directions(&dataset.test)?;
            }
            let raw = |rows| raw_population(&supply, d, seed, rows);
            pipeline.fit(step, &raw, population_size(&supply), d);
        }
        Ok(Self {
            name,
            d,
            seed,
            supply,
            steps: steps.to_vec(),
            pipeline,
            notes: Vec::new(),
            warnings: Vec::new(),
            hash: OnceLock::new(),
        })
    }
}

impl Source {
    /// Loads or prepares a source. A sampler needs `d`; a dataset has its own, which must match if
    /// one is given. Nothing is downloaded: see [`Store::ensure`].
    ///
    /// A dataset has its own labels, and a sampler those of pure unit noise: see [`Source::labelled`].
    pub fn open(spec: &Spec, d: Option<usize>, seed: u64, store: &Store) -> Result<Self, Error> {
        let name = spec.origin.name();
        let (dataset, notes, warnings) = match &spec.origin {
            Origin::Sampler(sampler) => {
                let d =
                    d.ok_or_else(|| Error::setting("d", format!("{name} needs a dimension")))?;
                let supply = Supply::Sampled {
                    law: Law::new(sampler, d, seed)?,
                    sampler: sampler.clone(),
                };
                return Self::of(Points::new(name, d, seed, supply, &spec.preprocess)?);
            }
            Origin::Images {
                set,
                classes,
                path,
                shuffle,
            } => {
                let found = store.locate(*set, path.as_deref())?;
                let (train, test, classes) = images::load(&found, classes)?;
                (
                    Dataset::new(train, Some(test), classes, *shuffle, seed)?,
                    Vec::new(),
                    Vec::new(),
                )
            }
            Origin::Files {
                files,
                classes,
                shuffle,
            } => {
                let loaded = files::load(files, classes.as_ref())?;
                let dataset =
                    Dataset::new(loaded.train, loaded.test, loaded.classes, *shuffle, seed)?;
                (dataset, loaded.notes, loaded.warnings)
            }
        };
        let own = dataset.train.d;
        if let Some(d) = d.filter(|&d| d != own) {
            let problem = format!(
                "is {d}, but {} has {own} features; leave it out",
                dataset.train.file
            );
            return Err(Error::setting("d", problem));
        }
        let points = Points::new(
            name,
            own,
            seed,
            Supply::Stored(Box::new(dataset)),
            &spec.preprocess,
        )?;
        Self::of(Points {
            notes,
            warnings,
            ..points
        })
    }

    /// The memory that a sampler will hold once it is open, and the more that opening it takes. A
    /// dataset's is not known before it is read.
    pub fn bytes_to_open(spec: &Spec, d: usize) -> (f64, f64) {
        let Origin::Sampler(sampler) = &spec.origin else {
            return (0.0, 0.0);
        };
        let is_fitted = !spec.preprocess.is_empty() || matches!(sampler, Sampler::Generator { .. });
        let passing = f64::from(is_fitted) * (OPENING_BYTES + 64.0 * d as f64);
        (Law::bytes_to_hold(sampler, d), passing)
    }

    /// The paper's synthetic data: x, z and the labels are all standard normal.
    ///
    /// # Panics
    /// If `d` is zero or above ten million.
    pub fn gaussian(d: usize) -> Self {
        let spec = Spec {
            origin: Origin::Sampler(Sampler::Gaussian(Covariance::Identity)),
            preprocess: Vec::new(),
        };
        Self::open(&spec, Some(d), 0, &Store::default()).expect("the dimension is usable")
    }

    /// A dataset held in memory, with points as columns. Every trial takes its first n points.
    ///
    /// Points may have several finite targets each, which then come point by point.
    pub fn from_arrays(
        x: MatRef<'_, f64>,
        y: &[f64],
        z: MatRef<'_, f64>,
        test_y: &[f64],
    ) -> Result<Self, Error> {
        let outputs = y.len() / x.ncols().max(1);
        let lengths = (outputs * x.ncols(), outputs * z.ncols());
        let has_vectors = outputs > 1 && (y.len(), test_y.len()) == lengths;
        let rows = |name, points: MatRef<'_, f64>, labels| match has_vectors {
            true => Rows::from_columns(name, points, &vec![0.0; points.ncols()]),
            false => Rows::from_columns(name, points, labels),
        };
        let train = rows("the training array", x, y)?;
        let test = rows("the test array", z, test_y)?;
        let mut dataset = Dataset::new(train, Some(test), Vec::new(), false, 0)?;
        dataset.vectors = has_vectors.then(|| TargetVectors {
            outputs,
            train: y.to_vec(),
            test: test_y.to_vec(),
        });
        Self::of(Points::new(
            "arrays",
            x.nrows(),
            0,
            Supply::Stored(Box::new(dataset)),
            &[],
        )?)
    }

    fn of(points: Points) -> Result<Self, Error> {
        let labelling = Labelling {
            noise: f64::from(matches!(points.supply, Supply::Sampled { .. })),
            ..Labelling::default()
        };
        Ok(Self {
            labeller: Arc::new(Labeller::new(&labelling, &points.supply)?),
            points: Arc::new(points),
        })
    }
}
