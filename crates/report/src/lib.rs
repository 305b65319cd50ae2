//! Tables, fits, figures and the HTML page of a sharplaw run.
//!
//! The crate takes plain data and returns bytes: it knows nothing of configs, sweeps or folders.
//! A [`Table`] holds one row for each cell and trial. Its [`Summary`] averages the trials that
//! succeeded, and everything else is drawn from those two by [`Report::render`].

mod csv_files;
mod error;
mod number;
mod plot_spec;
mod report;
mod summary;
mod table;
mod value;

pub use error::Error;
pub use plot_spec::{Axis, PlotSpec};
pub use report::{File, Profile, Published, Report};
pub use summary::{CellSummary, Digest, Statistic, Summary};
pub use table::{Columns, Row, Table};
pub use value::Value;
