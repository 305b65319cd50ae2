//! The models: their kernels, values and input gradients.
//!
//! Points are columns: X is d×n, and so is the block of neurons W. Every quantity is a sum over
//! neurons, so everything here is written over one [`Block`] of them at a time. A [`Layer`] hands
//! out XᵀW by blocks, from memory or by drawing the neurons again, and [`Hidden`] applies an
//! activation to it. Nothing else knows which, so memory need not grow with the width.
//!
//! A model of n samples and k neurons is the leading part of the layer. A value of φ that is not
//! finite is replaced by zero and recorded as a [`Fault`], which spoils only the models that
//! include it.

mod fault;
mod float;
mod hidden;
mod interaction;
mod kernel;
mod layer;
mod network;
mod ntk;
mod response;
mod rf;

pub use fault::Fault;
pub use float::Float;
pub use hidden::{Block, Hidden};
pub use interaction::{Centring, Interaction};
pub use kernel::Kernel;
pub use layer::{Inputs, Layer, Neurons};
pub use network::{Direction, Network, Weights};
pub use ntk::respond_ntk;
pub use response::{Fit, Response};
pub use rf::respond_rf;

use sharplaw_activation::Order;

/// The two models that are linear in their parameters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Features {
    /// H = φ(XᵀW) and K = HHᵀ.
    Random,
    /// H = φ′(XᵀW) and K = 2(XᵀX)∘(HHᵀ).
    Tangent,
}

impl Features {
    /// The derivative of φ that makes H.
    fn order(self) -> Order {
        match self {
            Self::Random => Order::Value,
            Self::Tangent => Order::First,
        }
    }

    /// The derivative of φ that the gradient brings in.
    fn next_order(self) -> Order {
        match self {
            Self::Random => Order::First,
            Self::Tangent => Order::Second,
        }
    }
}

/// Why a model could not be evaluated.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Error {
    /// The activation gave no usable value.
    #[error("{0}")]
    Fault(Fault),
    /// The caller asked to stop.
    #[error("stopped")]
    Stopped,
}

#[cfg(test)]
mod tests;
