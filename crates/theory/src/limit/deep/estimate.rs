//! Numbers that carry a bound on their error: a running error analysis.

use std::ops::{Add, Div, Mul, Sub};

use crate::limit::pair::share;

/// The true number is within `error` of `value`.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Estimate {
    pub value: f64,
    pub error: f64,
}

impl Estimate {
    pub const ZERO: Self = Self::exact(0.0);
    pub const ONE: Self = Self::exact(1.0);

    pub const fn new(value: f64, error: f64) -> Self {
        Self { value, error }
    }

    pub const fn exact(value: f64) -> Self {
        Self::new(value, 0.0)
    }

    /// A value that is within the given share of itself.
    pub fn within(value: f64, relative_error: f64) -> Self {
        Self::new(value, value.abs() * relative_error)
    }

    pub fn relative_error(self) -> f64 {
        share(self.error, self.value.abs())
    }

    pub fn widened(self, error: f64) -> Self {
        Self::new(self.value, self.error + error)
    }

    /// The result of one operation, with its rounding.
    fn rounded(value: f64, error: f64) -> Self {
        Self::new(value, error + 0.5 * f64::EPSILON * value.abs())
    }
}

impl Add for Estimate {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self::rounded(self.value + other.value, self.error + other.error)
    }
}

impl Sub for Estimate {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self::rounded(self.value - other.value, self.error + other.error)
    }
}

impl Mul for Estimate {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        let largest = other.value.abs() + other.error;
        let error = self.error * largest + self.value.abs() * other.error;
        Self::rounded(self.value * other.value, error)
    }
}

impl Mul<f64> for Estimate {
    type Output = Self;

    fn mul(self, factor: f64) -> Self {
        Self::rounded(self.value * factor, self.error * factor.abs())
    }
}

/// To first order in the divisor's error.
impl Div for Estimate {
    type Output = Self;

    fn div(self, divisor: Self) -> Self {
        let value = self.value / divisor.value;
        let error = (self.error + value.abs() * divisor.error) / divisor.value.abs();
        Self::rounded(value, error)
    }
}
