//! Finds where a black-box function is smooth and where it breaks.
//!
//! A panel is resolved when the last Chebyshev coefficients of the function on it are negligible.
//! Unresolved panels are bisected, and those still unresolved near rounding hold a break. Only
//! the function's own values are read, so a wrong derivative cannot mislead the search.

use std::f64::consts::PI;
use std::sync::LazyLock;

use sharplaw_activation::{Activation, Order};

use crate::Error;

pub(crate) const ORDERS: [Order; 3] = [Order::Value, Order::First, Order::Second];
const DEGREE: usize = 16;
/// Points on a panel, both ends included so that no jump hides between panels.
pub(crate) const POINTS: usize = DEGREE + 1;
/// The looser tolerances serve noisy functions, such as a plugin that computes in f32.
const TOLERANCES: [f64; 3] = [1e-10, 1e-6, 1e-3];
const NARROWEST: f64 = 1e-12;
const MOST_PANELS: usize = 20_000;

/// T_r at Chebyshev point j, which is cos(πrj/DEGREE).
static CHEBYSHEV: LazyLock<[[f64; POINTS]; POINTS]> = LazyLock::new(|| {
    std::array::from_fn(|r| std::array::from_fn(|j| (PI * (r * j) as f64 / DEGREE as f64).cos()))
});

/// The Chebyshev points of a panel, from `high` down to `low`.
pub(crate) fn chebyshev_points(low: f64, high: f64) -> [f64; POINTS] {
    CHEBYSHEV[1].map(|t| 0.5 * (low * (1.0 - t) + high * (1.0 + t)))
}

/// The coefficient of T_r in the polynomial through `values` at [`chebyshev_points`].
pub(crate) fn chebyshev_coefficient(values: &[f64], r: usize) -> f64 {
    let halved = |j: usize| if j == 0 || j == DEGREE { 0.5 } else { 1.0 };
    let terms = values.iter().zip(&CHEBYSHEV[r]).enumerate();
    let sum: f64 = terms.map(|(j, (v, t))| halved(j) * v * t).sum();
    halved(r) * sum * 2.0 / DEGREE as f64
}

/// About how far that polynomial is from the function.
pub(crate) fn chebyshev_error(values: &[f64]) -> f64 {
    (DEGREE - 2..POINTS)
        .map(|r| chebyshev_coefficient(values, r).abs())
        .fold(0.0, f64::max)
}

/// One of φ, φ′ and φ″.
#[derive(Clone, Copy)]
pub(crate) struct Function<'a> {
    pub activation: &'a dyn Activation,
    pub order: Order,
}

impl Function<'_> {
    /// The values at `x`, all finite.
    pub fn at(self, x: &[f64]) -> Result<Vec<f64>, Error> {
        let mut y = vec![0.0; x.len()];
        self.activation.eval(self.order, x, &mut y)?;
        let faults = x.iter().zip(&y).filter(|(_, y)| !y.is_finite());
        let nearest = faults.min_by(|a, b| a.0.abs().total_cmp(&b.0.abs()));
        match nearest {
            Some((&x, _)) => Err(self.not_finite(x)),
            None => Ok(y),
        }
    }

    pub fn not_finite(self, x: f64) -> Error {
        let order = self.order;
        Error::NotFinite { order, x }
    }

    /// The typical size where Gaussian inputs fall. A share of φ's own is added, for a derivative
    /// that is nothing but rounding error.
    pub fn scale(self) -> Result<f64, Error> {
        let x: Vec<f64> = (-100..100).map(|i| 0.03 * f64::from(i) + 0.013).collect();
        let size = |order| {
            let values = Function { order, ..self }.at(&x)?;
            Ok::<_, Error>(values.iter().map(|y| y.abs()).sum::<f64>() / x.len() as f64)
        };
        Ok(size(self.order)? + 1e-4 * size(Order::Value)?)
    }
}

/// How a function fails to be Lipschitz at a point.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Break {
    /// It steps by so much.
    Jump(f64),
    /// It grows as the distance to the minus this power.
    Pole(f64),
    /// It is continuous, but infinitely steep.
    Cusp,
}

/// The panels and breaks of one function on [−reach, reach].
#[derive(Clone, Debug)]
pub(crate) struct Survey {
    /// The ends of the resolved panels, ascending.
    pub edges: Vec<f64>,
    /// Ascending.
    pub breaks: Vec<(f64, Break)>,
    scale: f64,
    tolerance: f64,
}

impl Survey {
    pub fn of(function: Function, reach: f64) -> Result<Self, Error> {
        let scale = function.scale()?;
        for tolerance in TOLERANCES {
            let mut survey = Self {
                edges: starting_edges(reach),
                breaks: Vec::new(),
                scale,
                tolerance,
            };
            if let Some(brackets) = survey.bisect(function)? {
                for (low, high) in brackets {
                    let x = locate(function, low, high)?;
                    let found = survey.classify(function, x)?;
                    survey.breaks.extend(found.map(|kind| (x, kind)));
                }
                return Ok(survey);
            }
        }
        let order = function.order;
        Err(Error::Rough { order, reach })
    }

