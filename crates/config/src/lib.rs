//! Reads sharplaw experiments written in TOML.
//!
//! A config and its `--set` overrides are merged into one tree in which every key and value
//! remembers where it was written, so that any mistake, however late it is found, gets a caret.
//! One small reader for each table turns that tree into the plain data of an experiment.
//!
//! The readers write each default and each absolute path back into the tree. What is left is the
//! resolved config that a run folder records, so no second mapping has to be kept in step with the
//! first. Likewise one list of keys serves both the check for unknown keys and the [`schema`]. The
//! keys of model families and of metrics are not listed here: they are read from their declarations.

mod activations;
mod axis;
mod data;
mod document;
mod domain;
mod error;
mod experiment;
mod files;
mod inputs;
mod item;
mod keys;
mod limits;
mod model;
mod node;
mod place;
mod plots;
mod schema;
mod search;
mod section;
mod settings;
mod sizes;
mod swept;

pub use error::Error;
pub use experiment::{load, parse, parse_with};
pub use inputs::Inputs;
pub use plots::{Presentation, presentation};
pub use schema::{manifest_schema, schema};
pub use search::{load_search, parse_search};
