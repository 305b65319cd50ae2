//! Why an activation has no theory.

use sharplaw_activation::{EvalError, Order};

/// Why a Gaussian integral of an activation could not be taken.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Error {
    /// The activation reported a failure of its own.
    #[error("φ could not be evaluated: {0}")]
    Eval(#[from] EvalError),
    /// A value was infinite or NaN, or grew without bound towards a point.
    #[error("{} is not finite at x = {x:.6}; it must be finite on the whole line", symbol(*order))]
    NotFinite {
        /// Which derivative.
        order: Order,
        /// Where.
        x: f64,
    },
    /// The square outgrows the Gaussian density, or nearly does.
    #[error(
        "{} grows too fast for its Gaussian moments to be taken at inputs of deviation \
         {deviation:.3}; use a tamer φ or smaller inputs",
        symbol(*order)
    )]
    NoMoments {
        /// Which derivative.
        order: Order,
        /// The deviation of the inputs.
        deviation: f64,
    },
    /// No mesh of a reasonable size resolves the function.
    #[error(
        "{} oscillates too fast or is too noisy on |x| ≤ {reach:.0} to be integrated; \
         use a smoother φ or smaller inputs",
        symbol(*order)
    )]
    Rough {
        /// Which derivative.
        order: Order,
        /// How far from zero it was needed.
        reach: f64,
    },
}

pub(crate) fn symbol(order: Order) -> &'static str {
    match order {
        Order::Value => "φ",
        Order::First => "φ′",
        Order::Second => "φ″",
    }
}

impl From<Error> for sharplaw_core::Error {
    fn from(error: Error) -> Self {
        Self::Numerical(error.to_string())
    }
}
