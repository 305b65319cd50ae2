//! Activations for sharplaw: the trait, TOML manifests and native plugins.
//!
//! The numerical crates see only [`Activation`]. A [`Registry`] makes one from what a user wrote:
//! the name of a [`Manifest`] with values for its parameters, or a formula in `x`. The standard
//! activations are manifests like any other, and formulas can call them as functions.
//!
//! A manifest is checked in two stages. Its text is checked when it joins the registry. What
//! depends on its parameters or runs its code waits until it is resolved: a library is opened only
//! then, φ must be finite near 0, and derivatives that were not derived must match φ.
//!
//! ```
//! use sharplaw_activation::{Order, Params, Registry};
//!
//! let registry = Registry::new(["name = 'cubic'\nformula = 'x^3 + a*x'\nparams = { a = 1 }"])?;
//! let cubic = registry.resolve("cubic", &Params::from([("a".into(), 2.0)]))?;
//! assert_eq!(cubic.label, "cubic(a=2)");
//!
//! let mut slopes = [0.0];
//! cubic.function.eval(Order::First, &[1.0], &mut slopes)?;
//! assert_eq!(slopes, [5.0]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod compiled;
pub mod diagnostic;
mod elf;
mod entry;
mod error;
mod function;
mod manifest;
#[expect(unsafe_code, reason = "this is the host's side of the C boundary")]
mod native;
mod origin;
mod registry;
mod resolved;
mod verify;

pub use diagnostic::shortest;
pub use entry::Entry;
pub use error::Error;
pub use function::{Activation, EvalError, Order};
pub use manifest::{Manifest, Params, check_name};
pub use origin::Origin;
pub use registry::Registry;
pub use resolved::Resolved;
pub use verify::verify;
