//! Runs a sharplaw experiment into a run folder that resumes, shards and merges.
//!
//! A run goes in steps, and every refusal comes before the first file is written:
//!
//! 1. An [`ExperimentSpec`] is plain data, from a config or from code. Checking it gives an
//!    [`Experiment`].
//! 2. [`Run::prepare`] opens the data, lists the cells and checks their sizes.
//! 3. [`Run::work`] looks at the folder, finds the rows still to do and plans them. Its
//!    [`Work`] displays as a dry run.
//! 4. [`Work::claim`] makes the folder the experiment's, and [`Work::execute`] computes the rows,
//!    stores them as they finish, and writes the report.
//!
//! A row is stored under its cell's meaning and its trial, never under its place in a sweep. So a
//! resumed run, a grown sweep, a shard and a second process are all the same thing: a process that
//! computes some rows which the folder lacks. Nothing is locked and no part is ever changed.

mod error;
mod execute;
mod experiment;
mod extras;
mod folder;
mod format;
mod hash;
mod holdings;
mod join;
mod ledger;
mod limits;
mod model;
mod outline;
mod page;
mod predict;
mod predicted;
mod prepare;
mod request;
mod resources;
mod results;
mod reuse;
mod run;
mod schedule;
mod shard;
mod stage;
mod watcher;
pub mod wording;
mod work;

pub use error::Error;
pub use execute::message_of;
pub use experiment::{
    Blame, DataSweep, Experiment, ExperimentSpec, MAX_CELLS, MAX_ROWS, OpenedSource, SizeGrid,
    TestPoints, Weights,
};
pub use folder::{Folder, Gathered, atomic, other_entry};
pub use format::FORMAT;
pub use join::Joined;
pub use page::profile;
pub use predict::predictions;
pub use request::Request;
pub use resources::{Options, Resources};
pub use results::Results;
pub use run::Run;
pub use shard::Shard;
pub use stage::Stage;
pub use watcher::Watcher;
pub use work::Work;
