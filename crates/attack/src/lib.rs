//! Where an attacker may move a point: a ball in the ℓ₂ or the ℓ∞ norm, cut by an optional box.
//!
//! The attacks that measure a model and those that train it share this geometry and its keys.

pub mod keys;
mod threat;

pub use threat::{Norm, Threat};
