//! The functions that rest on exp and log.

use std::f64::consts::LOG2_E;

use super::{Math, Real, select};

/// The smaller of the two, or NaN if `x` is.
#[inline(always)]
fn at_most<T: Real>(x: T, limit: T) -> T {
    select(limit < x, limit, x)
}

#[inline(always)]
fn at_least<T: Real>(x: T, limit: T) -> T {
    select(limit > x, limit, x)
}

impl<T: Real, const FUSED: bool> Math<T, FUSED> {
    /// (n + `ROUNDER`, q) with eˣ = 2ⁿ(1 + q).
    #[inline(always)]
    fn reduce_exp(x: T) -> (T, T) {
        let rounded = Self::mad(x, T::of(LOG2_E), T::ROUNDER);
        let n = rounded - T::ROUNDER;
        let r = Self::mad(n, -T::LN_2[1], Self::mad(n, -T::LN_2[0], x));
        (rounded, Self::mad(r * r, Self::polynomial(r, T::EXP), r))
    }

    /// eˣ.
    #[inline(always)]
    pub fn exp(x: T) -> T {
        let limit = T::of(1.5) * T::EXP_LIMIT;
        let (rounded, q) = Self::reduce_exp(at_least(at_most(x, limit), -limit));
        // 2ⁿ in two factors, so that the product overflows and underflows where eˣ does.
        let half = Self::mad(rounded - T::ROUNDER, T::of(0.5), T::ROUNDER);
        let (first, second) = (
            half.power_of_two(),
            (rounded - half + T::ROUNDER).power_of_two(),
        );
        Self::mad(q, first, first) * second
    }

    /// eˣ − 1 for |x| ≤ `EXP_LIMIT`.
    #[inline(always)]
    fn bounded_expm1(x: T) -> T {
        let (rounded, q) = Self::reduce_exp(x);
        let scale = rounded.power_of_two();
        Self::mad(q, scale, scale - T::of(1.0))
    }

    #[inline(always)]
    pub(super) fn expm1(x: T) -> T {
        let value = Self::bounded_expm1(at_least(x, -T::EXP_LIMIT));
        select(x > T::EXP_LIMIT, T::NAN, value)
    }

    #[inline(always)]
    pub(super) fn sinh(x: T) -> T {
        let e = Self::expm1(x.abs());
        (T::of(0.5) * (e + e / (e + T::of(1.0)))).copysign(x)
    }

    #[inline(always)]
    pub(super) fn cosh(x: T) -> T {
        let e = Self::exp(x.abs());
        Self::mad(T::of(0.5), e, T::of(0.5) / e)
    }

    /// The hyperbolic tangent.
    #[inline(always)]
    pub fn tanh(x: T) -> T {
        let size = at_most(x.abs(), T::of(20.0));
        let e = Self::bounded_expm1(size + size);
        (e / (e + T::of(2.0))).copysign(x)
    }

    #[inline(always)]
    pub(super) fn sech2(x: T) -> T {
        let e = Self::exp(T::of(-2.0) * x.abs());
        T::of(4.0) * e / Self::mad(e, e + T::of(2.0), T::of(1.0))
    }

    #[inline(always)]
    pub(super) fn sigmoid(x: T) -> T {
        let (one, e) = (T::of(1.0), Self::exp(-x.abs()));
        select(x < T::of(0.0), e, one) / (one + e)
    }

    /// ln x + `correction`, for a positive normal x and a correction of a rounding error's size.
    #[inline(always)]
    fn corrected_log(x: T, correction: T) -> T {
        // With f = m − 1 and s = f/(2 + f), ln m = 2 atanh s, and 2s = f − sf.
        let (m, n) = x.split();
        let f = m - T::of(1.0);
        let s = f / (m + T::of(1.0));
        let series = Self::mad(s * s, Self::polynomial(s * s, T::LOG), -f);
        let small = Self::mad(s, series, Self::mad(n, T::LN_2[1], correction));
        Self::mad(n, T::LN_2[0], f + small)
    }

    #[inline(always)]
    pub(super) fn log(x: T) -> T {
        let value = Self::corrected_log(x, T::of(0.0));
        select(x.is_normal() & (x > T::of(0.0)), value, T::NAN)
    }

    #[inline(always)]
    pub(super) fn log1p(x: T) -> T {
        let sum = T::of(1.0) + x;
        let value = Self::corrected_log(sum, (x - (sum - T::of(1.0))) / sum);
        select(sum > T::of(0.0), value, T::NAN)
    }

    /// ln(a + √(a² + 1)) for a = |x|, with the 1 taken out of the root without cancellation.
    #[inline(always)]
    pub(super) fn asinh(x: T) -> T {
        let (one, a) = (T::of(1.0), x.abs());
        let root = Self::mad(a, a, one).sqrt();
        Self::log1p(a + a * a / (one + root)).copysign(x)
    }

    #[inline(always)]
    pub(super) fn acosh(x: T) -> T {
        let t = x - T::of(1.0);
        let value = Self::log1p(t + Self::mad(t, t, t + t).sqrt());
        select(t >= T::of(0.0), value, T::NAN)
    }

    #[inline(always)]
    pub(super) fn atanh(x: T) -> T {
        let a = x.abs();
        (T::of(0.5) * Self::log1p((a + a) / (T::of(1.0) - a))).copysign(x)
    }

    #[inline(always)]
    pub(super) fn softplus(x: T) -> T {
        at_least(x, T::of(0.0)) + Self::log1p(Self::exp(-x.abs()))
    }

    #[inline(always)]
    pub(super) fn erf(x: T) -> T {
        let (one, a) = (T::of(1.0), at_most(x.abs(), T::of(6.0)));
        let near = Self::mad(a, Self::polynomial(a * a, T::ERF), a);
        let tail = Self::polynomial(one / (a + T::of(2.0)) - T::of(0.25), T::ERF_TAIL);
        let (rounded, q) = Self::reduce_exp(-(a * a));
        let scale = -rounded.power_of_two();
        let far = Self::mad(Self::mad(q, scale, scale), tail, one);
        select(a < one, near, far).copysign(x)
    }
}
