//! A checked solution, and an estimate of its error.

use sharplaw_linalg::norm;

use crate::error::{Error, Stop};
use crate::system::{System, slices};

/// Past this condition number, fewer than five digits of a result can be trusted.
pub const DIGITS_LOST: f64 = 1e10;

/// The backward error allowed to a solve that should be exact to rounding.
pub(crate) const ROUNDING: f64 = 1e-10;

/// The method that produced a solution.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Algorithm {
    /// A Cholesky factor of the kernel.
    Cholesky,
    /// Eigenvectors, for a kernel that is nearly singular.
    Eigen,
    /// Minimum-norm least squares, for a singular kernel.
    MinNorm,
    /// Conjugate gradients, preconditioned by the f64 factor of a narrower kernel.
    Pcg,
    /// Conjugate gradients on an f32 kernel and factor, refined against the f64 kernel.
    PcgF32Factor,
    /// Conjugate gradients on f64 features, without forming the kernel.
    PcgFeatures,
    /// Conjugate gradients on f32 features, without forming the kernel.
    PcgF32Features,
    /// The same, refined against the f64 features.
    PcgMixedFeatures,
    /// Conjugate gradients for many ridges at once, on the factor of a smaller one.
    CgShifts,
    /// A Cholesky factor of HᵀH, for fewer features than samples.
    NormalCholesky,
    /// Conjugate gradients on those equations, preconditioned by a part of the samples.
    NormalPcg,
    /// A Cholesky factor that takes the place of the kernel's lower triangle.
    PackedCholesky,
    /// Least squares under a penalty whose matrix is formed and factored.
    PenaltyCholesky,
    /// The same by conjugate gradients, without that matrix.
    PenaltyPcg,
    /// Gradient descent.
    Descent {
        /// The steps taken.
        steps: usize,
        /// Why it ended.
        stop: Stop,
    },
    /// Stochastic gradient descent, for a set number of epochs.
    Sgd {
        /// The steps taken.
        steps: usize,
        /// Whether they were taken in f32.
        single: bool,
    },
    /// Adam, for a set number of epochs.
    Adam {
        /// The steps taken.
        steps: usize,
        /// Whether they were taken in f32.
        single: bool,
    },
}

impl Algorithm {
    /// The word for it in results.
    pub fn name(self) -> &'static str {
        match self {
            Self::Cholesky => "cholesky",
            Self::Eigen => "eigen",
            Self::MinNorm => "min_norm",
            Self::Pcg => "pcg",
            Self::PcgF32Factor => "pcg_f32_factor",
            Self::PcgFeatures => "pcg_features",
            Self::PcgF32Features => "pcg_f32_features",
            Self::PcgMixedFeatures => "pcg_mixed_features",
            Self::CgShifts => "cg_shifts",
            Self::NormalCholesky => "normal_cholesky",
            Self::NormalPcg => "normal_pcg",
            Self::PackedCholesky => "packed_cholesky",
            Self::PenaltyCholesky => "penalty_cholesky",
            Self::PenaltyPcg => "penalty_pcg",
            Self::Descent { .. } => "gd",
            Self::Sgd { single: false, .. } => "sgd",
            Self::Sgd { single: true, .. } => "sgd_f32",
            Self::Adam { single: false, .. } => "adam",
            Self::Adam { single: true, .. } => "adam_f32",
        }
    }

    /// The steps that it took and why it took no more, if it is a method of descent.
    pub fn steps(self) -> Option<(usize, Stop)> {
        match self {
            Self::Descent { steps, stop } => Some((steps, stop)),
            Self::Sgd { steps, .. } | Self::Adam { steps, .. } => Some((steps, Stop::Epochs)),
            _ => None,
        }
    }
}

/// What a solver found out about the matrix on its way.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Conditioning {
    pub rank: usize,
    /// The largest eigenvalue over the smallest that counts.
    pub condition: f64,
    /// The smallest eigenvalue that counts.
    pub lambda_min: f64,
}

/// What the residual and the kernel's own error do to α.
#[derive(Clone, Debug)]
pub struct ErrorEstimate {
    /// A change of α that is as large as its error, and of the same kind. The model of this vector
    /// shows what becomes of the error in f and ∇f.
    pub alpha: Vec<f64>,
    /// A bound on the length of the matching change of θ.
    pub theta: f64,
}

impl ErrorEstimate {
    /// The estimate from a perturbation p of the labels, and from about (K + shift·I)⁺p.
    pub fn new(perturbation: &[f64], alpha: Vec<f64>) -> Self {
        let (p_norm, alpha_norm) = (norm(perturbation), norm(&alpha));
        if p_norm == 0.0 || alpha_norm == 0.0 {
            return Self { alpha, theta: 0.0 };
        }
        // ‖δθ‖² = δαᵀKδα ≤ pᵀδα, taken between unit vectors so that nothing underflows.
        let pairs = perturbation.iter().zip(&alpha);
        let cosine: f64 = pairs.map(|(p, a)| (p / p_norm) * (a / alpha_norm)).sum();
        let theta = cosine.abs().sqrt() * p_norm.sqrt() * alpha_norm.sqrt();
        Self { alpha, theta }
    }
}

