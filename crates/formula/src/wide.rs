//! Numbers with the precision of f64 and a practically unbounded exponent.

use std::cmp::Ordering;
use std::f64::consts::{LN_2, LOG2_E};
use std::ops::{Add, Div, Mul, Neg};

/// ln 2 − `LN_2`.
const LN_2_ERROR: f64 = 2.3190468138462996e-17;
/// Exponents beyond this become 0 or ∞, so that sums of them cannot overflow.
const MAX_EXPONENT: i64 = 1 << 50;

/// mantissa · 2^exponent. Within the range of f64, arithmetic rounds exactly as f64 does.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Wide {
    /// In ±[½, 1); or else 0, ±∞ or NaN, with an exponent of 0.
    mantissa: f64,
    exponent: i64,
}

impl From<f64> for Wide {
    fn from(value: f64) -> Self {
        Self::new(value, 0)
    }
}

impl Wide {
    fn new(value: f64, exponent: i64) -> Self {
        let (mantissa, shift) = libm::frexp(value);
        let exponent = exponent + i64::from(shift);
        let (mantissa, exponent) = if !mantissa.is_normal() {
            (mantissa, 0)
        } else if exponent.abs() > MAX_EXPONENT {
            (scale(mantissa, exponent), 0)
        } else {
            (mantissa, exponent)
        };
        Self { mantissa, exponent }
    }

    pub(crate) fn to_f64(self) -> f64 {
        self.mantissa_at(0)
    }

    fn mantissa_at(self, exponent: i64) -> f64 {
        scale(self.mantissa, self.exponent - exponent)
    }

    /// Whether `to_f64` loses nothing.
    pub(crate) fn fits(self) -> bool {
        !self.is_tiny() && self.exponent <= f64::MAX_EXP.into()
    }

    /// Whether this is not zero, yet below the normal range of f64.
    pub(crate) fn is_tiny(self) -> bool {
        self.exponent < f64::MIN_EXP.into()
    }

    pub(crate) fn is_zero(self) -> bool {
        self.mantissa == 0.0
    }

    pub(crate) fn is_nan(self) -> bool {
        self.mantissa.is_nan()
    }

    pub(crate) fn abs(self) -> Self {
        Self::new(self.mantissa.abs(), self.exponent)
    }

    pub(crate) fn signum(self) -> f64 {
        if self.is_zero() {
            0.0
        } else {
            self.mantissa.signum()
        }
    }

    pub(crate) fn sqrt(self) -> Self {
        let odd = self.exponent.rem_euclid(2);
        Self::new(
            scale(self.mantissa, odd).sqrt(),
            self.exponent.div_euclid(2),
        )
    }

    pub(crate) fn exp(x: f64) -> Self {
        let (plain, n) = (x.exp(), (x * LOG2_E).round());
        if plain.is_normal() || n.abs() > MAX_EXPONENT as f64 {
            return plain.into();
        }
        let remainder = n.mul_add(-LN_2, x) - n * LN_2_ERROR;
        Self::new(remainder.exp(), n as i64)
    }

    pub(crate) fn ln(self) -> f64 {
        if self.fits() {
            return self.to_f64().ln();
        }
        let n = self.exponent as f64;
        n.mul_add(LN_2, self.mantissa.ln() + n * LN_2_ERROR)
    }

    pub(crate) fn pow(self, power: f64) -> Self {
        let plain = self.to_f64().powf(power);
        if !self.mantissa.is_normal() || (self.fits() && plain.is_normal()) {
            return plain.into();
        }
        let (head, n) = (self.mantissa.powf(power), self.exponent as f64);
        let whole = (n * power).round();
        if head.is_normal() {
            return Self::new(head * n.mul_add(power, -whole).exp2(), whole as i64);
        }
        Self::from(self.signum().powf(power)) * Self::exp(power * self.abs().ln())
    }
}

fn scale(mantissa: f64, exponent: i64) -> f64 {
    libm::scalbn(mantissa, exponent.clamp(-2000, 2000) as i32)
}

impl PartialOrd for Wide {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        if self == other {
            return Some(Ordering::Equal);
        }
        (*self + -*other).mantissa.partial_cmp(&0.0)
    }
}

impl Neg for Wide {
    type Output = Self;
    fn neg(self) -> Self {
        Self::new(-self.mantissa, self.exponent)
    }
}

impl Add for Wide {
    type Output = Self;
    fn add(self, other: Self) -> Self {
        let exponent = match (self.is_zero(), other.is_zero()) {
            (true, _) => other.exponent,
            (_, true) => self.exponent,
            _ => self.exponent.max(other.exponent),
        };
        Self::new(
            self.mantissa_at(exponent) + other.mantissa_at(exponent),
            exponent,
        )
    }
}

impl Mul for Wide {
    type Output = Self;
    fn mul(self, other: Self) -> Self {
        Self::new(
            self.mantissa * other.mantissa,
            self.exponent + other.exponent,
        )
    }
}

impl Div for Wide {
    type Output = Self;
    fn div(self, other: Self) -> Self {
        Self::new(
            self.mantissa / other.mantissa,
            self.exponent - other.exponent,
        )
    }
}
