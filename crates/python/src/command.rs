//! The `sharplaw` command, in an interpreter that was started to run it.

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::PathBuf;

use pyo3::prelude::*;
use sharplaw::embedded;
use sharplaw_cli::{Context, Invocation};

/// Runs the command, and returns its exit status. `program` and `prefix` would start it again.
#[pyfunction]
pub fn command(program: PathBuf, prefix: Vec<String>, arguments: Vec<OsString>) -> u8 {
    let context = Context {
        plugins: embedded::PLUGINS,
        configs: embedded::CONFIGS,
    };
    let invocation = Invocation {
        program,
        prefix,
        arguments,
    };
    let status = sharplaw_cli::main_hosted(&context, invocation);
    // Only the end of a Rust program would do this.
    _ = io::stdout().flush();
    status
}
