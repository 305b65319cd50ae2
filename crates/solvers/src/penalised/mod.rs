//! The shortest θ that minimises ‖Hθ − y‖² + θᵀMθ, for a positive semidefinite M that can be applied.
//!
//! Conjugate gradients run on (HᵀH + M)θ = Hᵀy. The preconditioner holds HᵀH exactly, beside a
//! stand-in for M, so the steps do not grow as M shrinks. As it does, the misfit s = y − Hθ shrinks
//! with it, and Hᵀs = Mθ would drown in the rounding of y − Hθ. So s is carried as an unknown of its
//! own, and every product with H that a step needs comes from the preconditioner's multipliers.
//!
//! The preconditioner maps the range of HᵀH + M onto itself, so θ stays there, and is the shortest.

mod preconditioner;

use faer::MatRef;
use sharplaw_core::Error;
use sharplaw_linalg::{add_scaled, dot, norm};

use crate::solution::DIGITS_LOST;
pub use preconditioner::Preconditioner;
use preconditioner::times;

/// The most steps of one solve.
const MAX_STEPS: usize = 3000;

/// The share of the error that the solve for the error may leave.
const ERROR_TOLERANCE: f64 = 0.03;

/// The share of θ below which the steps have converged, and not stalled.
const SETTLED: f64 = 1e-9;

/// The share of tr M below which an eigenvalue counts as zero.
const NULL_SPACE: f64 = 1e-14;

/// The share of θ up to which a step can be rounding alone.
const NULL_SPACE_NOISE: f64 = 1e-11;

/// Applies M.
pub type Penalty<'a> = dyn Fn(&[f64]) -> Result<Vec<f64>, Error> + 'a;

/// One such problem, for any labels.
pub struct Penalised<'a> {
    /// H, n×k.
    pub features: MatRef<'a, f64>,
    /// M.
    pub penalty: &'a Penalty<'a>,
    /// tr M.
    pub trace: f64,
    /// One that was made for them.
    pub preconditioner: &'a Preconditioner<'a>,
}

/// θ, with the evidence that it is right.
#[derive(Clone, Debug)]
pub struct PenalisedSolution {
    /// θ.
    pub theta: Vec<f64>,
    /// Hθ.
    pub fitted: Vec<f64>,
    /// The change of θ that its residual calls for, which is as large as its error.
    pub error: Vec<f64>,
    /// ‖Hᵀy − (HᵀH + M)θ‖/‖Hᵀy‖.
    pub residual: f64,
    /// Whether that change can be believed: it was itself found, and M's rounding does not hide one.
    pub converged: bool,
}

#[derive(Clone)]
struct Iterate {
    theta: Vec<f64>,
    misfit: Vec<f64>,
    /// The length of the preconditioned residual, which is that of a step.
    step: f64,
}

impl Iterate {
    fn is_within(&self, tolerance: f64) -> bool {
        self.step <= tolerance * norm(&self.theta)
    }
}

