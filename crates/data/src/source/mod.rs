//! An opened source of labelled points.

mod open;

use std::fmt;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use faer::Mat;
use sharplaw_core::Cost;

use crate::dataset::Dataset;
use crate::error::Error;
use crate::fingerprint::PointsHash;
use crate::labels::Labeller;
use crate::preprocess::Pipeline;
use crate::sample::{Available, Drawn, Facts, Labels, Sample};
use crate::sampler::{Law, POPULATION};
use crate::spec::{Class, ImageSet, Labelling, Sampler, Step, Teacher};
use crate::stream::{Key, Purpose};
use crate::supply::Supply;
use crate::{bounds, images};

/// The work of drawing and preprocessing one coordinate.
const COORDINATE_WORK: f64 = 400.0;

/// A sampler or a dataset, with its preprocessing fitted. Clones and other labellings share its points.
#[derive(Clone)]
pub struct Source {
    points: Arc<Points>,
    labeller: Arc<Labeller>,
}

struct Points {
    name: &'static str,
    d: usize,
    seed: u64,
    supply: Supply,
    steps: Vec<Step>,
    pipeline: Pipeline,
    notes: Vec<String>,
    warnings: Vec<String>,
    hash: OnceLock<PointsHash>,
}

fn population_size(supply: &Supply) -> usize {
    match supply {
        Supply::Sampled { .. } => POPULATION,
        Supply::Stored(data) => data.train.len(),
    }
}

fn raw_population(supply: &Supply, d: usize, seed: u64, rows: Range<usize>) -> Mat<f64> {
    match supply {
        Supply::Sampled { law, .. } => law.points(d, Key::of_seed(seed), Purpose::Population, rows),
        Supply::Stored(data) => data.train.points(rows.len(), &|i| rows.start + i),
    }
}

impl Source {
    /// The same points under another labelling.
    pub fn labelled(&self, labelling: &Labelling) -> Result<Self, Error> {
        Ok(Self {
            points: self.points.clone(),
            labeller: Arc::new(Labeller::new(labelling, &self.points.supply)?),
        })
    }

    /// The name used in results.
    pub fn name(&self) -> &str {
        self.points.name
    }

    /// How the data was read: a note on each table, with its rows, features and label, and all that
    /// was passed over.
    pub fn notes(&self) -> &[String] {
        &self.points.notes
    }

    /// What may be a mistake in the data: the rows that `classes` left out.
    pub fn warnings(&self) -> &[String] {
        &self.points.warnings
    }

    /// The dimension of a point.
    pub fn d(&self) -> usize {
        self.points.d
    }

    /// The classes in order, if the labels were sorted into any.
    pub fn classes(&self) -> &[Class] {
        match &self.points.supply {
            Supply::Sampled { .. } => &[],
            Supply::Stored(data) => &data.classes,
        }
    }

    /// A dataset's row counts. A sampler has no limit.
    pub fn available(&self) -> Option<Available> {
        match &self.points.supply {
            Supply::Sampled { .. } => None,
            Supply::Stored(data) => Some(Available {
                train: data.train.len(),
                test: data.test.len(),
            }),
        }
    }

