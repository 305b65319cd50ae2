//! Runs the real executable in scratch folders.

mod support;
