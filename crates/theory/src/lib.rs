//! What can be said of a model without simulating it.
//!
//! An activation is a black box here, since it may be a native plugin. Everything therefore
//! starts from a survey that bisects the line until φ looks like a polynomial on each panel.
//! What never resolves is a kink, and the panels are the mesh on which every Gaussian integral
//! is taken, so a kink or a sharp feature costs no accuracy.
//!
//! - [`ActivationProperties`]: parity, kinks, Gaussian moments and Lipschitz constants.
//! - [`Profile`]: those, and a verdict on each assumption.
//! - [`rates()`]: the right-hand sides of the theorems of Bombari, Kiyani and Mondelli (2023).
//! - [`theorem()`]: which of them speaks of a cell.
//! - [`predict`]: a closed form for the sensitivity. It is a heuristic, not in the paper.
//! - [`Equivalent`]: a second heuristic, for the sensitivity and the test error of `rf` on any data.
//! - [`LimitKernel`]: the kernels at infinite width, their gradients, and the error of both.
//! - [`DeepLimitKernel`]: the same for deep models, with a weight scale and biases.
//! - [`neuron_means`] and [`series_kernel`]: Gaussian integrals at many norms at once.
//!
//! Throughout, ρ is standard normal and h_r(g) = E[g(ρ)He_r(ρ)]/√r!.

mod equivalent;
mod error;
mod hermite;
mod interpolate;
mod limit;
mod lipschitz;
mod mesh;
mod moments;
mod prediction;
mod profile;
mod properties;
mod quadrature;
mod rates;
mod series;
mod setting;
mod survey;
mod theorem;

pub use equivalent::{
    Equivalent, EquivalentInputs, PROBES, Prediction, Request, Targets, Withheld,
};
pub use error::Error;
pub use limit::{Cross, DeepLimitKernel, DeepSpec, Effort, LimitKernel};
pub use lipschitz::Lipschitz;
pub use moments::{Moments, Parity};
pub use prediction::predict;
pub use profile::{Profile, Verdict};
pub use properties::{ActivationProperties, Kink, KinkKind};
pub use rates::{Measured, rate_columns, rates, universal_rate};
pub use series::{neuron_means, series_kernel};
pub use setting::{ClosedForms, Setting};
pub use theorem::theorem;
