//! Numbers of 32 digits with one derivative, so that a textbook formula is a reference as it stands.

use std::ops::{Add, Div, Mul, Sub};

/// The unevaluated sum of two f64.
#[derive(Clone, Copy)]
struct Wide(f64, f64);

impl Wide {
    /// The exact sum.
    fn sum(a: f64, b: f64) -> Self {
        let high = a + b;
        let from_b = high - a;
        Self(high, (a - (high - from_b)) + (b - from_b))
    }

    fn plus(self, other: Self) -> Self {
        let high = Self::sum(self.0, other.0);
        Self::sum(high.0, high.1 + self.1 + other.1)
    }

    fn minus(self, other: Self) -> Self {
        self.plus(Self(-other.0, -other.1))
    }

    fn times(self, other: Self) -> Self {
        let high = self.0 * other.0;
        let low = self.0.mul_add(other.0, -high);
        Self::sum(high, low + self.0 * other.1 + self.1 * other.0)
    }

    fn over(self, other: Self) -> Self {
        let first = self.0 / other.0;
        let rest = self.minus(other.times(Self(first, 0.0)));
        Self::sum(first, rest.0 / other.0)
    }

    fn sqrt(self) -> Self {
        let first = Self(self.0.sqrt(), 0.0);
        Self::sum(first.0, self.minus(first.times(first)).0 / (2.0 * first.0))
    }
}

/// A value and its derivative.
#[derive(Clone, Copy)]
pub struct Dual(Wide, Wide);

pub const PI: Dual = Dual(
    Wide(std::f64::consts::PI, 1.2246467991473532e-16),
    Wide(0.0, 0.0),
);

pub fn constant(value: f64) -> Dual {
    Dual::new(value, 0.0)
}

impl Dual {
    pub fn new(value: f64, derivative: f64) -> Self {
        Self(Wide(value, 0.0), Wide(derivative, 0.0))
    }

    pub fn value(self) -> f64 {
        self.0.0
    }

    pub fn derivative(self) -> f64 {
        self.1.0
    }

    pub fn sqrt(self) -> Self {
        let root = self.0.sqrt();
        Self(root, self.1.over(root.plus(root)))
    }

    /// The angle of the point (x, self), by halving it and summing Taylor's series.
    pub fn atan2(self, x: Self) -> Self {
        if x.value() < 0.0 {
            return PI - self.atan2(constant(0.0) - x);
        }
        let halve = |x: Self, _| x + (x * x + self * self).sqrt();
        let tangent = self / (0..6).fold(x, halve);
        let term = |sum: Self, r: i32| {
            constant(1.0) / constant(f64::from(2 * r + 1)) - tangent * tangent * sum
        };
        constant(64.0) * tangent * (0..10).rev().fold(constant(0.0), term)
    }
}

impl Add for Dual {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self(self.0.plus(other.0), self.1.plus(other.1))
    }
}

impl Sub for Dual {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self(self.0.minus(other.0), self.1.minus(other.1))
    }
}

impl Mul for Dual {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        let derivative = self.0.times(other.1).plus(self.1.times(other.0));
        Self(self.0.times(other.0), derivative)
    }
}

impl Div for Dual {
    type Output = Self;

    fn div(self, other: Self) -> Self {
        let value = self.0.over(other.0);
        Self(value, self.1.minus(value.times(other.1)).over(other.0))
    }
}
