//! The crate as its callers see it: tables in, files out.

mod browser;
mod figures;
mod fits;
mod page;
mod robustness;
mod seen;
mod support;
mod tables;
