//! Runs the real executable in scratch folders.

mod activations;
mod configs;
mod data_check;
mod data_fetch;
mod data_files;
mod figures;
mod format;
mod habits;
mod identity;
mod inspect;
mod library;
mod manual;
mod native_plugins;
mod reproduce;
mod resume;
mod run;
mod shards;
mod snapshots;
mod standard_activations;
mod submit;
mod suite;
mod support;
mod sweeps;
