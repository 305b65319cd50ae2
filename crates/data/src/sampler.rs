//! The distributions of x. Each point comes from a stream of its own.

use std::ops::Range;

use faer::Mat;
use rand::{Rng, RngExt};
use rand_chacha::ChaCha8Rng;

use crate::columns;
use crate::error::Error;
use crate::preprocess::Pipeline;
use crate::spec::{Covariance, Sampler};
use crate::stream::{Key, Purpose, fill_scaled_normal};

/// The size of the reference sample that stands for a sampler's distribution.
pub(crate) const POPULATION: usize = 16_384;

// Opening a source allocates by these sizes before any memory budget is known.
const MAX_D: usize = 10_000_000;
const MAX_DEPTH: usize = 1000;
const MAX_GENERATOR_WEIGHTS: f64 = 2e8;

const LEAKY_SLOPE: f64 = 0.2;

/// A sampler made ready for one dimension.
#[derive(Debug)]
pub(crate) enum Law {
    Gaussian,
    Anisotropic {
        deviations: Vec<f64>,
    },
    Sphere,
    Hypercube,
    Cube,
    /// Each layer is inputs × d.
    Generator {
        layers: Vec<Mat<f64>>,
        normalise: Pipeline,
    },
}

impl Law {
    pub fn new(sampler: &Sampler, d: usize, seed: u64) -> Result<Self, Error> {
        within("d", d, MAX_D)?;
        Ok(match sampler {
            Sampler::Gaussian(Covariance::Identity) => Self::Gaussian,
            Sampler::Gaussian(Covariance::PowerLaw(a)) => Self::anisotropic(power_law(*a, d)?),
            Sampler::Gaussian(Covariance::Spikes(spikes)) => Self::anisotropic(spiked(spikes, d)?),
            Sampler::Sphere => Self::Sphere,
            Sampler::Hypercube => Self::Hypercube,
            Sampler::Cube => Self::Cube,
            Sampler::Generator { latent, depth } => Self::generator(*latent, *depth, d, seed)?,
        })
    }

    fn anisotropic(variances: Vec<f64>) -> Self {
        let mut deviations: Vec<f64> = variances.iter().map(|variance| variance.sqrt()).collect();
        columns::rescale(&mut deviations, (variances.len() as f64).sqrt());
        Self::Anisotropic { deviations }
    }

    fn generator(latent: usize, depth: usize, d: usize, seed: u64) -> Result<Self, Error> {
        within("latent", latent, MAX_D)?;
        within("depth", depth, MAX_DEPTH)?;
        let weights = d as f64 * (latent as f64 + (depth - 1) as f64 * d as f64);
        if weights > MAX_GENERATOR_WEIGHTS {
            return Err(Error::setting(
                "depth",
                format!(
                    "this generator has {weights:.1e} weights, above the limit of \
                 {MAX_GENERATOR_WEIGHTS:e}; lower d, latent or depth"
                ),
            ));
        }
        let key = Key::of_seed(seed);
        let layer = |level: usize| {
            let inputs = if level == 0 { latent } else { d };
            columns::build(inputs, d, &|output, weights| {
                let stream = key.stream(Purpose::Generator, (level as u64) << 32 | output as u64);
                fill_scaled_normal(stream, (2.0 / inputs as f64).sqrt(), weights);
            })
        };
        let layers: Vec<_> = (0..depth).map(layer).collect();
        let raw = |rows| generate(&layers, key, Purpose::Population, rows);
        let normalise = Pipeline::normalising(&raw, POPULATION, d);
        Ok(Self::Generator { layers, normalise })
    }

    /// The points whose streams are `rows`.
    pub fn points(&self, d: usize, key: Key, purpose: Purpose, rows: Range<usize>) -> Mat<f64> {
        let each = |fill: &(dyn Fn(ChaCha8Rng, &mut [f64]) + Sync)| {
            columns::build(d, rows.len(), &|i, point| {
                fill(key.stream(purpose, (rows.start + i) as u64), point);
            })
        };
        match self {
            Self::Gaussian => each(&|stream, point| fill_scaled_normal(stream, 1.0, point)),
            Self::Anisotropic { deviations } => each(&|stream, point| {
                fill_scaled_normal(stream, 1.0, point);
                point
                    .iter_mut()
                    .zip(deviations)
                    .for_each(|(x, deviation)| *x *= deviation);
            }),
            Self::Sphere => each(&|stream, point| {
                fill_scaled_normal(stream, 1.0, point);
                columns::rescale(point, (d as f64).sqrt());
            }),
            Self::Hypercube => each(&|mut stream, point| {
                point.fill_with(|| f64::from(stream.next_u32() & 1) * 2.0 - 1.0);
            }),
            Self::Cube => each(&|mut stream, point| {
                point.fill_with(|| (2.0 * stream.random::<f64>() - 1.0) * 3.0_f64.sqrt());
            }),
            Self::Generator { layers, normalise } => {
                normalise.apply(generate(layers, key, purpose, rows))
            }
        }
    }

    /// The memory that [`Law::new`] will hold.
    pub fn bytes_to_hold(sampler: &Sampler, d: usize) -> f64 {
        let d = d as f64;
        8.0 * match *sampler {
            Sampler::Generator { latent, depth } => {
                d * (latent as f64 + 8.0 + (depth as f64 - 1.0) * d)
            }
            Sampler::Gaussian(Covariance::PowerLaw(_) | Covariance::Spikes(_)) => d,
            _ => 0.0,
        }
    }

    pub fn is_isotropic(&self) -> bool {
        matches!(
            self,
            Self::Gaussian | Self::Sphere | Self::Hypercube | Self::Cube
        )
    }
}

fn generate(layers: &[Mat<f64>], key: Key, purpose: Purpose, rows: Range<usize>) -> Mat<f64> {
    let mut points = Law::Gaussian.points(layers[0].nrows(), key, purpose, rows);
    for (level, layer) in layers.iter().enumerate() {
        if level > 0 {
            columns::update(&mut points, &|_, point| {
                point.iter_mut().for_each(|x| *x = x.max(LEAKY_SLOPE * *x));
            });
        }
        points = sharplaw_linalg::product(layer.transpose(), points.as_ref());
    }
    points
}

fn within(key: &'static str, value: usize, limit: usize) -> Result<(), Error> {
    if (1..=limit).contains(&value) {
        return Ok(());
    }
    Err(Error::setting(
        key,
        format!("must be from 1 to {limit}, not {value}"),
    ))
}

fn power_law(a: f64, d: usize) -> Result<Vec<f64>, Error> {
    if !a.is_finite() {
        return Err(Error::setting(
            "covariance",
            format!("power_law must be finite, not {a}"),
        ));
    }
    // Relative to the largest, so that no exponent overflows. libm is the same on every platform.
    let largest = if a < 0.0 { d as f64 } else { 1.0 };
    Ok((1..=d).map(|i| libm::pow(i as f64 / largest, -a)).collect())
}

fn spiked(spikes: &[f64], d: usize) -> Result<Vec<f64>, Error> {
    let problem = if spikes.len() > d {
        format!(
            "there are {} spikes but d is only {d}; list at most d",
            spikes.len()
        )
    } else if let Some(bad) = spikes
        .iter()
        .find(|spike| !(spike.is_finite() && **spike > 0.0))
    {
        format!("spikes are variances, so each must be positive and finite, not {bad}")
    } else {
        return Ok((0..d)
            .map(|i| spikes.get(i).copied().unwrap_or(1.0))
            .collect());
    };
    Err(Error::setting("covariance", problem))
}