    /// Refuses sizes that [`Source::draw`] cannot supply.
    pub fn check_sizes(&self, n: usize, test_points: usize) -> Result<(), Error> {
        let Supply::Stored(data) = &self.points.supply else {
            return Ok(());
        };
        let Dataset { train, test, .. } = &**data;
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

    /// Refuses a box that does not hold the test points, or with `training` every training point.
    /// A sampler must be unable to draw a point outside it.
    pub fn check_bounds(
        &self,
        bounds: [f64; 2],
        test_points: usize,
        training: bool,
    ) -> Result<(), Error> {
        let pipeline = &self.points.pipeline;
        match &self.points.supply {
            Supply::Sampled { sampler, .. } => {
                bounds::check_sampler(sampler, self.d(), pipeline, bounds)
            }
            Supply::Stored(data) => {
                let Dataset { train, test, .. } = &**data;
                bounds::check_rows(test, "test", test_points.min(test.len()), pipeline, bounds)?;
                let count = if training { train.len() } else { 0 };
                bounds::check_rows(train, "training", count, pipeline, bounds)
            }
        }
    }

    /// The standard set that the points are images of, if there is one.
    pub fn images(&self) -> Option<ImageSet> {
        ImageSet::ALL
            .into_iter()
            .find(|set| set.name() == self.name())
    }

    /// Test image `t`, and a `point` near it with the preprocessing undone. Each is bytes, row by
    /// row with a pixel's colours together. None unless the points are [images](Source::images).
    pub fn pictures(&self, t: usize, point: &[f64]) -> Option<[Vec<u8>; 2]> {
        let (set, Supply::Stored(data)) = (self.images()?, &self.points.supply) else {
            return None;
        };
        let mut raw = vec![0.0; self.d()];
        data.test.values.copy_row(t, &mut raw);
        let mut near = point.to_vec();
        self.points.pipeline.undo(raw.clone(), &mut near);
        Some([raw, near].map(|point| images::picture::pixels(set, &point)))
    }

    /// The data of one trial. Smaller sizes give the first columns of larger ones.
    pub fn draw(&self, key: Key, n: usize, test_points: usize) -> Result<Sample, Error> {
        let drawn = self.draw_points(key, n, test_points)?;
        let labels = self.labels(key, &drawn)?;
        Ok(Sample {
            x: drawn.x,
            y: labels.train,
            z: drawn.z,
            test_y: labels.test,
        })
    }

    /// The points of one trial, which are the same under every labelling.
    pub fn draw_points(&self, key: Key, n: usize, test_points: usize) -> Result<Drawn, Error> {
        self.check_sizes(n, test_points)?;
        let Points {
            d,
            supply,
            pipeline,
            ..
        } = &*self.points;
        let (x, z, rows) = match supply {
            Supply::Sampled { law, .. } => {
                let x = law.points(*d, key, Purpose::Train, 0..n);
                let z = law.points(*d, key, Purpose::Test, 0..test_points);
                (x, z, Vec::new())
            }
            Supply::Stored(data) => {
                let rows = data.choose(key, n);
                let x = data.train.points(n, &|i| rows[i]);
                (x, data.test.points(test_points, &|i| i), rows)
            }
        };
        Ok(Drawn {
            x: pipeline.apply(x),
            z: pipeline.apply(z),
            rows,
            validation_rows: None,
        })
    }

    /// The same, where a dataset's test rows stay unseen: further training rows stand in for them.
    pub fn draw_for_validation(&self, key: Key, n: usize, points: usize) -> Result<Drawn, Error> {
        let Supply::Stored(data) = &self.points.supply else {
            return self.draw_points(key, n, points);
        };
        self.check_sizes(n + points, 0)?;
        let mut rows = data.choose(key, n + points);
        let validation_rows = rows.split_off(n);
        let preprocessed = |rows: &[usize]| {
            let points = data.train.points(rows.len(), &|i| rows[i]);
            self.points.pipeline.apply(points)
        };
        Ok(Drawn {
            x: preprocessed(&rows),
            z: preprocessed(&validation_rows),
            rows,
            validation_rows: Some(validation_rows),
        })
    }

    /// The cost of drawing so many points.
    pub fn draw_cost(&self, count: f64) -> Cost {
        // A matrix pads its columns to a cache line.
        let d = self.d().next_multiple_of(8) as f64;
        let mut cost = Cost::of_entries(d * count, COORDINATE_WORK * d * count);
        if let Supply::Sampled {
            sampler: sampler @ Sampler::Generator { latent, .. },
            ..
        } = &self.points.supply
        {
            // A layer's input is held beside its output.
            let products = Law::bytes_to_hold(sampler, self.d()) / 4.0 * count;
            cost = cost.beside(Cost::of_entries(d.max(*latent as f64) * count, products));
        }
        cost
    }

    /// The labels of points that were drawn with the same key.
    pub fn labels(&self, key: Key, drawn: &Drawn) -> Result<Labels, Error> {
        self.labeller.label(&self.points.supply, key, drawn)
    }

    /// The number of points that stand for the distribution: all of a dataset's training rows, or a
    /// sampler's reference sample, which depends on the seed alone.
    pub fn population_size(&self) -> usize {
        population_size(&self.points.supply)
    }

    /// Some of those points, preprocessed. `rows` must end within [`Source::population_size`].
    pub fn population(&self, rows: Range<usize>) -> Mat<f64> {
        let Points {
            d,
            seed,
            supply,
            pipeline,
            ..
        } = &*self.points;
        pipeline.apply(raw_population(supply, *d, *seed, rows))
    }

    /// What is known about the points and labels.
    pub fn facts(&self) -> Facts {
        let Labeller {
            labelling,
            has_classes,
            ..
        } = &*self.labeller;
        let is_raw = self.points.steps.is_empty();
        match &self.points.supply {
            Supply::Sampled { law, sampler } => Facts {
                outputs: 1,
                standard_gaussian: is_raw && matches!(law, Law::Gaussian),
                isotropic: is_raw && law.is_isotropic(),
                pure_noise_labels: labelling.teacher == Teacher::None,
                signed_labels: *has_classes && labelling.noise == 0.0,
                noise: Some(labelling.noise),
                resident_bytes: Law::bytes_to_hold(sampler, self.d()) as u64,
            },
            Supply::Stored(data) => Facts {
                outputs: data.outputs(),
                standard_gaussian: false,
                isotropic: false,
                pure_noise_labels: false,
                signed_labels: *has_classes,
                noise: Some(labelling.noise).filter(|&noise| noise > 0.0),
                resident_bytes: (data.train.bytes() + data.test.bytes()) as u64,
            },
        }
    }

    /// A SHA-256, in hexadecimal, of what the source draws for a given seed. It goes by the decoded
    /// numbers, not by paths, file formats or number types. A sampler's leaves out d, so that one
    /// fingerprint serves a sweep over d.
    pub fn fingerprint(&self) -> String {
        let Points {
            supply,
            steps,
            hash,
            ..
        } = &*self.points;
        let of_points = hash.get_or_init(|| PointsHash::of(supply, steps));
        of_points.with_labels(supply, &self.labeller.labelling)
    }
}

impl fmt::Debug for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Source")
            .field("name", &self.points.name)
            .field("d", &self.points.d)
            .finish_non_exhaustive()
    }
}
