//! Tables, fits, figures and the HTML page of a sharplaw run.
//!
//! The crate takes plain data and returns bytes: it knows nothing of configs, sweeps or folders.
//! A table holds one row for each cell and trial. Its [`Summary`] averages the trials that
//! succeeded, and [`Report::render`] makes every file of a run from it. What a column is called,
//! and how it is drawn and fitted, comes from its `Column`.
//!
//! Inside, `grid` recovers from the cells which settings were swept, and so which cells form a
//! curve. `spec` reads a plot's formulas, condition and maths, and `view` applies them to the grid.
//! `fit` and `findings` do statistics along the curves. `plot` turns them into figures, which are
//! plain points and styles, and `draw` lays those out as SVG, PNG and PDF, with their points and a
//! script. `page` puts it all on one page. Figures and the page need the feature `figures`, which is
//! on by default.
//!
//! ```
//! use sharplaw_core::{Column, Columns, Row, Table};
//! use sharplaw_report::Report;
//!
//! let mut table = Table::new(Columns {
//!     keys: vec![Column::setting("k", "width k", "k")],
//!     metrics: vec![Column::measured("sensitivity", "sensitivity S")],
//! });
//! for (k, s) in [(100.0, 8.0), (400.0, 4.0), (1600.0, 2.0)] {
//!     table.push(Row { key: vec![k.into()], trial: 0, metrics: Ok(vec![s.into()]) });
//! }
//! let files = Report::default().render(&table)?;
//! assert!(files.iter().any(|file| file.name == "fits.csv"));
//! # Ok::<(), sharplaw_report::Error>(())
//! ```

// Parts of the shared modules serve only figures.
#![cfg_attr(not(feature = "figures"), allow(dead_code, unused_imports))]

#[cfg(feature = "figures")]
mod attacked;
mod caveats;
mod content;
mod csv_files;
mod digest;
#[cfg(feature = "figures")]
mod draw;
mod error;
mod examples;
#[cfg(feature = "figures")]
mod findings;
mod fit;
mod footprint;
mod grid;
#[cfg_attr(not(feature = "figures"), path = "no_figures.rs")]
mod illustrate;
mod interval;
mod join;
mod names;
mod number;
#[cfg(feature = "figures")]
mod page;
#[cfg(feature = "figures")]
mod plot;
mod regression;
mod rehearsal;
mod render;
mod spec;
mod summary;
#[cfg(feature = "figures")]
mod view;

pub use content::{File, Profile, Published, Report, TextTable};
pub use csv_files::results as rows_as_csv;
pub use digest::Digest;
pub use error::Error;
pub use examples::{Example, Gallery, Picture};
pub use footprint::{Footprint, footprint};
pub use join::join;
pub use number::{counted, rounded};
pub use rehearsal::rehearse;
pub use spec::{PlotError, PlotFault, check_plot};
pub use summary::{CellSummary, Statistic, Summary};
