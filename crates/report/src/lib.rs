//! Tables, fits, figures and the HTML page of a sharplaw run.
//!
//! The crate takes plain data and returns bytes: it knows nothing of configs, sweeps or folders.
//! A [`Table`] holds one row for each cell and trial. Its [`Summary`] averages the trials that
//! succeeded, and [`Report::render`] makes every file of a run from it.
//!
//! Inside, `grid` recovers from the cells which settings were swept, and so which cells form a
//! curve. `fit` and `findings` do statistics along those curves. `plot` turns them into figures,
//! which are plain points and styles, and `draw` lays those out as SVG, PNG and PDF. `page` puts
//! it all on one page.
//!
//! ```
//! use sharplaw_report::{Columns, Report, Row, Table};
//!
//! let mut table = Table::new(Columns {
//!     keys: vec!["k".into()],
//!     metrics: vec!["sensitivity".into()],
//!     text_metrics: vec![],
//! });
//! for (k, s) in [(100.0, 8.0), (400.0, 4.0), (1600.0, 2.0)] {
//!     table.push(Row { key: vec![k.into()], trial: 0, metrics: Ok(vec![s.into()]) });
//! }
//! let files = Report::default().render(&table)?;
//! assert!(files.iter().any(|file| file.name == "figures/sensitivity_vs_k.pdf"));
//! # Ok::<(), sharplaw_report::Error>(())
//! ```

mod csv_files;
mod digest;
mod draw;
mod error;
mod findings;
mod fit;
mod grid;
mod interval;
mod names;
mod number;
mod page;
mod plot;
mod plot_spec;
mod report;
mod summary;
mod table;
mod value;

pub use digest::Digest;
pub use error::Error;
pub use number::{counted, rounded};
pub use plot_spec::{Axis, PlotSpec};
pub use report::{File, Profile, Published, Report};
pub use summary::{CellSummary, Statistic, Summary};
pub use table::{Columns, Row, Table};
pub use value::Value;
