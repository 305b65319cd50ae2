//! Runs the real executable in scratch folders.

mod inspect;
mod support;
