//! The sharplaw command line: arguments, progress and printing.
//!
//! Each subcommand is one file under `commands/`, with its clap `Args` and a `run` function.
//! Commands print only through `output`, which sends results to stdout and everything else to
//! stderr, and they end by returning an `Error`, whose kind is the exit status.

mod allocator;
mod commands;
mod context;
mod error;
mod flags;
mod output;
mod published;
mod session;
mod shell;
mod slurm;
mod snapshot;
mod summary;
mod terminal;

use std::process::ExitCode;

use clap::Parser;
use clap::error::{ContextKind, ContextValue};
use sharplaw_activation::diagnostic::nearest;

use commands::Cli;
pub use context::Context;

/// Runs the command that the process's arguments name.
pub fn main(context: &Context) -> ExitCode {
    let cli = Cli::try_parse().unwrap_or_else(|error| without_false_tip(error).exit());
    match cli.run(context) {
        Ok(()) | Err(error::Error::ClosedPipe) => ExitCode::SUCCESS,
        Err(error) => {
            output::note(format_args!("error: {error}"));
            ExitCode::from(error.status())
        }
    }
}

/// clap would offer `cifar10` for `cifar100`, which is another dataset and no misspelling.
fn without_false_tip(mut error: clap::Error) -> clap::Error {
    if let Some(ContextValue::String(typed)) = error.get(ContextKind::InvalidValue)
        && let Some(ContextValue::String(tip)) = error.get(ContextKind::SuggestedValue)
        && nearest(typed, [tip.as_str()]).is_none()
    {
        error.remove(ContextKind::SuggestedValue);
    }
    error
}
