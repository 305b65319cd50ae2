//! Passes through the layers of a deep model, in f64. Points are columns at every layer.

mod forward;
mod readout;

pub(crate) use forward::{Forward, Stack, columns_of, multiply_entries, transposed_product};
pub use readout::Readout;
