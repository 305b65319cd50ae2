//! The circular functions.

use std::f64::consts::{FRAC_2_PI, FRAC_PI_2};

use super::{Math, Real, select};

/// An angle n·π/2 + r with |r| ≤ π/4. Too large an angle has a NaN sine and cosine.
struct Reduced<T> {
    /// n + `ROUNDER`.
    quadrant: T,
    sin: T,
    cos: T,
    /// What rounding took from r, which only the tangent magnifies enough to need.
    lost: T,
}

impl<T: Real> Reduced<T> {
    /// The sine of the angle turned on by `quarters` right angles.
    #[inline(always)]
    fn sine(self, quarters: f64) -> T {
        let quadrant = self.quadrant + T::of(quarters);
        let value = select(quadrant.has_bit(0), self.cos, self.sin);
        select(quadrant.has_bit(1), -value, value)
    }
}

impl<T: Real, const FUSED: bool> Math<T, FUSED> {
    #[inline(always)]
    fn reduce_angle(x: T) -> Reduced<T> {
        let quadrant = Self::mad(x, T::of(FRAC_2_PI), T::ROUNDER);
        let n = quadrant - T::ROUNDER;
        let mut r = select(x.abs() > T::ANGLE_LIMIT, T::NAN, x);
        let mut lost = T::of(0.0);
        for &part in T::HALF_PI {
            let next = Self::mad(n, -part, r);
            lost = lost + Self::mad(n, -part, r - next);
            r = next;
        }
        let z = r * r;
        Reduced {
            quadrant,
            lost,
            sin: Self::mad(r * z, Self::polynomial(z, T::SIN), r),
            cos: Self::mad(z, Self::polynomial(z, T::COS), T::of(1.0)),
        }
    }

    /// The sine. Beside a zero other than x = 0, its error is small only in absolute terms.
    #[inline(always)]
    pub fn sin(x: T) -> T {
        Self::reduce_angle(x).sine(0.0)
    }

    /// The cosine. Beside a zero, its error is small only in absolute terms.
    #[inline(always)]
    pub fn cos(x: T) -> T {
        Self::reduce_angle(x).sine(1.0)
    }

    #[inline(always)]
    pub(super) fn tan(x: T) -> T {
        let Reduced {
            quadrant,
            sin,
            cos,
            lost,
        } = Self::reduce_angle(x);
        let odd = quadrant.has_bit(0);
        let value = select(odd, -cos, sin) / select(odd, sin, cos);
        let value = value + Self::mad(lost * value, value, lost);
        // So close to a zero or a pole, π/2 is not known to enough digits.
        let blurred = sin.abs() < x.abs() * (T::of(16.0) * T::HALF_PI[2]).abs();
        select(blurred, T::NAN, value)
    }

    #[inline(always)]
    pub(super) fn atan(x: T) -> T {
        let (one, a) = (T::of(1.0), x.abs());
        let t = select(a > one, one / a, a);
        let angle = Self::mad(t * t * t, Self::polynomial(t * t, T::ATAN), t);
        select(a > one, T::of(FRAC_PI_2) - angle, angle).copysign(x)
    }
}