    /// Whether `values` at the Chebyshev points of a panel are a polynomial's, rounding apart.
    pub fn resolves(&self, values: &[f64], low: f64, high: f64) -> bool {
        let least = values.iter().copied().fold(f64::INFINITY, f64::min);
        let most = values.iter().copied().fold(f64::NEG_INFINITY, f64::max);
        let (small, large) = (least.max(-most).max(0.0), most.max(-least));
        let from_rounding_x = (most - least) / (high - low) * high.max(-low);
        let rounding = 8.0 * f64::EPSILON * (large + from_rounding_x);
        chebyshev_error(values) <= self.tolerance * (self.scale + small) + rounding
    }

    /// Refines the edges and returns the brackets that never resolved; `None` if there are too
    /// many panels.
    fn bisect(&mut self, function: Function) -> Result<Option<Vec<(f64, f64)>>, Error> {
        let mut open: Vec<_> = self.edges.windows(2).map(|w| (w[0], w[1])).collect();
        let mut brackets = Vec::new();
        while !open.is_empty() {
            if self.edges.len() > MOST_PANELS {
                return Ok(None);
            }
            let points = open.iter().flat_map(|p| chebyshev_points(p.0, p.1));
            let values = function.at(&points.collect::<Vec<_>>())?;
            for ((low, high), values) in std::mem::take(&mut open)
                .into_iter()
                .zip(values.chunks(POINTS))
            {
                if self.resolves(values, low, high) {
                    continue;
                }
                if high - low < NARROWEST * low.abs().max(1.0) {
                    brackets.push((low, high));
                } else {
                    let middle = 0.5 * (low + high);
                    self.edges.push(middle);
                    open.extend([(low, middle), (middle, high)]);
                }
            }
        }
        self.edges.sort_by(f64::total_cmp);
        brackets.sort_by(|a, b| a.0.total_cmp(&b.0));
        brackets.dedup_by(|next, kept| {
            let touches = same_place(kept.1, next.0);
            if touches {
                kept.1 = next.1;
            }
            touches
        });
        Ok(Some(brackets))
    }

    /// Tells a break's kind from how the values on either side settle as they approach it.
    fn classify(&self, function: Function, x: f64) -> Result<Option<Break>, Error> {
        const RATIO: f64 = 100.0;
        let near = 1e-10 * x.abs().max(1.0);
        let side = |sign: f64| function.at(&[0, 1, 2].map(|i| x + sign * near * RATIO.powi(i)));
        let (left, right) = (side(-1.0)?, side(1.0)?);
        let visible = self.tolerance * self.scale;
        let power = [&left, &right]
            .map(|y| ((y[0] - y[1]).abs(), (y[1] - y[2]).abs()))
            .into_iter()
            .filter(|&(inner, _)| inner > visible)
            .map(|(inner, outer)| (inner / outer).log(RATIO))
            .fold(f64::NEG_INFINITY, f64::max);
        let step = right[0] - left[0];
        Ok(if power > -0.01 {
            Some(Break::Pole(power))
        } else if step.abs() > visible.max(0.97 * (right[1] - left[1]).abs()) {
            // The slopes on either side are taken out.
            Some(Break::Jump(
                step - (right[1] - left[1] - step) / (RATIO - 1.0),
            ))
        } else {
            (power > -0.95).then_some(Break::Cusp)
        })
    }
}

/// Whether two positions are one break.
pub(crate) fn same_place(a: f64, b: f64) -> bool {
    (a - b).abs() < 1e-9 * a.abs().max(1.0)
}

/// Panels that widen away from zero. They avoid round numbers, where a formula such as
/// sin(x)/x may be undefined at a single point.
fn starting_edges(reach: f64) -> Vec<f64> {
    let outwards = |from: f64| {
        std::iter::successors(Some(from), move |&x| {
            (x < reach).then_some(x + (0.1 * x).max(0.5))
        })
    };
    let mut edges: Vec<f64> = outwards(0.1 * PI).map(|x| -x).collect();
    edges.reverse();
    edges.extend(outwards(0.5 - 0.1 * PI));
    edges
}

/// Narrows a bracket to rounding, following the larger change.
fn locate(function: Function, mut low: f64, mut high: f64) -> Result<f64, Error> {
    if low <= 0.0 && 0.0 <= high {
        return Ok(0.0);
    }
    for _ in 0..16 {
        let middle = 0.5 * (low + high);
        // A pole may be hit exactly.
        let Ok(y) = function.at(&[low, middle, high]) else {
            break;
        };
        if (y[1] - y[0]).abs() > (y[2] - y[1]).abs() {
            high = middle;
        } else {
            low = middle;
        }
    }
    Ok(0.5 * (low + high))
}
