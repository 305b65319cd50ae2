//! Reads and checks sharplaw experiments written in TOML.
//!
//! A config and its `--set` overrides are merged into one tree in which every key and value
//! remembers where it was written, so that any mistake, however late it is found, gets a caret.
//! One small reader for each table turns that tree into a checked [`Experiment`].
//!
//! The readers write each default and each absolute path back into the tree. What is left is the
//! resolved config of [`Experiment::to_toml`], so no second mapping has to be kept in step with
//! the first. Likewise one list of keys serves both the check for unknown keys and the [`schema`].

mod activations;
mod axis;
mod data;
mod document;
mod error;
mod experiment;
mod files;
mod grid;
mod item;
mod keys;
mod limits;
mod model;
mod node;
mod place;
mod plots;
mod schema;
mod section;
mod settings;

pub use error::Error;
pub use experiment::Experiment;
pub use schema::{manifest_schema, schema};
