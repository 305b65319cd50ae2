//! Native activations for sharplaw: the C ABI, and a safe way to implement it in Rust.
//!
//! ```
//! use sharplaw_plugin::{Order, Param, Plugin, Status};
//!
//! struct Parabola;
//!
//! impl Plugin for Parabola {
//!     const NAME: &std::ffi::CStr = c"parabola";
//!     const PARAMS: &[Param] = &[Param::new(c"a", 1.0)];
//!
//!     fn eval(params: &[f64], order: Order, x: &[f64], y: &mut [f64]) -> Status {
//!         for (y, x) in y.iter_mut().zip(x) {
//!             *y = match order {
//!                 Order::Value => params[0] * x * x,
//!                 Order::First => 2.0 * params[0] * x,
//!                 Order::Second => 2.0 * params[0],
//!             };
//!         }
//!         Status::OK
//!     }
//! }
//!
//! sharplaw_plugin::export!(Parabola);
//! ```
//!
//! A plugin exports one function, which returns a static [`Descriptor`]. There is nothing to set up
//! or tear down, and no memory changes hands. The descriptor starts with its version and size, so
//! a host can refuse another version before it reads further, and fields can be appended.

#[expect(unsafe_code, reason = "this is the plugin's side of the C boundary")]
mod abi;

pub use abi::*;

/// The header for plugins written in C or C++.
pub const C_HEADER: &str = include_str!("../include/sharplaw_plugin.h");

/// All that a Rust plugin needs of this crate, as a `lib.rs` that can be carried beside it.
pub const RUST_SOURCE: &str = include_str!("abi.rs");