/// α, with the evidence that it is right.
#[derive(Clone, Debug)]
pub struct Solution {
    /// α.
    pub alpha: Vec<f64>,
    /// Kα, the model's values at its training points.
    pub fitted: Vec<f64>,
    /// The relative residual: of the system, or of its normal equations if it is singular.
    pub residual: f64,
    /// How far α may be from the exact solution.
    pub error: ErrorEstimate,
    /// The numerical rank of K + shift·I.
    pub rank: usize,
    /// Whether the condition number, over the eigenvalues that count, passes [`DIGITS_LOST`].
    pub ill_conditioned: bool,
    /// Whether the entries of K are so small that underflow takes digits from them.
    pub underflows: bool,
    /// The method that ran.
    pub algorithm: Algorithm,
}

/// α as a solver left it, measured against the f64 kernel.
pub(crate) struct Candidate {
    pub alpha: Vec<f64>,
    fitted: Vec<f64>,
    pub residual: Vec<f64>,
    pub error: ErrorEstimate,
}

/// Applies (K + shift·I)⁺ to each vector, or a matrix that is no smaller.
pub(crate) type ApplyInverse<'a> = dyn Fn(&[&[f64]]) -> Vec<Vec<f64>> + 'a;

impl Candidate {
    /// Measures the α of each right-hand side.
    pub fn measure(
        system: System<'_>,
        rhs: &[&[f64]],
        alphas: Vec<Vec<f64>>,
        conditioning: Conditioning,
        inverse: &ApplyInverse<'_>,
    ) -> Vec<Self> {
        let fitted = system.fitted(&alphas);
        let residuals: Vec<Vec<f64>> = (0..rhs.len())
            .map(|c| system.residual(rhs[c], &alphas[c], &fitted[c]))
            .collect();
        let perturbation = |(alpha, residual): (&Vec<f64>, &Vec<f64>)| {
            let mut term_size = system.term_size(alpha);
            if conditioning.rank < alpha.len() && conditioning.rank > 0 {
                // An error in K also turns its range, towards the labels that it cannot fit.
                term_size += system.term_size(residual) / conditioning.lambda_min;
            }
            system.perturbation(residual, term_size)
        };
        let perturbations: Vec<Vec<f64>> =
            alphas.iter().zip(&residuals).map(perturbation).collect();
        let changes = inverse(&slices(&perturbations));
        let errors = perturbations.iter().zip(changes);
        let errors = errors.map(|(perturbation, change)| ErrorEstimate::new(perturbation, change));
        itertools::izip!(alphas, fitted, residuals, errors)
            .map(|(alpha, fitted, residual, error)| Self {
                alpha,
                fitted,
                residual,
                error,
            })
            .collect()
    }

    /// The solution for the labels `y`, unless its backward error is above `allowed`.
    pub fn accept(
        self,
        system: System<'_>,
        y: &[f64],
        conditioning: Conditioning,
        algorithm: Algorithm,
        allowed: f64,
    ) -> Result<Solution, Error> {
        let n = y.len();
        let system = system.leading(n);
        let trace = system.trace();
        let y_norm = norm(y);
        let singular = conditioning.rank < n;
        let size = |vector: &[f64]| match singular {
            true => norm(&system.times(vector)) / trace,
            false => norm(vector),
        };
        let misfit = size(&self.residual);
        // With no labels or no features to fit, α = 0 is exact.
        let mut residual = 0.0;
        if misfit != 0.0 && trace != 0.0 {
            let backward_error = misfit / (trace * norm(&self.alpha) + y_norm);
            if backward_error.is_nan() || backward_error > allowed {
                return Err(Error::Inaccurate(backward_error));
            }
            residual = misfit / size(y).max(f64::EPSILON * y_norm);
        }
        Ok(Solution {
            alpha: self.alpha,
            fitted: self.fitted,
            residual,
            error: self.error,
            rank: conditioning.rank.min(n),
            ill_conditioned: conditioning.condition > DIGITS_LOST,
            underflows: trace < n as f64 * f64::MIN_POSITIVE / f64::EPSILON,
            algorithm,
        })
    }
}

/// Solves for each right-hand side with an inverse that is exact to rounding, and checks the result.
pub(crate) fn solve_directly(
    system: System<'_>,
    rhs: &[&[f64]],
    conditioning: Conditioning,
    algorithm: Algorithm,
    inverse: &ApplyInverse<'_>,
) -> Vec<Result<Solution, Error>> {
    let candidates = Candidate::measure(system, rhs, inverse(rhs), conditioning, inverse);
    let accept = |(candidate, y): (Candidate, &&[f64])| {
        candidate.accept(system, y, conditioning, algorithm, ROUNDING)
    };
    candidates.into_iter().zip(rhs).map(accept).collect()
}
