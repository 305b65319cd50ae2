//! The crate as its callers see it: tables in, files out.

mod attacked;
mod browser;
mod columns;
mod figures;
mod fits;
mod joins;
mod memory;
mod page;
mod robustness;
mod seen;
mod sources;
mod support;
mod tables;
mod theorems;
