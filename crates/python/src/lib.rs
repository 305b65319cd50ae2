//! The extension module under sharplaw's Python package.
//!
//! The interface, with its checks of arrays and its docstrings, is in `python/sharplaw`. This crate
//! only carries plain values between that and the other crates, and `python/_sharplaw/native.pyi`
//! declares it.
//!
//! Anything that takes time is a [`task::Task`]: it runs on threads of its own, while the caller
//! waits without the GIL and looks out for Ctrl-C.

mod activation;
mod arrays;
mod calls;
mod command;
mod error;
mod experiment;
mod function;
mod interpreter;
mod model;
mod recipe;
mod search;
mod state;
mod tables;
mod task;

use pyo3::prelude::*;

#[pymodule]
mod native {
    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    #[pymodule_export]
    use crate::activation::{activations, formula_values, inspect, verify};
    #[pymodule_export]
    use crate::command::command;
    #[pymodule_export]
    use crate::experiment::{fit, load, predict, refit, run};
    #[pymodule_export]
    use crate::interpreter::{join_interpreter, leave_interpreter};
    #[pymodule_export]
    use crate::model::Model;
    #[pymodule_export]
    use crate::recipe::to_toml;
    #[pymodule_export]
    use crate::search::search;
    #[pymodule_export]
    use crate::state::restore;
    #[pymodule_export]
    use crate::tables::Tables;
}
