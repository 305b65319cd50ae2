//! κ = Σ h_r(g(a·))·h_r(g(b·))·c^r, summed until what is left is negligible.

use std::sync::OnceLock;

use sharplaw_activation::Order;

use super::Pair;
use crate::Error;
use crate::hermite::Expansion;
use crate::mesh::Mesh;
use crate::survey::Function;

/// The lengths of series that a point keeps. The longer ones are made when a pair first needs them.
const LENGTHS: [usize; 3] = [48, 256, 1024];
/// Convergence is tested once in so many terms.
const STRIDE: usize = 8;
/// Of the kernel's diagonal.
const TOLERANCE: f64 = 1e-10;
/// Below this norm the gradient's series would divide rounding error by the norm.
const TINY: f64 = 1e-9;

struct Series {
    /// Two more than the length, for the gradient.
    h: Vec<f64>,
    /// After each stride, the root of the share of E g² that is still left out.
    tails: Vec<f64>,
    mean_square: f64,
}

impl Series {
    fn of(g: Function, mesh: &Mesh, norm: f64, length: usize) -> Result<Self, Error> {
        let Expansion {
            coefficients: h,
            mean_square,
        } = Expansion::of(g, mesh, norm, length + 2)?;
        let mut left = mean_square;
        let tail = |stride: &[f64]| {
            left -= stride.iter().map(|h| h * h).sum::<f64>();
            // Rounding hides a tail below this, which must not pass for none at all.
            (left / mean_square).max(f64::EPSILON).sqrt()
        };
        let tails = h[..length].chunks(STRIDE).map(tail).collect();
        Ok(Self {
            h,
            tails,
            mean_square,
        })
    }

    /// Whether the terms after the given stride are negligible, in the gradient too. `power` is
    /// the power of c in the first of them. The bound is Cauchy–Schwarz.
    fn converged(&self, other: &Self, stride: usize, power: f64) -> bool {
        let terms = (stride + 1) * STRIDE;
        (terms as f64) * power.abs() * self.tails[stride] * other.tails[stride] <= TOLERANCE
    }
}

/// The Hermite series of g at one point's norm.
pub(super) struct Point {
    /// ‖x‖/√d.
    pub norm: f64,
    short: Series,
    longer: [OnceLock<Result<Series, Error>>; LENGTHS.len() - 1],
}

impl Point {
    pub fn new(g: Function, mesh: &Mesh, norm: f64) -> Result<Self, Error> {
        Ok(Self {
            norm,
            short: Series::of(g, mesh, norm, LENGTHS[0])?,
            longer: Default::default(),
        })
    }

    /// κ of the point with itself.
    pub fn mean_square(&self) -> f64 {
        self.short.mean_square
    }

    /// κ with the point `z` at cosine `c`, unless the longest series is too short.
    pub fn series<const GRADIENT: bool>(
        &self,
        z: &Self,
        c: f64,
        g: Function,
        mesh: &Mesh,
    ) -> Result<Option<Pair>, Error> {
        for (tier, length) in LENGTHS.into_iter().enumerate() {
            let (of_x, of_z) = (self.tier(tier, g, mesh)?, z.tier(tier, g, mesh)?);
            if !of_x.converged(of_z, length / STRIDE - 1, c.powi(length as i32 - 1)) {
                continue;
            }
            let sums = sum::<GRADIENT>(of_x, of_z, c);
            let over_a = if self.norm > 0.0 {
                self.norm.recip()
            } else {
                0.0
            };
            let (along_x, along_z) = if !GRADIENT {
                (0.0, 0.0)
            } else if z.norm > TINY {
                (
                    sums.along_x * over_a / z.norm,
                    sums.along_z / z.norm.powi(2),
                )
            } else {
                (of_x.h[1] * over_a * slope_at_zero(g)?, 0.0)
            };
            return Ok(Some(Pair {
                along_x,
                along_z,
                ..sums
            }));
        }
        Ok(None)
    }

    fn tier(&self, tier: usize, g: Function, mesh: &Mesh) -> Result<&Series, Error> {
        if tier == 0 {
            return Ok(&self.short);
        }
        let series =
            self.longer[tier - 1].get_or_init(|| Series::of(g, mesh, self.norm, LENGTHS[tier]));
        series.as_ref().map_err(Error::clone)
    }
}

/// κ, ab·∂κ/∂t and b·∂κ/∂b at fixed t. The last rests on
/// b·∂h_r/∂b = r·h_r + √((r+1)(r+2))·h_{r+2}, whose first term cancels against the cosine's.
fn sum<const GRADIENT: bool>(x: &Series, z: &Series, c: f64) -> Pair {
    let mut sums = Pair::default();
    let (mut power, mut lower_power) = (1.0, 0.0);
    for stride in 0..x.tails.len() {
        for r in stride * STRIDE..(stride + 1) * STRIDE {
            let product = x.h[r] * z.h[r];
            sums.value += product * power;
            if GRADIENT {
                let raised = (((r + 1) * (r + 2)) as f64).sqrt() * z.h[r + 2];
                sums.along_x += r as f64 * product * lower_power;
                sums.along_z += x.h[r] * raised * power;
            }
            (lower_power, power) = (power, power * c);
        }
        if x.converged(z, stride, lower_power) {
            break;
        }
    }
    sums
}

fn slope_at_zero(g: Function) -> Result<f64, Error> {
    let order = match g.order {
        Order::Value => Order::First,
        _ => Order::Second,
    };
    Ok(Function { order, ..g }.at(&[0.0])?[0])
}
