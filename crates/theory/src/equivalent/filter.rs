//! What a width and a ridge do to each eigenvalue of K.

use sharplaw_linalg::norm;

use super::spectrum::{Projection, Spectrum};
use super::{TOLERANCE, Withheld};

/// Newton's method gains a digit in a few steps even where the root is nearly double.
const MAX_STEPS: usize = 200;

/// R = (K + κ)⁻¹ in K's eigenbasis.
pub(super) struct Filter {
    pub resolvent: Vec<f64>,
    /// tr KR, which is the mean leverage of a neuron.
    degrees_of_freedom: f64,
    /// k − tr K²R².
    spare_neurons: f64,
    /// What the peak at k = n adds to the leverage's spread. For Gaussian features V has one spare
    /// neuron fewer there, so S is off by 5% where they are ten.
    pub scarcity: f64,
}

/// What the features leave unexplained of a neuron's value or gradient, in the mean square.
pub(super) struct Residual {
    pub value: f64,
    pub error: f64,
}

impl Filter {
    pub fn new(spectrum: &Spectrum, k: f64, ridge: f64) -> Result<Self, Withheld> {
        let values = &spectrum.values;
        let rank = values.len() as f64;
        if ridge == 0.0 && k == rank {
            return Err(Withheld::Diverges);
        }
        let kappa = effective_ridge(values, k, ridge);
        let smallest = values.first().map_or(f64::INFINITY, |value| value + kappa);
        if spectrum.noise > TOLERANCE * smallest {
            return Err(Withheld::Unresolved);
        }
        let resolvent: Vec<f64> = values.iter().map(|value| (value + kappa).recip()).collect();
        // 1 − λ²r² = κr(2 − κr), which does not cancel at k = rank with a small ridge.
        let unused = resolvent.iter().map(|r| kappa * r * (2.0 - kappa * r));
        let unused: f64 = unused.sum();
        let spare_neurons = k - rank + unused;
        Ok(Self {
            scarcity: 1.5 * (rank - unused) / k / spare_neurons,
            degrees_of_freedom: sharplaw_linalg::dot(values, &resolvent),
            spare_neurons,
            resolvent,
        })
    }

    /// V, for the labels UᵀY.
    pub fn amplification(&self, spectrum: &Spectrum, rotated: &[f64]) -> f64 {
        let term = |i: usize| spectrum.values[i] * (self.resolvent[i] * rotated[i]).powi(2);
        (0..rotated.len()).map(term).sum::<f64>() / self.spare_neurons
    }

    /// G − tr EMEᵀ, or K(z, z) − k_zᵀMk_z, in the mean over the test points.
    pub fn residual(&self, spectrum: &Spectrum, projection: &Projection) -> Residual {
        let pairs = self.resolvent.iter().zip(&spectrum.values);
        let m: Vec<f64> = pairs.map(|(r, value)| r * (2.0 - value * r)).collect();
        let explained = sharplaw_linalg::dot(&m, &projection.squares);
        let pairs = self.resolvent.iter().zip(&projection.squares);
        let slopes: Vec<f64> = pairs.map(|(r, square)| r * square * r).collect();
        Residual {
            value: (projection.total - explained).max(0.0),
            error: projection.total_error
                + projection.square_error * norm(&m)
                + spectrum.noise * norm(&slopes),
        }
    }

    /// The variance of a neuron's leverage φᵀRφ over its squared mean, from a sample of leverages.
    pub fn leverage_spread(&self, leverages: &[f64]) -> f64 {
        if self.resolvent.is_empty() {
            return 0.0;
        }
        let deviation = |leverage: &f64| (leverage / self.degrees_of_freedom - 1.0).powi(2);
        leverages.iter().map(deviation).sum::<f64>() / leverages.len() as f64
    }
}

/// κ, the largest root of g(κ) = κ − ridge − (κ/k)·Σ λ/(λ + κ), over the positive eigenvalues.
fn effective_ridge(values: &[f64], k: f64, ridge: f64) -> f64 {
    let rank = values.len() as f64;
    if k.is_infinite() || (ridge == 0.0 && k > rank) {
        return ridge;
    }
    // g is convex, so from above the root Newton's steps fall to it.
    let mut kappa = ridge + values.iter().sum::<f64>() / k;
    for _ in 0..MAX_STEPS {
        let (mut squares, mut unused) = (0.0, 0.0);
        for value in values {
            let shrinkage = kappa / (value + kappa);
            squares += value * shrinkage * shrinkage;
            unused += shrinkage * (2.0 - shrinkage);
        }
        // κ − g/g′, arranged so that nothing cancels in the numerator.
        let next = (k * ridge + squares) / (k - rank + unused);
        if !(0.0 < next && next < kappa) {
            break;
        }
        kappa = next;
    }
    kappa
}

#[cfg(test)]
mod tests {
    use super::effective_ridge;

    /// With r eigenvalues of 1, κ² + (1 − ridge − r/k)·κ − ridge = 0.
    #[test]
    fn a_flat_spectrum_has_the_root_of_its_quadratic() {
        for k in [1.0, 30.0, 99.0, 100.0, 101.0, 1e4] {
            for ridge in [0.0, 1e-14, 1e-6, 1.0, 1e6_f64] {
                let b: f64 = (k - 100.0) / k - ridge;
                let discriminant = (b * b + 4.0 * ridge).sqrt();
                let root = match b > 0.0 {
                    true => 2.0 * ridge / (b + discriminant),
                    false => (discriminant - b) / 2.0,
                };
                let kappa = effective_ridge(&[1.0; 100], k, ridge);
                let is_double = k == 100.0 && ridge == 0.0;
                assert!(
                    is_double || (kappa - root).abs() <= 1e-9 * root,
                    "k = {k}, ridge = {ridge}: {kappa} is not {root}"
                );
            }
        }
    }
}
