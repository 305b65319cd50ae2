//! Runs the real executable in scratch folders.

mod accuracy;
mod activations;
mod beyond;
#[path = "../common/mod.rs"]
mod common;
mod configs;
mod data_check;
mod data_doubtful;
mod data_fetch;
mod data_files;
mod figures;
mod format;
mod habits;
mod identity;
mod inspect;
mod invariance;
mod library;
mod manual;
mod memory;
mod native_plugins;
mod numerics;
mod reference;
mod release;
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
mod theorems;
