//! The data crate, through its public interface.

mod arrays;
mod check;
mod classes;
mod datasets;
mod hostile;
mod images;
mod preprocess;
mod samplers;
mod sparse_tables;
mod support;
mod table_keys;
mod tables;
mod teachers;
