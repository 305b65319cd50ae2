//! κ = Σ h_r(g(a·))·h_r(g(b·))·c^r, summed until what is left is negligible.

use std::sync::OnceLock;

use super::pair::{Effort, Integrand, Pair};
use super::series::{STRIDE, Series};
use crate::Error;

/// The lengths of series that a point keeps. The longer ones are made when a pair first needs them.
const LENGTHS: [usize; 3] = [48, 256, 1024];
pub(super) const LANES: usize = 8;
/// Columns of a kernel filled together, so that a row's series is read from memory once.
pub(super) const STRIP: usize = 16;

/// A cosine from an inner product, and how far rounding may have moved it.
#[derive(Clone, Copy)]
pub(super) struct Cosine {
    pub value: f64,
    pub error: f64,
}

/// The Hermite series of g at one point's norm.
pub(super) struct Point {
    /// ‖x‖/√d.
    pub norm: f64,
    pub short: Series,
    longer: [OnceLock<Result<Series, Error>>; LENGTHS.len() - 1],
}

impl Point {
    pub fn new(integrand: Integrand, norm: f64) -> Result<Self, Error> {
        Ok(Self {
            norm,
            short: Series::of(integrand, norm, LENGTHS[0])?,
            longer: Default::default(),
        })
    }

    /// The memory of a point that has all its series, with the allocator's share.
    pub fn bytes() -> usize {
        let series = LENGTHS.map(|length| Series::bytes(length) + 64);
        size_of::<Self>() + series.iter().sum::<usize>()
    }

    /// κ of the point with itself.
    pub fn diagonal(&self) -> Pair {
        Pair {
            value: self.short.mean_square,
            error: 2.0 * self.short.error,
            ..Pair::default()
        }
    }

    fn tier(&self, tier: usize, integrand: Integrand) -> Result<&Series, Error> {
        if tier == 0 {
            return Ok(&self.short);
        }
        let make = || Series::of(integrand, self.norm, LENGTHS[tier]);
        let series = self.longer[tier - 1].get_or_init(make);
        series.as_ref().map_err(Error::clone)
    }
}

/// Two series, and where their sum may stop.
pub(super) struct Truncated<'a> {
    pub x: &'a Series,
    pub z: &'a Series,
    pub terms: usize,
    /// A bound on the rest, as a share of √(κ(x, x)κ(z, z)).
    pub left_out: f64,
}

/// κ between two points, unless the longest series is too short.
pub(super) fn sum<const GRADIENT: bool>(
    x: (&Point, Integrand),
    z: (&Point, Integrand),
    cosine: Cosine,
) -> Result<Option<Pair>, Error> {
    let c = cosine.value;
    let tolerance = match x.1.effort {
        Effort::Usual => 1e-12,
        Effort::Utmost => f64::EPSILON,
    };
    let truncated = truncate::<GRADIENT>(x, z, c, tolerance)?;
    Ok(truncated.map(
        |Truncated {
             x,
             z,
             terms,
             left_out,
         }| {
            let sums = if GRADIENT {
                with_gradient(x, z, c, terms)
            } else {
                value(x, z, c, terms)
            };
            let error = left_out + propagated::<GRADIENT>(x, z, cosine);
            Pair { error, ..sums }
        },
    ))
}

/// The shortest series that meet the tolerance at the cosine `c`. Each point comes with the
/// integrand that made it, so that its series do not depend on which pair asks first.
pub(super) fn truncate<'a, const GRADIENT: bool>(
    (x, x_integrand): (&'a Point, Integrand),
    (z, z_integrand): (&'a Point, Integrand),
    c: f64,
    tolerance: f64,
) -> Result<Option<Truncated<'a>>, Error> {
    for (tier, length) in LENGTHS.into_iter().enumerate() {
        let (x, z) = (x.tier(tier, x_integrand)?, z.tier(tier, z_integrand)?);
        let power = c.powi(length as i32 - 1);
        if truncation::<GRADIENT>(x, z, length / STRIDE - 1, power) > tolerance {
            continue;
        }
        let (terms, left_out) = terms_needed::<GRADIENT>(x, z, c, tolerance);
        return Ok(Some(Truncated {
            x,
            z,
            terms,
            left_out,
        }));
    }
    Ok(None)
}

/// The terms after the given stride, by Cauchy–Schwarz. `power` is c to the last degree summed.
fn truncation<const GRADIENT: bool>(x: &Series, z: &Series, stride: usize, power: f64) -> f64 {
    // The gradient has two sums, each of which weights a term by its degree.
    let terms = (stride + 1) * STRIDE;
    let weight = if GRADIENT { 4.0 * terms as f64 } else { 1.0 };
    weight * power.abs() * x.tails[stride] * z.tails[stride]
}

/// The fewest terms that meet the tolerance, and what they leave out.
fn terms_needed<const GRADIENT: bool>(
    x: &Series,
    z: &Series,
    c: f64,
    tolerance: f64,
) -> (usize, f64) {
    let mut power = c.powi(STRIDE as i32 - 1);
    let step = power * c;
    let mut stride = 0;
    loop {
        let left_out = truncation::<GRADIENT>(x, z, stride, power);
        stride += 1;
        if left_out <= tolerance || stride == x.tails.len() {
            return (stride * STRIDE, left_out);
        }
        power *= step;
    }
}

/// What the errors of the coefficients and of the cosine do to the sums.
fn propagated<const GRADIENT: bool>(x: &Series, z: &Series, cosine: Cosine) -> f64 {
    // This bounds r·|c|^(r−1).
    let highest = (1.0 - cosine.value.abs()).recip();
    let (x_degree, z_degree) = (x.degree.min(highest), z.degree.min(highest));
    let in_value = x.error + z.error + cosine.error * x_degree.min(z_degree);
    if !GRADIENT {
        return in_value;
    }
    let from_coefficients = x.error * z_degree + z.error * (x_degree + 1.0);
    in_value + 2.0 * (from_coefficients + cosine.error * x_degree * z_degree)
}

/// κ alone, by Horner's rule in c⁸ on independent lanes.
fn value(x: &Series, z: &Series, c: f64, terms: usize) -> Pair {
    let step = c.powi(LANES as i32);
    let x = x.h[..terms].as_chunks::<LANES>().0;
    let z = z.h[..terms].as_chunks::<LANES>().0;
    let mut sums = [0.0; LANES];
    for (x, z) in x.iter().zip(z).rev() {
        for lane in 0..LANES {
            sums[lane] = sums[lane] * step + x[lane] * z[lane];
        }
    }
    Pair {
        value: sums.iter().rev().fold(0.0, |total, sum| total * c + sum),
        ..Pair::default()
    }
}

/// κ, ab·∂κ/∂t and b·∂κ/∂b at fixed t. The last rests on
/// b·∂h_r/∂b = r·h_r + √((r+1)(r+2))·h_{r+2}, whose first term cancels against the cosine's.
pub(super) fn with_gradient(x: &Series, z: &Series, c: f64, terms: usize) -> Pair {
    let mut sums = Pair::default();
    for r in (0..terms).rev() {
        let raised = (((r + 1) * (r + 2)) as f64).sqrt() * z.h[r + 2];
        sums.along_x = sums.along_x * c + sums.value;
        sums.value = sums.value * c + x.h[r] * z.h[r];
        sums.along_z = sums.along_z * c + x.h[r] * raised;
    }
    sums
}
