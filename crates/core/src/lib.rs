//! The types that sharplaw's crates share. Nothing here computes or stores anything.
//!
//! - A [`Column`] is declared once, beside the code that fills it, and says what it means. A
//!   [`Table`] holds a [`Value`] for each column, cell and trial.
//! - A [`Key`] is a setting that a config can sweep, declared beside the code that reads it.
//! - A [`Predictor`] is a fitted model, as metrics, attacks and the library see it.
//! - A [`Cost`] is what a piece of work will take, and a [`Meter`] counts it and can cancel it.

mod array;
mod column;
mod cost;
mod error;
mod key;
mod measurements;
mod meter;
mod plot;
mod predictor;
mod table;
mod value;

pub use array::Array;
pub use column::{Column, Origin};
pub use cost::{Cost, Sizes};
pub use error::Error;
pub use key::{Domain, Key, KeyValues, Role};
pub use measurements::Measurements;
pub use meter::{Meter, Unmetered};
pub use plot::{Axis, PlotKind, PlotSpec};
pub use predictor::{Evaluation, Predictor, Pullback};
pub use table::{Columns, Row, Table};
pub use value::Value;
