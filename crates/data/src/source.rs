//! An opened source of labelled points.

use std::fmt;
use std::ops::Range;

use faer::{Mat, MatRef};

use crate::dataset::Dataset;
use crate::error::Error;
use crate::preprocess::Pipeline;
use crate::rows::Rows;
use crate::sample::{Available, Facts, Sample};
use crate::sampler::{Law, POPULATION};
use crate::spec::{Covariance, Origin, Sampler, Spec, Step, Teacher};
use crate::store::Store;
use crate::stream::{Key, Purpose};
use crate::teacher::Labeller;
use crate::{files, fingerprint, images};

/// A sampler or a dataset, with its preprocessing fitted.
pub struct Source {
    name: &'static str,
    d: usize,
    seed: u64,
    supply: Supply,
    steps: Vec<Step>,
    pipeline: Pipeline,
    notes: Vec<String>,
    warnings: Vec<String>,
}

pub(crate) enum Supply {
    Sampled {
        law: Law,
        labeller: Labeller,
        spec: (Sampler, Teacher),
    },
    Stored(Dataset),
}

impl Source {
    /// Loads or prepares a source. A sampler needs `d`; a dataset has its own, which must match if
    /// one is given. Nothing is downloaded: see [`Store::ensure`].
    pub fn open(spec: &Spec, d: Option<usize>, seed: u64, store: &Store) -> Result<Self, Error> {
        let name = spec.origin.name();
        let (dataset, notes, warnings) = match &spec.origin {
            Origin::Sampler {
                sampler,
                teacher,
                noise,
            } => {
                let d =
                    d.ok_or_else(|| Error::setting("d", format!("{name} needs a dimension")))?;
                let supply = Supply::Sampled {
                    labeller: Labeller::new(teacher, *noise)?,
                    law: Law::new(sampler, d, seed)?,
                    spec: (sampler.clone(), teacher.clone()),
                };
                return Self::new(name, d, seed, supply, &spec.preprocess);
            }
            Origin::Images {
                set,
                classes,
                path,
                shuffle,
            } => {
                let found = store.locate(*set, path.as_deref())?;
                let (train, test) = images::load(&found, *classes)?;
                (
                    Dataset::new(train, Some(test), *shuffle, seed)?,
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
                let dataset = Dataset::new(loaded.train, loaded.test, *shuffle, seed)?;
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
        let source = Self::new(name, own, seed, Supply::Stored(dataset), &spec.preprocess)?;
        Ok(Self {
            notes,
            warnings,
            ..source
        })
    }

    /// The paper's synthetic data: x, z and the labels are all standard normal.
    ///
    /// # Panics
    /// If `d` is zero or above ten million.
    pub fn gaussian(d: usize) -> Self {
        let sampler = Sampler::Gaussian(Covariance::Identity);
        let origin = Origin::Sampler {
            sampler,
            teacher: Teacher::None,
            noise: 1.0,
        };
        let spec = Spec {
            origin,
            preprocess: Vec::new(),
        };
        Self::open(&spec, Some(d), 0, &Store::default()).expect("the dimension is usable")
    }

    /// A dataset held in memory, with points as columns. Every trial takes its first n points.
    pub fn from_arrays(
        x: MatRef<'_, f64>,
        y: &[f64],
        z: MatRef<'_, f64>,
        test_y: &[f64],
    ) -> Result<Self, Error> {
        let train = Rows::from_columns("the training array", x, y)?;
        let test = Rows::from_columns("the test array", z, test_y)?;
        let dataset = Dataset::new(train, Some(test), false, 0)?;
        Self::new("arrays", x.nrows(), 0, Supply::Stored(dataset), &[])
    }

    fn new(
        name: &'static str,
        d: usize,
        seed: u64,
        supply: Supply,
        steps: &[Step],
    ) -> Result<Self, Error> {
        let mut source = Self {
            name,
            d,
            seed,
            supply,
            steps: steps.to_vec(),
            pipeline: Pipeline::default(),
            notes: Vec::new(),
            warnings: Vec::new(),
        };
        let mut pipeline = Pipeline::default();
        for &step in steps {
            if let (Step::Sphere, Supply::Stored(dataset)) = (step, &source.supply) {
                pipeline.check_directions(&dataset.train)?;
                pipeline.check_directions(&dataset.test)?;
            }
            pipeline.fit(
                step,
                &|rows| source.population(rows),
                source.population_size(),
                d,
            );
        }
        source.pipeline = pipeline;
        Ok(source)
    }

    /// The name used in results.
    pub fn name(&self) -> &str {
        self.name
    }

    /// How the data was read: a note on each table, with its rows, features and label, and all that
    /// was passed over.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }

    /// What may be a mistake in the data: the rows that `classes` left out.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// The first of the [warnings](Source::warnings).
    pub fn note(&self) -> Option<&str> {
        self.warnings.first().map(String::as_str)
    }

    /// The dimension of a point.
    pub fn d(&self) -> usize {
        self.d
    }

    /// A dataset's row counts. A sampler has no limit.
    pub fn available(&self) -> Option<Available> {
        match &self.supply {
            Supply::Sampled { .. } => None,
            Supply::Stored(data) => Some(Available {
                train: data.train.len(),
                test: data.test.len(),
            }),
        }
    }

    /// Refuses sizes that [`Source::draw`] cannot supply.
    pub fn check_sizes(&self, n: usize, test_points: usize) -> Result<(), Error> {
        let Supply::Stored(Dataset { train, test, .. }) = &self.supply else {
            return Ok(());
        };
        for (key, asked, kind, rows) in [
            ("n", n, "training", train),
            ("test_points", test_points, "test", test),
        ] {
            let (file, has) = (&rows.file, rows.len());
            if asked > has {
                return Err(Error::setting(
                    key,
                    format!(
                        "{asked} is more than the {has} {kind} rows available in {file}; use at most {has}"
                    ),
                ));
            }
        }
        Ok(())
    }

    /// The data of one trial. Smaller sizes give the first columns of larger ones.
    pub fn draw(&self, key: Key, n: usize, test_points: usize) -> Result<Sample, Error> {
        self.check_sizes(n, test_points)?;
        Ok(match &self.supply {
            Supply::Sampled { law, labeller, .. } => {
                let x = self
                    .pipeline
                    .apply(law.points(self.d, key, Purpose::Train, 0..n));
                let z = self
                    .pipeline
                    .apply(law.points(self.d, key, Purpose::Test, 0..test_points));
                let y = labeller.label(&x, key, Purpose::TrainNoise)?;
                let test_y = labeller.label(&z, key, Purpose::TestNoise)?;
                Sample { x, y, z, test_y }
            }
            Supply::Stored(data) => {
                let rows = data.choose(key, n);
                Sample {
                    x: self.pipeline.apply(data.train.points(n, &|i| rows[i])),
                    y: rows.iter().map(|&row| data.train.labels[row]).collect(),
                    z: self.pipeline.apply(data.test.points(test_points, &|i| i)),
                    test_y: data.test.labels[..test_points].to_vec(),
                }
            }
        })
    }

    /// The number of points that stand for the distribution: all of a dataset's training rows, or a
    /// sampler's reference sample, which depends on the seed alone.
    pub fn population_size(&self) -> usize {
        self.available().map_or(POPULATION, |rows| rows.train)
    }

    /// Some of those points, preprocessed. `rows` must end within [`Source::population_size`].
    pub fn population(&self, rows: Range<usize>) -> Mat<f64> {
        self.pipeline.apply(match &self.supply {
            Supply::Sampled { law, .. } => {
                law.points(self.d, Key::of_seed(self.seed), Purpose::Population, rows)
            }
            Supply::Stored(data) => data.train.points(rows.len(), &|i| rows.start + i),
        })
    }

    /// What is known about the points and labels.
    pub fn facts(&self) -> Facts {
        match &self.supply {
            Supply::Sampled { law, labeller, .. } => Facts {
                standard_gaussian: self.steps.is_empty() && matches!(law, Law::Gaussian),
                isotropic: self.steps.is_empty() && law.is_isotropic(),
                pure_noise_labels: labeller.is_pure_noise(),
                signed_labels: labeller.is_signed(),
                noise: Some(labeller.noise),
                resident_bytes: law.bytes() as u64,
            },
            Supply::Stored(data) => Facts {
                standard_gaussian: false,
                isotropic: false,
                pure_noise_labels: false,
                signed_labels: data.is_signed(),
                noise: None,
                resident_bytes: (data.train.bytes() + data.test.bytes()) as u64,
            },
        }
    }

    /// A SHA-256, in hexadecimal, of what the source draws for a given seed. It goes by the decoded
    /// numbers, not by paths, file formats or number types. A sampler's leaves out d, so that one
    /// fingerprint serves a sweep over d.
    pub fn fingerprint(&self) -> String {
        fingerprint::of_supply(&self.supply, &self.steps)
    }
}

impl fmt::Debug for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Source")
            .field("name", &self.name)
            .field("d", &self.d)
            .finish_non_exhaustive()
    }
}
