//! Runs the real executable in scratch folders.

mod data_check;
mod data_fetch;
mod data_files;
mod format;
mod habits;
mod identity;
mod inspect;
mod resume;
mod run;
mod shards;
mod submit;
mod support;
mod sweeps;
