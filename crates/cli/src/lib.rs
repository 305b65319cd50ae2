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
mod invocation;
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
pub use commands::predict::{about_unpredicted, predictions_as_csv};
pub use context::Context;
pub use flags::parse_memory;
pub use invocation::Invocation;
pub use session::about_repeat;

/// Runs the command that the process's arguments name.
pub fn main(context: &Context) -> ExitCode {
    ExitCode::from(run(context, Cli::try_parse()))
}

/// Runs the command in an interpreter that was started for nothing else, and returns the exit status.
/// Like [`main`], it may end or replace the process.
pub fn main_hosted(context: &Context, invocation: Invocation) -> u8 {
    let name = std::iter::once("sharplaw".into());
    let parsed = Cli::try_parse_from(name.chain(invocation.arguments.clone()));
    invocation.host();
    run(context, parsed)
}

fn run(context: &Context, parsed: Result<Cli, clap::Error>) -> u8 {
    let cli = parsed.unwrap_or_else(|error| without_false_tip(error).exit());
    match cli.run(context) {
        Ok(()) | Err(error::Error::ClosedPipe) => 0,
        Err(error) => {
            output::note(format_args!("error: {error}"));
            error.status()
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
