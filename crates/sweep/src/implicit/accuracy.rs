//! What the rounding of H does to a result.
//!
//! A small residual does not show that S is right, since it is the residual of rounded features.
//! So the rounding δ is measured, and carried through to each gradient. It acts in two ways. The
//! model misses each label by about δ‖θ‖, which moves the gradient as label noise of that size
//! would. And each entry of θ = Hᵀα is off by about δ‖α‖.

use sharplaw_features::{Features, Float, Hidden, Layer, Response};
use sharplaw_linalg::{add_scaled, column, dot, norm};
use sharplaw_metrics::root_mean_square;
use sharplaw_solvers::{Algorithm, DIGITS_LOST, Solution};

use crate::Subject;

/// Neurons computed in both precisions to measure the rounding.
const SAMPLED_NEURONS: usize = 48;

/// What the route aims for in one precision.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Grade {
    /// The size of an entry of H, against f64.
    pub size: f64,
    /// The relative error in θ at which conjugate gradients stop.
    pub tolerance: f64,
    epsilon: f64,
    /// The largest relative residual, which is also about the error of f.
    residual: f64,
    /// The largest estimated relative error of a gradient, as a vector. Rounding errors point
    /// every way, so its length, and with it S, is some tens of times closer.
    gradient_error: f64,
    algorithm: Algorithm,
}

impl Grade {
    pub const SINGLE: Self = Self {
        size: 0.5,
        tolerance: 1e-6,
        epsilon: f32::EPSILON as f64,
        residual: 1.2e-5,
        gradient_error: 2e-5,
        algorithm: Algorithm::PcgF32Features,
    };
    pub const DOUBLE: Self = Self {
        size: 1.0,
        tolerance: 1e-11,
        epsilon: f64::EPSILON,
        residual: 2e-10,
        gradient_error: 1e-10,
        algorithm: Algorithm::PcgFeatures,
    };
}

/// The root mean square of an entry of H, and of its error with that of the products that read it.
#[derive(Clone, Copy)]
pub(super) struct Rounding {
    size: f64,
    error: f64,
}

impl Rounding {
    /// Compares the first of `k` neurons in two layers, unless H overflows or has nothing left.
    pub fn measure<T: Float>(
        layer: &Layer<'_, T>,
        exact: &Layer<'_, f64>,
        subject: &Subject,
        k: usize,
        grade: Grade,
    ) -> Option<Self> {
        let count = SAMPLED_NEURONS.min(k);
        let (mut errors, exact) = (
            entries(layer, subject, count)?,
            entries(exact, subject, count)?,
        );
        add_scaled(&mut errors, -1.0, &exact);
        let size = root_mean_square(&exact);
        (size > 1e-12).then(|| Self {
            size,
            error: root_mean_square(&errors).hypot(2.0 * grade.epsilon * size),
        })
    }

    /// Whether width `k` is likely to pass [`Check`], given the α of `y` at infinite width.
    pub fn is_promising(self, limit_alpha: &[f64], y: &[f64], k: usize, grade: Grade) -> bool {
        let ratio = y.len() as f64 / k as f64;
        let noise = self.error * norm(limit_alpha) / (1.0 - ratio);
        noise / dot(limit_alpha, y).sqrt() < 0.7 * grade.gradient_error
            && noise * self.size * ratio.sqrt() / norm(y) < grade.residual
    }
}

fn entries<T: Float>(layer: &Layer<'_, T>, subject: &Subject, count: usize) -> Option<Vec<f64>> {
    let (hidden, mut values) = (
        Hidden::new(layer, &*subject.function, Features::Random),
        Vec::new(),
    );
    let read = hidden.for_each_block(0..count, |block| {
        values.extend(
            (0..block.h.ncols())
                .flat_map(|j| column(block.h, j))
                .map(|&value| value.into()),
        );
        Ok(())
    });
    (read.is_ok() && hidden.check(usize::MAX, count).is_ok()).then_some(values)
}

/// A system on which conjugate gradients converged, with a fresh product to judge it by.
pub(super) struct Check<'a> {
    pub alpha: &'a [f64],
    pub y: &'a [f64],
    pub shift: f64,
    pub response: &'a Response,
    pub rounding: Rounding,
    pub grade: Grade,
}

impl Check<'_> {
    /// For labels of unit noise at width `k`: the gradient's length at each test point, if K is
    /// shown to be nonsingular and to lose no digits.
    pub fn noise_gains(&self, k: usize) -> Option<Vec<f64>> {
        // The trace is at least λ_max, and ‖α‖ at least about 1/λ_min.
        let trace = (self.y.len() * k) as f64 * self.rounding.size.powi(2);
        let sound =
            self.residual() < 20.0 * self.grade.residual && trace * norm(self.alpha) < DIGITS_LOST;
        sound.then(|| self.gradient_lengths())
    }

    /// The solution, if it is accurate at every test point.
    pub fn solution(&self, noise_gains: &[f64]) -> Option<Solution> {
        let (theta, alpha, residual) = (
            dot(self.alpha, self.fitted()).sqrt(),
            norm(self.alpha),
            self.residual(),
        );
        // In few dimensions more of the error lies along the gradient.
        let allowed = self.grade.gradient_error
            * (self.response.gradients.nrows() as f64 / 100.0)
                .sqrt()
                .min(1.0);
        let mut points = self
            .gradient_lengths()
            .into_iter()
            .zip(noise_gains)
            .zip(&self.response.feature_slopes);
        let accurate = points.all(|((length, gain), slopes)| {
            length.is_finite()
                && self.rounding.error * (theta * gain).hypot(alpha * slopes.sqrt())
                    <= allowed * length
        });
        (accurate && residual <= self.grade.residual).then(|| Solution {
            alpha: self.alpha.to_vec(),
            fitted: self.fitted().to_vec(),
            residual,
            rank: self.y.len(),
            digits_lost: false,
            algorithm: self.grade.algorithm,
        })
    }

    fn fitted(&self) -> &[f64] {
        self.response
            .fitted
            .as_deref()
            .expect("random features give their fitted values")
    }

    fn residual(&self) -> f64 {
        let mut gap = self.fitted().to_vec();
        add_scaled(&mut gap, self.shift, self.alpha);
        add_scaled(&mut gap, -1.0, self.y);
        norm(&gap) / norm(self.y)
    }

    fn gradient_lengths(&self) -> Vec<f64> {
        let gradients = &self.response.gradients;
        (0..gradients.ncols())
            .map(|t| norm(gradients.col_as_slice(t)))
            .collect()
    }
}
