//! Truncated Laurent series in a small positive t.

use std::f64::consts::FRAC_2_SQRT_PI;

use crate::careful;
use crate::node::Unary;

/// The most terms that a series keeps.
const TERMS: usize = 80;
/// A sum below this share of its terms is rounding's remainder of an exact zero.
const CANCELLED: f64 = 64.0 * f64::EPSILON;
/// The order of an exact zero, and the bound on any order.
const MAX_ORDER: i32 = 1 << 20;

/// t^order · (c₀ + c₁t + …), with c₀ ≠ 0. Later terms are unknown, so with no terms it is O(t^order).
#[derive(Clone, Debug)]
pub(super) struct Series {
    order: i32,
    terms: Vec<f64>,
}

/// The sum of `terms`, which is exactly 0 where they cancel.
fn sum(terms: impl IntoIterator<Item = f64>) -> f64 {
    let (mut total, mut size) = (0.0, 0.0);
    for term in terms {
        total += term;
        size += term.abs();
    }
    if total.abs() < CANCELLED * size {
        0.0
    } else {
        total
    }
}

impl Series {
    fn new(order: i32, mut terms: Vec<f64>) -> Self {
        let zeros = terms.iter().take_while(|&&term| term == 0.0).count();
        terms.drain(..zeros);
        let order = (order + zeros as i32).clamp(-MAX_ORDER, MAX_ORDER);
        Self { order, terms }
    }

    /// The polynomial that starts with these coefficients.
    pub(super) fn polynomial(coefficients: &[f64]) -> Self {
        let mut series = Self::new(0, coefficients.to_vec());
        if series.terms.is_empty() {
            series.order = MAX_ORDER;
        } else {
            series.terms.resize(TERMS, 0.0);
        }
        series
    }

    pub(super) fn constant(value: f64) -> Self {
        Self::polynomial(&[value])
    }

    pub(super) fn is_finite(&self) -> bool {
        self.terms.iter().all(|term| term.is_finite())
    }

    pub(super) fn has_pole(&self) -> bool {
        self.order < 0
    }

    pub(super) fn vanishes(&self) -> bool {
        self.order > 0
    }

    /// The sign for small t, which is 0 if every known term is.
    pub(super) fn sign(&self) -> f64 {
        self.terms.first().map_or(0.0, |leading| leading.signum())
    }

    /// The first power of t whose coefficient is unknown.
    fn precision(&self) -> i32 {
        self.order + self.terms.len() as i32
    }

    pub(super) fn coefficient(&self, power: i32) -> f64 {
        let index = usize::try_from(power - self.order).ok();
        index
            .and_then(|index| self.terms.get(index))
            .map_or(0.0, |&term| term)
    }

    /// The known coefficients from t⁰ on, unless there is a pole.
    pub(super) fn taylor(&self) -> Option<Vec<f64>> {
        let powers = 0..self.precision().min(TERMS as i32);
        let is_regular = !self.has_pole() && !powers.is_empty();
        is_regular.then(|| powers.map(|power| self.coefficient(power)).collect())
    }

    pub(super) fn scale(&self, factor: f64) -> Self {
        self.mul(&Self::constant(factor))
    }

    fn shift(&self, constant: f64) -> Self {
        self.add(&Self::constant(constant))
    }

    pub(super) fn add(&self, other: &Self) -> Self {
        let order = self.order.min(other.order);
        let powers = order..self.precision().min(other.precision());
        let terms = powers.map(|power| sum([self.coefficient(power), other.coefficient(power)]));
        Self::new(order, terms.collect())
    }

    pub(super) fn sub(&self, other: &Self) -> Self {
        self.add(&other.scale(-1.0))
    }

    pub(super) fn mul(&self, other: &Self) -> Self {
        let (a, b) = (&self.terms, &other.terms);
        let terms = (0..a.len().min(b.len())).map(|k| sum((0..=k).map(|j| a[j] * b[k - j])));
        Self::new(self.order + other.order, terms.collect())
    }

    pub(super) fn div(&self, other: &Self) -> Option<Self> {
        let (a, b) = (&self.terms, &other.terms);
        let leading = b.first()?;
        let mut quotient: Vec<f64> = Vec::new();
        for k in 0..a.len().min(b.len()) {
            let known = (1..=k).map(|j| -b[j] * quotient[k - j]);
            quotient.push(sum(known.chain([a[k]])) / leading);
        }
        Some(Self::new(self.order - other.order, quotient))
    }

