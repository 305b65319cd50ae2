//! One trial of a sharplaw sweep: shares work between cells within a memory budget.

mod cell;
mod outcome;
mod settings;

pub use cell::{Cell, Model, Width};
pub use outcome::{Observer, Outcome, Value};
pub use settings::{Descent, Method, Precision, Scale, Settings};
