//! The coordinates of one point of a sweep.

use std::fmt;

/// Which model is fitted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Model {
    /// Random features, φ(Wx).
    Rf,
    /// The tangent features of the two-layer network.
    Ntk,
    /// The two-layer network itself, trained by gradient descent.
    Network,
}

impl Model {
    /// The name used in configs and results.
    pub fn name(self) -> &'static str {
        match self {
            Self::Rf => "rf",
            Self::Ntk => "ntk",
            Self::Network => "network",
        }
    }
}

/// The number of neurons k.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Width {
    /// So many neurons.
    Finite(usize),
    /// The limit of infinitely many.
    Infinite,
}

impl Width {
    /// The number of neurons, unless it is infinite.
    pub fn finite(self) -> Option<usize> {
        match self {
            Self::Finite(k) => Some(k),
            Self::Infinite => None,
        }
    }

    /// The number of neurons as a float, which can be infinite.
    pub fn as_f64(self) -> f64 {
        self.finite().map_or(f64::INFINITY, |k| k as f64)
    }
}

impl fmt::Display for Width {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Finite(k) => k.fmt(f),
            Self::Infinite => f.pad("inf"),
        }
    }
}

/// One point of a sweep. The dimension d belongs to the data source.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Cell {
    /// The model.
    pub model: Model,
    /// An index into the sweep's activations.
    pub activation: usize,
    /// Training samples.
    pub n: usize,
    /// Neurons.
    pub k: Width,
    /// The ridge, per parameter.
    pub ridge: f64,
    /// The output scale s, for [`Model::Network`] alone.
    pub output_scale: Option<f64>,
    /// The attack budget as a share of ‖z‖, when attacks are measured.
    pub delta: Option<f64>,
}

impl Cell {
    /// The number of parameters in dimension `d`.
    pub fn p(&self, d: usize) -> f64 {
        match self.model {
            Model::Rf => self.k.as_f64(),
            Model::Ntk | Model::Network => 2.0 * self.k.as_f64() * d as f64,
        }
    }
}
