//! The input sensitivity of models that fit their training data exactly.
//!
//! The sensitivity of a model f at a point z is S = ‖z‖·‖∇f(z)‖. This library measures it for
//! random features and for neural tangent features, in one of two ways:
//!
//! - An [`Experiment`] runs the sweep that a config describes, as `sharplaw run` does.
//! - A [`Model`] is fitted once to your own points, with any [`Activation`].
//!
//! Widening a model with an even activation makes it far less sensitive:
//!
//! ```
//! let config = r#"
//!     trials = 3
//!     data = { source = "gaussian", d = 40, n = 20 }
//!     model = { kind = "ntk", activation = "x^2", k = [2, 64] }
//! "#;
//! let results = sharplaw::Experiment::parse(config, &[])?.run()?;
//! let s: Vec<f64> = results.cells().filter_map(|cell| cell.mean("sensitivity")).collect();
//! assert!(s[1] < s[0] / 2.0);
//! # Ok::<(), sharplaw::Error>(())
//! ```
//!
//! The `sharplaw-*` crates underneath are internal, and none of their types appears here.

mod activation;
// For the Python package, which carries the same files. It is no part of the interface.
#[doc(hidden)]
pub mod embedded;
mod error;
mod experiment;
mod inputs;
mod model;
mod points;
mod results;

pub use activation::Activation;
pub use error::{Error, ErrorKind};
pub use experiment::Experiment;
pub use inputs::{Dataset, Inputs};
pub use model::{Evaluation, Fitted, Model};
pub use results::{Cell, Results, Row};

/// The manual's page on the library, whose examples run as doctests.
#[cfg(doctest)]
#[doc = include_str!("../docs/library.md")]
struct Manual;