impl Penalised<'_> {
    /// Whether M has no eigenvalue that matters and yet is lost in its rounding. Labels hardly reach
    /// such a direction, so this solves for a `probe` Gᵀη, with M = GᵀG and η random.
    pub fn is_well_conditioned(&self, probe: &[f64], tolerance: f64) -> Result<bool, Error> {
        let scaled: Vec<f64> = probe
            .iter()
            .map(|entry| entry * self.trace.sqrt())
            .collect();
        let no_labels = vec![0.0; self.features.nrows()];
        let found = self.iterate(&no_labels, &scaled, tolerance)?;
        let has_settled = self.preconditioner.is_exact() || found.is_within(tolerance);
        Ok(has_settled && self.keeps_digits(&found.theta, dot(&found.theta, &scaled)))
    }

    /// Whether the rounding of the matrices is small beside the mean eigenvalue along θ, given θᵀ(HᵀH + M)θ.
    fn keeps_digits(&self, theta: &[f64], energy: f64) -> bool {
        let trace = self.trace + self.preconditioner.added_trace();
        self.preconditioner.is_well_conditioned()
            && trace * dot(theta, theta) <= DIGITS_LOST * energy
    }

    /// Solves until a step would change θ by less than the share `tolerance`.
    pub fn solve(&self, y: &[f64], tolerance: f64) -> Result<PenalisedSolution, Error> {
        let transposed = self.features.transpose();
        let no_gradient = vec![0.0; self.features.ncols()];
        let first = self.iterate(y, &no_gradient, tolerance)?;
        // Where eigenvalues run down to rounding, the steps stall with most of them unresolved, and
        // so would those of the correction.
        let has_settled = self.preconditioner.is_exact() || first.is_within(SETTLED);
        let Iterate { theta, misfit, .. } = first;

        let fitted = times(self.features, &theta);
        let mut of_labels = y.to_vec();
        add_scaled(&mut of_labels, -1.0, &fitted);
        add_scaled(&mut of_labels, -1.0, &misfit);
        let mut gradient = self.gradient(&theta, &misfit)?;
        let correction = self.iterate(&of_labels, &gradient, ERROR_TOLERANCE)?;
        add_scaled(&mut gradient, 1.0, &times(transposed, &of_labels));
        // Rounding leaves a part of the residual in the null space, which no step can remove.
        let is_rounding = correction.step <= NULL_SPACE_NOISE * norm(&theta);
        let is_corrected = is_rounding || correction.is_within(10.0 * ERROR_TOLERANCE);
        Ok(PenalisedSolution {
            converged: has_settled
                && is_corrected
                && self.keeps_digits(&theta, dot(y, &fitted).abs()),
            theta,
            fitted,
            error: correction.theta,
            residual: norm(&gradient) / norm(&times(transposed, y)).max(f64::MIN_POSITIVE),
        })
    }

    /// Hᵀs − Mθ.
    fn gradient(&self, theta: &[f64], misfit: &[f64]) -> Result<Vec<f64>, Error> {
        let mut gradient = times(self.features.transpose(), misfit);
        add_scaled(&mut gradient, -1.0, &(self.penalty)(theta)?);
        Ok(gradient)
    }

    /// The best iterate for (HᵀH + M)θ = Hᵀy + `extra`.
    fn iterate(&self, y: &[f64], extra: &[f64], tolerance: f64) -> Result<Iterate, Error> {
        let (theta, misfit) = self.preconditioner.start(y);
        let mut residual = self.gradient(&theta, &misfit)?;
        add_scaled(&mut residual, 1.0, extra);
        let mut current = Iterate {
            theta,
            misfit,
            step: f64::INFINITY,
        };
        let mut best = current.clone();
        let mut best_step = 0;
        let mut direction = vec![0.0; extra.len()];
        let mut h_direction = vec![0.0; y.len()];
        let mut last_rz = f64::INFINITY;
        for step in 0..MAX_STEPS {
            let mut applied = self.preconditioner.apply(&residual);
            current.step = norm(&applied.z);
            if current.step < best.step {
                best = current.clone();
                best_step = step;
            }
            let has_stalled = step > best_step + 50 + step / 3;
            if best.is_within(tolerance) || has_stalled {
                break;
            }
            add_scaled(&mut applied.z, applied.rz / last_rz, &direction);
            add_scaled(&mut applied.h_z, applied.rz / last_rz, &h_direction);
            direction = applied.z;
            h_direction = applied.h_z;
            last_rz = applied.rz;

            let m_direction = (self.penalty)(&direction)?;
            let curvature = dot(&direction, &m_direction) + dot(&h_direction, &h_direction);
            let step_size = applied.rz / curvature;
            // A step along the null space would only fit the rounding of M.
            let is_null = curvature < NULL_SPACE * self.trace * dot(&direction, &direction);
            if is_null || !(step_size > 0.0 && step_size.is_finite()) {
                break;
            }
            add_scaled(&mut current.theta, step_size, &direction);
            add_scaled(&mut current.misfit, -step_size, &h_direction);
            add_scaled(&mut residual, -step_size, &m_direction);
            let of_features = times(self.features.transpose(), &h_direction);
            add_scaled(&mut residual, -step_size, &of_features);
        }
        Ok(best)
    }
}
