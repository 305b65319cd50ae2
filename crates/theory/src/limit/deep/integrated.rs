//! A layer's correlation by nested quadrature, with 1 ∓ ĉ integrated as means of squares.
//!
//! No bound on the derivatives serves every g so near to ±1. So what the errors of the angle and
//! of the two deviations do is measured, by moving each in turn under a cheap rule.

use super::correlation::{Correlation, Mapped};
use super::estimate::Estimate;
use super::side::Side;
use crate::Error;
use crate::limit::angle::Angle;
use crate::limit::integral::{LEAST_SINES, Marginal, Nested, Sums};
use crate::limit::pair::share;

/// The nodes on a panel of the cheap rule, whose own error cancels in a difference.
const PROBE_POINTS: usize = 6;
/// A move, as a share of the sine, which is the scale on which a kink is felt.
const PROBE_STEP: f64 = 1e-3;

/// 1 − ĉ, 1 + ĉ, ∂ĉ/∂c, and ∂κ/∂ ln b over κ's size.
type Results = [f64; 4];

pub(super) fn correlate<const GRADIENT: bool>(
    x: Side,
    z: Side,
    input: Correlation,
) -> Result<Mapped, Error> {
    let (angle, angle_error) = input.angle();
    let [x_marginal, z_marginal] = [x, z].map(|side| Marginal::of(&side.activated.point));
    let nested = Nested::new(z.integrand, x_marginal, z_marginal, angle);
    let [coarse, fine] = nested.by_both_rules::<GRADIENT, true>()?;
    let magnitude = fine.magnitude / (x.rms() * z.rms());
    let [coarse, fine] = [coarse, fine].map(|sums| results(nested, sums));
    let carried = carried::<GRADIENT>(nested, x, z, angle_error)?;
    // Both rules share the cutoff and the sizes.
    let shared = x.activated.point.short.error + z.activated.point.short.error + 4.0 * f64::EPSILON;
    let [below, above, by_cosine, by_norm] = std::array::from_fn(|i| {
        let measured = 2.0 * (fine[i] - coarse[i]).abs();
        Estimate::within(fine[i], shared).widened(measured + carried[i])
    });

    let mut correlation = Correlation::of_gaps([below, above].map(|gap| {
        let rounding = 2.0 * f64::EPSILON * (2.0 * gap.value).sqrt();
        gap.widened(rounding + shared * shared)
    }));
    // As with inputs, features that are parallel to rounding are made exactly so.
    if input.is_parallel() && correlation.gap.value <= correlation.gap.error {
        correlation.gap = Estimate::ZERO;
    }
    let rounding = 4.0 * f64::EPSILON * magnitude + nested.cancelled();
    let growth = z.activated.own_growth();
    let growth = growth.widened(2.0 * (1.0 + growth.value.abs()) * z.norm_error());
    Ok(Mapped {
        correlation,
        by_cosine: by_cosine.widened(rounding / angle.sine.max(f64::MIN_POSITIVE)),
        by_norm: by_norm.widened(rounding) - correlation.cosine() * growth,
    })
}

fn results(nested: Nested, sums: Sums) -> Results {
    let Angle { cosine, sine } = nested.angle;
    let size = nested.x.size * nested.z.size;
    let (along, normal) = (sums.along / size, sums.normal / size);
    let by_cosine = if sine > 0.0 {
        along - cosine * normal / sine
    } else {
        0.0
    };
    let [below, above] = sums.gaps;
    [below, above, by_cosine, cosine * along + sine * normal]
}

/// How far the errors of earlier layers move each result.
fn carried<const GRADIENT: bool>(
    nested: Nested,
    x: Side,
    z: Side,
    angle_error: f64,
) -> Result<Results, Error> {
    let probe = |nested: Nested| {
        let sums = nested.by_rule::<GRADIENT, true>(PROBE_POINTS, LEAST_SINES[0])?;
        Ok::<_, Error>(results(nested, sums))
    };
    // The inputs of g are rounded too.
    let errors = [
        angle_error,
        x.norm_error() + f64::EPSILON,
        z.norm_error() + f64::EPSILON,
    ];
    let steps = errors.map(|error| error.max(PROBE_STEP * nested.angle.sine));
    let mut moved = [nested; 3];
    moved[0].angle = turned(nested.angle, steps[0]);
    moved[1].x = stretched(x, steps[1]);
    moved[2].z = stretched(z, steps[2]);

    let start = probe(nested)?;
    let mut carried = [0.0; 4];
    for ((moved, error), step) in moved.into_iter().zip(errors).zip(steps) {
        for ((total, end), start) in carried.iter_mut().zip(probe(moved)?).zip(start) {
            *total += (end - start).abs() * share(error, step);
        }
    }
    Ok(carried)
}

/// The angle a step further from 0 or π.
fn turned(angle: Angle, step: f64) -> Angle {
    let (sine, cosine) = (angle.sine.atan2(angle.cosine.abs()) + step.min(1.0)).sin_cos();
    let cosine = cosine * angle.cosine.signum();
    Angle { cosine, sine }
}

fn stretched(side: Side, step: f64) -> Marginal {
    let point = &side.activated.point;
    Marginal {
        norm: point.norm * (1.0 + step),
        size: side.rms() * (1.0 + step).powf(point.short.growth),
    }
}
