//! The crate as its callers see it: tables in, files out.

mod attacked;
mod browser;
mod columns;
mod control;
mod defaults;
mod figures;
mod fits;
mod joins;
mod kinds;
mod memory;
mod page;
mod robustness;
mod scripts;
mod seen;
mod sources;
mod support;
mod tables;
mod theorems;
mod truth;
