//! The Hermite series of g at one norm, with what is known of its errors.

use sharplaw_linalg::norm;

use super::pair::{Effort, Integrand, share};
use crate::quadrature::Rule;
use crate::{Error, hermite};

/// Convergence is tested once in so many terms.
pub(super) const STRIDE: usize = 16;
/// Below this norm g is nearly constant, so its coefficients are taken from g′.
const SMALL_NORM: f64 = 1e-2;
/// A share of E g² below this is lost in the rounding of E g² − Σ h².
const CANCELLED: f64 = 1e-13;

pub(super) struct Series {
    /// Two more than the length, for the gradient.
    pub h: Vec<f64>,
    /// After each stride, the root of the share of E g² that is still left out.
    pub tails: Vec<f64>,
    pub mean_square: f64,
    /// ‖r·h_r‖/‖h‖, by which a derivative magnifies an error.
    pub degree: f64,
    /// ‖δh‖/‖h‖ from quadrature, measured against a coarser rule.
    pub error: f64,
    /// ∂ ln ‖h‖/∂ ln norm, with the terms that are left out and the jumps of g.
    pub growth: f64,
    /// Its error, measured likewise.
    pub growth_error: f64,
    /// The speed at which h/‖h‖ turns as ln norm grows. It is zero for a homogeneous g.
    pub drift: f64,
}

impl Series {
    pub fn of(integrand: Integrand, norm: f64, length: usize) -> Result<Self, Error> {
        let [coarse, fine] = match integrand.effort {
            Effort::Usual => [16, 24],
            Effort::Utmost => [24, 32],
        };
        let coarse = Quadrature::of(integrand, norm, length + 2, coarse)?;
        let fine = Quadrature::of(integrand, norm, length + 2, fine)?;
        let (h, mean_square) = (&fine.h, fine.mean_square);

        let mut left = fine.remainder() + square_sum(&h[length..]);
        let mut tails = vec![0.0; length / STRIDE];
        for (tail, stride) in tails.iter_mut().zip(h[..length].chunks(STRIDE)).rev() {
            *tail = share(left, mean_square).sqrt();
            left += square_sum(stride);
        }
        let weighted = h.iter().enumerate().map(|(r, h)| r as f64 * h);
        let changes = h.iter().zip(&coarse.h).map(|(fine, coarse)| fine - coarse);
        let change_in_square = (mean_square - coarse.mean_square).abs();
        let error =
            relative_norm(changes, mean_square).max(0.5 * share(change_in_square, mean_square));
        // The constant passes a g that is zero but for its far tail.
        let beyond_cutoff = fine.rule.outer_square(&fine.values) / (mean_square + 1e-24);
        let rates = (0..length).map(|r| {
            let raised = (((r + 1) * (r + 2)) as f64).sqrt() * h[r + 2];
            (r as f64 - fine.growth) * h[r] + raised
        });
        Ok(Self {
            growth: fine.growth,
            growth_error: (fine.growth - coarse.growth).abs(),
            drift: relative_norm(rates, mean_square),
            tails,
            mean_square,
            degree: relative_norm(weighted, mean_square),
            error: error + beyond_cutoff + f64::EPSILON,
            h: fine.h,
        })
    }

    /// The memory of a series of the given length.
    pub fn bytes(length: usize) -> usize {
        size_of::<f64>() * (length + 2 + length / STRIDE)
    }
}

/// The coefficients by one rule.
struct Quadrature {
    rule: Rule,
    values: Vec<f64>,
    h: Vec<f64>,
    mean_square: f64,
    growth: f64,
}

impl Quadrature {
    fn of(integrand: Integrand, norm: f64, count: usize, points: usize) -> Result<Self, Error> {
        let rule = Rule::with_points(integrand.mesh.splits(0.0, norm), count, points);
        let inputs = rule.inputs(0.0, norm);
        let values = integrand.g.at(&inputs)?;
        let mean_square = rule.mean_square(&values).ok_or(Error::NoMoments {
            order: integrand.g.order,
            deviation: norm,
        })?;
        let (h, half_rate) = match integrand.slope.filter(|_| norm < SMALL_NORM) {
            // h_r(g(b·)) = b·h_{r−1}(g′(b·))/√r.
            Some(slope) => {
                let slopes = slope.at(&inputs)?;
                let of_slope = hermite::coefficients(&rule, &slopes, count - 1);
                let raised = of_slope.iter().zip(1..);
                let raised = raised.map(|(h, r)| norm * h / f64::from(r).sqrt());
                let mean = rule.mean(|i| values[i]);
                let half_rate = rule.mean(|i| values[i] * slopes[i] * inputs[i]);
                (std::iter::once(mean).chain(raised).collect(), half_rate)
            }
            // The derivative of E g² falls on the density.
            None => {
                let score = |i: usize| 0.5 * (rule.nodes[i].powi(2) - 1.0);
                let half_rate = rule.mean(|i| values[i].powi(2) * score(i));
                (hermite::coefficients(&rule, &values, count), half_rate)
            }
        };
        Ok(Self {
            rule,
            values,
            h,
            mean_square,
            growth: half_rate / mean_square.max(f64::MIN_POSITIVE),
        })
    }

    /// The sum of the squares of the coefficients that were not computed.
    fn remainder(&self) -> f64 {
        let difference = self.mean_square - square_sum(&self.h);
        if difference > CANCELLED * self.mean_square {
            difference
        } else {
            hermite::residual_square(&self.rule, &self.values, &self.h)
        }
    }
}

fn square_sum(h: &[f64]) -> f64 {
    sharplaw_linalg::dot(h, h)
}

fn relative_norm(entries: impl Iterator<Item = f64>, mean_square: f64) -> f64 {
    // E g² underflows before the coefficients do.
    let size = mean_square.max(f64::MIN_POSITIVE).sqrt();
    norm(&entries.collect::<Vec<_>>()) / size
}
