//! The numbers of a check, and the limits that they are held to.

use faer::Mat;
use sharplaw_linalg::{frobenius_norm, norm};

use super::spectrum;
use super::tails::{self, Tail};
use crate::columns;
use crate::moments::Moments;

/// A way in which data can be far from the assumption.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Aspect {
    /// The mean of ‖x‖/√d is not near 1.
    Length,
    /// ‖x‖ varies.
    Spread,
    /// E x is not near 0.
    Mean,
    /// One direction holds much of the variance.
    Spectrum,
    /// A Lipschitz function has wide tails.
    Tails,
}

/// Statistics of a sample.
#[derive(Clone, Debug)]
pub struct Measures {
    /// The dimension.
    d: usize,
    /// The size of the sample.
    pub points: usize,
    /// The mean of ‖x‖/√d.
    pub length: f64,
    /// The deviation of ‖x‖, over its mean.
    pub spread: f64,
    /// ‖E x‖, over the root mean square of ‖x‖.
    pub mean: f64,
    /// The largest eigenvalues of the covariance, descending, over the mean eigenvalue.
    pub spectrum: Vec<f64>,
    /// The tails of some 1-Lipschitz functions.
    pub tails: Vec<Tail>,
}

impl Measures {
    pub(super) fn of(mut points: Mat<f64>) -> Result<Self, sharplaw_linalg::Error> {
        let (d, count) = points.shape();
        let ratio = |a: f64, b: f64| if b > 0.0 { a / b } else { 0.0 };
        let lengths: Vec<f64> = columns::iter(&points).map(norm).collect();
        let length = lengths.iter().sum::<f64>() / count as f64;
        let offsets: Vec<f64> = lengths.iter().map(|x| x - length).collect();
        let root_count = (count as f64).sqrt();
        let rms = frobenius_norm(points.as_ref()) / root_count;

        let Moments { mean, deviation } =
            Moments::of(&|rows| columns::copy(&points, rows), count, d);
        let unit = norm(&deviation) / (d as f64).sqrt();
        columns::update(&mut points, &|_, point| {
            point
                .iter_mut()
                .zip(&mean)
                .for_each(|(x, mean)| *x = ratio(*x - mean, unit));
        });
        // The principal direction is found on one half and its tail measured on the other, since
        // any sample is spread widely along its own.
        let (first, second) = points.as_ref().split_at_col(count / 2);
        let (spectrum, direction) = spectrum::top(first)?;
        Ok(Self {
            d,
            points: count,
            length: length / (d as f64).sqrt(),
            spread: ratio(norm(&offsets) / root_count, length),
            mean: ratio(norm(&mean), rms),
            spectrum,
            tails: tails::measure(second, &direction),
        })
    }

    /// The aspect's number: for the spectrum its top, and for the tails the smallest c.
    pub fn value(&self, aspect: Aspect) -> f64 {
        match aspect {
            Aspect::Length => self.length,
            Aspect::Spread => self.spread,
            Aspect::Mean => self.mean,
            Aspect::Spectrum => self.spectrum[0],
            Aspect::Tails => self
                .tails
                .iter()
                .map(|tail| tail.c)
                .fold(f64::INFINITY, f64::min),
        }
    }

    /// About what a sample of this size from N(0, I) gives.
    pub fn gaussian(&self, aspect: Aspect) -> f64 {
        let (d, points) = (self.d as f64, self.points as f64);
        match aspect {
            Aspect::Length => 1.0 - 0.25 / d,
            Aspect::Spread => (2.0 * d).sqrt().recip(),
            Aspect::Mean => points.sqrt().recip(),
            // The edge of the Marchenko–Pastur law.
            Aspect::Spectrum => (1.0 + (2.0 * d / points).sqrt()).powi(2),
            Aspect::Tails => 0.5,
        }
    }

    /// Whether the aspect is far from the assumption. The limits are conventions, since the
    /// assumption's constant is unknown; each leaves room for a Gaussian sample of any size.
    pub fn is_far(&self, aspect: Aspect) -> bool {
        let (value, gaussian) = (self.value(aspect), self.gaussian(aspect));
        match aspect {
            Aspect::Length => (value - gaussian).abs() > 0.1 + 0.25 / self.d as f64,
            Aspect::Spread => value > (2.0 * gaussian).max(0.1),
            Aspect::Mean => value > 0.1 + 2.0 * gaussian,
            Aspect::Spectrum => value > 4.0 * gaussian,
            Aspect::Tails => value < gaussian / 4.0,
        }
    }

    /// The aspects that are far.
    pub fn faults(&self) -> Vec<Aspect> {
        Aspect::ALL
            .into_iter()
            .filter(|&aspect| self.is_far(aspect))
            .collect()
    }
}

impl Aspect {
    /// Every aspect.
    pub const ALL: [Self; 5] = [
        Self::Length,
        Self::Spread,
        Self::Mean,
        Self::Spectrum,
        Self::Tails,
    ];
}
