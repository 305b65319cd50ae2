//! Runs the real executable in scratch folders.

mod data_check;
mod data_fetch;
mod data_files;
mod format;
mod configs;
mod habits;
mod identity;
mod inspect;
mod library;
mod manual;
mod reproduce;
mod resume;
mod run;
mod shards;
mod snapshots;
mod submit;
mod suite;
mod support;
mod sweeps;
