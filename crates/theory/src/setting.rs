//! The sizes of a problem.

/// The models of the paper, for which there are closed forms. A model family says which it is, if any.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ClosedForms {
    /// Random features, φ(Wx).
    Rf,
    /// The tangent features of the two-layer network.
    Ntk,
}

/// One cell of a sweep, as the theory sees it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Setting {
    /// The model.
    pub forms: ClosedForms,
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
        match self.forms {
            ClosedForms::Rf => 1.0,
            ClosedForms::Ntk => 2.0 * self.d as f64,
        }
    }
}
