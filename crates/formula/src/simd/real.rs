//! What the kernels need of f32 and f64.

use std::ops::{Add, Div, Mul, Neg, Sub};

/// The tables of `coefficients.rs`.
pub trait Coefficients: Sized + 'static {
    /// ln 2 in two parts, the first so short that its multiples are exact.
    const LN_2: &[Self];
    /// π/2 in three parts, likewise.
    const HALF_PI: &[Self];
    /// (eʳ − 1 − r)/r² in r, for |r| ≤ ln 2 / 2.
    const EXP: &[Self];
    /// 2(atanh s − s)/s³ in s², for |s| ≤ 3 − √8.
    const LOG: &[Self];
    /// (sin r − r)/r³ in r², for |r| ≤ π/4.
    const SIN: &[Self];
    /// (cos r − 1)/r² in r², for |r| ≤ π/4.
    const COS: &[Self];
    /// (atan t − t)/t³ in t², for |t| ≤ 1.
    const ATAN: &[Self];
    /// erf(x)/x − 1 in x², for |x| ≤ 1.
    const ERF: &[Self];
    /// erfc(x)·exp(x²) in 1/(x + 2) − 1/4, for 1 ≤ x ≤ 6.
    const ERF_TAIL: &[Self];
}

/// f32 or f64.
pub trait Real:
    Coefficients
    + bytemuck::Pod
    + PartialOrd
    + Into<f64>
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Neg<Output = Self>
{
    /// Not a number.
    const NAN: Self;
    /// Adding this rounds a small number to a whole one, and leaves that in the lowest bits.
    const ROUNDER: Self;
    /// The largest x for which `power_of_two` covers round(|x| / ln 2), with a margin.
    const EXP_LIMIT: Self;
    /// The largest angle that `HALF_PI` reduces exactly.
    const ANGLE_LIMIT: Self;

    /// The nearest to `value`.
    fn of(value: f64) -> Self;
    /// The magnitude.
    fn abs(self) -> Self;
    /// The square root.
    fn sqrt(self) -> Self;
    /// The magnitude of `self` with the sign of `sign`.
    fn copysign(self, sign: Self) -> Self;
    /// self·a + b, rounded once.
    fn mul_add(self, a: Self, b: Self) -> Self;
    /// A power, by the scalar library.
    fn powf(self, power: Self) -> Self;
    /// Whether this is NaN.
    fn is_nan(self) -> bool;
    /// Whether this is neither NaN nor infinite.
    fn is_finite(self) -> bool;
    /// Whether every one of `values` is finite.
    fn all_finite(values: &[Self]) -> bool;
    /// Whether this is finite, and neither zero nor subnormal.
    fn is_normal(self) -> bool;
    /// 2ⁿ, where `self` is n + `ROUNDER` and 2ⁿ is normal.
    fn power_of_two(self) -> Self;
    /// Whether n has the given bit, where `self` is n + `ROUNDER`.
    fn has_bit(self, bit: u32) -> bool;
    /// (m, n) with self = m·2ⁿ and √½ ≤ m < √2, for a positive normal number.
    fn split(self) -> (Self, Self);
}

macro_rules! real {
    ($float:ident, $bits:ident, exp: $exp:literal, angle: $angle:literal) => {
        impl Real for $float {
            const NAN: Self = $float::NAN;
            const ROUNDER: Self = 1.5 / $float::EPSILON;
            const EXP_LIMIT: Self = $exp;
            const ANGLE_LIMIT: Self = $angle;

            real!(@inherent $float: abs() -> Self, sqrt() -> Self, copysign(sign) -> Self,
                mul_add(a, b) -> Self, powf(power) -> Self, is_nan() -> bool);

            #[inline(always)]
            fn of(value: f64) -> Self {
                value as $float
            }

            #[inline(always)]
            fn is_finite(self) -> bool {
                self.abs() <= $float::MAX
            }

            #[inline(always)]
            fn all_finite(values: &[Self]) -> bool {
                // Zero times a value is ±0 or NaN. Gathering bits is faster than comparing.
                let mut bits = 0;
                for value in values {
                    bits |= (value * 0.0).to_bits();
                }
                Self::from_bits(bits) == 0.0
            }

            #[inline(always)]
            fn is_normal(self) -> bool {
                (self.abs() >= $float::MIN_POSITIVE) & (self.abs() <= $float::MAX)
            }

            #[inline(always)]
            fn power_of_two(self) -> Self {
                let exponent = self.to_bits() << ($float::MANTISSA_DIGITS - 1);
                Self::from_bits(exponent.wrapping_add($float::to_bits(1.0)))
            }

            #[inline(always)]
            fn has_bit(self, bit: u32) -> bool {
                self.to_bits() & (1 << bit) != 0
            }

            #[inline(always)]
            fn split(self) -> (Self, Self) {
                const SHIFT: u32 = $float::MANTISSA_DIGITS - 1;
                const LOW: $bits = std::$float::consts::FRAC_1_SQRT_2.to_bits();
                const BIAS: $float = ($float::MAX_EXP - 1) as $float;
                // The offset makes the exponent step at √2 and not at 2.
                let bits = self.to_bits().wrapping_add($float::to_bits(1.0) - LOW);
                let mantissa = Self::from_bits((bits & ((1 << SHIFT) - 1)) + LOW);
                let exponent = Self::from_bits(bits >> SHIFT | Self::ROUNDER.to_bits());
                (mantissa, exponent - (Self::ROUNDER + BIAS))
            }
        }
    };
    (@inherent $float:ident: $($name:ident($($argument:ident),*) -> $output:ty),*) => {$(
        #[inline(always)]
        fn $name(self, $($argument: Self),*) -> $output {
            $float::$name(self, $($argument),*)
        }
    )*};
}

real!(f32, u32, exp: 87.0, angle: 6000.0);
real!(f64, u64, exp: 708.0, angle: 3e6);
