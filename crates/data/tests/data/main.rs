//! The data crate, through its public interface.

mod arrays;
mod check;
mod datasets;
mod hostile;
mod images;
mod preprocess;
mod samplers;
mod support;
mod tables;
mod teachers;
