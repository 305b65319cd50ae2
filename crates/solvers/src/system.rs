//! The matrix of a kernel system.

use faer::MatRef;
use sharplaw_linalg::{norm, symmetric_times};

use crate::spectrum::zero_threshold;

/// The [`System::entry_error`] of a kernel that was summed in f64.
pub const SUMMED_ENTRY_ERROR: f64 = 2.0 * f64::EPSILON;

/// K + shift·I.
#[derive(Clone, Copy)]
pub struct System<'a> {
    /// K, in its lower triangle.
    pub kernel: MatRef<'a, f64>,
    /// The ridge times the number of parameters.
    pub shift: f64,
    /// The error of an entry K_ij, as a share of √(K_ii·K_jj).
    pub entry_error: f64,
    /// The samples that HᵀH is summed over, where that stands in for K. Its eigenvalues then count
    /// as zero where K's would.
    pub samples: Option<usize>,
}

/// Entry i of a fixed vector of mean square one, with no pattern that a kernel could share.
pub fn unit_noise(i: usize) -> f64 {
    std::f64::consts::SQRT_2 * ((i + 1) as f64).powi(2).sin()
}

impl<'a> System<'a> {
    /// The system of a kernel that was summed in f64.
    pub fn new(kernel: MatRef<'a, f64>, shift: f64) -> Self {
        Self {
            kernel,
            shift,
            entry_error: SUMMED_ENTRY_ERROR,
            samples: None,
        }
    }

    /// The system of the first `n` samples.
    pub fn leading(self, n: usize) -> Self {
        Self {
            kernel: self.kernel.get(..n, ..n),
            ..self
        }
    }

    /// The number of samples.
    pub fn order(&self) -> usize {
        self.kernel.nrows()
    }

    /// The trace of K + shift·I, which bounds its largest eigenvalue.
    pub fn trace(&self) -> f64 {
        self.diagonal().sum()
    }

    /// √(Σ α_i²K_ii): the size of the terms that cancel in θ = Φᵀα.
    pub fn term_size(&self, alpha: &[f64]) -> f64 {
        let terms = alpha.iter().enumerate();
        let terms: Vec<f64> = terms.map(|(i, a)| a * self.feature_norm(i)).collect();
        norm(&terms)
    }

    /// The size below which an eigenvalue counts as zero.
    pub(crate) fn zero_threshold(&self, largest: f64) -> f64 {
        zero_threshold(self.samples.unwrap_or(self.order()), largest)
    }

    fn feature_norm(&self, i: usize) -> f64 {
        self.kernel[(i, i)].abs().sqrt()
    }

    pub(crate) fn diagonal(&self) -> impl Iterator<Item = f64> {
        (0..self.order()).map(|i| self.kernel[(i, i)] + self.shift)
    }

    pub(crate) fn largest_diagonal(&self) -> f64 {
        self.diagonal().fold(0.0, f64::max)
    }

    /// (K + shift·I)v.
    pub(crate) fn times(&self, vector: &[f64]) -> Vec<f64> {
        symmetric_times(self.kernel, self.shift, &[vector]).swap_remove(0)
    }

    /// Kα for each α.
    pub(crate) fn fitted(&self, alphas: &[Vec<f64>]) -> Vec<Vec<f64>> {
        symmetric_times(self.kernel, 0.0, &slices(alphas))
    }

    /// y − (K + shift·I)α, given Kα.
    pub(crate) fn residual(&self, y: &[f64], alpha: &[f64], fitted: &[f64]) -> Vec<f64> {
        (0..y.len())
            .map(|i| y[i] - fitted[i] - self.shift * alpha[i])
            .collect()
    }

    /// The residual plus a draw of δK·α, for errors δK of the stated size and terms of `term_size`.
    /// α is exact for labels that differ by about this.
    pub(crate) fn perturbation(&self, residual: &[f64], term_size: f64) -> Vec<f64> {
        let noise = self.entry_error * term_size;
        let perturbed = |(i, r): (usize, &f64)| r + noise * self.feature_norm(i) * unit_noise(i);
        residual.iter().enumerate().map(perturbed).collect()
    }
}

pub(crate) fn slices(vectors: &[Vec<f64>]) -> Vec<&[f64]> {
    vectors.iter().map(Vec::as_slice).collect()
}
