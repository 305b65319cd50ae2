//! Runs a sharplaw experiment into a run folder that resumes, shards and merges.
//!
//! A run goes in steps, and every refusal comes before the first file is written:
//!
//! 1. [`Run::prepare`] opens the data, lists the cells and checks their sizes.
//! 2. [`Run::work`] looks at the folder, finds the rows still to do and plans them. Its
//!    [`Work`] displays as a dry run.
//! 3. [`Work::claim`] makes the folder the experiment's, and [`Work::execute`] computes the rows,
//!    stores them as they finish, and writes the report.
//!
//! A row is stored under its cell's meaning and its trial, never under its place in a sweep. So a
//! resumed run, a grown sweep, a shard and a second process are all the same thing: a process that
//! computes some rows which the folder lacks. Nothing is locked and no part is ever changed.

mod cost;
mod error;
mod execute;
mod folder;
mod hash;
mod ledger;
mod limits;
mod outline;
mod page;
mod request;
mod run;
mod schedule;
mod shard;
mod watcher;
pub mod wording;
mod work;

pub use error::Error;
pub use folder::Folder;
pub use ledger::Results;
pub use request::Request;
pub use run::{Options, Run};
pub use shard::Shard;
pub use watcher::Watcher;
pub use work::Work;
