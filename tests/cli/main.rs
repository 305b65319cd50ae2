//! Runs the real executable in scratch folders.

mod habits;
mod identity;
mod inspect;
mod resume;
mod run;
mod shards;
mod submit;
mod support;
mod sweeps;
