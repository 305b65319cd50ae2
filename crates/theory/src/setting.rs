//! The sizes of a problem.

/// Which features a model has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Family {
    /// Random features, φ(Wx).
    Rf,
    /// The tangent features of the two-layer network.
    Ntk,
}

/// One cell of a sweep, as the theory sees it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Setting {
    /// The features.
    pub family: Family,
    /// The input dimension.
    pub d: usize,
    /// Training samples.
    pub n: usize,
    /// Neurons, possibly infinitely many.
    pub k: f64,
    /// The ridge, per parameter.
    pub ridge: f64,
    /// The deviation of the label noise, where it is known.
    pub noise: Option<f64>,
}

impl Setting {
    /// The number of parameters that each neuron brings.
    pub(crate) fn parameters_per_neuron(&self) -> f64 {
        match self.family {
            Family::Rf => 1.0,
            Family::Ntk => 2.0 * self.d as f64,
        }
    }
}
