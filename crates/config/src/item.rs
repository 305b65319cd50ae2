//! One item of a swept list: a number, a formula of sizes, or a range of either.

use sharplaw_formula::Formula;

use crate::domain::Domain;
use crate::error::Result;
use crate::node::{Node, Value};
use crate::{keys, limits};

#[derive(Clone, Debug)]
pub enum Item {
    One(Term),
    Infinite,
    Steps { from: Term, to: Term, step: Term },
    Points { from: Term, to: Term, points: usize },
}

#[derive(Clone, Debug)]
pub enum Term {
    Number(f64),
    Formula(Formula),
}

impl Term {
    fn read(node: &Node, domain: Domain) -> Result<Self> {
        match node.text() {
            Ok(text) if !domain.variables().is_empty() => Formula::parse(text, domain.variables())
                .map(Self::Formula)
                .map_err(|error| node.place.within(text, error.span).error(error.message)),
            Ok(text) if text.contains('/') => {
                let ratio = Formula::parse(text, &[]).map(|formula| formula.value(&[]));
                let ratio = ratio.ok().filter(|ratio| ratio.is_finite());
                let ratio =
                    ratio.ok_or_else(|| node.expected("a number, or a ratio such as \"8/255\""));
                ratio.map(Self::Number)
            }
            _ if matches!(domain, Domain::Whole(..)) => {
                let whole = node.number_that("a whole number", |x| x.fract() == 0.0);
                whole.map(Self::Number)
            }
            _ => node.number().map(Self::Number),
        }
    }

    fn value(&self, sizes: &[f64]) -> f64 {
        match self {
            Self::Number(number) => *number,
            Self::Formula(formula) => formula.value(sizes),
        }
    }
}

impl Item {
    pub fn read(node: &Node, domain: Domain) -> Result<Self> {
        let infinite = [toml::Value::from("inf"), f64::INFINITY.into()];
        if domain == Domain::Width && node.plain().is_some_and(|x| infinite.contains(x)) {
            return Ok(Self::Infinite);
        }
        if !matches!(node.value, Value::Table(_)) {
            return Term::read(node, domain).map(Self::One);
        }
        node.check_keys("a range", keys::RANGE)?;
        let term = |key: &str, example: &str| match node.get(key) {
            Some(term) => Term::read(term, domain),
            None => Err(node
                .place
                .error(format!("a range needs `{key}`, as in {example}"))),
        };
        let example = "{ from = 100, to = 500, step = 100 }";
        let from = term("from", example)?;
        let to = term("to", example)?;
        if let Some(points) = node.get("points") {
            if let Some(step) = node.entry("step") {
                let message = "`step` and `points` each set the spacing; keep one";
                return Err(step.place.error(message));
            }
            let points = points.count(2..=limits::SIZE)?;
            return Ok(Self::Points { from, to, points });
        }
        let example = format!("{example}, or `points` for even steps in the logarithm");
        let step = term("step", &example)?;
        Ok(Self::Steps { from, to, step })
    }

    /// Whether a formula here uses the size at `index`.
    pub fn uses(&self, index: usize) -> bool {
        let uses = |term: &Term| matches!(term, Term::Formula(formula) if formula.uses(index));
        match self {
            Self::One(term) => uses(term),
            Self::Infinite => false,
            Self::Steps { from, to, step } => uses(from) || uses(to) || uses(step),
            Self::Points { from, to, .. } => uses(from) || uses(to),
        }
    }

    /// How many values there are, which can be vast; or why there are none.
    pub fn count(&self, sizes: &[f64]) -> std::result::Result<f64, &'static str> {
        let (from, to) = match self {
            Self::One(_) | Self::Infinite => return Ok(1.0),
            Self::Steps { from, to, .. } | Self::Points { from, to, .. } => {
                (from.value(sizes), to.value(sizes))
            }
        };
        match self {
            _ if !(to - from).is_finite() => Err("the ends of a range must be finite"),
            _ if from > to => Err("`from` is above `to`; a range runs upwards"),
            Self::Steps { step, .. } => match step.value(sizes) {
                // The slack keeps a `to` that rounding has put just out of reach.
                step if step > 0.0 && step.is_finite() => {
                    Ok(((to - from) / step + 1e-9).floor() + 1.0)
                }
                _ => Err("`step` must be a finite number above 0"),
            },
            Self::Points { points, .. } if from > 0.0 => Ok(*points as f64),
            _ => Err("`points` are spaced in the logarithm, so `from` must be above 0; use `step`"),
        }
    }

    pub fn value(&self, index: usize, sizes: &[f64]) -> f64 {
        match self {
            Self::One(term) => term.value(sizes),
            Self::Infinite => f64::INFINITY,
            Self::Steps { from, .. } | Self::Points { from, .. } if index == 0 => from.value(sizes),
            Self::Steps { from, step, .. } => {
                let (from, stride) = (from.value(sizes), index as f64 * step.value(sizes));
                tidy(from + stride, from.abs().max(stride))
            }
            Self::Points { to, points, .. } if index + 1 == *points => to.value(sizes),
            Self::Points { from, to, points } => {
                let (low, high) = (from.value(sizes).ln(), to.value(sizes).ln());
                let x = (low + (high - low) * index as f64 / (points - 1) as f64).exp();
                tidy(x, x)
            }
        }
    }
}

/// Rounds `x` at the twelfth digit of `scale`, so that three steps of 0.1 are the 0.3 that a user
/// would write, and a range gives the same cells whichever library takes its logarithms.
fn tidy(x: f64, scale: f64) -> f64 {
    let decimals = (11.0 - scale.log10().floor()).clamp(0.0, 340.0) as usize;
    format!("{x:.decimals$}").parse().unwrap_or(x) + 0.0
}