    /// From a·y′ = p·a′·y, where y = aᵖ.
    pub(super) fn pow(&self, p: f64) -> Option<Self> {
        let order = f64::from(self.order) * p;
        let bounded = order.clamp((-MAX_ORDER).into(), MAX_ORDER.into()) as i32;
        let a = &self.terms;
        let Some(leading) = a.first() else {
            return (p > 0.0).then(|| Self::new(bounded, Vec::new()));
        };
        let mut y = vec![leading.powf(p)];
        for k in 1..a.len() {
            let terms = (1..=k).map(|j| (p * j as f64 - (k - j) as f64) * a[j] * y[k - j]);
            y.push(sum(terms) / (k as f64 * leading));
        }
        (order.fract() == 0.0).then(|| Self::new(bounded, y))
    }

    /// `op` of this series, where that is a series too.
    pub(super) fn apply(&self, op: Unary) -> Option<Self> {
        match op {
            Unary::Abs => return Some(self.scale(self.sign())),
            Unary::Sign => return Some(Self::constant(self.sign())),
            Unary::Sqrt => return self.pow(0.5),
            Unary::Tan => return self.apply(Unary::Sin)?.div(&self.apply(Unary::Cos)?),
            _ => {}
        }
        // y′ = f′(a)·a′ gives every term of y = f(a) but the first.
        let a = self.taylor()?;
        let slope = self.slope(op, &a)?.taylor()?;
        let mut y = vec![careful::unary(op, a[0].into()).to_f64()];
        // The sine of π, as that is rounded, is 0.
        if y[0].abs() < CANCELLED * (a[0] * slope[0]).abs() {
            y[0] = 0.0;
        }
        y.extend((1..a.len().min(slope.len() + 1)).map(|k| integrated(&a, &slope, k)));
        Some(Self::new(0, y))
    }

    /// f′ of this series, whose Taylor coefficients are `a`.
    fn slope(&self, op: Unary, a: &[f64]) -> Option<Self> {
        let square = || self.mul(self);
        let (sin, cos) = a[0].sin_cos();
        let (sinh, cosh) = (a[0].sinh(), a[0].cosh());
        match op {
            Unary::Exp | Unary::Expm1 => Some(solution(a, [a[0].exp(); 2], 1.0)),
            Unary::Sin => Some(solution(a, [rounded(cos, a[0]), rounded(-sin, a[0])], -1.0)),
            Unary::Cos => Some(solution(
                a,
                [rounded(-sin, a[0]), rounded(-cos, a[0])],
                -1.0,
            )),
            Unary::Sinh => Some(solution(a, [cosh, sinh], 1.0)),
            Unary::Cosh => Some(solution(a, [sinh, cosh], 1.0)),
            Unary::Tanh => self.apply(Unary::Cosh)?.pow(-2.0),
            Unary::Sech2 => Some(
                self.slope(Unary::Tanh, a)?
                    .mul(&self.apply(Unary::Tanh)?)
                    .scale(-2.0),
            ),
            Unary::Sigmoid => Some(self.scale(0.5).apply(Unary::Cosh)?.pow(-2.0)?.scale(0.25)),
            Unary::Softplus => self.apply(Unary::Sigmoid),
            Unary::Erf => Some(
                square()
                    .scale(-1.0)
                    .apply(Unary::Exp)?
                    .scale(FRAC_2_SQRT_PI),
            ),
            Unary::Log => self.pow(-1.0),
            Unary::Log1p => self.shift(1.0).pow(-1.0),
            Unary::Atan => square().shift(1.0).pow(-1.0),
            Unary::Asinh => square().shift(1.0).pow(-0.5),
            Unary::Acosh => square().shift(-1.0).pow(-0.5),
            Unary::Atanh => square().scale(-1.0).shift(1.0).pow(-1.0),
            Unary::Abs | Unary::Sign | Unary::Sqrt | Unary::Tan => None,
        }
    }
}

/// A sine or cosine, which is 0 if only the rounding of its angle keeps it from that.
fn rounded(value: f64, angle: f64) -> f64 {
    if value.abs() < CANCELLED * angle.abs() {
        0.0
    } else {
        value
    }
}

/// The coefficient of tᵏ in ∫ g·a′ dt.
fn integrated(a: &[f64], g: &[f64], k: usize) -> f64 {
    sum((1..=k).map(|j| j as f64 * a[j] * g[k - j])) / k as f64
}

/// g(a), where g″ = sign·g, and g and g′ at a₀ are given.
fn solution(a: &[f64], [value, slope]: [f64; 2], sign: f64) -> Series {
    let (mut g, mut derivative) = (vec![value], vec![slope]);
    for k in 1..a.len() {
        g.push(integrated(a, &derivative, k));
        derivative.push(sign * integrated(a, &g, k));
    }
    Series::new(0, g)
}
