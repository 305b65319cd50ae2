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
    /// A deep model's depth, weight scale or bias is out of range.
    #[error("{key} is {value}, but it must be {range}")]
    OutOfRange {
        /// Its name in a config.
        key: &'static str,
        /// What was given.
        value: f64,
        /// What is allowed.
        range: &'static str,
    },
    /// An integral failed in a layer of a deep model.
    #[error("at layer {layer}, whose inputs have standard deviation {deviation:.3e}: {cause}")]
    InLayer {
        /// Counted from 1.
        layer: usize,
        /// Of the layer's inputs.
        deviation: f64,
        /// What failed.
        cause: Box<Error>,
    },
    /// A deep model's variance is too large for f64, or for φ's moments.
    #[error(
        "the variance explodes with depth, and is too large at layer {layer}; \
         use a smaller weight_scale, fewer layers or a tamer φ"
    )]
    Explodes {
        /// Counted from 1.
        layer: usize,
    },
    /// A deep kernel is too small for f64.
    #[error(
        "the variance dies out with depth, and underflows at layer {layer}; \
         use a larger weight_scale, a bias or fewer layers"
    )]
    DiesOut {
        /// Counted from 1.
        layer: usize,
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
