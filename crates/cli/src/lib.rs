//! The sharplaw command line: arguments, progress and printing.
//!
//! Each subcommand is one file under `commands/`, with its clap `Args` and a `run` function.
//! Commands print only through `output`, which sends results to stdout and everything else to
//! stderr, and they end by returning an `Error`, whose kind is the exit status.

mod commands;
mod error;
mod flags;
mod output;
mod published;
mod registry;
mod session;
mod shell;
mod slurm;
mod snapshot;
mod summary;
mod terminal;

use std::process::ExitCode;

use clap::Parser;

/// The files that the binary carries, as (path, text). They are passed in because a packaged
/// crate cannot include files above its own folder.
#[derive(Clone, Copy, Debug)]
pub struct Context {
    /// The standard manifests, such as `tanh.toml`.
    pub plugins: &'static [(&'static str, &'static str)],
    /// The shipped configs, by their path under `configs/`.
    pub configs: &'static [(&'static str, &'static str)],
}

const EXAMPLES: &str = "\
Examples:
  sharplaw reproduce fig3          Run one of the paper's experiments
  sharplaw new experiment width    Write width.toml, a config to start from
  sharplaw run width.toml          Run it into runs/width/
  sharplaw inspect 'x * tanh(x)'   See which theorem covers an activation

Exit status: 0 done; 1 a cell failed or a snapshot did not hold; 2 bad input; 130 stopped.";

/// Measure how sensitive a model that fits its training data exactly is to its input
#[derive(Debug, Parser)]
#[command(name = "sharplaw", bin_name = "sharplaw", version, after_help = EXAMPLES)]
struct Cli {
    #[command(subcommand)]
    command: commands::Command,
}

/// Runs the command that the process's arguments name.
pub fn main(context: &Context) -> ExitCode {
    match Cli::parse().command.run(context) {
        Ok(()) | Err(error::Error::ClosedPipe) => ExitCode::SUCCESS,
        Err(error) => {
            output::note(format_args!("error: {error}"));
            ExitCode::from(error.status())
        }
    }
}
