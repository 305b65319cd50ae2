//! What the `cli` and `differential` tests share.

pub mod budget;
pub mod dense;
pub mod draws;
mod npy;
pub mod stored;
