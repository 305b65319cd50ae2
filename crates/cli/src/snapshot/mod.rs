//! The stored results that `sharplaw test` holds a config against.

mod compare;
mod stored;

pub use compare::Tolerance;
pub use stored::Snapshot;
