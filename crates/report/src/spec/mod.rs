//! The languages of a `[[plot]]`, and its check against a table's columns.

mod check;
mod condition;
mod error;
mod expression;
pub(crate) mod maths;

pub(crate) use check::check_columns;
pub use check::check_plot;
pub(crate) use condition::Condition;
pub use error::{PlotError, PlotFault};
pub(crate) use expression::{Expression, Place};
